"""Converts an alignment to context labels: a phoneme state with two phonemes on each side."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..phonemes import ANY, PARTS, PAUSE
from ..table import QUIET, SLOTS, STATE, Labels
from .dataset import Alignment

PAUSE_EDGE_FRAMES = 6  # at each end of a pause, which count as its first and last state
CONTEXT_DROPOUT = 0.05  # the probability that a label gives a neighbour as ANY


@njit(cache=True, nogil=True)
def _find_neighbours(
    rng: np.random.Generator, phonemes: NDArray[np.uint8], index: int, direction: int
) -> tuple[int, int]:
    """Return the next two phonemes in `direction` (1 or -1). A pause or ANY ends the context."""
    neighbours = np.full(2, ANY)
    for distance in range(2):
        index += direction
        if index >= len(phonemes) or rng.random() < CONTEXT_DROPOUT:
            break
        neighbours[distance:] = phonemes[index] if index >= 0 else PAUSE
        if neighbours[distance] in (PAUSE, ANY):
            break
        neighbours[distance + 1 :] = ANY
    return neighbours[0], neighbours[1]


@njit(cache=True, nogil=True)
def label_frames(rng: np.random.Generator, alignment: Alignment) -> Labels:
    """Return the context label of each frame of one scene's `alignment`."""
    frame_phonemes = (alignment[:, 0] // PARTS).astype(np.uint8)
    changes = (frame_phonemes[1:] != frame_phonemes[:-1]) | (
        (alignment[1:, 1] > 0) & (frame_phonemes[1:] != PAUSE)
    )
    edges = np.concatenate(
        (np.array([0]), np.flatnonzero(changes) + 1, np.array([len(frame_phonemes)]))
    )
    phonemes = frame_phonemes[edges[:-1]]
    labels = np.full((len(frame_phonemes), SLOTS), PAUSE, np.int32)
    for index, phoneme in enumerate(phonemes):
        start, end = edges[index], edges[index + 1]
        before, earlier = _find_neighbours(rng, phonemes, index, -1)
        after, later = _find_neighbours(rng, phonemes, index, 1)
        for t in range(start, end):
            if phoneme != PAUSE:
                labels[t] = (earlier, before, np.int64(alignment[t, 0]), after, later)
            elif t - start < PAUSE_EDGE_FRAMES and start:
                labels[t, :STATE] = (earlier, before)
            elif end - t <= PAUSE_EDGE_FRAMES:
                labels[t, STATE : STATE + 2] = (PARTS - 1, after)
            else:
                labels[t, STATE] = QUIET
    return labels
