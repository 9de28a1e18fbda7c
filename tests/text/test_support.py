import pytest

from evaltui.text.sources import SourceText
from evaltui.text.support import Searchable, words

OTHER = "The council met again and talked about the town at length. " * 30


def support(sentence, *passages):
    sources = [SourceText(text, "context", n) for n, text in enumerate(passages)]
    found = Searchable(sources).support(sentence, words(sentence, 0, len(sentence)))
    return [passages[span.index][span.start : span.end] for span in found.passages], found


@pytest.mark.parametrize(
    ("sentence", "passage"),
    [
        ("They closed two libraries.", "It voted for closing 2 of the library branches."),
        ("Penarol paid 1200 euros.", "Peñarol paid €1,200."),
        ("Мост открыли в пятницу.", "В пятницу мост был открыт."),
        ("大桥周五重新开放。", "港口大桥已于周五重新开放。"),
        ("Rain falls on Tuesday.", '{"day": "Tuesday", "sky": "light rain"}'),
    ],
)
def test_it_finds_the_passage(sentence, passage):
    passages, found = support(sentence, OTHER, f"{OTHER}{passage} {OTHER}")
    assert passages[0] == passage and found.is_close


def test_a_sentence_may_draw_on_two_places():
    first, second = "Ada Okafor won the marathon.", "Her prize was a silver bicycle."
    passages, found = support("Okafor won a silver bicycle in Lima.", f"{first} {OTHER}{second}")
    assert sorted(passages) == [first, second] and found.absent == {"lima"}


def test_one_common_word_is_not_close():
    assert not support("Dragons burned the town's old castle.", OTHER)[1].is_close
