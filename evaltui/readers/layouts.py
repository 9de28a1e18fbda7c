"""Find where a home-made file keeps its records: on which sheets, or under which keys."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

from msgspec import Struct

from evaltui.model import RunInfo
from evaltui.readers import dialogues, tables
from evaltui.readers.columns import SEVERAL, Column, gather
from evaltui.readers.comparison import is_comparison
from evaltui.readers.configurations import MOST_SETUPS
from evaltui.readers.kinds import is_passage
from evaltui.readers.nesting import (
    RUN,
    case_fit,
    children,
    has_written_answer,
    inner_list,
    is_keyed,
    roles_in,
)
from evaltui.readers.options import ReadOptions
from evaltui.readers.paths import flatten
from evaltui.readers.plan import listed
from evaltui.readers.roles import pick, role_of, word_set, words
from evaltui.readers.source import Record, Source
from evaltui.records import to_text
from evaltui.records.replies import turns_of
from evaltui.records.values import VERDICTS

_NAMES = {"lines": "JSON Lines", "json": "JSON", "table": "table", "parquet": "Parquet"}
_SET_UP = {"config", "configuration", "setting", "param", "shot", "fewshot", "demo"}
_EXCERPTS = word_set("failure failed error wrong incorrect mistake worst miss misse mismatche")


class RecordGroup(Struct):
    """Records that share their columns."""

    source: Source
    records: Callable[[], Iterator[Record]]
    info: RunInfo
    by: list[str] = []  # the keys whose values tell configurations apart
    whole_lines: bool = False  # each record is one line of the file


def groups(source: Source, options: ReadOptions) -> list[RecordGroup]:
    if not options.mapping and dialogues.are_messages(source.sample):
        return [RecordGroup(source, partial(_dialogue, source), RunInfo(format="chat messages"))]
    if source.kind == "table":
        return _tables(source, options)
    info = RunInfo(format=_NAMES.get(source.kind, ""))
    whole = RecordGroup(source, source.records, info, whole_lines=True)
    if source.kind == "lines" and len(source.sample) > 1:
        return [_unnested(whole, source.sample, options)]
    if source.kind in ("lines", "json") and (found := _in_document(source, options)):
        return found
    return [_unnested(whole, source.sample, options)]


def _dialogue(source: Source) -> Iterator[Record]:
    if source.kind == "json" and not dialogues.link_in(source.first):
        return _conversations(source, "")
    return dialogues.exchanges(source.records(), source.first)


def _conversations(source: Source, prefix: str) -> Iterator[Record]:
    return ({"messages": turns} for _, turns in source.items(prefix))


def _tables(source: Source, options: ReadOptions) -> list[RecordGroup]:
    if not options.need_output and not options.mapping and _is_plain_list(source):
        return [RecordGroup(source, partial(_questions, source), RunInfo(format="text"))]
    sheets = source.sheets()
    fits = [case_fit(sheet.sample, options) for sheet in sheets] if len(sheets) > 1 else [2]
    chosen = [sheet for sheet, fit in zip(sheets, fits, strict=True) if fit and fit == max(fits)]
    chosen = chosen or [max(sheets, key=lambda sheet: len(sheet.sample) * len(sheet.header))]
    name = "workbook" if source.sheet else "TSV" if source.delimiter == "\t" else "CSV"
    return [
        RecordGroup(sheet, sheet.records, RunInfo(sheet.sheet if len(chosen) > 1 else "", name))
        for sheet in chosen
    ]


def _is_plain_list(source: Source) -> bool:
    """Whether the first line is a question already, and no header."""
    first = next(filter(bytes.strip, source.head.splitlines()), b"").decode(errors="replace")
    cells = first.split(source.delimiter or ",")
    sentence = any(len(cell.split()) > 3 or cell.rstrip().endswith(("?", "？")) for cell in cells)
    return sentence and not any(role_of(name) for name in source.header if len(name.split()) < 3)


def _questions(source: Source) -> Iterator[Record]:
    for line in source.counted(chain.from_iterable(source.line_batches()), "line"):
        if question := line.decode(errors="replace").strip():
            yield {"input": question}


def _in_document(source: Source, options: ReadOptions) -> list[RecordGroup]:
    info = RunInfo(format="JSON")
    document = source.outline()
    if isinstance(document, list):
        if Column("", document).kind == "conversations":
            return [RecordGroup(source, partial(_conversations, source, "item"), info)]
        rows = document and isinstance(document[0], list)
        if rows and set(map(type, document[0])) == {dict}:  # cases, in batches
            return [RecordGroup(source, partial(source.objects, "item.item"), info)]
        return [RecordGroup(source, partial(_grid, source, None, "item"), info)] if rows else []
    if not isinstance(document, dict):
        return []
    if {"input", "output"} <= document.keys() and Column("", [document["input"]]).kind != "names":
        return []  # one case, unless those are the files that a run read and wrote
    if isinstance(names := document.get("columns"), list) and "data" in document:
        return [RecordGroup(source, partial(_grid, source, names, "data.item"), info)]
    if grid := next((key for key, rows in document.items() if _is_grid(rows)), None):
        return [RecordGroup(source, partial(_grid, source, None, f"{grid}.item"), info)]
    if columns := _columns(document) or _nested_columns(document):
        return [RecordGroup(source, partial(_transposed, source, columns), info)]
    if _is_lookup(document, options):
        return [RecordGroup(source, partial(_entries, source), info)]
    lists = dict(_lists(document, ""))
    fits = {
        path: case_fit(list(children(items, options)), options) for path, items in lists.items()
    }
    best = max(fits.values(), default=0)
    roles = {path: roles_in(items) for path, items in lists.items()}
    if not lists or _is_one_case(document, lists, roles, best, options):
        return []
    paths = [path for path, fit in fits.items() if fit == best]
    if not best:  # with no answers by name, ask about the list that is least like totals
        whole = [path for path in lists if _EXCERPTS.isdisjoint(words(path))] or lists
        likeliest = max(whole, key=lambda p: (_texts(lists[p]), len(roles[p]), len(lists[p])))
        paths = [path for path in paths if _keys(lists[path]) == _keys(lists[likeliest])]
    paths = [path for path in paths if not _is_aside(path, paths, lists, source)] or paths
    _describe(info, document)
    unread = [
        path.rpartition(".")[0]
        for path in lists
        if path not in paths and (fits[path] or roles[path] & {"input", "passed", "failed"})
    ]
    verdicts = {path: _verdict_of(path) for path in paths}
    holders = {tuple(path.split(".")[:-2]) for path in paths}
    if set(verdicts.values()) == {True, False} and len(holders) == 1:
        passing = next(path for path in paths if verdicts[path]).rpartition(".")[0]
        info.mapping = f"passed = whether it is listed under {passing}"
        return [RecordGroup(source, partial(_by_verdict, source, verdicts), info)]
    found = []
    for path in paths:
        parts = path.split(".")
        shared = [all(part in other.split(".") for other in paths) for part in parts]
        label = ".".join(part for part, same in zip(parts[:-1], shared, strict=False) if not same)
        labelled = RunInfo(label, info.format, model=info.model, settings=info.settings)
        group = RecordGroup(source, partial(source.objects, path), labelled)
        if len(paths) == 1 and not _EXCERPTS.isdisjoint(words(path)):
            labelled.mapping = f"only the cases listed under {path.rpartition('.')[0]}"
        elif unread:
            labelled.mapping = f"lists not read: {listed(unread)}"
        found.append(_unnested(group, lists[path], options))
    return found


def _verdict_of(path: str) -> bool | None:
    """What the name of a list such as `failed` or `correct_examples` says of its cases."""
    said = words(path.rpartition(".")[0].rpartition(".")[2])[:1]
    return (VERDICTS | {"success": True, "successful": True}).get(said[0]) if said else None


def _by_verdict(source: Source, verdicts: dict[str, bool | None]) -> Iterator[Record]:
    for path, passed in verdicts.items():
        yield from ({"passed": passed} | record for record in source.objects(path))


def _is_one_case(
    document: Record,
    lists: dict[str, list[Any]],
    roles: dict[str, set[str]],
    best: int,
    options: ReadOptions,
) -> bool:
    """`best` is the fit of its lists. A report may quote an example beside its list of cases."""
    single = case_fit([document], options)
    outer = {role_of(key) for key, value in document.items() if type(value) is not list}
    beside = [path for path, items in lists.items() if path.count(".") == 1 and items[1:]]
    chats = [path for path, items in lists.items() if turns_of(items)]
    beside = [p for p in beside if p not in chats and (not chats or {"input", "output"} & roles[p])]
    named = {role_of(path.partition(".")[0]) for path in lists} & {"context", "steps"}
    if beside and not named and outer.isdisjoint(("input", "output")) and not options.mapping:
        return False
    # Beside a list of questions, figures or objects that are called `answers` are its totals.
    said = (value for key, value in flatten(document).items() if role_of(key) == "output")
    is_told = any(type(value) is str for value in said) or bool(chats)
    is_weak = single < 2 or not is_told
    if is_weak and not best and any("input" in found for found in roles.values()):
        return False
    return best < 2 and single > best


def _texts(records: list[Any]) -> int:
    """How many of its columns hold text, and not only figures or a few labels."""
    columns = gather([flatten(record) for record in records[:5] if type(record) is dict])
    return sum(column.kind == "prose" for column in columns.values())


def _keys(records: list[Any]) -> set[str]:
    return set(next(record for record in records if isinstance(record, dict)))


def _is_aside(path: str, paths: list[str], lists: dict[str, list[Any]], source: Source) -> bool:
    """Whether a list holds a prompt's examples, the bare data set, or cases of another list."""
    said = set(words(path))
    if any(_holds_its_answers(lists[other], lists[path]) for other in paths):
        return True
    if said & _SET_UP:
        return not all(_SET_UP.intersection(words(other)) for other in paths)
    others = [other for other in paths if _EXCERPTS.isdisjoint(words(other))]
    # A summary may hold the results again. But `summary` may also be a run, with the same ids.
    if "summary" in said and any(lists[o] == lists[path] for o in paths if "summary" not in o):
        return True
    cases = lists[path]
    if any(len(lists[o]) > len(cases) and all(c in lists[o] for c in cases) for o in paths):
        return True
    repeats = _repeats
    if path in others:  # an analysis of some cases is shorter, and has keys of its own
        longer = [other for other in others if len(lists[other]) > len(lists[path])]
        others = [other for other in longer if _keys(lists[other]) != _keys(lists[path])]
        repeats = _quotes
    unseen = [case for case in lists[path] if isinstance(case, dict)]
    for row in chain.from_iterable(map(source.objects, others)):
        if not (unseen := [case for case in unseen if not repeats(case, row)]):
            return True
    return False


