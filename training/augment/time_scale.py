"""Resampling and time stretching of waveforms, for augmentation."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .distort import BLOCK
from .noise import Sound

SEARCH_SAMPLES = 100  # each way: half the period of an 80 Hz voice
COARSE_STRIDE = 3  # samples between the candidates of the first search
_FADE_IN = (np.sin(np.pi / 2 * (np.arange(BLOCK) + 0.5) / BLOCK) ** 2).astype(np.float32)


@njit(cache=True, nogil=True, fastmath=True)
def resample(source: Sound, start: float, ratio: float, length: int) -> Sound:
    """Return `length` samples, `ratio` apart from index `start`, by cubic Hermite interpolation.

    Samples outside `source` are 0.
    """
    output = np.zeros(length, np.float32)
    for index in range(length):
        position = start + index * ratio
        whole = int(position)
        if 1 <= whole < len(source) - 2:
            a, b, c, d = source[whole - 1], source[whole], source[whole + 1], source[whole + 2]
            t = position - whole
            cubic = 2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)
            output[index] = b + 0.5 * t * (c - a + t * cubic)
    return output


@njit(cache=True, nogil=True, fastmath=True)
def _find_similar_block(
    source: Sound, reference: int, target: int, radius: int, stride: int
) -> int:
    """Return the index near `target` whose block correlates best with the one at `reference`."""
    best_index, best_score = target, np.float32(-1e30)
    template = source[reference : reference + BLOCK]
    last = min(target + radius, len(source) - 2 * BLOCK)
    for index in range(max(target - radius, 0), last + 1, stride):
        block, product, energy = source[index : index + BLOCK], np.float32(0), np.float32(1e-6)
        for k in range(BLOCK):
            product += block[k] * template[k]
            energy += block[k] * block[k]
        score = product / np.sqrt(energy)
        if score > best_score:
            best_index, best_score = index, score
    return best_index


@njit(cache=True, nogil=True, fastmath=True)
def stretch_time(source: Sound, positions: NDArray[np.int64]) -> Sound:
    """Return one BLOCK of `source` from near each of `positions`, joined by WSOLA.

    WSOLA (waveform-similarity overlap-add) moves each block to match the phase of the one before,
    so the pitch does not change.
    """
    output = np.empty((len(positions), BLOCK), np.float32)
    last = len(source) - 2 * BLOCK
    continuation = min(positions[0], last)
    for block, position in enumerate(positions):
        start = min(continuation, last)
        if abs(start - position) > SEARCH_SAMPLES:
            start = min(position, last)
            start = _find_similar_block(source, continuation, start, SEARCH_SAMPLES, COARSE_STRIDE)
            start = _find_similar_block(source, continuation, start, COARSE_STRIDE - 1, 1)
        for k in range(BLOCK):
            previous = source[continuation + k]
            output[block, k] = previous + _FADE_IN[k] * (source[start + k] - previous)
        continuation = start + BLOCK
    return output.ravel()
