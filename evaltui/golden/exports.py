"""Golden cases as other tools' data sets."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import msgspec

from evaltui import records
from evaltui.golden.entry import filled, is_short
from evaltui.model import Case, Expect, Message
from evaltui.text import shown
from evaltui.text.safe import csv_cell, safe_json

Row = dict[str, Any]


class ExportFormat(NamedTuple):
    row: Callable[[Case], Row]
    write: Callable[[list[Row]], str]
    carries: frozenset[str]  # of what `_features` names
    loading: str  # how the tool reads the file; FILE is its name
    has_metadata: bool = False


class Exported(NamedTuple):
    text: str
    lost: dict[str, int]  # what the tool will not check or replay → in how many cases


def export(cases: Sequence[Case], name: str) -> Exported:
    form = FORMATS[name]
    lost = Counter(f for case in cases for f in _features(case) if f not in form.carries)
    return Exported(form.write([form.row(case) for case in cases]), dict(lost.most_common()))


def _features(case: Case) -> Iterable[str]:
    yield from _expect(case)
    present = {
        "known bad answers": case.known_bad,
        "second references": len(case.reference) > 1,
        "roles of turns": not isinstance(case.input, str),
        "variables": case.variables,
    }
    yield from (name for name, held in present.items() if held)


def _expect(case: Case) -> Row:
    return msgspec.to_builtins(case.expect) or {}


def _metadata(case: Case, **more: Any) -> Row:
    """What a format has no place for still travels, for a scorer of one's own."""
    held = {"tags": case.tags, "expect": _expect(case), "known_bad": case.known_bad}
    return filled(case.meta | held | more)


def _context(case: Case) -> list[str]:
    return [passage.text for passage in case.context]


def _joined_context(case: Case) -> str:
    return "\n\n".join(p.text if p.id is None else f"[{p.id}] {p.text}" for p in case.context)


def _chat_message(turn: Message) -> Row:
    calls = [
        {
            "id": call.id or f"call_{n}",
            "type": "function",
            "function": {"name": call.name, "arguments": records.to_text(call.arguments or {})},
        }
        for n, call in enumerate(turn.tool_calls)
    ]
    extra = filled({"tool_calls": calls, "tool_call_id": turn.tool_call_id})
    return {"role": turn.role, "content": turn.content} | extra


def _chat(case: Case) -> list[Row]:
    turns = [Message("user", case.input)] if isinstance(case.input, str) else case.input
    return [_chat_message(turn) for turn in turns]


def _literal(value: Any) -> Any:
    """promptfoo runs templates in variables and assertions, and loads `file://` and `package:`."""
    if isinstance(value, str):
        if value.startswith(("file://", "package:")):
            return f"{{{{ {json.dumps(value[0])} }}}}{_literal(value[1:])}"
        return re.sub(r"\{[{%#]|#\}", lambda match: f'{{{{ "{match[0]}" }}}}', value)
    return value


def _any_case(phrases: Sequence[str]) -> str:
    """A pattern for whole words in either case, since promptfoo's patterns take no flags."""

    def letter(char: str) -> str:
        if char.lower() != char.upper() and len(char.upper() + char.lower()) == 2:
            return f"[{char.upper()}{char.lower()}]"
        return r"\s+" if char == " " else re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", char)

    words = (" ".join(phrase.split()).rstrip(".!") for phrase in phrases)
    return f"(?:{'|'.join(''.join(map(letter, word)) for word in words)})(?!\\w)"


def _assertions(case: Case) -> list[Row]:
    e = case.expect or Expect()
    short = [answer for answer in case.reference if is_short(answer)]
    pairs: list[tuple[str, Any]] = [("icontains", text) for text in e.must_include]
    pairs += [("not-icontains", text) for text in e.must_not_include]
    pairs += [("not-equals", text) for text in case.known_bad]
    patterns = [
        e.starts_with and rf"^\W*{_any_case(e.starts_with)}",
        e.matches,
        e.max_chars is not None and rf"^\s*[\s\S]{{0,{e.max_chars}}}\s*$",
        e.max_words is not None and rf"^\s*(?:\S+(?:\s+|$)){{0,{e.max_words}}}$",
        e.exact and case.reference and rf"^\s*{_any_case(case.reference)}[.!]?\s*$",
        short and not (e.exact or e.must_include or e.refuses) and rf"(?<!\w){_any_case(short)}",
    ]
    pairs += [("regex", pattern) for pattern in patterns if pattern]
    if e.json or e.json_schema is not None:
        pairs.append(("is-json", e.json_schema))
    if e.refuses is not None:
        pairs.append(("is-refusal" if e.refuses else "not-is-refusal", None))
    return [filled({"type": kind, "value": _literal(value)}) for kind, value in pairs]


