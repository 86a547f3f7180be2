"""From a typed phrase to its sounds. docs/guide/pronunciation.md gives the rules."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ..phonemes import CONSONANTS, PHONEMES, VOWELS, numbered
from .lexicon import entries, sounds
from .templates import reject_template
from .text import spoken_words
from .words import Spoken, say_part

__all__ = ["Spoken", "describe", "dictionary", "pronounce"]

MAX_SOUNDS = 60  # 20 a second, which is faster than anyone gives a command
MAX_CHARACTERS = 300  # enough to write that many sounds between slashes
_SLASHED = re.compile(r"(?<![^\W_])/([^/]*[^/\s][^/]*)/(?![^\W_])")
_SOUND = re.compile(f"{'|'.join(CONSONANTS)}|(?:{'|'.join(VOWELS)})[012]?")


def pronounce(text: str) -> list[Spoken]:
    """Each word that is said, in order."""
    if not text.strip():
        raise ValueError("a phrase is empty: type the words to listen for")
    if len(text) > MAX_CHARACTERS:
        raise _too_long(text, f"{len(text)} characters", MAX_CHARACTERS)
    reject_template(text)
    # Capitals carry no information in a phrase of several words that has no small letters.
    shouted = text.isupper() and len(re.findall(r"[^\W\d_]+", text)) > 1
    words: list[Spoken] = []
    for index, piece in enumerate(_SLASHED.split(text)):
        if index % 2:
            words.append(_written_out(piece))
        else:
            words += [x for part in spoken_words(piece) for x in say_part(part, shouted)]
    if not words:
        raise ValueError(f"{text!r} cannot be pronounced: it has no word or number")
    if words[-1].text in ("a", "A"):  # the article never ends a phrase
        words[-1] = replace(words[-1], variants=(sounds("EY1"),))
    if (count := sum(len(word.variants[0]) for word in words)) > MAX_SOUNDS:
        raise _too_long(text, f"{count} sounds", MAX_SOUNDS)
    return words


def describe(words: Iterable[Spoken]) -> str:
    """One line, whose sounds can be copied into a phrase and corrected there."""
    return ", ".join(
        ("" if word.text.startswith("/") else f"{word.text} ")
        + " or ".join(f"/{' '.join(PHONEMES[n] for n in variant)}/" for variant in word.variants)
        + " (guessed)" * word.guessed
        for word in words
    )


def dictionary() -> dict[str, list[int]]:
    """The first pronunciation of every word, which is in small letters."""
    return {word: numbered(variants[0]) for word, variants in entries().items()}


def _written_out(piece: str) -> Spoken:
    names = piece.upper().split()
    for name in names:
        if not _SOUND.fullmatch(name):
            raise ValueError(
                f"{name!r} is not an ARPAbet sound: between slashes, write sounds with spaces, "
                "as in /HH AH0 L OW/"
            )
    return Spoken(f"/{' '.join(names)}/", (tuple(numbered(names)),), guessed=False)


def _too_long(text: str, size: str, limit: int) -> ValueError:
    start = repr(text[:30] + "..." * (len(text) > 30))
    return ValueError(f"{start} is too long to say in 3 s: it has {size}, and the limit is {limit}")
