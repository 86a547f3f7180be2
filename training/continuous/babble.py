"""Made-up speech, as the encoder's vectors. It stands in for a corpus on the user's computer.

Common English words are drawn at random, given durations, and looked up in the sound table. Noise
is then added, as much as real vectors stray.
"""

import numpy as np
from numpy.typing import NDArray

from ...model.continuous.stack import STEP_FRAMES
from .bundle import Bundle, Floats
from .phonemes import PARTS, PAUSE
from .table import SLOTS, hidden, labels_of, unit

PAUSE_FRAMES = (6, 24, 6)
VARIETY = 0.8  # words are drawn by their shares to this power, so that rarer ones are heard too
WORDS = 18_000  # two hours of them
NOISE_STEPS = 8191


def spoken(
    bundle: Bundle, phonemes: NDArray[np.integer], rng: np.random.Generator, slowness: float = 1
) -> Floats:
    """The vectors of one reading of these phonemes."""
    last = np.roll(phonemes == PAUSE, -1).astype(int)
    frames = np.where((phonemes == PAUSE)[:, None], PAUSE_FRAMES, bundle.durations[last, phonemes])
    pace = rng.normal(0, 0.15, len(phonemes) // 20 + 1).repeat(20)[: len(phonemes)]
    frames = frames * slowness * np.exp(pace + rng.normal(-0.05, 0.3, len(phonemes)))[:, None]
    ends = frames.ravel().cumsum()
    states, places = np.unique(
        np.searchsorted(ends, np.arange(1, ends[-1], STEP_FRAMES)), return_inverse=True
    )
    labels = labels_of(phonemes).reshape(len(phonemes) * PARTS, SLOTS)[states]
    blocks = np.split(labels, range(1024, len(labels), 1024))
    means = np.concatenate([hidden(bundle.rows, block) @ bundle.voice for block in blocks])
    white = rng.standard_normal((min(len(places), NOISE_STEPS), means.shape[1]), np.float32)
    noise = sum(np.roll(white, lag, axis=0) for lag in range(4)) @ bundle.spread / 2
    return unit(means[places] + np.resize(noise, (len(places), means.shape[1])))


def babble(bundle: Bundle, words: int, pauses: float, seed: int) -> Floats:
    """`pauses` is the share of words that a pause follows."""
    rng, shares = np.random.default_rng([seed, 7]), bundle.shares.astype(np.float64) ** VARIETY
    chosen = bundle.words[rng.choice(len(shares), words, p=shares / shares.sum())]
    kept = np.column_stack([chosen != PAUSE, rng.random(words) < pauses])
    return spoken(bundle, np.pad(chosen, ((0, 0), (0, 1)), constant_values=PAUSE)[kept], rng)


def others(bundle: Bundle, alone: bool, seed: int) -> list[Floats]:
    """Streams to fit a phrase against: running speech, and single words for one said `alone`."""
    return [
        babble(bundle, WORDS, 0.12, seed),
        *([babble(bundle, WORDS // 6, 1, seed)] if alone else []),
    ]
