"""Files that belong with others, such as a batch's requests with its results."""

import re
from collections.abc import Sequence
from pathlib import Path

from evaltui.readers.source import Source
from evaltui.readers.tools import detect, lm_eval, openai_batch
from evaltui.readers.tools.runs import Claims

_INSPECT_INDEXES = re.compile(r"(listing|logs|eval-set)\.json|\.eval-set-id")


def claim(files: Sequence[Path]) -> Claims:
    claims: Claims = {}
    logs = {path.parent for path in files if path.suffix == ".eval"}
    for path in files:
        is_index = path.parent in logs and _INSPECT_INDEXES.fullmatch(path.name)
        if is_index and not detect.llm_logs(Source(path)):
            claims[path] = None
    return claims | lm_eval.claim(files) | openai_batch.claim(files)
