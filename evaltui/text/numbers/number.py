"""What a number in a text is, and the words and scales that its readers share."""

from typing import Literal

from msgspec import Struct

Kind = Literal["amount", "ordinal", "time", "date", "code"]


class Number(Struct, gc=False):
    value: float  # of a time, minutes since midnight; of a date, 100 × month + day
    start: int
    end: int
    kind: Kind = "amount"
    step: float = 1.0  # the place of its last written digit: 100,000 for "2.4 million"
    unit: str = ""  # a key of `units.QUANTITY`
    others: tuple[float, ...] = ()  # other readings: "1.200" by locale, "5:30" by half of the day
    spelled: bool = False  # written in words
    joined: bool = False  # the second end of a range
    scale: float = 1.0  # what its scale word or power of ten multiplies the digits by


def is_year(number: Number) -> bool:
    return 1500 < number.value < 2100 and number.end - number.start == 4 and not number.unit


_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], "sept" if number == 9 else name)
}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ORDINAL_WORDS = {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
ORDINAL_WORDS |= {f"{word[:-1]}ieth": 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
NUMBER_WORDS = (
    {word: value for value, word in enumerate(_SMALL.split())}
    | {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
    | ORDINAL_WORDS
)
SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "lakh": 1e5, "million": 1e6}
SCALES |= {"crore": 1e7, "billion": 1e9, "trillion": 1e12}
