"""Stretching a word in time: evenly, or by dynamic time warping (DTW)."""

from collections.abc import Sequence

import numpy as np
from dtaidistance import dtw_ndim
from numpy.typing import NDArray

Real = NDArray[np.float64]


def evenly(length: int, count: int) -> NDArray[np.int64]:
    return (2 * np.arange(count) + 1) * length // (2 * count)


def warp(word: Real, reference: Real) -> Real:
    """For each frame of the reference, the mean of the word's frames that DTW sets against it."""
    own, theirs = np.transpose(dtw_ndim.warping_path(word, reference, use_c=True))
    firsts = np.searchsorted(theirs, np.arange(len(reference)))
    return np.add.reduceat(word[own], firsts) / np.bincount(theirs)[:, None]


def distances(words: Sequence[Real], references: Sequence[Real]) -> Real:
    """DTW distances, as (words, references)."""
    series = [*words, *references]
    block = (0, len(words)), (len(words), len(series))
    found = dtw_ndim.distance_matrix_fast(series, block=block, compact=True, parallel=False)
    return np.reshape(found, (len(words), len(references)))
