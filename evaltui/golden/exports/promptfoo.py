"""Expectations as promptfoo's assertions. Its own `icontains` and `regex` mean other things."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

from evaltui.checks.alignment import as_calls
from evaltui.checks.structure import as_data
from evaltui.golden.entry import filled
from evaltui.golden.exports import js_regex
from evaltui.model import Case, Expect, ToolCall
from evaltui.text.keywords import javascript
from evaltui.text.tokens import UNSPACED, WORD, is_short, words

CARRIED = frozenset(
    (
        *("must_include", "must_not_include", "starts_with", "matches", "must_not_match"),
        *("max_chars", "max_words", "exact", "json", "json_schema", "refuses"),
        *("tool_calls", "must_not_call"),
    )
)
_LETTER = rf"(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}\p{{N}}])"
_GAP = r"[^\p{L}\p{M}\p{N}]"
_SIGNS = r"[-+<>=$€£%]|(?<=[0-9])[.,][0-9]"
# The calls in an output: a list of them, a message that has some, or either as lines of JSON.
_CALLS = (
    "[t, ...t.split('\\n')].map(s => { try { return JSON.parse(s) } catch { return null } })"
    ".filter((v, n, all) => v && (!n || !all[0])).flatMap(v => v.tool_calls || v)"
    ".map(c => c && (c.function || c)).filter(c => c && c.name)"
    ".map(c => [c.name, c.arguments ?? c.input ?? c.args ?? {}])"
    ".map(([n, a]) => { try { return [n, JSON.parse(a)] } catch { return [n, a] } })"
)
# Whether the given arguments hold the wanted ones. A list has to be the same throughout.
_HOLDS = (
    "function holds(w, g, exact) { if (!(w && g && typeof w === 'object' && typeof g === 'object'))"
    " return LEAF; exact = exact || Array.isArray(w);"
    " return (!exact || Object.keys(w).length === Object.keys(g).length)"
    " && Object.keys(w).every(k => holds(w[k], g[k], exact)) }"
)


class Assertions(NamedTuple):
    rows: list[dict[str, Any]]
    lost: set[str]  # besides what is not `CARRIED`


def literal(value: Any) -> Any:
    """promptfoo runs templates in variables and assertions, and loads `file://` and `package:`."""
    if isinstance(value, str):
        if value.startswith(("file://", "package:")):
            return f"{{{{ {json.dumps(value[0])} }}}}{literal(value[1:])}"
        return re.sub(r"\{[{%#]|#\}", lambda match: f'{{{{ "{match[0]}" }}}}', value)
    return value


def assertions(case: Case) -> Assertions:
    expect, lost = case.expect or Expect(), set()
    tests = [*_wording(case, expect), *_actions(expect)]
    for key, sign in (("matches", ""), ("must_not_match", "!")):
        if pattern := getattr(expect, key):
            try:
                tests.append((f"{key}: {pattern}", f"{sign}{js_regex.translate(pattern)}.test(t)"))
            except js_regex.Untranslatable:
                lost.add(f"{key} with a pattern that JavaScript lacks")
    short = [answer for answer in case.reference if is_short(answer)]
    if expect.exact:
        accepted = [answer.strip() for answer in case.reference]
        tests.append(("exact", f"{json.dumps(accepted)}.includes(t.trim())"))
        if any(answer.startswith(("{", "[")) for answer in accepted):
            lost.add("exact JSON as data, which is compared as text")
    elif short and not expect.says_what_is_right:
        tests.append(("reference", " || ".join(javascript(answer, text="t") for answer in short)))
        lost.add("the rule for short references, which become keywords")
    elif not expect.says_what_is_right:
        lost.add("that a case with only guards or a long reference is unchecked, and no pass")
    elif case.reference:
        lost.add("the comparison with the reference")
    rows = [_script(label, test) for label, test in tests]
    if expect.json or expect.json_schema is not None:
        rows.append(filled({"type": "is-json", "value": expect.json_schema}))
    if expect.refuses:
        rows.append({"type": "is-refusal"})
        lost.add("the rule for refusals, for which promptfoo's own stands in")
    elif expect.refuses is not None:
        lost.add("refuses: false")  # There, "I'm sorry" makes any answer a refusal.
    return Assertions(rows, lost)


def _script(label: str, test: str) -> dict[str, Any]:
    """One expression on one line, in which `t` is the output as text."""
    comment = " ".join(label.split()).replace("*/", "* /")
    text = "typeof output === 'string' ? output : JSON.stringify(output)"
    return {"type": "javascript", "value": literal(f"/* {comment} */ (t => {test})({text})")}


def _wording(case: Case, expect: Expect) -> Iterator[tuple[str, str]]:
    for keyword in filter(str.strip, expect.must_include):
        yield f"must_include: {keyword}", javascript(keyword, text="t")
    for keyword in filter(str.strip, expect.must_not_include):
        yield f"must_not_include: {keyword}", f"!({javascript(keyword, ban=True, text='t')})"
    if openings := list(filter(str.strip, expect.starts_with)):
        yield f"starts_with: {', '.join(openings)}", " || ".join(map(_starts_with, openings))
    if expect.max_chars is not None:
        yield "max_chars", f"[...t.trim()].length <= {expect.max_chars}"
    if expect.max_words is not None:
        word = rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+"
        found = f"{_all(word, 't')}.filter(w => /[\\p{{L}}\\p{{M}}\\p{{N}}]/u.test(w))"
        yield "max_words", f"{found}.length <= {expect.max_words}"
    for answer in filter(words, case.known_bad):
        yield "not the known bad answer", f"{_essence('t')} !== {_essence(json.dumps(answer))}"


def _actions(expect: Expect) -> Iterator[tuple[str, str]]:
    def listed(calls: list[str | ToolCall]) -> str:
        return json.dumps([[call.name, as_data(call.arguments)] for call in as_calls(calls)])

    def same_call(leaf: str) -> str:
        holds = _HOLDS.replace("LEAF", leaf)
        return f"(w && c[0] === w[0] && (w[1] === null || ({holds})(w[1], c[1])))"

    if expect.tool_calls:
        same = same_call("w === g")
        unmet = f"(left, c) => (w => {same})(left[0]) ? left.slice(1) : left"
        yield "tool_calls", f"!{_CALLS}.reduce({unmet}, {listed(expect.tool_calls)}).length"
    if banned := expect.must_not_call:
        same = same_call("String(w).trim() === String(g).trim() || (g === c[1] && g === String(g))")
        yield "must_not_call", f"!{_CALLS}.some(c => {listed(banned)}.some(w => {same}))"


def _all(pattern: str, text: str) -> str:
    return f"({text}.match(new RegExp({json.dumps(pattern)}, 'gu')) || [])"


def _essence(text: str) -> str:
    """Its words, and then its signs."""
    plain = f"{text}.normalize('NFKC').toLowerCase()"
    said = _all(f"[{UNSPACED}]|{_LETTER}+", plain)
    signs = _all(_SIGNS, f"{plain}.replace(/[‐–—−]/g, '-')")
    return f"{said}.concat({signs}).join(' ')"


def _starts_with(opening: str) -> str:
    plain = "t.normalize('NFKC').toLowerCase()"
    as_written = f"{plain}.trimStart().startsWith({json.dumps(opening.strip().lower())})"
    if not (wanted := re.findall(WORD, unicodedata.normalize("NFKC", opening).lower())):
        return as_written
    # The keyword's own rule then keeps "5" from starting "5.5", and "can" from starting "can't".
    has_number = any(map(str.isdecimal, opening))
    head = f"^{_GAP}*" + f"{_GAP}*".join(wanted)
    head += "" if re.match(f"[{UNSPACED}]", wanted[-1]) else f"(?!{_LETTER})"
    head += r"\S*(?: \p{L}+)?" if has_number else r"\S*"
    keyword = opening.rstrip(" .,:;!") if has_number else wanted[-1]
    test = javascript(keyword, text=f"({_all(head, plain)}[0] || '')")
    return test if opening.lstrip()[0].isalnum() else f"{as_written} && {test}"
