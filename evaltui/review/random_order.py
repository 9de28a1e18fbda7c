"""Random orders that come out the same on every machine and every version of Python."""

from collections.abc import Collection, Container, Iterator
from hashlib import blake2b
from itertools import islice

_REVIEWED_SHARE = 0.8


def random_number(seed: str, number: int) -> int:
    """64 random bits."""
    return int.from_bytes(blake2b(f"{seed} {number}".encode(), digest_size=8).digest())


def shuffled(seed: str, size: int) -> Iterator[int]:
    """0 to `size` - 1 in random order, at a cost that grows only with how many are taken."""
    moved: dict[int, int] = {}
    for place in range(size):
        other = place + random_number(seed, place) % (size - place)
        yield moved.get(other, other)
        moved[other] = moved.pop(place, place)


def reached(order: Iterator[int], drawn: Container[int], reviewed: Collection[int]) -> list[int]:
    """The start of an audit's order that people have worked through, with any that they skipped.

    An audit passes over cases that were reviewed before. Those tend to be the worst, so a sample
    without them would flatter the run. Far ahead of the audit they are the only ones with a review,
    and there they would blacken it.
    """
    seen = list(islice(order, int(len(reviewed) / _REVIEWED_SHARE)))
    end = done = 0
    for number, case in enumerate(seen, 1):
        if case in reviewed:
            done += 1
            goes_on = 0 < end == number - 1
            if goes_on or (case in drawn and done >= _REVIEWED_SHARE * number):
                end = number
    return seen[:end]
