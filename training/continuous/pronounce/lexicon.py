"""The CMU Pronouncing Dictionary, searched as text, since parsing it takes a second."""

import lzma
import re
from functools import cache
from pathlib import Path

from ..phonemes import numbered

DICTIONARY_PATH = Path(__file__).with_name("cmudict.dict.xz")  # see cmudict.LICENSE
Sounds = tuple[int, ...]
# A line holds a word, a number for each pronunciation but the first, the sounds and a comment.
_ENTRY = r"\n({})(?:\(\d+\))? ([A-Z012 ]+)"


@cache
def _text() -> str:
    return "\n" + lzma.decompress(DICTIONARY_PATH.read_bytes()).decode() + "\n"


@cache
def _section(initial: str) -> str:
    text, mark = _text(), "\n" + initial
    return text[text.find(mark) : text.find("\n", text.rfind(mark) + 1)]


def sounds(names: str) -> Sounds:
    return tuple(numbered(names.split()))


def look_up(word: str) -> list[Sounds]:
    """Every pronunciation of a word in small letters; none, if the dictionary lacks it."""
    entries = re.findall(_ENTRY.format(re.escape(word)), _section(word[0]))
    return [sounds(names) for _, names in entries]


def entries() -> dict[str, list[list[str]]]:
    """The whole dictionary, with the sounds by name."""
    words: dict[str, list[list[str]]] = {}
    for word, names in re.findall(_ENTRY.format(r"[^ (]+"), _text()):
        words.setdefault(word, []).append(names.split())
    return words
