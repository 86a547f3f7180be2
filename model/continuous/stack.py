"""Frames to the encoder's input: one row of signed bytes for every STEP_FRAMES frames.

A row is those frames, oldest first, and then each band's running mean as it stands after them. The
mean shows the encoder the colour of the microphone and the level of the room. With x a feature:

    sum += x - (sum >> MEAN_BITS)      mean = sum >> MEAN_BITS

A sum starts at 0, and stays below 256 << MEAN_BITS. Every value in a row has 128 taken off.
"""

import numpy as np
from numpy.typing import NDArray

from ...common.jit import jit
from ..arrays import require_array

STEP_FRAMES = 3
MEAN_BITS = 6  # the mean's time constant is 2**MEAN_BITS frames
ROW_FRAMES = STEP_FRAMES + 1


@jit
def stack(frames: NDArray[np.uint8], sums: NDArray[np.int32]) -> NDArray[np.int8]:
    """The rows of the whole steps in `frames`. `sums` is brought up to date."""
    steps, bands = len(frames) // STEP_FRAMES, frames.shape[1]
    rows = np.empty((steps, ROW_FRAMES, bands), np.int8)
    for step in range(steps):
        for place in range(STEP_FRAMES):
            for band in range(bands):
                x = frames[step * STEP_FRAMES + place, band]
                sums[band] += x - (sums[band] >> MEAN_BITS)
                rows[step, place, band] = x - 128
        for band in range(bands):
            rows[step, STEP_FRAMES, band] = (sums[band] >> MEAN_BITS) - 128
    return rows.reshape(steps, ROW_FRAMES * bands)


class Stacker:
    """`stack` from reset. Its output does not depend on how the input is cut up."""

    def __init__(self, bands: int) -> None:
        self._sums = np.zeros(bands, np.int32)
        self._pending = np.zeros((0, bands), np.uint8)

    def feed(self, frames: NDArray[np.uint8]) -> NDArray[np.int8]:
        frames = require_array("frames", frames, np.uint8, ("frames", len(self._sums)))
        frames = np.concatenate([self._pending, frames])
        self._pending = frames[len(frames) - len(frames) % STEP_FRAMES :]
        return stack(frames, self._sums)
