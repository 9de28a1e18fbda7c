"""JSON, numbers, verdicts and scores, as tools write them and people type them."""

import hashlib
import json
import re
import unicodedata
from typing import Any

import jiter
import msgspec

from evaltui.model import Passage, Score

LARGEST = 1e100  # tools write the largest float for "no value", and its sums overflow
SURROGATE = re.compile("[\ud800-\udfff]")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,.'’ ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_OUT_OF = re.compile(r"(.+?)(?:/| out of | of )(.+)")
_PRINTED = re.compile(r"(?:tensor|array|np\.\w+)\(\[?([-+\w.]+)\]?(?:,.*)?\)")
_EXPLAINED = re.compile(r"(pass(?:ed)?|fail(?:ed)?|(?:in)?correct)(?::| ?\(| [-–—] )")
_CAPTIONED = re.compile(r"(\d+(?:\.\d+)?(?:/\d+)?)(?: ?[-–:(=] ?[^\W\d].*| stars?| points?)", re.I)
_LONGEST_GRADE = 80  # characters; a longer text among the scores explains them
_DURATION = re.compile(r"([\d.,]+)\s?(ms|msec|milliseconds?|s|secs?|seconds?)", re.IGNORECASE)
_MARK_LETTERS = "bcdfghjkmnpqrstv"
MEDIA_MARK = re.compile(rf"(?<=\]) #[{_MARK_LETTERS}]{{10}}\b")
_SIGNATURE = re.compile(
    r"(?i)[?&](?:x-amz-[\w-]+|x-goog-[\w-]+|sig|signature|expires|token|s[et]|sk[et])=[^&]*"
)
_MEDIA = re.compile(
    r"(?:data:(?P<kind>\w{1,20})/[\w.+;=-]{1,80}base64,|iVBORw0KGgo|/9j/(?=[\w+/]{100}))[\w+/=]{40,}",
    re.ASCII,
)
_SEMICOLON, _CAPITAL_K, _SLASH = b";K/"
_TEXT_KEYS = ("text", "content", "page_content", "pageContent", "chunk", "snippet", "passage")
_MISSING = {"", "-", "--", "–", "—", "?", "n/a", "na", "#n/a", "<na>", "none", "null", "nan"}
_MISSING |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?"}
VERDICTS = (
    dict.fromkeys(("pass", "passed", "passing", "correct", "right", "good", "✓", "✔", "✅"), True)
    | dict.fromkeys(("bestanden", "richtig", "korrekt", "réussi", "correcto"), True)
    | dict.fromkeys(("aprobado", "aprovado", "correto", "correcte"), True)
    | dict.fromkeys(("fail", "failed", "failing", "failure", "incorrect", "wrong", "bad"), False)
    | dict.fromkeys(("not passed", "nok", "✗", "✘", "❌"), False)
    | dict.fromkeys(("nicht bestanden", "échec", "échoué", "incorrecto"), False)
    | dict.fromkeys(("reprobado", "reprovado", "incorreto", "incorrecte"), False)
    | dict.fromkeys(("正确", "通过", "正解", "合格", "정답", "통과", "верно", "○", "〇", "◯"), True)
    | dict.fromkeys(("错误", "未通过", "不通过", "失败", "不正解", "不合格"), False)
    | dict.fromkeys(("오답", "실패", "неверно", "×", "✕"), False)
)
NOT_JUDGED = frozenset(("skip", "skipped", "pending", "unchecked", "unknown"))
_DEGREE_OF_FAILING = re.compile(r"(soft|hard|minor|major|critical)[ _-]fail(ed|ure)?|fail(ed)?_\w+")
_BOOLEANS = (
    dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "ok", "success"), True)
    | dict.fromkeys(("wahr", "vrai", "verdadero", "ja", "oui", "sí"), True)
    | dict.fromkeys(("false", "no", "n", "f", "0", "0.0", "not ok", "ko"), False)
    | dict.fromkeys(("falsch", "faux", "falso", "nein", "non"), False)
    | dict.fromkeys(("да", "так", "是", "sim", "evet", "o"), True)
    | dict.fromkeys(("нет", "ні", "否", "não", "hayır", "nee", "x"), False)
)


