"""Values that a table can only hold as text."""

import ast
import json
import re
import warnings
from typing import Any

from evaltui.records import loads

_STRING = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_STRINGS = re.compile(_STRING, re.DOTALL)
# NumPy, and so pandas, prints an array with no commas, which Python would read as one string.
_STRING_LIST = re.compile(rf"\[\s*(?:(?:{_STRING})\s*,?\s*)*+\]", re.DOTALL)
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*+", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+(?:[]}}]|$))", re.DOTALL)
_LONGEST_REPR = 2**20  # Python's parser takes hundreds of times a text's size in memory
_NAMES = {"nan": None, "inf": None, "null": None, "true": True, "false": False}
_WRAPPERS = ("array", "tensor", "float16", "float32", "float64", "int32", "int64", "str_")
SUMMARY_ROW = re.compile(
    r"\s*(grand |sub|overall )?(totals?|summary|average|avg|mean|median|sum|overall|accuracy"
    r"|pass rate|mittelwert|durchschnitt|summe|gesamt|moyenne|promedio)( scores?)?\W*",
    re.IGNORECASE,
)


def is_id_of_totals(case_id: object) -> bool:
    """In capitals, since a test may itself be called `summary` or `accuracy`."""
    return type(case_id) is str and case_id.isupper() and bool(SUMMARY_ROW.fullmatch(case_id))


def structured(text: str) -> Any:
    """The list or object that `text` spells in JSON or as Python prints it; else the text."""
    body = text.strip()
    if body[:1] + body[-1:] not in ("[]", "{}"):
        return text
    try:
        if not body.startswith(("['", "{'")):
            return loads(body.encode())
    except ValueError:
        pass
    try:
        if (texts := _plain_texts(body)) is not None:
            return texts
        if _STRING_LIST.fullmatch(body):
            return [_evaluate(s) if "\\" in s else s[1:-1] for s in _STRINGS.findall(body)]
        return _evaluate(body) if len(body) <= _LONGEST_REPR else text
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return text


def parsed(value: Any) -> Any:
    return structured(value) if isinstance(value, str) else value


def typed_json(text: str) -> Any:
    """JSON as people type it: with comments and trailing commas, or as Python. Else the text."""
    for pattern in (_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda found: found[1] or "", text)
    return structured(text)


def _plain_texts(body: str) -> list[str] | None:
    """The usual list, in single quotes and with no escapes, read many times faster."""
    if not (body.startswith("['") and body.endswith("']")) or "\\" in body:
        return None
    texts = body[2:-2].split("', '")
    return texts if body.count("'") == 2 * len(texts) and len(body) > 3 else None


class _Plain(ast.NodeTransformer):
    """Rewrites `nan`, `np.float64(0.5)` and `Document(page_content='…')` as literals."""

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(_NAMES[node.id]) if node.id in _NAMES else node

    def visit_Call(self, node: ast.Call) -> Any:
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
        if name in _WRAPPERS and node.args:
            return self.visit(node.args[0])
        if not name[:1].isupper() or node.args:
            return node
        keys: list[ast.expr | None] = [ast.Constant(given.arg) for given in node.keywords]
        return ast.Dict(keys, [self.visit(given.value) for given in node.keywords])


def _evaluate(source: str) -> Any:
    """A value as Python prints it. Nothing is run."""
    with warnings.catch_warnings(action="ignore"):
        value = ast.literal_eval(_Plain().visit(ast.parse(source, mode="eval")))
    # The round trip refuses sets and bytes, and turns tuples into lists.
    return loads(json.dumps(value).encode())
