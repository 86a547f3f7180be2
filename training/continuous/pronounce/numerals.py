"""Numbers as English words. A function that returns a list gives the usual reading first."""

import re
from functools import cache
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

MAX_CARDINAL_DIGITS = 15
_ROMAN_DIGITS = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
# Nouns that a Roman numeral counts. After any other word it may be a regnal number.
_COUNTED_NOUNS = re.compile(
    "act|book|bowl|chapter|class|episode|grade|level|mark|mk|mode|part|phase|room|scene|season"
    "|section|stage|step|tier|type|version|vol|volume|war|zone",
    re.IGNORECASE,
)
# Words after which "I" is the pronoun.
_BEFORE_PRONOUN = re.compile(
    "am|and|as|but|can|could|did|do|have|if|may|must|nor|shall|should|so|than|was|will|would",
    re.IGNORECASE,
)
_NUMERALS_ALSO_SPELLED = {"IV", "VI", "XI", "XX", "XXX"}


@cache
def _load_engine() -> "RbnfEngine":
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language("en")


def spell_number(number: int, kind: Literal["cardinal", "ordinal"] = "cardinal") -> str:
    text = _load_engine().format_number(number, ruleset_names=[f"spellout-{kind}"]).text
    return text.replace("-", " ")


def spell_digits(digits: str) -> str:
    return " ".join(spell_number(int(digit)) for digit in digits if digit.isdigit())


def spell_amount(number: str) -> str:
    whole, *decimals = number.replace(",", "").split(".")
    is_code = whole.startswith("0") or len(whole) > MAX_CARDINAL_DIGITS
    integer_part = spell_digits(whole) if is_code else spell_number(int(whole))
    return " point ".join([integer_part, *map(spell_digits, decimals)])


def _spell_pairs(number: int) -> str:
    """As a year or a room number: 1905 is "nineteen oh five", and 417 is "four seventeen"."""
    hundreds, rest = divmod(number, 100)
    ending = "oh " * (rest < 10) + spell_number(rest) if rest else "hundred"
    return f"{spell_number(hundreds)} {ending}"


def read_code(digits: str) -> list[str]:
    """Digit by digit, with 0 as "zero" or as "oh"."""
    reading = spell_digits(digits)
    return [reading, reading.replace("zero", "oh")]


def read_number(number: str, is_code: bool = False, is_count: bool = False) -> list[str]:
    """A number with no unit. `is_code` and `is_count` are what its neighbouring words imply."""
    amount = spell_amount(number)
    if re.fullmatch(r"0\d+", number):
        return read_code(number)
    if not re.fullmatch(r"\d{3,}", number) or (number.endswith("000") and not is_code):
        return [amount]
    if len(number) > 4 or number == "911":
        return [amount] if is_count else read_code(number)
    pairs = amount if number.endswith("000") else _spell_pairs(int(number))
    if is_code:
        return [pairs, *read_code(number)] if number.endswith("00") else [*read_code(number), pairs]
    if re.fullmatch(r"1[1-9]\d\d|20[1-9]\d", number):
        return [pairs, amount]
    if is_count or number.startswith("200"):
        return [amount]
    return [amount, pairs, *([spell_digits(number)] if len(number) == 4 else [])]


def read_roman_numeral(numeral: str, previous_word: str, ends_phrase: bool) -> list[str]:
    """The readings of a well-formed numeral, or [] where it is only a word or letters."""
    capitals, is_counted = numeral.upper(), bool(_COUNTED_NOUNS.fullmatch(previous_word))
    values = [_ROMAN_DIGITS[digit] for digit in capitals]
    value = sum(-x if x < after else x for x, after in zip(values, [*values[1:], 0], strict=True))
    letters, is_small = "".join(f"{digit}." for digit in capitals), max(values) <= 10
    if len(numeral) == 1:
        follows_name = previous_word.istitle() and numeral.isupper()
        is_pronoun = capitals == "I" and (
            _BEFORE_PRONOUN.fullmatch(previous_word)
            or not (ends_phrase or (is_counted and follows_name))
        )
        if not is_small or is_pronoun or numeral in ("v", "x") or not (is_counted or follows_name):
            return []
    elif not is_small and not (numeral.isupper() and (is_counted or len(numeral) >= 4)):
        return []
    readings = [spell_number(value)]
    if previous_word and is_small and not is_counted:
        readings.insert(0, f"the {spell_number(value, 'ordinal')}")
    if len(numeral) == 1:
        return readings if capitals == "I" else [letters, *readings]
    if capitals in _NUMERALS_ALSO_SPELLED and not is_counted:
        other = letters if numeral.isupper() or capitals != "XI" else numeral
        return [*readings, other] if previous_word.istitle() else [other, *readings]
    return [*readings, letters] if not is_small and len(numeral) < 4 else readings
