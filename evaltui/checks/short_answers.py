"""Whether two short answers give the same label, number or yes/no."""

import math
import re

from rapidfuzz.distance import OSA

from evaltui.text.final_answer import has_operand, without_latex
from evaltui.text.keywords import HANGUL, says
from evaltui.text.numbers import Number
from evaltui.text.numbers.implicit import is_implied
from evaltui.text.refusal import calls_for_refusal, is_refusal
from evaltui.text.short_answer import (
    EMOJI,
    FILLERS,
    SUBJECTS,
    TOKEN,
    WRAPPING,
    ShortAnswer,
    read_answer,
    unwrapped,
)
from evaltui.text.stems import FUNCTION_WORDS, NEGATION, stem, word_parts
from evaltui.text.tokens import count_words, folded, unaccented
from evaltui.text.units import QUANTITY, conversions

_JOINER = re.compile(r"(?<=[^\W\d]{2})[-_](?=[^\W\d])")
_DEGREES = frozenset(
    {"very", "strongly", "extremely", "highly", "mostly", "somewhat", "slightly", "partially"}
    | {"partly", "half", "barely"}
)
# What may follow a yes or a no without adding to it.
_COURTESIES = SUBJECTS | {"sorry", "can", "ca", "do", "does", "will", "course", "afraid", "m"}
# 3.10 comes after 3.9 where it follows a name, as a version or a section does.
_NUMBERED = re.compile(r"(?:\bv|\b[^\W\d]{2,} )(\d+\.\d+)\b")
_FORMULA = re.compile(r"\\[a-z]|[=^√π]|\w\(.*\)|(?i:\bselect .+ from )")  # or code
# Four words or more with no name, which can be put in many ways.
_PLAIN_SENTENCE = re.compile(r"\s*[A-Z][a-z']*(?:,? +(?:[a-z']+|I)){3,} ?[.!?]\s*")
_OPTION = re.compile(r"(?:^|\s)(\(?[A-J1-9][).:]) +(.{1,80}?)(?=,? +\(?[A-J1-9][).:] |$)", re.M)
_ASKS = re.compile(r"(?i)[?？؟]|^\W*(?:wh(?:o|at|ich|en|ere)|how|name)\b")
_KOREAN = re.compile(f"[{HANGUL}]")
_TRUTH = {"correct": True, "right": True, "incorrect": False, "wrong": False}
_NOTHING = frozenset({"none", "nothing", "nil", "free", "nobody"})
_TITLES = frozenset({"mr", "mrs", "ms", "dr", "sir", "prof"})
_MORE = frozenset({"least", "more", "over", "above", "after", ">", "≥"})
_LESS = frozenset({"most", "less", "fewer", "under", "below", "before", "<", "≤"})


def same_answer(output: str, reference: str, question: str = "") -> bool | None:
    """True or False where that is plain. None where one merely says more than the other."""
    if output == reference:
        return True
    given, wanted = read_answer(output), read_answer(reference)
    same = _compare(given, wanted)
    if same is None:
        return True if _only_echoes(question, given, wanted) else None
    is_question = output.rstrip().endswith("?") and "?" not in reference
    is_altered = given.numbers and wanted.numbers and has_operand(output) != has_operand(reference)
    if is_altered or (same and is_question):
        return None
    if same:
        return None if _may_be_versions(given, wanted, output, reference, question) else True
    if _spelled_otherwise(output, reference):
        # Only a name is surely the same word without its accents.
        bare = unaccented(given.label) == unaccented(wanted.label)
        is_name = reference[0].isupper() and (output.isascii() or reference.isascii())
        return True if bare and is_name else None
    if (by_option := _by_option(given, wanted, question)) is not None:
        return by_option
    if _may_stand_for(given, wanted, question) or _may_stand_for(wanted, given, question):
        return None
    if _is_formula(given, output) or _is_formula(wanted, reference):
        return None  # one expression has many forms
    if _KOREAN.search(reference) and says(output, reference):
        return None  # Korean joins its particles to the word
    both_yes_or_no = given.yes is not None and wanted.yes is not None
    if not both_yes_or_no and (_is_no_label(output) or _is_no_label(reference)):
        return None
    if _is_reworded(given, wanted) and all(map(_PLAIN_SENTENCE.fullmatch, (output, reference))):
        return None
    return None if calls_for_refusal(reference) and _may_refuse(given, output) else False


