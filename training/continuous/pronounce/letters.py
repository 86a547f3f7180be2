"""A small network that guesses the sounds of a word from its letters.

Each letter stands for no sound, one or two. The letters are read from the last to the first,
because a word's ending settles its stress, and each choice sees the sounds already chosen.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..phonemes import FIRST_VOWEL, PHONEMES, WEAK
from .lexicon import Sounds

BUNDLED = Path(__file__).with_name("letters.npz")
BEFORE, AFTER = 6, 4  # letters seen on each side
BEAM = 4
_FIRST_WEAK = len(PHONEMES) - len(WEAK)
# Each clue is one of so many values: the letters, the syllables before, then the history's.
_SIZES = [27] * (BEFORE + 1 + AFTER) + [6] + [len(PHONEMES)] * 3 + [21, 3, 2]
_STARTS = np.cumsum([0, *_SIZES[:-1]])
INPUTS = sum(_SIZES)
Numbers = NDArray[np.int64]


def spelling_clues(word: str) -> Numbers:
    """For each letter, those around it, and roughly how many syllables come before it."""
    padded = [0] * BEFORE + [ord(letter) - ord("a") + 1 for letter in word] + [0] * AFTER
    starts = {vowels.start() for vowels in re.finditer("[aeiouy]+", word)}
    rows, syllables = [], 0
    for at in range(len(word)):
        rows.append([*padded[at : at + BEFORE + 1 + AFTER], min(syllables, 5)])
        syllables += at in starts
    return np.array(rows)


def no_history(count: int) -> Numbers:
    return np.zeros((count, 6), np.int64)


def extended(history: Numbers, pairs: Numbers) -> Numbers:
    """Histories after one more letter, whose two sounds are 0 where it has fewer.

    A history holds the nearest three sounds, the nearest vowel, how many vowels were strong, and
    whether the latest letter was silent.
    """
    history = history.copy()
    for sound in pairs.T[::-1]:
        said, vowel = sound > 0, sound >= FIRST_VOWEL
        history[said, 1:3] = history[said, :2]
        history[said, 0] = sound[said]
        history[vowel, 3] = sound[vowel] - FIRST_VOWEL + 1
        history[:, 4] = np.minimum(history[:, 4] + (vowel & (sound < _FIRST_WEAK)), 2)
    history[:, 5] = ~pairs.any(axis=1)
    return history


def active_inputs(spelling: Numbers, history: Numbers) -> Numbers:
    """Which of the network's inputs are 1, for each row. The others are 0."""
    return np.concatenate([spelling, history], axis=1) + _STARTS


@dataclass(frozen=True, eq=False)
class Letters:
    pairs: Numbers  # the sounds that each output stands for
    layers: list[tuple[NDArray[Any], NDArray[Any]]]  # weights as (inputs, nodes), and biases

    def guess(self, word: str) -> Sounds:
        """The likeliest sounds of a word in the letters a to z, by a beam search."""
        history, scores, chosen = no_history(1), np.zeros(1), np.zeros((1, 0), np.int64)
        for clues in spelling_clues(word)[::-1]:
            active = active_inputs(np.tile(clues, (len(history), 1)), history)
            totals = scores[:, None] + self._log_chances(active)
            rows, outputs = np.divmod(np.argsort(-totals, axis=None)[:BEAM], len(self.pairs))
            history, scores = extended(history[rows], self.pairs[outputs]), totals[rows, outputs]
            chosen = np.concatenate([self.pairs[outputs], chosen[rows]], axis=1)
        best = chosen[chosen.any(axis=1).argmax()]  # a word is never wholly silent
        return tuple(best[best > 0].tolist())

    def _log_chances(self, active: Numbers) -> NDArray[Any]:
        (weights, biases), *later = self.layers
        x = weights[active].sum(axis=1) + biases
        for weights, biases in later:
            x = np.maximum(x, 0) @ weights + biases
        return x - np.logaddexp.reduce(x, axis=1, keepdims=True)


def load(path: str | Path) -> Letters:
    with np.load(path) as file:
        layers = [
            (file[f"weights{n}"] * file[f"steps{n}"], file[f"biases{n}"])
            for n in range(sum(name.startswith("weights") for name in file.files))
        ]
        return Letters(file["pairs"].astype(np.int64), layers)


@cache
def bundled() -> Letters:
    return load(BUNDLED)
