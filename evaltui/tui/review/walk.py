"""Going through an answer sentence by sentence, with the passages that are closest to each."""

import re
from collections.abc import Iterator

from evaltui.model import Case, Span
from evaltui.render import layout, typeset
from evaltui.render.layout import Line
from evaltui.text import shown
from evaltui.text.sentences import sentence_spans
from evaltui.text.sources import SourceText, sources
from evaltui.text.support import Searchable, Support, Word, specifics, words
from evaltui.tui.widgets.pane import Mark

# A list's sign or number and a heading's marks are not part of what is said.
_SAID = re.compile(r"(?:(?:[-*+•>]|#{1,6}|\d{1,3}[.)])\s+)*+(?!```|~~~)(?=.*?[^\W_])")
_WIDEST = 10_000  # so that no line of JSON is wrapped


class Walk:
    def __init__(self, case: Case) -> None:
        self._text = shown.output_text(case)
        self.sentences = list(_sentences(self._text))
        self.at = -1  # before the first
        given = sources(case)
        self.fields = {source.field for source in given}
        reference = [SourceText(shown.reference_text(case), "reference")] * bool(case.reference)
        self._searched = {
            name: Searchable(texts)
            for name, texts in ((_name_of(given), given), ("reference", reference))
            if texts
        }
        question = shown.question(case)[-2000:]
        self._asked = {word.term for word in words(question, 0, len(question))}
        self._words: list[Word] = []
        self._support: dict[str, Support] = {}

    @property
    def sentence(self) -> Span:
        return self.sentences[self.at]

    def go_to(self, at: int) -> None:
        self.at = at
        start, end = self.sentence.start, self.sentence.end
        self._words = words(self._text, start, min(end, start + 2000))
        self._support = {
            name: each.support(self._text, self._words) for name, each in self._searched.items()
        }

    @property
    def passages(self) -> list[Span]:
        """What has to be in view. The rest of each passage gets the rows that are left."""
        return [span for support in self._support.values() for span in support.cores]

    def marks(self) -> list[Mark]:
        marks = [Mark(self.sentence, "cursor")]
        shared: set[str] = set()
        for support in self._support.values():
            marks += [Mark(span, "cursor") for span in support.passages if support.is_close]
            marks += [Mark(span, "shared") for span in support.lit]
            shared |= support.shared
        lit = [(word, "shared") for word in self._words if word.term in shared]
        lit += [(word, "own") for word in self._own_words()]
        return marks + [Mark(Span("output", w.start, w.end), style) for w, style in lit]

    def line(self) -> Line:
        """What was found, for under the panes."""
        parts: list[Line] = []
        for name, support in self._support.items():
            count = len(support.passages)
            if not self._words:
                break
            if support.is_close:
                parts.append([(f"{count} passage{'s' * (count > 1)} in the {name}", "dim")])
            else:
                parts.append([(f"Nothing close in the {name}", "warn")])
        if own := {word.term: self._text[word.start : word.end] for word in self._own_words()}:
            listed = layout.joined(([(word, "gold")] for word in own.values()), (", ", "dim"))
            parts.append([("words not found: ", "dim"), *listed])
        if not self._searched:
            parts.append([("This case has no context or reference to compare with.", "dim")])
        place = (f" {self.at + 1}/{len(self.sentences)} ", "cursor bold")
        return [layout.SPACE, place, layout.SPACE, *layout.joined(parts)]

    def _own_words(self) -> list[Word]:
        if not self._support:
            return []
        absent = set.intersection(*(support.absent for support in self._support.values()))
        # Names and numbers first. A piece of a word, such as the Pa of hPa, would only puzzle.
        ordered = dict.fromkeys([*specifics(self._text, self._words), *self._words])
        own = [word for word in ordered if word.term in absent - self._asked]
        return [word for word in own if not _is_piece(self._text, word)]


def _is_piece(text: str, word: Word) -> bool:
    beside = text[word.start - 1 : word.start] + text[word.end : word.end + 1]
    return text[word.start].isalpha() and any(c.isascii() and c.isalpha() for c in beside)


def _name_of(given: list[SourceText]) -> str:
    return " or ".join(dict.fromkeys(source.field for source in given))


def _sentences(text: str) -> Iterator[Span]:
    if next(typeset.sections(text))[0] == "json":
        rows = typeset.rows("json", text, _WIDEST)
        spans = list(dict.fromkeys((row.start, row.end) for row in rows))
    else:
        spans = sentence_spans(text)
    for start, end in spans:
        if said := _SAID.match(text, start, end):
            yield Span("output", said.end(), end)
