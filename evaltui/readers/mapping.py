"""Decide which columns hold the output, reference, input and context, or ask a person."""

from evaltui.errors import EvaltuiError
from evaltui.readers import planning
from evaltui.readers.candidates import ColumnCandidates
from evaltui.readers.columns import Samples, is_chat, is_prose, median, split
from evaltui.readers.options import Mapping
from evaltui.readers.plan import MAIN_ROLES, ColumnPlan
from evaltui.readers.roles import Hint, is_model_name, pair_among, words
from evaltui.records import to_text
from evaltui.records.fields import OWN_KEYS

_SEQUELS = ("new", "old", "revised", "updated", "previous", "original")
_REMARKS = planning.REASONS | {"note", "comment", "remark"}
_ENTAILMENT = (("premise",), ("hypothesis",))
_WRITTEN = (("summary",), ("translation",))
_VARIABLES = {"input", "inputs", "vars", "variables"}


class Inference(ColumnCandidates):
    def __init__(
        self, samples: Samples, chosen: Mapping, *, name: str, own: bool, need_output: bool
    ) -> None:
        super().__init__(samples, chosen, own)
        self._name = name
        self._need_output = need_output
        self._rivals: Mapping = {}

    def plans(self) -> list[ColumnPlan]:
        """One for each output column. Raises Undecided."""
        if "choices" not in self.roles and not self.own and (options := self._options()):
            self.roles["choices"] = options
        if "output" not in self.roles:
            self._choose_outputs()
        for role, choose in (
            ("reference", self._choose_reference),
            ("input", self._choose_input),
            ("context", self._choose_context),
        ):
            if role not in self.roles:
                self.roles[role] = choose()
        if self._need_output and not self._has_result():
            self._rivals.setdefault("output", [])
        if self._rivals:
            raise self._refusal()
        return planning.plans(self)

    def _options(self) -> list[str]:
        """A question's options, where each has a column: `A`, `B`, `C`, or `option_1` and on."""
        names = {column: words(column) for column in self.unused()}
        lettered = [c for c, name in names.items() if name in [(letter,) for letter in "abcde"]]
        named = [c for c, name in names.items() if name[:-1] in (("option",), ("choice",))]
        named = [c for c in named if len(names[c][-1]) == 1]
        asked = self.roles.get("input") or self.free("input")
        return named if len(named) > 1 else lettered if len(lettered) > 2 and asked else []

    def _choose_outputs(self) -> None:
        free = self.free("output")
        sure = [c for c, found in free.items() if found.rank < 1 and not found.qualifier]
        named = [c for c, found in free.items() if found.rank < 1 and found.qualifier]
        answers = [c for c, found in free.items() if found.rank == 1]
        predicted = [c for c in sure + named if words(c)[0].startswith("pred")]
        truths = [c for c in sure if words(c) in (("actual",), ("output",))]
        truths += [c for c in named if words(c)[0] == "actual"]
        referenced = bool(self.roles.get("reference") or self.free("reference"))
        if "instruction" in self.samples and truths == ["output"]:
            # Instruction data sets come with an `output`, and the model's is added beside it.
            predicted = predicted or [c for c in sure + named if "output" not in words(c)[:1]]
        if predicted and truths and not referenced:
            if truths == ["output"] and "instruction" not in self.samples:
                self._doubt("output", [*predicted, *truths])
                return
            self.roles["output"] = predicted
            self.roles.setdefault("reference", truths[:1])
            return
        if self.own:
            self.roles["output"] = ["output"] if "output" in self.samples else []
        elif sure or named:
            self._choose_among(sure, named, answers)
        elif self._need_output:
            self._choose_weak_output(answers)

    def _choose_among(self, sure: list[str], named: list[str], answers: list[str]) -> None:
        if any(not split(column)[0] for column in sure):
            sure, named = ([c for c in group if not split(c)[0]] for group in (sure, named))
        if sure:
            # `actual_intent` beside `expected_intent` is a part of the answer, not another one.
            named = [column for column in named if not self.own_reference(column)]
        if not all(is_model_name(split(column)[1]) for column in sure + named):
            # Beside `response_a`, `model_a` holds a name.
            named = [c for c in named if not is_model_name(c) or is_prose(self.samples[c])]
        referenced = self._surely_referenced()
        # With the reference elsewhere, an `answer` may be the model's, except beside a prediction.
        contested = referenced and not any(words(c)[0].startswith("pred") for c in sure)
        if len(sure) > 1 or (sure and answers and contested):
            return self._doubt("output", sure + answers * contested)
        marks = [self.hints[column].qualifier for column in named]
        sequel = len(marks) == 1 and (len(marks[0].replace(" ", "")) < 3 or marks[0] in _SEQUELS)
        chosen = {*sure, *named, *(answers[:1] if not sure and (referenced or sequel) else [])}
        self.roles["output"] = [column for column in self.samples if column in chosen]
        return None

    def _choose_weak_output(self, answers: list[str]) -> None:
        best = self.best("output") or self._counterparts("reference")
        best = [column for column in best if words(column) != ("a",) or self.free("input")]
        if answers and not self._surely_referenced():
            # Beside a `result` or a `raw_output`, the `answer` may well be the right one.
            rivals = [c for c in self.free("output") if {"result", "raw"} & set(words(c))]
            said = set(map(to_text, self.samples[answers[0]]))
            alike = [c for c in rivals if said.intersection(map(to_text, self.samples[c]))]
            best += [c for c in rivals if c in alike or is_prose(self.samples[c])]
        if not best and (pair := pair_among(self.unused())):
            best = [pair[0]]
            self.roles.setdefault("reference", [pair[1]])
        asked = self.best("input")[:1]
        taken = {*asked, *self.free("reference")}
        unused = [column for column in self.unused() if column not in taken]
        unused = [c for c in unused if not any(type(v) is dict for v in self.samples[c])]
        written = [c for c in unused if words(c)[-1:] in _WRITTEN]
        if not best and (named := [c for c in written if len(words(c)) > 1]):
            # `bart_summary` is a model's. A bare `summary` beside it came with the data.
            self.roles["output"] = named
            self.hints |= {c: Hint("output", 0, " ".join(words(c)[:-1])) for c in named}
            if (bare := [c for c in written if c not in named]) and not self._surely_referenced():
                self.roles.setdefault("reference", bare[:1])
            return
        best = best or written or [c for c in unused if asked and words(c) == ("text",)]
        right = [value for c in self.best("reference") for value in self.samples[c]]
        results = (c for c in unused if words(c) == ("result",))
        best = best or [c for c in results if any(v in right for v in self.samples[c])]
        if len(best) > 1:
            self._doubt("output", best)
        else:
            self.roles["output"] = best

    def _surely_referenced(self) -> bool:
        free = self.free("reference").values()
        return bool(self.roles.get("reference")) or any(found.rank < 2 for found in free)

    def _counterparts(self, role: str) -> list[str]:
        """`summary` beside `generated_summary` or `expected_summary` is the other side of it."""
        topics = {found.qualifier for found in self.hints.values() if found.role == role}
        parents = {split(column)[0] for column in self.samples}
        taken = parents | self.free("choices").keys()
        bare = (c for c in self.unused() if not is_model_name(c) and c not in taken)
        return [column for column in bare if " ".join(words(column)) in topics - {""}]

    def _choose_reference(self) -> list[str]:
        best = self.best("reference")
        if len(outputs := self.roles.get("output", [])) > 1 and all(
            map(self.own_reference, outputs)
        ):
            return []
        if not self._surely_referenced():
            answers = [c for c, found in self.free("output").items() if found.rank == 1]
            if "output" not in self._rivals and (others := self._counterparts("output") or answers):
                return others[:1]
            best = [c for c in best if "label" not in words(c) or self._labels_the_output(c)]
        marks = [self.hints[column].qualifier for column in best]
        if len(best) < 2 or all(mark.isdigit() for mark in marks[1:]):
            return best
        if marks.count("") == 1:
            return [best[marks.index("")]]
        if any(self.samples[column] != self.samples[best[0]] for column in best):
            self._doubt("reference", best)
        return best[:1]

    def _labels_the_output(self, column: str) -> bool:
        """A `label` is the right answer beside short outputs, and a rating beside long ones."""
        columns = self.roles.get("output", [])
        predicted = any(word.startswith("pred") for name in columns for word in words(name))
        if predicted or not {"label", "human"}.issuperset(words(column)):
            return True
        outputs = [value for name in columns for value in self.samples[name]]
        said = [to_text(value).lower() for value in outputs]
        if not said or median(len(text.split()) for text in said) <= 5:
            return True
        labels = {to_text(value).lower() for value in self.samples[column]}
        return is_prose(self.samples[column]) or bool(labels & set(said))

    def _choose_input(self) -> list[str]:
        best = self.best("input")[:1]
        if best == ["input"] and not self.own:
            return [c for c in self.unused() if self._goes_with_input(c)][:1] + best
        if best and (parent := split(best[0])[0]) in _VARIABLES:
            others = (c for c in self.unused() if split(c)[0] == parent and c not in self.hints)
            return [c for c in self.samples if c in {*best, *others}]
        if best or self.own:
            return best
        if len(pair := [c for c in self.unused() if words(c) in _ENTAILMENT]) == 2:
            return pair
        for column, found in self.free("context").items():
            # With no question, an article or a source text is what the model was given.
            texts = [value for value in self.samples[column] if isinstance(value, str)]
            if found.rank > 1 and not found.qualifier and texts and texts[0][0] != "[":
                return [column]
        texts = [c for c in self.unused() if c not in self.hints and is_prose(self.samples[c])]
        texts = [column for column in texts if not _REMARKS & set(words(column))]
        texts = [column for column in texts if column not in OWN_KEYS]
        if len(texts) > 1 and self.roles.get("output"):
            self._doubt("input", texts)
        return texts if len(texts) == 1 and self.roles.get("output") else []

    def _goes_with_input(self, column: str) -> bool:
        """An instruction or a question about the `input`, unless that is a prompt and holds it."""
        given, asked = (self.samples[name][:1] for name in ("input", column))
        held = given and asked and to_text(asked[0]) in to_text(given[0])
        return words(column) == ("instruction",) or (words(column) == ("question",) and not held)

    def _choose_context(self) -> list[str]:
        best = self.best("context")
        return best if best and self.hints[best[0]].rank < 4 else best[:1]

    def _has_result(self) -> bool:
        asked = self.roles["input"]
        chat = len(asked) == 1 and is_chat(self.samples[asked[0]])
        return chat or bool(self.roles.get("output"))

    def _doubt(self, role: str, columns: list[str]) -> None:
        self._rivals[role] = list(dict.fromkeys(columns))

    def _refusal(self) -> EvaltuiError:
        from evaltui.readers import column_errors

        hints = [self.hints.get(column) for column in self.samples]
        if self._rivals.get("output") == [] and all(h and h.role != "output" for h in hints):
            return column_errors.no_output(self._name, self.samples)
        guess = {role: self.best(role)[:1] for role in MAIN_ROLES[4:]}
        guess |= {"score": list(self.free("score")), **self.roles}
        return column_errors.undecided(self._name, self.samples, self._rivals, guess, self.unused())
