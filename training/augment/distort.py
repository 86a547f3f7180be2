"""A recording as another voice, room and microphone might have given it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from ...model.bank import SAMPLE_RATE
from .noise import Noises, Sound, add, colour, fast_length, knock

BLOCK = SAMPLE_RATE // 100
DIRECT = SAMPLE_RATE // 400  # samples of a room's response that come before its first echo
ACTIVE_DB = 25  # speech is what lies within this of its loudest 10 ms


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """The ranges that are drawn from, and the share of recordings that each effect reaches."""

    speed: float = 0.12
    colour_db: float = 3
    reverberant: float = 0.25
    narrowband: float = 0.15
    noisy: float = 0.7
    snr_db: tuple[float, float] = (3, 36)
    peak_db: tuple[float, float] = (-54, 3)  # above 0 it clips
    knocked: float = 0.12
    rooms: Sequence[Sound] = field(default=(), repr=False)  # from `room_response`


def speech_level(samples: NDArray[np.int16] | Sound) -> float:
    """The RMS of the active part, so that silence around a word does not count."""
    blocks = np.resize(samples, (max(len(samples) // BLOCK, 1), BLOCK)).astype(np.float32)
    power = blocks.var(axis=1)
    return float(np.sqrt(power[power >= power.max() * 10 ** (-ACTIVE_DB / 10)].mean())) + 1e-9


def to_samples(sound: Sound) -> NDArray[np.int16]:
    return np.clip(np.rint(sound), -32768, 32767).astype(np.int16)


def room_response(samples: NDArray[np.int16]) -> Sound:
    """A recorded impulse response, from its direct sound on, with a peak of 1."""
    size = np.abs(samples.astype(np.float32))
    first = max(int(np.argmax(size >= size.max() / 2)) - DIRECT // 4, 0)
    response = samples[first : first + SAMPLE_RATE // 2] / size.max()
    return (response * np.linspace(1, 0, len(response)) ** 0.5).astype(np.float32)


def draw_room_response(rng: np.random.Generator, recorded: Sequence[Sound]) -> Sound:
    """Return one of the `recorded` impulse responses, or a direct sound with a diffuse tail."""
    if len(recorded) and rng.random() < 0.7:
        response = recorded[int(rng.integers(len(recorded)))].copy()
        response[DIRECT:] *= 10 ** (-rng.uniform(0, 16) / 20)  # as if the voice were nearer
        return response
    fade = rng.uniform(0.1, 0.7) * SAMPLE_RATE  # samples in which it falls by 60 dB
    time = np.arange(round(fade * 0.7), dtype=np.float32)
    response = rng.standard_normal(len(time), np.float32) * np.exp(time * np.float32(-6.9 / fade))
    response[: rng.integers(16, 200)] = 0
    response *= 10 ** (-rng.uniform(-2, 15) / 20) / np.sqrt(np.square(response).sum())
    response[0] = 1
    return response


def draw_band_limit(rng: np.random.Generator, bins: int) -> Sound:
    """Return the gain at each of `bins` frequencies, for a telephone or a low sample rate."""
    hertz = np.linspace(1, SAMPLE_RATE / 2, bins, dtype=np.float32)
    top = rng.uniform(3500, 4000) if rng.random() < 0.7 else rng.uniform(4000, 7000)
    bottom = rng.uniform(100, 400) if rng.random() < 0.4 else 10
    gains = np.clip((top - hertz) / 400 + 0.5, 0, 1) / (1 + (bottom / hertz) ** 2)
    return gains.astype(np.float32)


def distort(
    samples: NDArray[np.int16],
    rng: np.random.Generator,
    noises: Noises,
    conditions: Conditions,
    before: int = 0,
    after: int = 0,
) -> tuple[NDArray[np.int16], float]:
    """Give the new recording, and the factor by which the old one was lengthened.

    `before` and `after` samples of background are put around it.
    """
    room = np.ones(1, np.float32)
    if rng.random() < conditions.reverberant:
        room = draw_room_response(rng, conditions.rooms)
    size = fast_length(len(samples) + len(room) + BLOCK)
    new_size = fast_length(round(size * np.exp(rng.uniform(-1, 1) * conditions.speed) * 0.99))
    factor = new_size / size

    # One pair of transforms does the room, the microphone and, by its new length, the speed.
    spectrum = np.asarray(fft.rfft(samples.astype(np.float32) - np.float32(samples.mean()), size))
    if len(room) > 1:
        spectrum *= np.asarray(fft.rfft(room, size))
    spectrum = spectrum[: new_size // 2 + 1]
    spectrum *= colour(rng, conditions.colour_db, len(spectrum))
    narrow = rng.random() < conditions.narrowband
    voice = np.asarray(fft.irfft(spectrum, new_size))

    sound = np.zeros(before + round(len(samples) * factor) + after, np.float32)
    add(sound, voice, before)
    peak = float(np.abs(sound).max()) + 1e-9
    if rng.random() < conditions.noisy:
        level = speech_level(voice) * 10 ** (-rng.uniform(*conditions.snr_db) / 20)
        sound += noises.draw(rng, len(sound)) * np.float32(level)
    if before + after and rng.random() < conditions.knocked:
        start = int(rng.integers(before + after))
        start += (len(sound) - before - after) * (start >= before)
        add(sound, knock(rng) * np.float32(peak * 10 ** rng.uniform(-1.5, 0.2)), start)
    if narrow:  # after the noise, since the channel limits that too
        size = fast_length(len(sound))
        spectrum = np.asarray(fft.rfft(sound, size)) * draw_band_limit(rng, size // 2 + 1)
        sound = np.asarray(fft.irfft(spectrum, size))[: len(sound)]
    gain = 32768 * 10 ** (rng.uniform(*conditions.peak_db) / 20) / peak
    return to_samples(sound * np.float32(gain)), factor


def background(rng: np.random.Generator, noises: Noises) -> NDArray[np.int16]:
    """A recording with no speech in it."""
    sound = noises.draw(rng, int(rng.integers(SAMPLE_RATE // 2, 2 * SAMPLE_RATE)))
    if rng.random() < 0.3:  # something is switched on
        sound[: rng.integers(len(sound))] *= 10 ** rng.uniform(-2, -0.3)
    if rng.random() < 0.4:
        for start in rng.integers(0, len(sound), rng.integers(1, 4)):
            add(sound, knock(rng) * np.float32(10 ** rng.uniform(0.5, 3)), start)
    peak = float(np.abs(sound).max()) + 1e-9
    return to_samples(sound * np.float32(10 ** rng.uniform(0.5, 4.5) / peak))
