"""Passes speech through a random room, background, microphone and signal chain, as a waveform."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from .distort import BLOCK, draw_band_limit, draw_room_response, to_samples
from .noise import Sound, colour, fast_length, stretch

LEVEL_BLOCKS = 3  # a sound's level is the RMS of its loudest 30 ms
FULL_SCALE = 32768
GAIN_BINS = 16  # adjacent FFT bins, about 3 Hz in all, that share a gain, for speed


@dataclass(frozen=True, kw_only=True)
class ChannelSettings:
    """Each `*_probability` is for one scene, and each pair is the range of a uniform draw."""

    room_probability: float = 0.45
    colour_db: float = 3.5  # the deviation of the microphone's frequency response
    band_limit_probability: float = 0.1
    peak_dbfs: tuple[float, float, float] = (-50, -12, 0)  # a triangular distribution
    clipping_probability: float = 0.08
    overdrive_db: tuple[float, float] = (3, 27)
    gate_probability: float = 0.06
    gate_threshold_db: tuple[float, float] = (-38, -16)  # relative to the loudest 10 ms
    gate_depth_db: tuple[float, float] = (15, 90)
    gate_hold_blocks: tuple[int, int] = (1, 12)


def to_gain(decibels: float) -> np.float32:
    return np.float32(10 ** (decibels / 20))


def _measure_block_power(sound: Sound) -> Sound:
    blocks = sound[: len(sound) // BLOCK * BLOCK].reshape(-1, BLOCK)
    return np.einsum("bs,bs->b", blocks, blocks) / BLOCK


def normalise_level(sound: Sound) -> Sound:
    """Scale `sound` so that the RMS of its loudest LEVEL_BLOCKS is 1. Silence stays silent."""
    power = np.convolve(_measure_block_power(sound), np.ones(LEVEL_BLOCKS) / LEVEL_BLOCKS)
    return sound * np.float32((power.max() + 1e-12) ** -0.5)


def _apply_filter(sound: Sound, gains: Sound, response: Sound | None = None) -> Sound:
    """Apply `gains`, which span 0 to 8 kHz, and convolve with the impulse `response`."""
    size = fast_length(len(sound) + (BLOCK if response is None else len(response)))
    spectrum = np.asarray(fft.rfft(sound, size))
    spectrum *= stretch(gains, len(spectrum) // GAIN_BINS + 1).repeat(GAIN_BINS)[: len(spectrum)]
    if response is not None:
        spectrum *= np.asarray(fft.rfft(response, size))
    return np.asarray(fft.irfft(spectrum, size))[: len(sound)]


def apply_room(
    rng: np.random.Generator, sound: Sound, rooms: Sequence[Sound], settings: ChannelSettings
) -> Sound:
    """Return `sound` with a random colour, perhaps in a room, at a level of 1."""
    has_room = rng.random() < settings.room_probability
    response = draw_room_response(rng, rooms) if has_room else None
    return normalise_level(_apply_filter(sound, colour(rng, settings.colour_db, 257), response))


def apply_noise_gate(sound: Sound, threshold_db: float, depth_db: float, hold_blocks: int) -> Sound:
    """Attenuate by `depth_db`, from `hold_blocks` after the level falls below `threshold_db`."""
    power = _measure_block_power(sound)
    is_open = power > power.max() * to_gain(threshold_db) ** 2
    is_held = ndimage.maximum_filter1d(is_open, hold_blocks + 1, origin=hold_blocks // 2)
    return sound * stretch(np.where(is_held, 1, to_gain(-depth_db)), len(sound))


def apply_signal_chain(
    rng: np.random.Generator, sound: Sound, settings: ChannelSettings
) -> NDArray[np.int16]:
    """Return `sound` as samples, after a random band limit, noise gate, gain and clipping."""
    if rng.random() < settings.band_limit_probability:
        sound = _apply_filter(sound, draw_band_limit(rng, 513))
    if rng.random() < settings.gate_probability:
        sound = apply_noise_gate(
            sound,
            rng.uniform(*settings.gate_threshold_db),
            rng.uniform(*settings.gate_depth_db),
            int(rng.integers(*settings.gate_hold_blocks)),
        )
    sound = sound / (np.abs(sound).max() + np.float32(1e-9))
    peak_dbfs = rng.triangular(*settings.peak_dbfs)
    if rng.random() < settings.clipping_probability:
        sound = np.clip(sound * to_gain(rng.uniform(*settings.overdrive_db)), -1, 1)
        peak_dbfs *= rng.integers(2)  # half of the clipping is the converter's own
    return to_samples(sound * (FULL_SCALE * to_gain(peak_dbfs)))
