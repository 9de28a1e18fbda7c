"""The words that a project keeps: `keep` under [redact], which teammates and CI read too."""

from collections.abc import Sequence
from pathlib import Path

from evaltui.config import FILE_NAME, Config, editing_toml
from evaltui.redact.redactor import RedactSection


def change(folder: Path, add: Sequence[str] = (), remove: Sequence[str] = ()) -> list[str]:
    """Returns the words that were new. The rest of the file keeps its comments and layout."""
    import tomlkit

    held = Config.load(folder).section("redact", RedactSection).keep
    known = {word.casefold() for word in held} | {""}
    new = [word for word in dict.fromkeys(map(str.strip, add)) if word.casefold() not in known]
    gone = [word for word in remove if word in held]
    if not (new or gone):
        return []
    with editing_toml(folder / FILE_NAME, FILE_NAME) as settings:
        section = settings.setdefault("redact", tomlkit.table())
        # A word to a line, so that two people's additions are easy to merge.
        words = section.setdefault("keep", tomlkit.array().multiline(True))
        words.extend(new)
        for word in gone:
            words.remove(word)
        if not words:
            del section["keep"]
        if not section:
            del settings["redact"]
    return new
