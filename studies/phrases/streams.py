"""The benchmark's audio: takes in four conditions, talk and music, as streams of some minutes.

A sound's level is that of its loudest 32 ms. A stream depends only on its name and the recordings.
"""

import hashlib
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...audio.recording import SAMPLE_RATE, read
from .material import Material, Samples

Sound = NDArray[np.float32]
CONDITIONS = ("quiet", "noise", "talk", "inside")
SPEECH, MUSIC = "speech", "music"  # the streams that hold no phrase
BELOW = {"quiet": 40, "noise": 10, "talk": 15}  # decibels from a take down to its background
BEFORE, AFTER = SAMPLE_RATE, 3 * SAMPLE_RATE // 4  # of background around a take
SHARES = 6  # a phrase's takes are dealt into so many streams for each condition
FILES = 40  # of speech in a stream
LEVEL_FRAME, TRIM_FRAME = 512, 160
TRIM_DB, ABOVE_ROOM_DB, GAP_FRAMES = 30, 10, 30
TALKING_DB = 20  # a reader is in mid-word while within this of the loudest frame


@dataclass(frozen=True, eq=False)
class Script:
    """What a stream holds. Its piece `i` lasts from `edges[i]` to `edges[i + 1]` seconds.

    If it has a `phrase`, each piece is one take, and `ends` has the times at which they fall quiet.
    """

    condition: str
    phrase: str | None
    number: int
    edges: NDArray[np.float64]
    ends: NDArray[np.float64]

    @property
    def in_first_share(self) -> bool:
        """Whether it is heard when only one share of the takes is."""
        return self.phrase is None or self.number == 0


@dataclass(frozen=True, eq=False)
class Stream:
    script: Script
    pieces: Sequence[Samples]

    @property
    def digests(self) -> list[str]:
        return [hashlib.sha256(piece.tobytes()).hexdigest() for piece in self.pieces]


@dataclass(frozen=True)
class StreamFactory:
    """`name` is the stream's condition, phrase and number, which are known before it is created."""

    name: tuple[str, str | None, int]
    create: Callable[[], Stream]


def _powers(sound: Sound, frame: int) -> NDArray[np.float32]:
    frames = np.pad(sound, (0, -len(sound) % frame)).reshape(-1, frame)
    return frames.var(axis=1)


def level(sound: Sound) -> float:
    return float(np.sqrt(_powers(sound, LEVEL_FRAME).max())) + 1e-9


def spoken(take: Sound) -> tuple[int, int]:
    """The samples at which a take's phrase starts and ends. Sounds well apart from it are left."""
    powers = _powers(take, TRIM_FRAME)
    room = np.percentile(powers, 10) * 10 ** (ABOVE_ROOM_DB / 10)
    least = np.clip(room, powers.max() / 10 ** (TRIM_DB / 10), powers.max() / 10)
    loud = np.flatnonzero(powers >= least)
    groups = np.split(loud, np.flatnonzero(np.diff(loud) > GAP_FRAMES) + 1)
    phrase = max(groups, key=lambda group: np.sqrt(powers[group]).sum())
    return int(phrase[0]) * TRIM_FRAME, min((int(phrase[-1]) + 1) * TRIM_FRAME, len(take))


def _below(sound: Sound, other: Sound, decibels: float) -> Sound:
    return other * np.float32(level(sound) / level(other) / 10 ** (decibels / 20))


def _excerpt(rng: np.random.Generator, sounds: Sequence[Samples], length: int) -> Sound:
    sound = sounds[int(rng.integers(len(sounds)))]
    start = rng.integers(max(len(sound) - length, 0) + 1)
    return np.resize(sound[start : start + length], length).astype(np.float32)


def _sentence(rng: np.random.Generator, talk: Sequence[Samples]) -> tuple[Sound, Sound]:
    """What one reader says before and after a moment in mid-word."""
    sound = _excerpt(rng, talk, 4 * SAMPLE_RATE)
    powers = _powers(sound, TRIM_FRAME)[BEFORE // TRIM_FRAME : -AFTER // TRIM_FRAME]
    cut = rng.choice(np.flatnonzero(powers >= powers.max() / 10 ** (TALKING_DB / 10)))
    cut = BEFORE + int(cut) * TRIM_FRAME
    return sound[cut - BEFORE : cut], sound[cut : cut + AFTER]


def _samples(sound: Sound) -> Samples:
    """Turned down if it would clip."""
    return np.rint(sound * min(32767 / (float(np.abs(sound).max()) + 1), 1)).astype(np.int16)


def add_noise(rng: np.random.Generator, samples: Samples, noises: Sequence[Samples]) -> Samples:
    """`samples` with a random excerpt of `noises`, at the level of the noise condition."""
    sound = samples.astype(np.float32)
    return _samples(sound + _below(sound, _excerpt(rng, noises, len(sound)), BELOW["noise"]))


def trial(
    rng: np.random.Generator, take: Samples, condition: str, material: Material
) -> tuple[Samples, int]:
    """The take in that condition, and the sample at which its phrase ends."""
    sound = take.astype(np.float32) - np.float32(take.mean())
    start, end = spoken(sound)
    if condition == "inside":
        phrase = sound[start:end]
        before, after = (_below(phrase, x, 0) for x in _sentence(rng, material.talk))
        return _samples(np.concatenate([before, phrase, after])), BEFORE + len(phrase)
    sources = material.talk if condition == "talk" else material.noise
    background = _excerpt(rng, sources, BEFORE + len(sound) + AFTER)
    mixed = np.pad(sound, (BEFORE, AFTER)) + _below(sound, background, BELOW[condition])
    return _samples(mixed), BEFORE + end


def generator(*name: object) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(name).encode()))


def _stream(
    condition: str,
    phrase: str | None,
    number: int,
    pieces: Sequence[Samples],
    ends: Sequence[int] = (),
) -> Stream:
    edges = np.cumsum([0, *map(len, pieces)])
    times = edges / SAMPLE_RATE, (edges[: len(ends)] + ends) / SAMPLE_RATE
    return Stream(Script(condition, phrase, number, *times), pieces)


def list_streams(material: Material, only_speech: bool = False) -> list[StreamFactory]:
    """The speech streams, in which every other file is in noise, then the music and the takes."""

    @lru_cache(1)  # consecutive streams have the same files, in each condition
    def read_files(*paths: Path) -> list[Samples]:
        return [read(path) for path in paths]

    def create_stream(condition: str, phrase: str | None, number: int) -> Stream:
        if phrase is not None:
            rng = generator(condition, phrase, number)
            takes = read_files(*material.tested[phrase][number::SHARES])
            pieces, ends = zip(*(trial(rng, x, condition, material) for x in takes), strict=True)
            return _stream(condition, phrase, number, pieces, ends)
        if condition == MUSIC:
            return _stream(MUSIC, None, number, [material.music[number]])
        rng, files = generator(SPEECH, number), material.talk[number * FILES :][:FILES]
        files[1::2] = [add_noise(rng, x, material.noise) for x in files[1::2]]
        return _stream(SPEECH, None, number, files)

    names: list[tuple[str, str | None, int]] = []
    names += [(SPEECH, None, number) for number in range(-(-material.talk_count // FILES))]
    if not only_speech:
        names += [(MUSIC, None, number) for number in range(material.music_count)]
        names += [
            (condition, phrase, number)
            for phrase, paths in material.tested.items()
            for number in range(min(SHARES, len(paths)))
            for condition in CONDITIONS
        ]
    return [StreamFactory(name, partial(create_stream, *name)) for name in names]
