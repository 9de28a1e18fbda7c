"""Where an answer is code. Its constants, names and repeated lines assert nothing."""

import re

_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
# A model that was asked for nothing but code often leaves the fence out.
_QUERY = (
    r"(?:SELECT|select)\s(?s:.{1,2000}?)\b(?:FROM|from)\s+[\w\"`(\[]"
    r"|(?:WITH|with) \w+ (?i:as) ?\(|INSERT INTO |UPDATE \S+ SET |DELETE FROM |CREATE [A-Z]+ "
)
_PROGRAM = (
    r"(?:async )?(?:def|function|func|fn) [\w.]+ ?[(<]|class \w+ ?[(:{]|(?:const|let|var) \w+ ?[:=]"
    r"|from [\w.]+ import |import (?:[\w.]+(?: as \w+|;)?\n|\{)|package [\w.]+;?\n|#include ?[<\"]"
    r"|#!/|public (?:static|class|final) "
)
_BODY = r"(?:  +|\t)(?:(?:if|for|while) [^\n]*[:{]\n|return |[a-z_]\w* = )"  # of a given function
_OPENING = re.compile(rf"\n*{_BODY}|\s*(?:{_QUERY}|{_PROGRAM})")
_PROSE = re.compile(r"\n\n(?=\*{0,2}[A-Z][a-z']*(?:[,:]|(?: [a-z][\w']*){2}))")


def code_spans(text: str) -> list[tuple[int, int]]:
    """Fenced blocks, or else the query or program that the text opens with."""
    if "```" in text:
        return [block.span() for block in _FENCED.finditer(text)]
    if not _OPENING.match(text):
        return []
    prose = _PROSE.search(text)
    return [(0, prose.start() if prose else len(text))]
