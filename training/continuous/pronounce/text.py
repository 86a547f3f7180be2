"""From text as it is typed to the words that are said."""

import re
import unicodedata
from collections.abc import Iterable

from .abbreviations import ABBREVIATIONS, COMMON_WORDS
from .numerals import read_code, read_number, read_roman_numeral, spell_amount, spell_number

SIGNS = {
    "%": "percent",
    "&": "and",
    "+": "plus",
    "=": "equals",
    "@": "at",
    "×": "times",
    "÷": "divided by",
    "−": "minus",
    "°": "degrees",
    "$": "dollar",
    "€": "euro",
    "£": "pound",
}
UNITS = {
    "$": ("dollar", "dollars"),
    "€": ("euro", "euros"),
    "£": ("pound", "pounds"),
    "°": ("degree", "degrees"),
    "°c": ("degree celsius", "degrees celsius"),
    "°f": ("degree fahrenheit", "degrees fahrenheit"),
    "sec": ("second", "seconds"),
    "min": ("minute", "minutes"),
    "hr": ("hour", "hours"),
    "mm": ("millimeter", "millimeters"),
    "cm": ("centimeter", "centimeters"),
    "km": ("kilometer", "kilometers"),
    "kg": ("kilogram", "kilograms"),
    "hz": ("hertz", "hertz"),
    "khz": ("kilohertz", "kilohertz"),
    "mhz": ("megahertz", "megahertz"),
    "ghz": ("gigahertz", "gigahertz"),
    "ms": ("millisecond", "milliseconds"),
    "mg": ("milligram", "milligrams"),
    "ml": ("milliliter", "milliliters"),
    "lb": ("pound", "pounds"),
    "oz": ("ounce", "ounces"),
    "ft": ("foot", "feet"),
    "mi": ("mile", "miles"),
    "km/h": ("kilometer per hour", "kilometers per hour"),
    "tsp": ("teaspoon", "teaspoons"),
    "tbsp": ("tablespoon", "tablespoons"),
    "kw": ("kilowatt", "kilowatts"),
    "kwh": ("kilowatt hour", "kilowatt hours"),
}
# Units that are also said as letters. Case matters: "5g" is a mass, and "5G" is not.
SPELLED_UNITS = {
    "s": ["second"],
    "m": ["meter", "minute"],
    "h": ["hour"],
    "g": ["gram"],
    "l": ["liter"],
    "L": ["liter"],
    "v": ["volt"],
    "V": ["volt"],
    "w": ["watt"],
    "W": ["watt"],
    "dB": ["decibel"],
    "db": ["decibel"],
    "kB": ["kilobyte"],
    "KB": ["kilobyte"],
    "MB": ["megabyte"],
    "GB": ["gigabyte"],
    "TB": ["terabyte"],
}
_UNIT = "|".join(sorted((unit for unit in UNITS if unit.isascii() and unit != "$"), reverse=True))
# Words after which a number identifies something, and is said digit by digit or in pairs.
_CODE_PREFIX = re.compile(
    r"(?:\b(?:bus|call|code|dial|error|ext|extension|flight|gate|passcode|password|pin|room|route"
    r"|star|zip)\W+|[a-z](?:-|\. )?)$",
    re.IGNORECASE,
)
_PLURAL_SUFFIX = re.compile(r" *(?:%|percent\b|(?!plus\b)[a-z]{2,}[^\Wsiu]s\b)", re.IGNORECASE)
_TELEPHONE_NUMBER = (
    r"(?<![\w.,-])(?:\+\d{1,3}(?:[ .-]?\(?\d{2,4}\)?){2,5}"
    r"|(?:1[ .-]?)?\(\d{2,5}\)[ -]?\d{3,4}(?:[ .-]?\d{3,4})?"
    r"|(?:1[ .-])?\d{3}[ .-]\d{3}[ .-]\d{4}"
    r"|0\d{1,4}(?:[ -]\d{2,6}){1,4}"
    r"|\d{3}[ -]\d{4}|\d+(?:-\d+){2,})(?!\d|[.,]\d)"
)
_ROMAN_NUMERAL = (
    r"(?<![\w'.-])(?<!\d )(?a:(?=[IVXLCDM])M{0,3}(?:CM|CD|D?C{0,3})(?:XC|XL|L?X{0,3})"
    r"(?:IX|IV|V?I{0,3}))(?![\w-]|'(?!s\b)|\.\w)"
)
_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)*"
_END = r"(?![^\W\d_])"  # no letter follows