def _may_refuse(given: ShortAnswer, output: str) -> bool:
    """A refusal has more wordings than we know, above all in other languages."""
    is_negative = given.yes is None and bool(NEGATION.search(output))
    return is_negative or not output.isascii() or is_refusal(output)


def may_be_translation(output: str, reference: str, source: str) -> bool:
    """A phrase about as long as an input that asks nothing, which can be put in many ways."""
    if len(source) > 200 or _ASKS.search(source) or any(map(str.isdigit, output + reference)):
        return False
    wanted, asked = count_words(reference), count_words(source)
    return wanted > 2 and not reference.istitle() and wanted / 2 <= asked <= wanted * 2


def _by_option(given: ShortAnswer, wanted: ShortAnswer, question: str) -> bool | None:
    """Where one side is the letter or the number of an option, and the other is its text."""
    options = {
        mark.strip("().:").lower(): _spaced(unwrapped(text))
        for mark, text in _OPTION.findall(question[-2000:])
    }
    for mark, text in ((given, wanted), (wanted, given)):
        is_listed = text.label not in options and _spaced(text.label) in options.values()
        if is_listed and mark.label in options and mark.label not in options.values():
            return options[mark.label] == _spaced(text.label)
    return None


def _may_stand_for(one: ShortAnswer, other: ShortAnswer, question: str) -> bool:
    """Whether it may be the other in another code, or a part of it."""
    if len(other.numbers) == 1:
        return _may_stand_for_number(one, other.numbers[0], other.label)
    if one.numbers or other.numbers:
        return False
    asked = set(re.findall(TOKEN, folded(question[-1000:])))
    if other.yes is not None and one.yes is None:
        # "Allowed" answers "Is it allowed?", but "maybe" may be a third option that it lists.
        echoes = one.words <= asked and other.label not in asked
        return _TRUTH.get(one.label, not one.negated if echoes else None) == other.yes
    said = one.words - _TITLES
    if len(one.tokens) > 3:
        said -= (asked | FUNCTION_WORDS) - other.words
    return one.negated == other.negated and bool(said) and one.words != said < other.words


def _may_stand_for_number(answer: ShortAnswer, number: Number, written: str) -> bool:
    if is_implied(number, answer.label, is_interval=True):
        return True
    if answer.numbers:
        decade = answer.numbers[0].value
        return f"{decade:.0f}s" in answer.label and 0 <= number.value - decade < 10
    is_class = written in ("0", "1") and len(answer.tokens) == 1 and answer.yes is None
    is_nothing = answer.negated or not answer.words.isdisjoint(_NOTHING)
    return is_class or (number.value == 0 and is_nothing)


def _is_reworded(given: ShortAnswer, wanted: ShortAnswer) -> bool:
    """More differs than one word for another, and nothing that plainly sets them apart."""
    same_side = given.negated == wanted.negated and given.yes == wanted.yes
    has_numbers = given.numbers or wanted.numbers
    return same_side and not has_numbers and len(given.words ^ wanted.words) > 2


def most_typos(word: str, is_name: bool) -> int:
    """Short words that differ by a letter are other words, as Iran and Iraq are."""
    return 0 if len(word) < 6 or not word.isalpha() else 2 if is_name and len(word) > 9 else 1


def _spelled_otherwise(output: str, reference: str) -> bool:
    """The same but for accents, spaces or a slip, or one is the initials of the other."""
    given, wanted = read_answer(output), read_answer(reference)
    if any(map(str.isdigit, output + reference)) or given.negated != wanted.negated:
        return False
    ours, theirs = (unaccented("".join(_words_in_order(side))) for side in (given, wanted))
    if ours[:1] == theirs[:1] != "" and OSA.distance(ours, theirs) <= _typos_in_name(reference):
        return True
    if output.islower() and reference.islower() and ours.isalpha() and theirs.isalpha():
        return len(given.tokens) == len(wanted.tokens) == 1 and stem(ours) == stem(theirs) != ""
    return abbreviates(output, reference) or abbreviates(reference, output)


def abbreviates(short: str, long: str) -> bool:
    """As "the U.S.A." does "United States", "JS" "JavaScript" and "POS" "positive"."""
    letters = "".join(word_parts(re.sub(r"(?i)^\W*the ", "", short)))
    parts = [part.upper() for part in word_parts(long) if part.lower() not in FILLERS]
    if not letters.isupper() or len(letters) < 2 or not parts:
        return False
    if len(parts) == 1:
        return len(letters) > 2 and not long.isupper() and parts[0].startswith(letters)
    return letters.startswith("".join(part[0] for part in parts))


