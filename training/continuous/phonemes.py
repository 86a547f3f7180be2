"""The sounds of English, as the CMU Pronouncing Dictionary writes them."""

import re
from collections.abc import Iterable

CONSONANTS = re.split(" ", "B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH")
VOWELS = re.split(" ", "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW")
WEAK = ("AH0", "ER0", "IH0", "IY0", "OW0")  # unstressed; other vowels are so too seldom to learn
PHONEMES = ("_", "?", *CONSONANTS, *VOWELS, *WEAK)
PAUSE, ANY = 0, 1  # ANY stands for a sound that is not known
FIRST_VOWEL = 2 + len(CONSONANTS)
PARTS = 3  # of a phoneme: its start, its middle and its end
_NUMBERS = {name: number for number, name in enumerate(PHONEMES)}


def numbered(names: Iterable[str]) -> list[int]:
    """A vowel may end in a digit for its stress."""
    return [_NUMBERS[name if name in WEAK else name.rstrip("012")] for name in names]