def spoken_words(text: str) -> list[list[list[str]]]:
    """For each part of `text`, its readings, the usual one first. A reading is a list of words.

    Words keep their case and script. One that is said as letters has dots: `p.m.`.
    `text` must have passed `reject_template`, since the rules mark readings as `{one|other}`.
    """
    text = _plain(text)
    for pattern, replacement in _RULES:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    for sign, name in SIGNS.items():
        text = text.replace(sign, f" {name} ")
    parts: list[list[list[str]]] = []
    for index, piece in enumerate(re.split("[{}]", text)):
        if index % 2:
            parts.append([_split_words(reading) for reading in piece.split("|")])
        else:
            parts += [[[word]] for word in _split_words(piece)]
    return parts


def _split_words(text: str) -> list[str]:
    text = "".join(c if unicodedata.category(c)[0] in "LM" or c in "'.-" else " " for c in text)
    words = re.findall(r"(?:[a-zA-Z]\.)+[a-zA-Z](?:\.|\b)(?:'s)?|[aA]\.|[^\s.]+", text)
    return [word.strip("'-") for word in words if any(map(str.isalpha, word))]


def _plain(text: str) -> str:
    """One form for each letter, digit and apostrophe, and nothing that is invisible."""
    text = re.sub("[‘’ʼ`´′]", "'", text).replace("º", "°").replace("\u200b", " ")
    text = re.sub("[™®©\ufe00-\ufe0f\u20e3]|.(?<=[ℹⓂ㊗㊙🈁-🉑])", "", text)
    text = re.sub(r"(?<=\d)[\u2009\u202f](?=\d{3})", ",", text)  # thin spaces group thousands
    text = unicodedata.normalize("NFKC", re.sub("(?=[¼-¾⅐-⅞])", " ", text))
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), text)
    text = text.replace("⁄", "/").replace("‐", "-")
    return "".join(c for c in text if unicodedata.category(c) != "Cf")


def _mark_readings(readings: Iterable[str]) -> str:
    first, *others = dict.fromkeys(readings)
    return f" {{{'|'.join([first, *others])}}} " if others else f" {first} "


def _expand_number(match: re.Match[str]) -> str:
    before, after = match.string[: match.start()], match.string[match.end() :]
    is_count = bool(_PLURAL_SUFFIX.match(after))
    is_code = bool(_CODE_PREFIX.search(before)) and not is_count
    return _mark_readings(x + (match[2] or "") for x in read_number(match[1], is_code, is_count))


def _expand_telephone_number(match: re.Match[str]) -> str:
    readings = ["plus " * match[0].startswith("+") + x for x in read_code(match[0])]
    if match[0].startswith("+") and sum(map(str.isdigit, match[0])) < 7:
        return match[0]
    if bounds := re.fullmatch(r"([1-9]\d0)-(\d\d00)", match[0]):  # round, so maybe a range
        readings.append(f"{spell_amount(bounds[1])} to {spell_amount(bounds[2])}")
    if toll_free := re.fullmatch(r"(1?)\W*800(\W+\d{3}\W\d{4})", match[0]):
        prefix = "one " * len(toll_free[1]) + "eight hundred "
        readings = [prefix + x for x in read_code(toll_free[2])] + readings[:1]
    return _mark_readings(readings)


def _expand_range(match: re.Match[str]) -> str:
    low, high = spell_amount(match[1]), spell_amount(match[2])
    if len(match[1] + match[2]) > 4 and not match[2].endswith("0"):  # a code, as in 123-456
        return _mark_readings([*read_code(match[0]), f"{low} to {high}"])
    return _mark_readings([f"{low} to {high}", f"{low} {high}"])


def _expand_roman_numeral(match: re.Match[str]) -> str:
    previous = re.search(r"([^\W\d_]+)\.? +$", match.string[: match.start()])
    ends_phrase = not re.search(r"\w", match.string[match.end() :])
    readings = read_roman_numeral(match[1], previous[1] if previous else "", ends_phrase)
    return _mark_readings(x + (match[2] or "") for x in readings) if readings else match[0]


def _expand_spelled_unit(match: re.Match[str]) -> str:
    number, unit = match[1], match[2]
    amount, plural = spell_amount(number), "s" * (number != "1")
    readings = [f"{amount} {name}{plural}" for name in SPELLED_UNITS[unit]]
    return _mark_readings([*readings, f"{amount} {'.'.join(unit)}."])


def _expand_code_letters(match: re.Match[str]) -> str:
    """Two letters that touch a digit are spelled, and three are read as if they were capitals."""
    if match[0].lower() in COMMON_WORDS or match[0].lower() in ABBREVIATIONS:
        return match[0]
    return " " + ".".join(match[0]) if len(match[0]) == 2 else match[0].upper()


