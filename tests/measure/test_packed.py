import tracemalloc

import pytest

from evaltui.measure.indicators import numbered, take
from evaltui.packed import Packed


def test_it_reads_like_the_list_it_was_made_from():
    values = [[None, n / 7, f"c{n}", True, 10**30 + n][n % 5] for n in range(3_500)]
    packed = Packed(values[:1_200])
    packed.extend(values[1_200:])
    assert (list(packed), len(packed), packed.count(None)) == (values, 3_500, 700)
    edges = [None, 0, 1, 999, 1_000, 1_200, 1_201, 3_499, 3_500, 9_000, -3]
    for start in edges:
        for stop in edges:
            assert packed[start:stop] == values[start:stop]
    assert (packed[1_201], packed[-1], packed[::-9]) == (values[1_201], values[-1], values[::-9])
    assert take(packed, [2_002, 1]) == ["c2002", 1 / 7]
    assert Packed()[0:5] == []
    with pytest.raises(IndexError):
        packed[3_500]


def test_a_column_of_one_value_takes_next_to_no_memory():
    tracemalloc.start()
    packed = Packed(1.0 for _ in range(100_000))
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size < len(packed)


def test_names_are_numbered_by_their_first_case():
    assert list(numbered(["a", None, "b", "", "a"])) == [0, None, 2, "", 0]
