"""The matcher: each phrase's zone scores, added up along the best path through time.

Each zone takes one step's score, 0, 1 or 2 steps after the zone before it, but never 0 twice
running. So a phrase may be said from half to twice as fast. A zone keeps two sums: `last`, the best
path that ended in it at the step before, and `recent`, the better of that and the one before. With
z the zone and s its score, and 0 in place of both sums before a phrase's first zone:

    moved[z] = s + recent[z - 1]
    best[z]  = s + max(recent[z - 1], moved[z - 1] - HASTE)
    recent[z], last[z] = max(best[z], last[z]), best[z]

A phrase's score is its last zone's `best`, shifted down by SCORE_SHIFT and saturated to a byte.

Clearing sets every sum to CLEARED. A sum is at least CLEARED and MAX_ZONES of the lowest score, and
at most as many of the highest. So it lies from -31,744 to 15,240 however long the stream, and one
that began as CLEARED gives a score of -128.
"""

import numpy as np
from numpy.typing import NDArray

from ...common.jit import jit

SUM_BITS = 16
CLEARED = -(1 << 14)
SCORE_SHIFT = 3
HASTE = 16  # the cost of a move of 0. Other speech mostly comes near a phrase by hurrying it


def cleared(zones: int) -> NDArray[np.int16]:
    """Each zone's `last` and `recent`, as (2, zones)."""
    return np.full((2, zones), CLEARED, np.int16)


@jit
def match(
    zones: NDArray[np.int8],
    lengths: NDArray[np.int64],
    sums: NDArray[np.int16],
    scores: NDArray[np.int8],
) -> None:
    """One step: from the zones' scores, bring `sums` up to date and fill in the phrases'."""
    z = 0
    for phrase in range(len(lengths)):
        recent = moved = best = 0
        for _ in range(lengths[phrase]):
            best = zones[z] + max(recent, moved - HASTE)
            moved = zones[z] + recent
            recent = sums[1, z]
            sums[1, z], sums[0, z] = max(best, sums[0, z]), best
            z += 1
        scores[phrase] = min(max(best >> SCORE_SHIFT, -128), 127)
