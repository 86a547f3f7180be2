"""The decision: a phrase is reported once its score has peaked.

At each step the best phrase (the first, on a tie) becomes the peak if it scores above the peak so
far, or above NEAR when there is none. A peak of 0 or more is accepted once it has stood for `wait`
steps, and the matcher is then cleared before the next step. A lower one is reported as a near miss
once it has stood for NEAR_WAIT steps. A report gives every phrase's score at the peak.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...common.jit import jit
from ..arrays import require_array
from .match import CLEARED, cleared, match

NEAR = -33
NEAR_WAIT = 15
MAX_WAIT = NEAR_WAIT


@dataclass(frozen=True, eq=False)
class Peak:
    """`step` counts from reset, and is the peak's. `reported` is the step that decided it."""

    step: int
    reported: int
    scores: NDArray[np.int8]


@jit
def _run(
    zones: NDArray[np.int8],
    lengths: NDArray[np.int64],
    wait: int,
    sums: NDArray[np.int16],
    state: NDArray[np.int64],
) -> tuple[NDArray[np.int8], NDArray[np.int64]]:
    scores = np.empty((len(zones), len(lengths)), np.int8)
    ages = np.zeros(len(zones), np.int64)  # of the peak that each step reports, if any
    peak, age = state[0], state[1]
    for t in range(len(zones)):
        match(zones[t], lengths, sums, scores[t])
        best = np.int64(scores[t].max())
        if best > peak:
            peak, age = best, 0
        elif peak > NEAR:
            age += 1
            if age == (wait if peak >= 0 else NEAR_WAIT):
                if peak >= 0:
                    sums[:] = CLEARED
                ages[t], peak = age, NEAR
    state[0], state[1] = peak, age
    return scores, ages


class Decider:
    """The matcher and the decision from reset. They are one stage, as the second clears the first.

    `scores` has each phrase's score at the steps that were fed last.
    """

    def __init__(self, lengths: NDArray[np.int64], wait: int) -> None:
        self.lengths, self.wait = lengths, wait
        self.scores = np.zeros((0, len(lengths)), np.int8)
        self._sums = cleared(int(lengths.sum()))
        self._state = np.array([NEAR, 0])
        self._history = np.zeros((MAX_WAIT, len(lengths)), np.int8)
        self._count = 0

    def feed(self, zones: NDArray[np.int8]) -> list[Peak]:
        zones = require_array("zones", zones, np.int8, ("steps", self._sums.shape[1]))
        self.scores, ages = _run(zones, self.lengths, self.wait, self._sums, self._state)
        history, first = np.concatenate([self._history, self.scores]), self._count
        self._history, self._count = history[-MAX_WAIT:], first + len(zones)
        return [
            Peak(first + t - int(ages[t]), first + t, history[MAX_WAIT + t - ages[t]].copy())
            for t in np.flatnonzero(ages).tolist()
        ]
