"""Tell a network drive, where the WAL journal can damage a database: it needs shared memory."""

import re
import sys
from functools import cache
from pathlib import Path

# How the names of file systems start that several machines, or a host and its guest, share.
_SHARED = (
    *("nfs", "cifs", "smb", "afs", "afpfs", "webdav", "davfs", "ceph", "lustre", "gpfs", "beegfs"),
    *("gfs2", "ocfs2", "wekafs", "panfs", "9p", "virtiofs", "vboxsf", "drvfs", "prl_fs"),
    *("fuse.", "macfuse", "osxfuse"),
)
_LOCAL = ("fuse.fuse-overlayfs",)


def on_network(path: Path) -> bool:
    where = path.resolve()  # on Windows, this turns a mapped drive into its server's name
    if sys.platform == "win32":
        return where.drive.startswith("\\\\")
    # Of two mounts on one folder, the later one hides the earlier.
    kinds = {Path(folder): kind for folder, kind in _mounts() if str(where).startswith(folder)}
    kind = next((kinds[folder] for folder in (where, *where.parents) if folder in kinds), "")
    return kind.startswith(_SHARED) and kind not in _LOCAL


@cache
def _mounts() -> list[tuple[str, str]]:
    """Each mount's folder and kind."""
    try:
        if sys.platform == "linux":
            table = Path("/proc/mounts").read_text(errors="surrogateescape")
            lines = (line.split(" ") for line in table.split("\n") if line)
            return [(line[1].replace("\\040", " "), line[2]) for line in lines]
        import subprocess

        listed = subprocess.run(["/sbin/mount"], capture_output=True, text=True).stdout
        return re.findall(r" on (.+) \((\w+)", listed)
    except OSError:
        return []
