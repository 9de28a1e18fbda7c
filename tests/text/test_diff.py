from hypothesis import given, settings
from hypothesis import strategies as st

from evaltui.text.diff import word_diff


def changed(old, new):
    removed, added = word_diff(old, new)
    return [old[a:b] for a, b in removed], [new[a:b] for a, b in added]


def test_whole_words_and_numbers_change():
    old, new = "Pay 1,200 within  60 days.", "Pay 1,500 within\n60 very long days!"
    assert changed(old, new) == (["1,200", "."], ["1,500", "very long", "!"])
    assert changed("六十天内退货", "九十天内退货") == (["六"], ["九"])


def test_long_texts_stay_aligned():
    old = [f"w{n}" for n in range(12_000)]
    new = [*old[:3_990], "extra", "words", *old[3_990:9_000], *old[9_001:]]
    assert changed(" ".join(old), " ".join(new)) == (["w9000"], ["extra words"])


@settings(max_examples=100, deadline=None)
@given(*[st.text("ab 1.,\n字é_", max_size=30)] * 2)
def test_what_is_left_unmarked_is_the_same(old, new):
    def rest(text, spans):
        kept = (c for n, c in enumerate(text) if not any(a <= n < b for a, b in spans))
        return "".join("".join(kept).split())

    removed, added = word_diff(old, new)
    assert rest(old, removed) == rest(new, added)
