from evaltui.readers.tools.promptfoo import _comma_separated


def test_a_comma_in_quotes_divides_nothing():
    assert _comma_separated('"1,000", people') == ["1,000", "people"]
    assert _comma_separated(r'a,, "say ""hi"", \"b\"" ,5" nail') == [
        "a",
        'say "hi", "b"',
        '5" nail',
    ]
