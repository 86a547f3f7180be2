"""Training the network that guesses sounds from letters, and measuring it."""

import io
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....common.files import check_outputs, head, write_output
from ....common.progress import Report, quiet
from ....model.shape import LayerSpec, NetworkSpec
from ...isolated.fit import FloatNetwork, Optimiser, fit
from ...score import edit_distance
from ..phonemes import PHONEMES, numbered
from . import letters
from .letters import Numbers
from .lexicon import Sounds, entries

Words = dict[str, list[Sounds]]
HIDDEN = (256, 224, 224)
DRAWS = 7_000_000  # letters, which is about eight passes over the dictionary
LEVELS = 47  # of a weight, on each side of 0; more would not compress to 200 kB
RARE = 3e-5  # an output that a smaller share of the letters needs is left out
_BASE = len(PHONEMES)  # a letter's two sounds are coded as first * _BASE + second
_FRAMES = 2  # `fit` takes frames of at most 256 values


def split(name: str) -> Words:
    """The words of a to z alone: 2% are for `test`, 2% for `validation`, the rest for `train`."""
    names = ["test", "validation", *["train"] * 48]
    return {
        word: [tuple(numbered(variant)) for variant in variants]
        for word, variants in entries().items()
        if re.fullmatch("[a-z]+", word) and names[zlib.crc32(word.encode()) % len(names)] == name
    }


def train_letters(
    path: str | Path,
    *,
    words: Words | None = None,
    draws: int = DRAWS,
    force: bool = False,
    report: Report = quiet,
) -> None:
    """Remake the bundled letters.npz, in a file at `path`."""
    check_outputs([path], _is_ours, force)
    active, codes = _examples(align(words or split("train")))
    kept = np.flatnonzero(np.bincount(codes) > RARE * len(codes))
    common = np.isin(codes, kept)
    active, targets = active[common], np.searchsorted(kept, codes[common])
    features = -(-letters.INPUTS // _FRAMES)

    def draw(rng: np.random.Generator, count: int) -> tuple[NDArray[np.int8], Numbers]:
        rows = rng.integers(len(targets), size=count)
        inputs = np.zeros((count, _FRAMES * features), np.int8)
        np.put_along_axis(inputs, active[rows], 1, axis=1)
        return inputs.reshape(count, _FRAMES, features), targets[rows]

    hidden = tuple(LayerSpec(width=width) for width in HIDDEN)
    spec = NetworkSpec(frames=_FRAMES, features=features, hidden=hidden, classes=len(kept))
    optimiser = Optimiser(smoothing=0.01, batch=2048)
    network = fit(spec, draw, draws, optimiser=optimiser, report=report, task="Learning letters")
    file = io.BytesIO()
    np.savez_compressed(file, pairs=_pairs(kept).astype(np.int8), **_rounded(network))
    write_output(path, file.getvalue(), _is_ours, force)


def errors(guess: Callable[[str], Sounds], words: Words) -> dict[str, float]:
    """Errors against each word's nearest pronunciation, in percent. Stress is left aside."""
    wrong = edits = length = 0
    for word, variants in words.items():
        guessed = _unstressed(guess(word))
        distance, size = min((edit_distance(guessed, _unstressed(v)), len(v)) for v in variants)
        wrong, edits, length = wrong + (distance > 0), edits + distance, length + size
    return {
        "words": len(words),
        "word errors": round(100 * wrong / len(words), 1),
        "phoneme errors": round(100 * edits / length, 1),
    }


def measure(path: str | Path = letters.BUNDLED) -> dict[str, float]:
    """A network's errors on the test words."""
    return errors(letters.load(path).guess, split("test"))


def align(words: Words) -> list[tuple[list[str], Numbers]]:
    """Groups of words of one length, with the code of each letter's sounds, by Viterbi training."""
    by_size = defaultdict(list)
    for word, (first, *_) in words.items():
        if len(first) <= 2 * len(word):
            by_size[len(word), len(first)].append(word)
    groups = [
        (
            np.array([list(word.encode()) for word in group]) - ord("a"),
            np.array([words[word][0] for word in group]),
        )
        for group in by_size.values()
    ]
    # At first, each letter is given the sound that is as far into the word as it is.
    codes = [
        said[:, np.linspace(0, said.shape[1] - 1, spelt.shape[1]).round().astype(int)]
        for spelt, said in groups
    ]
    for turn in range(4):
        counts = np.full((26, _BASE**2), 0.01)
        for (spelt, _), code in zip(groups, codes, strict=True):
            np.add.at(counts, (spelt, code), 1)
        if turn == 0:
            counts[:, 0] = 0.1 * counts.sum(axis=1)
        chances = np.log(counts / counts.sum(axis=1, keepdims=True))
        codes = [_best_paths(spelt, said, chances) for spelt, said in groups]
    return list(zip(by_size.values(), codes, strict=True))


def _best_paths(spelt: Numbers, said: Numbers, chances: NDArray[Any]) -> Numbers:
    padded = np.pad(said, ((0, 0), (2, 0)))
    # The code of the 0, 1 or 2 sounds that end at each place, as (3, words, places).
    endings = np.stack([0 * padded[:, 1:], padded[:, 1:], padded[:, :-1] * _BASE + padded[:, 1:]])
    best = np.full(endings.shape[1:], -np.inf)
    best[:, 0] = 0
    steps = []
    for letter in spelt.T:
        before = np.pad(best, ((0, 0), (2, 0)), constant_values=-np.inf)
        totals = np.stack([best, before[:, 1:-1], before[:, :-2]])
        totals += chances[letter[:, None], endings]
        steps.append(totals.argmax(axis=0))
        best = totals.max(axis=0)
    rows, place, codes = np.arange(len(said)), np.full(len(said), said.shape[1]), []
    for step in reversed(steps):
        codes.append(endings[step[rows, place], rows, place])
        place = place - step[rows, place]
    return np.stack(codes[::-1], axis=1)


def _examples(groups: Iterable[tuple[list[str], Numbers]]) -> tuple[NDArray[np.int16], Numbers]:
    """Every letter's active inputs, and the code of its sounds."""
    active, wanted = [], []
    for words, codes in groups:
        spelling = np.stack([letters.spelling_clues(word) for word in words])
        history = letters.no_history(len(words))
        for at in reversed(range(codes.shape[1])):
            active.append(letters.active_inputs(spelling[:, at], history).astype(np.int16))
            wanted.append(codes[:, at])
            history = letters.extended(history, _pairs(codes[:, at]))
    return np.concatenate(active), np.concatenate(wanted)


def _pairs(codes: Numbers) -> Numbers:
    return np.stack(np.divmod(codes, _BASE), axis=1)


def _rounded(network: FloatNetwork) -> dict[str, Any]:
    """Each node's weights as whole numbers of its step, with the inputs' scaling folded in."""
    arrays = {}
    for n, ((weights,), (biases,)) in enumerate(network.layers):
        centre, gain = network.standards[n]
        steps = gain * np.abs(weights).max(axis=0) / LEVELS
        whole = np.round(gain * weights / steps)
        arrays[f"weights{n}"] = whole.astype(np.int8)
        arrays[f"steps{n}"] = steps.astype(np.float32)
        arrays[f"biases{n}"] = (biases - centre * steps * whole.sum(axis=0)).astype(np.float32)
    return arrays


def _is_ours(path: Path) -> bool:
    return head(path).startswith(b"PK") and head(path)[30:].startswith(b"pairs.npy")


def _unstressed(sounds: Sounds) -> list[str]:
    return [PHONEMES[sound].rstrip("0") for sound in sounds]