class TooDeep(ValueError):
    """JSON nested beyond what the parser follows."""


def loads(data: bytes) -> Any:
    """Parse JSON as tools write it, with NaN and half an emoji. Raises ValueError."""
    try:
        return jiter.from_json(data, cache_mode="keys")
    except ValueError as error:
        if str(error).startswith("recursion limit"):
            raise TooDeep(error) from None
    try:
        value = json.loads(data.decode(errors="replace"), strict=False)
        whole = SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False))
    except RecursionError as error:
        raise TooDeep(error) from None
    try:
        return jiter.from_json(whole.encode())
    except ValueError as error:
        raise TooDeep(error) from None


def to_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def without_media(text: str) -> str:
    """`text` with a short placeholder for each image or file that it spells in base64."""
    return _MEDIA.sub(_placeholder, text) if _may_hold_media(text) else text


def media_mark(content: str) -> str:
    """Follows a placeholder, so that different images make different cases, digests and tests.

    It is all letters, since digits would be read as a number of the case.
    """
    # A signed link changes each time that it is given out.
    content = _SIGNATURE.sub("", content) if content.startswith("http") else content
    hashed = hashlib.sha256(content.encode(errors="replace")).digest()
    return " #" + "".join(_MARK_LETTERS[byte % 16] for byte in hashed[:10])


def _may_hold_media(text: str) -> bool:
    return len(text) >= 64 and holds_media(text.encode(errors="replace"))


def holds_media(line: bytes) -> bool:
    """A quick look at raw JSON, which may also say yes where there is none."""
    # Every line of an import comes here, and one byte is ruled out several times as fast as a word.
    return (
        (_SEMICOLON in line and b"base64," in line)
        or (_CAPITAL_K in line and b"iVBORw0KGgo" in line)
        or (_SLASH in line and b"/9j/" in line)
    )


def _passage_text(text: str) -> str:
    if not _may_hold_media(text):
        return text

    def marked(found: re.Match[str]) -> str:
        return _placeholder(found) + media_mark(found[0].rpartition(",")[2])

    return _MEDIA.sub(marked, text)


def _placeholder(found: re.Match[str]) -> str:
    kind = found["kind"] or "image"
    size = max(1, round(len(found[0]) * 3 / 4 / 1024))
    return f"[{kind if kind in ('image', 'audio', 'video') else 'file'}, {size:,} KB]"


def is_missing(value: Any) -> bool:
    """Whether a place meant for a number, a verdict or an error says that there is none."""
    if isinstance(value, str):
        return value.strip().lower() in _MISSING
    return value is None or value != value


def to_texts(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value] if value else []
    items = value if isinstance(value, list) else [value]
    return [to_text(item) for item in items if item not in (None, "") and item == item]


def to_passages(value: Any) -> list[Passage]:
    return [
        Passage(_passage_text(item)) if isinstance(item, str) else _passage(item)
        for item in (value if isinstance(value, list) else [value])
        if item and item == item
    ]


def _passage(item: Any) -> Passage:
    key = next((key for key in _TEXT_KEYS if isinstance(first_of(item, key), str)), None)
    if key is None:
        return Passage(_passage_text(to_text(item)))
    title, name = item.get("title"), item.get("id")
    text = f"{title}\n{item[key]}" if title and isinstance(title, str) else item[key]
    return Passage(_passage_text(text), None if name is None else to_text(name))