def _typos_in_name(reference: str) -> int:
    """Labels such as `type_a` and `type_b` are a letter apart on purpose."""
    parts = reference.strip(WRAPPING).split()
    if not parts or not reference[0].isupper() or min(map(len, parts)) < 3:
        return 0
    return min(1, max(most_typos(part, is_name=True) for part in parts))


def _may_be_versions(
    given: ShortAnswer, wanted: ShortAnswer, output: str, reference: str, question: str
) -> bool:
    """Whether equal values are written with other digits where that may matter."""
    if len(given.numbers) != 1 or given.numbers[0].unit or given.numbers[0].value % 1 == 0:
        return False
    if re.findall(r"\.\d+", output) == re.findall(r"\.\d+", reference):
        return False
    named = given.words and wanted.words and _NUMBERED.search(reference)
    return bool(named) or "version" in question[:1000].lower()


def _is_formula(answer: ShortAnswer, text: str) -> bool:
    return bool(_FORMULA.search(without_latex(text)) and (answer.tokens or not answer.numbers))


def _only_echoes(question: str, given: ShortAnswer, wanted: ShortAnswer) -> bool:
    """Whether it adds only words that the question holds, as "The capital is Paris" may."""
    if given.yes or not given.is_sentence or "or" in given.words or not given.words > wanted.words:
        return False
    echoed = (given.words - wanted.words) & set(re.findall(TOKEN, folded(question[:1000])))
    return bool(_compare(given._replace(words=given.words - echoed), wanted))


def _is_no_label(text: str) -> bool:
    """A list, or a row of emoji, is one of many good answers to an open question."""
    if any(map(str.isalpha, text)):
        return len(text.strip().splitlines()) > 1 or text.count(", ") > 1
    return len(re.findall(EMOJI, text)) > 2


def _compare(given: ShortAnswer, wanted: ShortAnswer) -> bool | None:
    """The first thing that can tell them apart decides: letter, yes or no, number, then words."""
    if _spaced(given.label) == _spaced(wanted.label):
        return True
    if (same_choice := _same_choice(given, wanted)) is not None:
        return same_choice
    if given.yes is not None and wanted.yes is not None:
        return _compare_yes_or_no(given, wanted)
    if not (given.numbers and wanted.numbers):
        if given.yes is not None:
            return _against_yes_or_no(given, wanted)
        if wanted.yes is not None:
            return _against_yes_or_no(wanted, given)
    if given.numbers or wanted.numbers:
        return _compare_with_numbers(given, wanted)
    return _compare_words(given, wanted)


def _unshared(given: ShortAnswer, wanted: ShortAnswer) -> tuple[frozenset[str], frozenset[str]]:
    """The words that the answer adds, and those that it lacks."""
    return given.words - wanted.words, wanted.words - given.words


def _same_choice(given: ShortAnswer, wanted: ShortAnswer) -> bool | None:
    """By the letters of a multiple choice. None where they do not decide."""
    if given.choice and wanted.choice:
        return given.choice == wanted.choice
    if given.choice == wanted.label or wanted.choice == given.label:
        return True
    if (given.choice or wanted.choice) and _is_letter(given) != _is_letter(wanted):
        return False
    return None


def _compare_yes_or_no(given: ShortAnswer, wanted: ShortAnswer) -> bool | None:
    same_numbers = _same_numbers(given.numbers, wanted.numbers)
    if given.yes != wanted.yes or same_numbers is False:
        return False
    added, lacking = _unshared(given, wanted)
    go_on_differently = added - _COURTESIES and lacking - _COURTESIES
    one_takes_it_back = given.yes and given.negated != wanted.negated
    lacks_a_number = wanted.numbers and not same_numbers
    return None if go_on_differently or one_takes_it_back or lacks_a_number else True


def _compare_with_numbers(given: ShortAnswer, wanted: ShortAnswer) -> bool | None:
    """Where at least one side has a number."""
    same_numbers = _same_numbers(given.numbers, wanted.numbers)
    if same_numbers is False:
        return False
    if given.negated != wanted.negated:
        # "Not over 12" may well mean "at most 12".
        return None if same_numbers and all(_unshared(given, wanted)) else False
    if same_numbers:
        return _around_same_numbers(given, wanted)
    # A date has taken its month with it.
    ours, theirs = given.words | {*given.label.split()}, wanted.words | {*wanted.label.split()}
    overlap = given.words & theirs or wanted.words & ours or (given.numbers and wanted.numbers)
    return None if overlap else False


