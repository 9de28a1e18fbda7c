"""The stated limits on input. Each is far above real use, and passing one refuses the file."""

from array import array
from itertools import accumulate

from evaltui.errors import EvaltuiError

MAX_RECORD = 64 * 2**20
MAX_DEPTH = 200
MAX_EXPANSION = 400
FREE_EXPANSION = 32 * 2**20  # up to here any ratio is harmless
CUT_OFF = "the file is cut off here, in the middle of a record"

_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))


def check_record(size: int, where: str) -> None:
    if size > MAX_RECORD:
        raise EvaltuiError(f"{where} is over the limit of {MAX_RECORD >> 20} MB for one record.")


def check_expansion(packed: int, unpacked: int, name: str) -> None:
    if unpacked > max(FREE_EXPANSION, packed * MAX_EXPANSION):
        raise EvaltuiError(
            f"{name} expands past the limit of {MAX_EXPANSION} times its compressed size. "
            "If you trust it, unpack it first."
        )


def too_deep(where: str) -> EvaltuiError:
    return EvaltuiError(f"{where} is nested past the limit of {MAX_DEPTH} levels.")


def may_be_deep(document: bytes) -> bool:
    """Whether brackets pile up past the limit. Those inside strings count, so parse to be sure."""
    steps = document.translate(_STEPS, _NOT_BRACKETS)
    return len(steps) > MAX_DEPTH and max(accumulate(array("b", steps))) > MAX_DEPTH
