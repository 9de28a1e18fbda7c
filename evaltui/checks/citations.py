"""The sources that an answer cites, and whether they exist."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evaltui.checks.subject import Subject, marked
from evaltui.model import Case, Finding
from evaltui.text import shown
from evaltui.text.code import code_spans

_NOUN = r"(?:source|passage|doc(?:ument)?|context|ref(?:erence)?|snippet|chunk)s?"
_NUMBERS = r"\d{1,3}(?: ?(?:,|;|-|–|&|,? and) ?\d{1,3}){0,20}"
_MARK = re.compile(
    r"(?=[\[【spd])(?:[\[【]\^?(?P<inside>[^\[\]【】\n]{1,120})[\]】](?!\()"
    r"|\b(?<!open )(?<!\ba )(?<!we )(?:source|passage|document)s? #?"
    rf"(?P<numbers>{_NUMBERS})(?![\w%]|[.,:/]\d))",
    re.IGNORECASE,
)
_NUMBERED = re.compile(rf"(?:{_NOUN}[ _:#-]*)?({_NUMBERS})(?:†.*)?", re.IGNORECASE)
_LABELLED = re.compile(rf"{_NOUN}(?: id)?: *", re.IGNORECASE)
_INLINE_CODE = re.compile(r"`[^`\n]*`")
_LINK = re.compile(r"https?://[^\s<>\"')\]]+")
_MOST_MARKS = 200


class Citation(NamedTuple):
    name: str
    start: int
    end: int
    exists: bool


def cited(case: Case) -> list[bool]:
    """For each mark, passage's id and link in the answer, whether the case holds that source."""
    output = shown.output_text(case)
    if not (case.context or "://" in output or _may_cite(output)):
        return []
    found = [citation.exists for citation in citations(case, output)]
    named = (p.id for p in case.context if p.id and not p.id.isalpha() and not p.id.isdigit())
    if any(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", output) for name in named):
        found.append(True)
    links = [link.rstrip(".,;:") for link in _LINK.findall(output)[:_MOST_MARKS]]
    given = _given(case) if links else ""
    return found + [link in given for link in links]


def cites_source(case: Case) -> bool:
    """For a count of answers that cite. Where there is no context, any citation is counted."""
    found = cited(case)
    return any(found) if case.context else bool(found)


def unknown(subject: Subject) -> Iterator[Finding]:
    case, output = subject.case, subject.output
    if not case.context:
        return
    ids = [passage.id for passage in case.context if passage.id]
    passages = "one passage" if len(case.context) == 1 else f"{len(case.context)} passages"
    there = f"The context has {', '.join(ids[:8]) or passages}."
    for name, start, end, exists in citations(case, output):
        if not exists:
            message = f'"{output[start:end]}" cites a source that does not exist. {there}'
            yield marked(message, f"no source {name}", (start, end), strength=0.8)


def _may_cite(output: str) -> bool:
    """Many times quicker than the pattern, each of whose forms holds one of these."""
    lower = output.lower()
    return any(map(lower.__contains__, ("[", "【", "source", "passage", "document")))


def _without_code(output: str) -> str:
    """With every offset kept."""
    pieces, position = [], 0
    for start, end in code_spans(output):
        pieces += [output[position:start], " " * (end - start)]
        position = end
    return _INLINE_CODE.sub(lambda code: " " * len(code[0]), "".join(pieces) + output[position:])


def citations(case: Case, output: str) -> Iterator[Citation]:
    """One for each mark."""
    if not _may_cite(output):
        return
    prose = _without_code(output)
    is_data = not isinstance(case.output, str) or prose.lstrip().startswith(("{", "[{", '["', "[["))
    ids = {passage.id.casefold() for passage in case.context if passage.id}
    given = None
    for _, mark in zip(range(_MOST_MARKS), _MARK.finditer(prose), strict=False):
        if is_data and prose[: mark.start()][-8:].rstrip()[-1:] in ("", ":", "[", ","):
            continue
        names = _names(mark["inside"] or mark["numbers"], ids)
        missing = [name for name in names if not _is_passage(name, case, ids)]
        if missing:
            # A passage, the prompt or a tool's result may hold numbered sources of its own.
            given = _given(case).casefold() if given is None else given
            missing = [name for name in missing if not _is_quoted(name, given)]
        if names:
            yield Citation((missing or names)[0], mark.start(), mark.end(), not missing)


def _names(inside: str, ids: set[str]) -> list[str]:
    """The sources in one mark; none where it is only text in brackets."""
    inside = inside.strip().casefold()
    if inside in ids:
        return [inside]
    if numbered := _NUMBERED.fullmatch(inside):
        if _shape(inside) in map(_shape, ids) and not inside.isdigit():
            return [inside]
        numbers = re.findall(r"\d+", numbered[1])
        # `items[0]` and the interval [0, 1] are no citations.
        return [] if numbers[0] == "0" else numbers
    labelled = _LABELLED.match(inside)
    parts = [part.strip() for part in re.split("[,;]", inside[labelled.end() if labelled else 0 :])]
    shapes = {_shape(name) for name in ids} - {"a", "a a"}
    return [part for part in parts if part in ids or _shape(part) in shapes or (labelled and part)]


def _shape(name: str) -> str:
    """`kb-12` and `faq-7` have one shape, so the second is likely meant as an id."""
    return re.sub(r"a(?:[-_]a)+", "a-a", re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", name)))


def _is_passage(name: str, case: Case, ids: set[str]) -> bool:
    if name in ids:
        return True
    if not name.isdecimal():
        return False
    by_id = any(re.findall(r"\d+", known)[-1:] == [name] for known in ids)
    return by_id or 1 <= int(name) <= len(case.context)


def _is_quoted(name: str, given: str) -> bool:
    if not name.isdecimal():
        return name in given
    heading = rf"[\[【]{name}[\]】]|{_NOUN}[ _:#-]*{name}\b|^{name}[.)] "
    return re.search(heading, given, re.MULTILINE) is not None


def _given(case: Case) -> str:
    passages = (f"{passage.id or ''}\n{passage.text}" for passage in case.context)
    return "\n".join([shown.input_text(case), *passages, *(step.content for step in case.steps)])