def to_number(value: Any) -> float | None:
    """None where there is no number. `85%` and `4/5` are shares. Raises ValueError on words."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        if is_missing(value):
            return None
        if not isinstance(value, str):
            raise ValueError("not a number") from None
        top, bottom = _fraction(value)
        number = top / (bottom or 1)
    return number if abs(number) < LARGEST else None


def to_milliseconds(value: Any, unit: float = 1) -> float | None:
    """A duration. `unit` is the milliseconds in a bare number."""
    if isinstance(value, str) and (timed := _DURATION.fullmatch(value.strip())):
        value, unit = timed[1], 1 if timed[2].lower().startswith("m") else 1000
    number = to_number(value)
    return number if number is None or unit == 1 else round(number * unit, 3)


def _fraction(text: str) -> tuple[float, float | None]:
    text = unicodedata.normalize("NFKC", text).strip()
    if printed := _PRINTED.fullmatch(text):
        return float(printed[1]), None
    if text.endswith("%"):
        return _decimal(text[:-1]), 100
    if len(text) < 40 and (parts := _OUT_OF.fullmatch(text)) and (bottom := _decimal(parts[2])) > 0:
        return _decimal(parts[1]), bottom
    return _decimal(text), None


def _decimal(text: str) -> float:
    text = text.strip(" $€£'").replace("−", "-")
    grouped = _GROUPED.fullmatch(text)
    if grouped and (grouped[1] != "." or "," in text or text.count(".") > 1):
        text = text.replace(grouped[1], "")
    return float(text.replace(",", "."))


def verdict_word(value: Any) -> str:
    """`fail` from `Fail.`, `❌ FAIL`, `SOFT_FAIL`, `FAIL_SYNTAX` or `FAIL: wrong number`."""
    word = unicodedata.normalize("NFKC", str(value)).strip().rstrip("\ufe0f.!").lower()
    is_crossed = word.startswith(("✗ ", "✘ ", "❌ "))
    word = word.lstrip("✓✔✅✗✘❌\ufe0f ") or word
    if _DEGREE_OF_FAILING.fullmatch(word) or (is_crossed and word not in VERDICTS):
        return "fail"
    return explained[1] if (explained := _EXPLAINED.match(word)) else word


def to_verdict(value: Any) -> bool | None:
    """Pass or fail from a word, a boolean, 1 or 0. Raises ValueError on anything else."""
    if isinstance(value, bool):
        return value
    word = verdict_word(value)
    found = VERDICTS.get(word, _BOOLEANS.get(word))
    if found is None and not is_missing(value):
        raise ValueError("neither pass nor fail")
    return found


def to_score(value: Any) -> Score:
    if isinstance(value, bool):
        return Score(float(value), passed=value)
    if isinstance(value, dict):
        return _described_score(value)
    try:
        number = to_number(value)
    except ValueError:
        if not isinstance(value, str):
            raise
        return _worded_score(value.strip())
    if isinstance(value, str) and number is not None and any(s in value for s in ("%", "/", "of")):
        return Score(number, low=0.0, high=1.0)
    return Score(number)


def _worded_score(word: str) -> Score:
    if captioned := _CAPTIONED.fullmatch(word):
        return to_score(captioned[1])
    try:
        held = to_verdict(word)
    except ValueError:
        return Score(label=word) if len(word) <= _LONGEST_GRADE else Score(explanation=word)
    if word.lower() in ("y", "t", "f", "n", "o", "x", "ok", "good", "bad"):
        return Score(label=word)  # as likely one grade among several
    # "Yes" under `toxic` is no pass, so only pass and fail words are verdicts.
    plain = verdict_word(word)
    label = word if plain == word.lower() else plain  # to count it among any other grades
    return Score(float(bool(held)), None if plain in _BOOLEANS else held, label)


def _described_score(value: dict[str, Any]) -> Score:
    try:
        score = msgspec.convert(value, Score)
    except msgspec.ValidationError:
        pass
    else:
        score.value, score.low, score.high = map(to_number, (score.value, score.low, score.high))
        score.items = [item for item in score.items if abs(item) < LARGEST]
        return score
    if not value.keys() & {"value", "score", "passed", "pass", "success"}:
        raise ValueError("not a score")
    score = to_score(first_of(value, "value", "score"))
    if (passed := to_verdict(first_of(value, "passed", "pass", "success"))) is not None:
        score.passed = passed
    if reason := first_of(value, "explanation", "reason", "reasoning", "rationale", "comment"):
        score.explanation = to_text(reason)
    return score


def first_of(record: Any, *keys: str) -> Any:
    """The value of the first of `keys` that has one."""
    if isinstance(record, dict):
        for key in keys:
            if (value := record.get(key)) is not None:
                return value
    return None


def text_or_none(value: Any) -> str | None:
    return None if value in (None, "") else to_text(value)


def to_count(value: Any) -> int | None:
    number = to_number(value)
    return round(number) if number is not None and 0 <= number < 2**53 else None