def _measure(number: str, unit: str) -> str:
    unit = unit.lower().replace(" ", "")
    if unit in "$€£" and (price := re.fullmatch(r"([\d,]+)\.(\d\d)", number)):
        cents = int(price[2])
        return _measure(price[1], unit) + (f"{spell_number(cents)} " if cents else "")
    return f" {spell_amount(number)} {UNITS[unit][number != '1']} "


def _time(match: re.Match[str]) -> str:
    hour, minute, half = int(match[1]), int(match[2] or 0), match[3]
    if minute:
        rest = "oh " * (minute < 10) + spell_number(minute)
    else:
        rest = "" if half else "o'clock" if 1 <= hour <= 12 else "hundred"
    return f" {spell_number(hour)} {rest} {half.lower() + '.m.' if half else ''} "


def _fraction(match: re.Match[str]) -> str:
    above, below = int(match[2]), int(match[3])
    if above >= below:
        return match[0]
    part = {2: "half", 4: "quarter"}.get(below) or spell_number(below, "ordinal")
    count = "a" if match[1] and above == 1 else spell_number(above)
    return f" {match[1] + ' and' if match[1] else ''} {count} {part}{'s' * (above > 1)} "


def _decade(match: re.Match[str]) -> str:
    readings = [re.sub("y$", "ie", read_number(match[1])[0]) + "s"]
    if re.fullmatch(r"\d\ds", match[0]):
        readings.append(f"{spell_amount(match[1])} seconds")
    return _mark_readings(readings)


_RULES = (
    (rf"({_ROMAN_NUMERAL})('s\b)?", _expand_roman_numeral),
    (_TELEPHONE_NUMBER, _expand_telephone_number),
    (r"(?<![^\W_])(a)-?(?=[\d/])|(?<=\d)(a)\b", r" \1\2. "),  # the letter, not the article
    (
        r"(?-i:\b([A-Z]{1,2})&([A-Z]{1,2})\b)",
        lambda m: f" {'.'.join(m[1])}. and {'.'.join(m[2])}. ",
    ),
    (r"\bw/o\b", " without "),
    (r"\bw/(?!\w)", " with "),
    (r"(?<=\d) (?=000\b)", ","),
    (r"'n'|(?<!\S)'n\b(?!')", " and "),
    (r"(?<![^\s(])-(?=\.?\d)", " minus "),
    (r"(?<![\w.])\.(?=\d)", " 0."),
    (r"(?:#|\bno\.) ?(?=\d)", " number "),
    (r"(?<=\b[a-g])#", " sharp "),
    (r"#", " hash "),
    (r"(?<=\w)\.(?=(?:com|org|net|io)\b)", " dot "),
    (r"(?<=\d) ?\* ?(?=\d)", " times "),
    (r"\*(?=\d)", " star "),
    (r"(?<=\d)–(?=\d)", " to "),
    (r"(?<![\d.,])(\d\d?)(?:[:.]([0-5]\d))? ?([ap])\.?m\b\.?", _time),
    (r"(?<!\d)(\d\d?):([0-5]\d)(?!\d)()", _time),
    (r"(?<![\d/])(?:(\d+) +)?([1-9])/([2-9]|10)(?![\d/])", _fraction),
    (
        rf"(?<!\d)(\d{{1,3}}(?:,?\d{{3}}){{0,3}})(?:st|nd|rd|th){_END}",
        lambda m: f" {spell_number(int(m[1].replace(',', '')), 'ordinal')} ",
    ),
    (r"(?<!\d)((?:19|20)?[2-9]0)'?s\b", _decade),
    (rf"([$€£]) ?({_NUMBER})", lambda m: _measure(m[2], m[1])),
    (rf"(?<![\w.,])(\d+)-(?=\d+ ?(?:°|(?a:{_UNIT})s?{_END}))", r"\1 to "),
    (r"(?<![\w.,])(\d+)-(\d+)(?!\w|[.,]\d)", _expand_range),
    (
        rf"({_NUMBER}) ?([$€£]|° ?[cf]{_END}|°|(?a:{_UNIT})(?=s?{_END}))"
        r"(?:s\b)?",
        lambda m: _measure(m[1], m[2]),
    ),
    (
        rf"(?<![\w.,])({_NUMBER}) ?(?-i:({'|'.join(SPELLED_UNITS)}))(?![\w'.-])",
        _expand_spelled_unit,
    ),
    (r"(?<![^\W\d])(?a:[a-z]{2,3}(?=\d)|(?<=\d)[a-z]{2,3})(?![^\W\d])", _expand_code_letters),
    (rf"({_NUMBER})('s\b)?", _expand_number),
)