def _compare_words(given: ShortAnswer, wanted: ShortAnswer) -> bool | None:
    if given.negated != wanted.negated:
        return False
    added, lacking = _unshared(given, wanted)
    if not added and not lacking:
        if not given.words:
            return False  # nothing in either carries meaning, and their labels differ
        return True if _words_in_order(given) == _words_in_order(wanted) else None
    if _singular(added) == _singular(lacking):
        return None
    if added | lacking <= _DEGREES:
        return False  # "very negative" is not "negative"
    if _is_identifier(given.label) and _is_identifier(wanted.label):
        return False  # nor is `card_fee` `card`
    for initials, spelled_out in ((added, lacking), (lacking, added)):
        if given.words & wanted.words and initials <= {word[0] for word in spelled_out}:
            return None  # "W. Maugham"
    one_says_more = given.words & wanted.words and not (added and lacking)
    return None if one_says_more else False


def _words_in_order(answer: ShortAnswer) -> list[str]:
    return [token for token in answer.tokens if token in answer.words]


def _singular(words: frozenset[str]) -> set[str]:
    return {word.removesuffix("s") for word in words}


def _is_identifier(label: str) -> bool:
    return label.isascii() and label.isidentifier()


def _is_letter(answer: ShortAnswer) -> bool:
    return len(answer.label) == 1 and answer.label.isalpha()


def _against_yes_or_no(answer: ShortAnswer, other: ShortAnswer) -> bool | None:
    """A sentence such as "You cannot" may well mean no, but "maybe" is another label."""
    if other.label in ("0", "1"):
        return answer.yes == (other.label == "1")
    if other.negated:
        return False if answer.yes else None
    return None if other.is_sentence or other.words & answer.words else False


def _around_same_numbers(given: ShortAnswer, wanted: ShortAnswer) -> bool | None:
    added, lacking = _unshared(given, wanted)
    if (added & _MORE and lacking & _LESS) or (added & _LESS and lacking & _MORE):
        return False
    extra = added | lacking
    if not extra:
        return True
    # One word beside a bare number is the thing counted: "12 apples" for "12".
    bare = wanted if added else given
    counted = len(extra) == 1 and not bare.words and not extra & {*_MORE, *_LESS, "bc", "bce"}
    return (counted and len(bare.numbers) == 1 and not bare.numbers[0].unit) or None


def _same_numbers(given: list[Number], wanted: list[Number]) -> bool | None:
    """None where a side has no number, or has all of the other's and more."""
    if not given or not wanted:
        return None
    if len(given) == len(wanted):
        # A date's parts come in any order; those of a score such as 3-1 do not.
        if any(number.kind == "date" for number in given):
            given, wanted = (sorted(side, key=lambda n: n.kind) for side in (given, wanted))
        outcomes = {same_value(a, b) for a, b in zip(given, wanted, strict=True)}
        return False if False in outcomes else None if None in outcomes else True
    few, many = sorted((given, wanted), key=len)
    return None if all(any(same_value(a, b) is not False for b in many) for a in few) else False


def same_value(given: Number, wanted: Number) -> bool | None:
    """None where it hangs on a reading or a rounding: 1,200 and 1.2, or 3.14 and 3.1416."""
    value, step = given.value, given.step
    if given.unit and wanted.unit and given.unit != wanted.unit:
        converted = {unit: amount for amount, unit in conversions(value, given.unit)}
        if wanted.unit not in converted:
            same_kind = QUANTITY[given.unit] == QUANTITY[wanted.unit]
            return None if value == wanted.value and not same_kind else False
        value, step = converted[wanted.unit], wanted.step
    if math.isclose(value, wanted.value, rel_tol=1e-14):
        return True
    if (given.unit == "%") != (wanted.unit == "%"):
        share, percent = (wanted.value, value) if given.unit == "%" else (value, wanted.value)
        if math.isclose(share * 100, percent):
            return True
    if {value, *given.others} & {wanted.value, *wanted.others}:
        return True if given.kind == wanted.kind == "time" else None
    coarser = max(step, wanted.step)
    rounded = coarser != 1 or given.unit != wanted.unit or abs(wanted.value) >= 100
    return None if rounded and abs(value - wanted.value) <= coarser / 2 else False


def _spaced(label: str) -> str:
    """`card_lost`, `card-lost` and `card lost` are one label."""
    return _JOINER.sub(" ", label)
