"""Speech as it might be heard in a room, worked out on band energies.

That is a hundred times cheaper than distorting audio. Levels are in the filter bank's steps, and
sounds are mixed as powers.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ...model.bank import DB_PER_STEP, STEPS_PER_OCTAVE

Levels = NDArray[np.float32]  # (scenes, frames, bands)
SILENT = -200.0
_PER_DOUBLING = STEPS_PER_OCTAVE / 2  # of power
_RING = 0.08  # the share of a band's power that the bank's smoothing leaves a frame later


def power(levels: Levels) -> Levels:
    return np.exp2(levels * np.float32(1 / _PER_DOUBLING))


def gain(decibels: NDArray[np.floating]) -> Levels:
    """A factor on power for each scene."""
    return (10 ** (decibels / 10)).astype(np.float32)[:, None, None]


def at_peak_of_one(powers: Levels) -> Levels:
    return powers / (powers.sum(axis=2).max(axis=1)[:, None, None] + np.float32(1e-12))


def curves(rng: np.random.Generator, count: int, length: int, orders: range) -> Levels:
    """Smooth random curves that stray by about 1, as (count, length)."""
    order = np.array(orders)[:, None]
    waves = np.cos(np.pi * order * np.linspace(0, 1, length)) / np.sqrt(np.maximum(order, 1))
    return (rng.standard_normal((count, len(orders))) @ waves).astype(np.float32)


@njit(cache=True, nogil=True, fastmath=True)
def _echo(powers: Levels, wet: Levels, fade: Levels, ripple: Levels) -> None:
    for i in range(len(powers)):
        tail, last = np.zeros_like(powers[0, 0]), np.zeros_like(powers[0, 0])
        for t in range(powers.shape[1]):
            for b in range(powers.shape[2]):
                direct = max(powers[i, t, b], last[b] * np.float32(_RING)) + np.float32(1e-20)
                powers[i, t, b] = direct + wet[i] * tail[b] * ripple[i, t, b]
                tail[b] = tail[b] * fade[i, b] + direct * (np.float32(1) - fade[i, b])
                last[b] = direct


def _ripple(rng: np.random.Generator, shape: tuple[int, ...]) -> Levels:
    return rng.random(shape, np.float32) - np.float32(0.5)


def in_rooms(rng: np.random.Generator, powers: Levels, share: float) -> Levels:
    """Add echoes to `share` of the scenes, in place. In all of them, a sudden end rings down."""
    count, _, bands = powers.shape
    wet = gain(rng.uniform(-15, 0, count)).ravel() * (rng.random(count) < share)
    seconds = rng.uniform(0.15, 0.7, (count, 1)) * np.exp(0.2 * curves(rng, count, bands, range(3)))
    fade = (10 ** (-0.06 / seconds)).astype(np.float32)  # 60 dB in that time
    _echo(powers, wet, fade, 1 + np.float32(1.6) * _ripple(rng, powers.shape))
    return powers


def heard(
    rng: np.random.Generator, powers: Levels, colour_db: float = 3, narrow: float = 0.1
) -> NDArray[np.uint8]:
    """The frames from some microphone, at some gain, of scenes whose loudest frame is about 1."""
    count, _, bands = powers.shape
    levels = np.log2(powers + np.float32(1e-20)) * np.float32(_PER_DOUBLING)
    band = np.arange(bands)
    bass = rng.uniform(0, 6, (count, 1)) * np.maximum(rng.uniform(-4, 5, (count, 1)) - band, 0)
    colour = curves(rng, count, bands, range(1, 8)) * colour_db / DB_PER_STEP - bass
    colour += rng.triangular(62, 112, 142, (count, 1))
    levels += colour.astype(np.float32)[:, None] + _ripple(rng, levels.shape)
    for i in np.flatnonzero(rng.random(count) < narrow):  # higher bands hear only their skirts
        top = bands - rng.integers(3, 7)
        skirt = levels[i, :, top - 2 : top].mean(axis=1, keepdims=True)
        levels[i, :, top:] = skirt - rng.uniform(4, 9) * (band[top:] - top + 1) ** 0.7
    return np.clip(levels, 0, 200).astype(np.uint8)
