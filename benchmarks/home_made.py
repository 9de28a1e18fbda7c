"""Reading speed for each kind of home-made file, beside our own format in the same run."""

import csv
import gzip
import json
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import show
from evaltui import readers, records
from evaltui.model import Case

CASES = 20_000
OWN_NAMES = {"Question": "input", "Model Answer": "output", "gold": "reference", "docs": "context"}


def _rows(count: int) -> list[dict]:
    rng = random.Random(1)
    words = ["".join(rng.choices("aeioubdklmnrst", k=rng.randint(2, 9))) for _ in range(5000)]

    def text(length: int) -> str:
        return " ".join(rng.choices(words, k=length))

    return [
        {
            "id": f"case-{n}",
            "Question": text(12),
            "Model Answer": text(60),
            "gold": text(25),
            "docs": [text(70), text(70)],
            "score": round(rng.random(), 3),
            "topic": text(1),
        }
        for n in range(count)
    ]


def _write(folder: Path, rows: list[dict]) -> dict[str, Path]:
    import openpyxl
    from arro3.io import infer_json_schema, read_json, write_parquet

    def lines(name: str, values: Iterator[dict]) -> Path:
        (folder / name).write_text("".join(json.dumps(value) + "\n" for value in values))
        return folder / name

    files = {
        "own format": lines("own", ({OWN_NAMES.get(k, k): v for k, v in r.items()} for r in rows)),
        "JSON Lines, other names": lines("other", iter(rows)),
        "JSON Lines, nested keys": lines("keys", ({"sample": row} for row in rows)),
        "JSON, nested list": lines("nested", iter([{"results": rows}])),
    } | {name: folder / name for name in ("CSV", "gzip", "xlsx", "Parquet")}
    grid = [list(rows[0]), *([*map(str, row.values())] for row in rows)]
    with files["CSV"].open("w", newline="") as file:
        csv.writer(file).writerows(grid)
    files["gzip"].write_bytes(gzip.compress(files["own format"].read_bytes(), 1))
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in grid:
        sheet.append(row)
    book.save(files["xlsx"])

    source = str(folder / "other")
    write_parquet(read_json(source, infer_json_schema(source)), str(files["Parquet"]))
    return files


def _seconds(path: Path) -> float:
    """From the file to what the store keeps and the checks read."""
    start = time.process_time()
    for item in readers.read(path, readers.ReadOptions()):
        if isinstance(item, bytes | Case):
            records.decode(item if isinstance(item, bytes) else records.encode(item))
    return time.process_time() - start


def measure(count: int = CASES) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        files = _write(Path(folder), _rows(count))
        times = {name: min(_seconds(path) for _ in range(2)) for name, path in files.items()}
    for name, seconds in times.items():
        ratio = seconds / times["own format"]
        yield f"read {name}", f"{count / seconds:,.0f} cases/s ({ratio:.1f}× our own format's time)"


if __name__ == "__main__":
    show(measure(int(sys.argv[1]) if len(sys.argv) > 1 else CASES))
