"""How one word is said: as the dictionary has it, as its parts, as letters, or by a guess."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import chain

from ..phonemes import FIRST_VOWEL, PHONEMES
from .abbreviations import ABBREVIATED_PLURALS, ABBREVIATIONS, COMMON_WORDS, INITIALS
from .lexicon import Sounds, look_up, sounds

# Readings that go before the dictionary's, because they are the likely ones in a command.
USUAL = {
    "close": "K L OW1 Z",
    "decrease": "D IH0 K R IY1 S",
    "increase": "IH0 N K R IY1 S",
    "re": "R IY1",
    "read": "R IY1 D",
    "record": "R IH0 K AO1 R D",
    "use": "Y UW1 Z",
}
MAX_INITIALS = 3  # capitals in a dictionary word that may also be letters
PREFIXES = {"un": "AH1 N", "re": "R IY1"}
# What an English word can start and end with. A short word that does not is said as letters.
_SAYABLE = re.compile(
    r"([^aeiou]?|s?[bcfgkp][lr]|s?[dt][rw]|[cpstw]hr?|s[cklmnpqtvw]|[gk]n|[kz]h|vr|.y)"
    r"[aeiouy](.*[aeiouy])?"
    r"([lrw]?[^aeiou]|n[cdgktxz]|m[bp]|s[kpt]|[cfpx]t|n?[cgpst]ht?|tch|ck|tz|([^aeiou])\4)?s?"
)
# Transliterations give the vowels their continental values, where English spelling would mislead.
_ROMAN = dict(
    pair.split("=")
    for pair in re.split(
        ",",
        "shch=SH,sh=SH,ch=CH,zh=ZH,kh=HH,th=TH,ph=F,ng=NG,ai=AY,ei=EY,oi=OY,ao=AW,au=AW,ou=OW,"
        "eo=AH,a=AA,e=EH,i=IY,o=OW,u=UW,c=CH,h=HH,j=JH,q=CH,x=SH",
    )
)


@dataclass(frozen=True)
class Spoken:
    """A word and its pronunciations, the usual one first. No dictionary had one `guessed`.

    `alternatives` are those of `variants` that read ambiguous text in another way, such as a word
    instead of letters. The remaining variants differ from the first only as accents do.
    """

    text: str
    variants: tuple[Sounds, ...]
    guessed: bool
    alternatives: tuple[Sounds, ...] = ()


def say_part(readings: Sequence[Sequence[str]], shouted: bool) -> list[Spoken]:
    """One part of `text.spoken_words`. A part with several readings becomes one Spoken."""
    spoken = [[x for word in reading for x in say(word, shouted)] for reading in readings]
    if len(spoken) == 1:
        return spoken[0]
    return [_combine_readings(" ".join(readings[0]), [[_join_words(x)] for x in spoken])]


def _join_words(words: Sequence[Spoken]) -> Sounds:
    phonemes: Sounds = ()
    for word in reversed(words):
        precedes_vowel = word.text == "the" and phonemes[:1] >= (FIRST_VOWEL,)
        phonemes = (sounds("DH IY0") if precedes_vowel else word.variants[0]) + phonemes
    return phonemes


def say(word: str, shouted: bool = False) -> list[Spoken]:
    """One word, or its parts. Capitals mean nothing in a phrase that is `shouted`."""
    plain = word if word.isascii() else _transliterated(word)
    if not re.search("[a-zA-Z]", plain):
        return []
    if not all(_is_latin(letter) for letter in word if letter.isalpha()):
        return [_spoken(word, [_romanised(plain.lower())], guessed=True)]
    if "." in plain:
        letters, _, ending = plain.lower().partition("'")
        return [_spoken(word, [_plural(_spelled(letters)) if ending else _spelled(letters)])]
    if "-" in word and not look_up(plain.lower()):
        return [spoken for part in word.split("-") for spoken in say(part, shouted)]
    plain = re.sub("[^a-zA-Z'-]", "", plain).strip("'")
    if plain.lower() in ABBREVIATIONS:
        return [_say_abbreviation(word, plain)]
    stem = re.fullmatch("(.+)'[sS]|([A-Z]{2,})s", plain)
    if not stem and plain.lower() in ABBREVIATED_PLURALS:
        stem = re.fullmatch("(.+).", plain)
    is_abbreviated = stem and (stem.lastindex == 2 or stem[1].lower() in ABBREVIATIONS)
    if not is_abbreviated and (known := _known(plain.lower())):
        return [_say_known(word, plain, known, shouted)]
    if stem:
        *rest, last = say(stem[1] or stem[2], shouted)
        text = last.text + plain[stem.end(stem.lastindex or 0) :] if rest else word
        variants, others = (tuple(map(_plural, x)) for x in (last.variants, last.alternatives))
        return [*rest, replace(last, text=text, variants=variants, alternatives=others)]
    parts = re.split("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", plain)
    if len(parts) > 1:
        return [spoken for part in parts for spoken in say(part)]
    readings = _unknown(re.sub("['-]", "", plain), shouted)
    return [_combine_readings(word, readings, guessed=True)]


def _say_abbreviation(text: str, plain: str) -> Spoken:
    key = plain.lower()
    readings = [
        _spelled(key)
        if reading == "-"
        else sounds(reading.strip("/"))
        if reading.startswith("/")
        else tuple(chain(*(look_up(word)[0] for word in reading.split())))
        for reading in ABBREVIATIONS[key]
    ]
    if plain.isupper() and len(plain) <= MAX_INITIALS:
        readings.append(_spelled(key))
    return _combine_readings(text, [[reading] for reading in readings])


def _say_known(text: str, plain: str, variants: list[Sounds], shouted: bool) -> Spoken:
    """A dictionary word. It may also be letters, if it is a few capitals or is listed as such."""
    letters = _spelled(plain.lower())
    as_word = [x for x in variants if not _is_similar(x, letters)]
    is_initials = plain in INITIALS and not shouted
    if plain.lower() in COMMON_WORDS and not is_initials:
        return _spoken(text, variants)
    if re.fullmatch(f"[A-Z]{{2,{MAX_INITIALS}}}", plain):
        letters_first = plain in INITIALS or not shouted
    elif as_word and letters in variants:
        letters_first = variants[0] == letters
    else:
        return _spoken(text, variants)
    readings = [[letters], as_word] if letters_first else [as_word, [letters]]
    return _combine_readings(text, [reading for reading in readings if reading])


def _is_similar(one: Sounds, other: Sounds) -> bool:
    """Whether one phoneme at most differs, leaving stress aside."""
    first, second = ([PHONEMES[x].rstrip("0") for x in y] for y in (one, other))
    edits = SequenceMatcher(None, first, second).get_opcodes()
    return sum(max(b - a, d - c) for tag, a, b, c, d in edits if tag != "equal") <= 1


def _combine_readings(text: str, readings: list[list[Sounds]], guessed: bool = False) -> Spoken:
    """Each reading is its variants. Of a later reading, only the first variant is kept."""
    variants, alternatives = list(readings[0]), list[Sounds]()
    for first, *_ in readings[1:]:
        if not any(_is_similar(first, other) for other in (variants[0], *alternatives)):
            alternatives.append(first)
        elif not _is_similar(first, variants[0]):
            continue
        variants.append(first)
    return replace(_spoken(text, variants, guessed), alternatives=tuple(alternatives))


def _spoken(text: str, variants: list[Sounds], guessed: bool = False) -> Spoken:
    return Spoken(text, tuple(dict.fromkeys(variants)), guessed)


def _transliterated(word: str) -> str:
    from anyascii import anyascii

    return anyascii(word)


def _is_latin(letter: str) -> bool:
    return unicodedata.name(letter, "").startswith(("LATIN", "MODIFIER"))


def _known(word: str) -> list[Sounds]:
    return ([sounds(USUAL[word])] if word in USUAL else []) + look_up(word)


def _unknown(word: str, shouted: bool) -> list[list[Sounds]]:
    """The readings of a word that the dictionary lacks, each with its variants."""
    capitals, word = word.isupper(), word.lower()
    spelled = [[_spelled(word)]]
    if len(word) > 3 and re.search("[^s]s$", word) and (stems := _known(word[:-1])):
        return [[_plural(stem) for stem in stems], *spelled * (capitals and len(word) == 4)]
    if not re.search("[aeiouy]", word) or (len(word) <= 5 and not _SAYABLE.fullmatch(word)):
        return spelled
    if capitals and len(word) <= MAX_INITIALS:
        return [*spelled, [_guess(word)]]
    if word[:2] in PREFIXES and len(word) >= 6 and (stems := _known(word[2:])):
        return [[sounds(PREFIXES[word[:2]]) + stems[0], _guess(word)]]
    may_be_letters = capitals and len(word) <= (4 if shouted else 5)
    return [[_guess(word), *_compound(word)], *spelled * may_be_letters]


def _compound(word: str) -> list[Sounds]:
    """The most even cut into two known words, if there is one.

    Most cuts are chance, as the dictionary is full of short names, so the network's guess leads.
    """
    for cut in sorted(range(3, len(word) - 1), key=lambda cut: abs(2 * cut - len(word))):
        likely = min(cut, len(word) - cut) >= 4 or word[cut:] in ("on", "off", "up")
        if likely and (first := look_up(word[:cut])) and (second := look_up(word[cut:])):
            return [first[0] + second[0]]
    return []


def _guess(word: str) -> Sounds:
    from .letters import bundled  # NumPy takes longer to import than a phrase to look up

    return bundled().guess(word)


def _spelled(word: str) -> Sounds:
    return tuple(chain(*(look_up(f"{letter}.")[0] for letter in word if letter.isalpha())))


def _plural(stem: Sounds) -> Sounds:
    last = PHONEMES[stem[-1]]
    if last in ("S", "Z", "SH", "ZH", "CH", "JH"):
        return stem + sounds("IH0 Z")
    return stem + sounds("S" if last in ("P", "T", "K", "F", "TH") else "Z")


def _romanised(word: str) -> Sounds:
    word = re.sub(r"(.)\1+", r"\1", re.sub("y(?![aeiou])", "i", word))
    pieces = re.findall("|".join([*_ROMAN, "[a-z]"]), word)
    between = " " if re.search("[aeiou]", word) else " AH0 "  # Arabic and Hebrew omit vowels
    return sounds(between.join(_ROMAN.get(piece) or piece.upper() for piece in pieces))