def _promptfoo(case: Case) -> Row:
    own = {"input": shown.question(case), "context": _joined_context(case)}
    own["reference"] = "\n".join(case.reference)
    variables = {name: _literal(value) for name, value in (filled(own) | case.variables).items()}
    if not isinstance(case.input, str):
        variables["messages"] = _chat(case)
    row = {"description": case.id, "vars": variables, "assert": _assertions(case)}
    # Else a variable that is a list of texts becomes one test for each of them.
    lists = any(isinstance(value, list) for value in variables.values())
    options = {"disableVarExpansion": True} if lists else None
    return filled(row | {"options": options, "metadata": _metadata(case)})


def _inspect(case: Case) -> Row:
    def turn(message: Message) -> Row:
        calls = [
            {
                "id": call.id or f"call_{n}",
                "function": call.name,
                "arguments": _data(call.arguments),
            }
            for n, call in enumerate(message.tool_calls)
        ]
        role = "system" if message.role == "developer" else message.role
        return _chat_message(message) | {"role": role} | filled({"tool_calls": calls})

    return {
        "id": case.id,
        "input": case.input if isinstance(case.input, str) else list(map(turn, case.input)),
        "target": case.reference if len(case.reference) > 1 else "".join(case.reference),
        "metadata": _metadata(
            case, context=_context(case), **filled({"variables": case.variables})
        ),
    }


def _data(arguments: Any) -> Any:
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments or {}
    except ValueError:
        return {"arguments": arguments}


def _deepeval(case: Case) -> Row:
    call = case.expect and case.expect.tool_call
    tools = [filled({"name": call.name, "input_parameters": _data(call.arguments)})] if call else []
    return filled(
        {
            "name": case.id,
            "input": shown.input_text(case),
            "expected_output": "".join(case.reference[:1]),
            "context": _context(case),
            "retrieval_context": _context(case),
            "expected_tools": tools,
            "additional_metadata": _metadata(case, variables=case.variables),
        }
    )


def _ragas(case: Case) -> Row:
    # One Ragas data set cannot mix conversations with single questions.
    row = {"user_input": shown.input_text(case), "reference": "".join(case.reference[:1])}
    return filled(row | dict.fromkeys(("reference_contexts", "retrieved_contexts"), _context(case)))


def _openai(case: Case) -> Row:
    messages = _chat(case)
    said = shown.input_text(case)
    if not all(passage.text in said for passage in case.context):
        place = 1 if messages and messages[0]["role"] in ("system", "developer") else 0
        messages.insert(place, {"role": "system", "content": f"Context:\n{_joined_context(case)}"})
    call = case.expect and case.expect.tool_call
    if call or case.reference:
        answer = Message("assistant", "".join(case.reference[:1]), [call] if call else [])
        messages.append(_chat_message(answer))
    return {"messages": messages}


def _csv(case: Case) -> Row:
    row = msgspec.to_builtins(case)
    context = [p.text if p.id is None else {"id": p.id, "text": p.text} for p in case.context]
    # One text stands as it is, unless it could be taken for a list.
    plain = len(case.reference) == 1 and not case.reference[0].lstrip().startswith("[")
    return {key: row.get(key) for key in ("id", "input", "variables")} | {
        "context": context,
        "reference": case.reference[0] if plain else case.reference,
        "expect": _expect(case),
        "known_bad": case.known_bad,
        "tags": case.tags,
        "note": case.meta.get("note"),
    }


def _as_lines(rows: list[Row]) -> str:
    return "".join(safe_json(json.dumps(row, ensure_ascii=False)) + "\n" for row in rows)


def _as_array(rows: list[Row]) -> str:
    return safe_json(json.dumps(rows, ensure_ascii=False, indent=2)) + "\n"


def _as_table(rows: list[Row]) -> str:
    text = io.StringIO()
    columns = [key for key in (rows[0] if rows else ()) if any(row[key] for row in rows)]
    table = csv.writer(text)
    table.writerow(columns)
    table.writerows([csv_cell(records.to_text(row[key] or "")) for key in columns] for row in rows)
    return text.getvalue()


_SHAPES = frozenset(("known bad answers", "second references", "roles of turns", "variables"))
_EVERYTHING = _SHAPES.union(Expect.__struct_fields__)
FORMATS = {
    "promptfoo": ExportFormat(
        _promptfoo,
        _as_lines,
        _EVERYTHING - {"cites", "grounded_numbers", "no_repeats", "tool_call", "facts"},
        "tests: file://FILE",
        True,
    ),
    "inspect": ExportFormat(
        _inspect, _as_lines, _SHAPES - {"known bad answers"}, 'json_dataset("FILE")', True
    ),
    "deepeval": ExportFormat(
        _deepeval, _as_array, frozenset(["tool_call"]), 'add_goldens_from_json_file("FILE")', True
    ),
    "ragas": ExportFormat(_ragas, _as_lines, frozenset(), 'EvaluationDataset.from_jsonl("FILE")'),
    "openai": ExportFormat(
        _openai, _as_lines, frozenset(["roles of turns", "tool_call"]), "any reader of chat JSONL"
    ),
    "csv": ExportFormat(_csv, _as_table, _EVERYTHING, "evaltui golden import FILE"),
}