def _holds_its_answers(results: list[Any], questions: list[Any]) -> bool:
    """Whether each result is that question with an output added."""
    pairs = [(r, q) for r, q in zip(results, questions, strict=False) if type(r) is type(q) is dict]
    added = {role_of(key) for r, q in pairs for key in r if key not in q}
    return "output" in added and all(q.items() <= r.items() for r, q in pairs)


def _repeats(case: Record, row: Record) -> bool:
    key = pick(case, "id")
    return case.items() <= row.items() or (key is not None and case[key] == row.get(key))


def _quotes(case: Record, row: Record) -> bool:
    keys = [pick(case, role) for role in ("input", "output")]
    return all(key and case[key] == row.get(key) for key in keys)


def _describe(info: RunInfo, document: Record) -> None:
    facts = {k: v for k, v in flatten(document).items() if not isinstance(v, dict | list)}
    info.settings = dict(islice(facts.items(), 30)) if not is_keyed(document) else {}
    leaves = {name.rpartition(".")[2]: value for name, value in info.settings.items()}
    if key := pick(leaves, "model"):
        info.model = to_text(leaves[key])


def _lists(value: Any, path: str) -> Iterator[tuple[str, list[Any]]]:
    """Each collection of objects, with the prefix of its members."""
    stem = f"{path}." if path else ""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        yield f"{stem}item", value
    elif isinstance(value, dict) and is_keyed(value):
        yield f"{stem}*", list(value.values())
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _lists(item, stem + key)


