"""Tell a file's cases from its settings, totals and events, where a field names each one's type."""

from collections import defaultdict

from evaltui.readers.columns import gather
from evaltui.readers.paths import Record, flatten
from evaltui.readers.roles import words

_NAMES = {"type", "kind", "event", "entrytype", "recordtype", "eventtype", "rowtype", "linetype"}


def of(sample: list[Record]) -> tuple[str, set[str]]:
    """The field, and those of its values that mark a record as no case."""
    key = next((key for key in sample[0] if "".join(words(key)) in _NAMES), "")
    by_type = defaultdict(list)
    for record in sample if key else ():
        if isinstance(record.get(key), str):
            by_type[record[key]].append(flatten(record))
    roles = {name: _roles(records) for name, records in by_type.items()}
    if not any(found >= {"input", "output"} for found in roles.values()):
        return "", set()
    return key, {name for name, found in roles.items() if not found & {"input", "error"}}


def _roles(records: list[Record]) -> set[str]:
    return {c.hint.role for c in gather(records).values() if c.hint and c.values}
