"""Group texts that say much the same."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz, process

_COMPARED_CHARS = 160
_ALIKE = 72
_NUMBER = re.compile(r"\d+")
_WORD = re.compile(r"\w+")


def similar_groups(texts: Sequence[str]) -> list[list[int]]:
    """Positions in `texts`. Each joins the group whose first text is nearest, if any is near."""
    leaders: list[str] = []
    groups: list[list[int]] = []
    seen: dict[str, int] = {}
    for position, text in enumerate(texts):
        # Word order and numbers are what varies between two cases of one failure.
        start = _NUMBER.sub("0", text[:_COMPARED_CHARS].casefold())
        shape = " ".join(sorted(_WORD.findall(start)))
        if shape not in seen:
            near = process.extractOne(shape, leaders, scorer=fuzz.ratio, score_cutoff=_ALIKE)
            seen[shape] = near[2] if near else len(leaders)
            if not near:
                leaders.append(shape)
                groups.append([])
        groups[seen[shape]].append(position)
    return groups
