import re

from evaltui.text.tokens import any_of


def test_any_of_takes_the_longest_choice_as_it_is_written():
    pattern = any_of(["six", "p.", "sixteen", "s", ".p"])
    assert re.findall(pattern, "sixteen six s p. pp .p") == ["sixteen", "six", "s", "p.", ".p"]
