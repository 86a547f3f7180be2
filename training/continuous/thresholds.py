"""A phrase's threshold for a rate of false accepts, estimated with no corpus.

The phrase is run over hours drawn from a Markov chain of real speech's vectors. A line, fitted
when the encoder was trained, turns its highest scores there into the score that real speech reaches
once an hour. Above that, false accepts thin out exponentially.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .bundle import Bundle, Floats
from .paths import peaks, track

STEPS_AN_HOUR = 120_000
STEPS = 3 * STEPS_AN_HOUR
PEAKS = 150


@njit(cache=True, nogil=True)
def _walk(
    chances: NDArray[np.float64], starts: NDArray[np.int64], followers: NDArray[np.uint16]
) -> NDArray[np.int64]:
    states, state = np.empty(len(chances), np.int64), 0
    for step, chance in enumerate(chances):
        place = starts[state] + int(chance * (starts[state + 1] - starts[state]))
        states[step] = state = np.int64(followers[place % len(followers)])
    return states


def chatter(bundle: Bundle, steps: int = STEPS, seed: int = 0) -> Floats:
    """Vectors drawn from the chain."""
    sources, followers = bundle.moves[:2].repeat(bundle.moves[2], axis=1)
    starts = np.searchsorted(sources, np.arange(len(bundle.sounds) + 1, dtype=np.uint16))
    return bundle.sounds[_walk(np.random.default_rng([seed, 8]).random(steps), starts, followers)]


def features(zones: Floats, stream: Floats) -> tuple[float, NDArray[np.float64]]:
    """The phrase's highest scores on `chatter`, and what the line that is added to them depends on.

    So whatever raises all of a phrase's scores, as zones of pause do, raises its threshold as much.
    """
    scores = track(zones, stream)
    highest = scores[peaks(scores, PEAKS)]
    level = float(highest.mean())
    return level, np.array([highest[:15].mean() - level, 1 / len(zones), 1])


def threshold(bundle: Bundle, zones: Floats, stream: Floats, alone: bool, rate: float) -> float:
    """For `rate` false accepts an hour. A word that is said `alone` has a line of its own."""
    *line, thinning = bundle.calibration[int(alone)]
    level, terms = features(zones, stream)
    return level + float(terms @ line - thinning / len(zones) ** 0.5 * np.log(rate))