def _columns(document: Record) -> list[str]:
    """The keys that each hold a column, as pandas and Hugging Face write them."""
    places = {
        name: list(column) if isinstance(column, dict) else len(column)
        for name, column in document.items()
        if isinstance(column, list | dict)
    }
    answers = next((name for name in places if role_of(name) == "output"), None)
    names = [name for name in places if answers is None or places[name] == places[answers]]
    if any(isinstance(keys, list) and any(map(role_of, keys)) for keys in map(places.get, names)):
        return []  # cases or runs, under names such as `simple_question` or `gpt-4o`
    # Totals may stand beside the columns. A question there makes the document a single case.
    beside = {role_of(name) for name in document if name not in names}
    alone = names == [answers] and type(places[names[0]]) is int and answers in SEVERAL
    if (len(names) < 2 and not alone) or (
        beside and (answers is None or beside & {"input", "output", "id"})
    ):
        return []
    cells = [next(iter(_cells(document[name]).values()), None) for name in names]
    named = any(map(role_of, names)) and not all(isinstance(cell, dict) for cell in cells)
    if beside and isinstance(cells[names.index(answers or "")], dict):
        return []
    return names if named and all(places[name] == places[names[0]] for name in names) else []


def _nested_columns(document: Record) -> list[str]:
    """A list of questions, and as long a list of answers for each model under another key."""
    lists = {name: v for name, v in flatten(document).items() if type(v) is list and len(v) > 1}
    texts = {name: v for name, v in lists.items() if all(type(item) is str for item in v)}
    asked = next((v for name, v in texts.items() if role_of(name) == "input"), [])
    names = [name for name, column in texts.items() if len(column) == len(asked)]
    return names if any(name not in document for name in names) else []


def _cells(column: Any) -> dict[Any, Any]:
    return column if isinstance(column, dict) else dict(enumerate(column))


def _transposed(source: Source, names: list[str]) -> Iterator[Record]:
    document = next(source.objects(""), {})
    document = document if document.keys() >= set(names) else flatten(document)
    columns = {name: _cells(document[name]) for name in names if name in document}
    places = max(columns.values(), key=len, default={})
    for place in source.counted(places, "item"):
        yield {name: column[place] for name, column in columns.items() if place in column}


def _is_lookup(document: Record, options: ReadOptions) -> bool:
    """Whether it maps each question, or its id, straight to an answer."""
    named = {field for fields in options.mapping.values() for field in fields}
    values = [v[0] if type(v) is list and v else v for v in document.values()]
    are_data = all(len(key.split()) > 2 or any(map(str.isdigit, key)) for key in document)
    plain = len(values) > 2 and not any(isinstance(value, dict | list) for value in values)
    has_roles = {"input", "output"} <= {role_of(key) for key in document}
    return plain and are_data and not has_roles and named.isdisjoint(document)


def _entries(source: Source) -> Iterator[Record]:
    for key, value in source.counted(next(source.objects(""), {}).items(), "item"):
        yield {"question" if len(key.split()) > 2 else "id": key, "value": value}


def _is_grid(rows: Any) -> bool:
    """Whether these are rows under a header, as the Google Sheets API gives them."""
    header = rows[0] if isinstance(rows, list) and len(rows) > 1 else None
    if not isinstance(header, list):
        return False
    return {"input", "output"} <= {role_of(n) for n in header if isinstance(n, str) and len(n) < 40}


def _grid(source: Source, names: list[Any] | None, prefix: str) -> Iterator[Record]:
    rows: Iterator[Any] = (row for _, row in source.items(prefix))
    first = names or next(rows, [])
    header = [to_text(name) for name in first]
    if not names and tables.is_data(["", *header]):  # each row is a task's answers
        header, rows = [f"column {n}" for n in range(1, len(first) + 1)], chain([first], rows)
    for row in rows:
        if isinstance(row, list | dict):
            yield row if isinstance(row, dict) else dict(zip(header, row, strict=False))
        else:
            source.skip("not a row")


def _unnested(group: RecordGroup, sample: list[Any], options: ReadOptions) -> RecordGroup:
    key = inner_list(sample[0], options) if sample else None
    # A first record whose answer is empty looks like the holder of its tests.
    if key is None or any(
        type(record) is dict and has_written_answer(record) for record in sample[:20]
    ):
        return group
    cases = list(children(sample, options, numbered=True))
    cases = [case for case in cases if type(case) is dict] or [{}]
    # Ids may start again in each category, so it takes a text to show that questions recur.
    texts = (name for name, value in cases[0].items() if type(value) is str and is_passage(value))
    by, asked = pick(cases[0], "model"), pick(cases[0], "input") or next(texts, None)
    pairs = [(str(case.get(RUN)), str(case.get(asked or ""))) for case in cases]
    if not by and asked and len(sample) <= MOST_SETUPS and is_comparison(pairs):
        by = RUN
    named = [(str(case.get("name")), str(case.get(asked or ""))) for case in cases]
    if not by and asked and len(dict(named)) <= MOST_SETUPS and is_comparison(named):
        by = "name"  # each question lists its systems

    def records() -> Iterator[Record]:
        return children(group.records(), options, key, by == RUN)

    return RecordGroup(group.source, records, group.info, [by] if by else [])
