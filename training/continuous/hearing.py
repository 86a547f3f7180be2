"""Takes to vectors: finding the speech in a take, and hearing it in many rooms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.continuous.encoder import Encoding
from ...model.continuous.normalise import UNIT, normalise
from ...model.continuous.stack import STEP_FRAMES, Stacker
from ..augment import scenes
from ..augment.scenes import Levels
from .bundle import Bundle, Floats
from .phonemes import ANY, FIRST_VOWEL, PARTS, PAUSE, PHONEMES
from .table import SLOTS, labels_of, look_up

Frames = NDArray[np.uint8]
LOUD, VOWEL, FAINT = 20, 24, 50  # feature steps below a take's peak: limits of each kind of speech
FLOOR, CLEAR = 0.15, 12  # a band's floor is this quantile, and speech is this many steps above it
TIGHT = 5  # steps outside the speech, below which a take has been trimmed close
DOUBT = 0.03  # by which a phoneme's cosine must beat a pause's
PAUSE_COST = 0.3  # of a step of pause inside a phrase, where a step of speech is worth 1 or 2
STRAY = 8  # speech outside the phrase that is worth this much is a word, and not a click
SHIFT = 0.5  # of a copy's spectrum, in bands
JOINED, NOISY = 0.1, 0.25  # shares of the copies
BEFORE, AFTER = 30, 24  # steps of room around the speech in a copy
MARGIN = 12  # steps of them that are kept


@dataclass(frozen=True, eq=False)
class Spoken:
    """A take's frames, and the steps at which its speech starts and ends."""

    frames: Frames
    floor: Frames  # the room's noise in each band
    start: int
    end: int
    syllables: int
    whole: bool  # False if there is more speech, beyond a long pause

    @property
    def steps(self) -> int:
        return self.end - self.start


def _best_run(worth: NDArray[np.float64]) -> tuple[int, int, float]:
    total = np.r_[0, worth.cumsum()]
    end = int((total - np.minimum.accumulate(total)).argmax())
    start = int(total[: end + 1].argmin())
    return start, end, total[end] - total[start]


def find_speech(bundle: Bundle, takes: Iterable[Frames]) -> list[Spoken]:
    """Speech stands clear of the room's noise, and its vector is nearer a phoneme than a pause."""
    alone = np.full(3 * len(PHONEMES), ANY)
    alone[1::3] = np.arange(len(PHONEMES))
    labels = labels_of(alone, ANY)[1::3].copy()
    labels[..., 0], labels[..., -1] = labels[..., 1], labels[..., -2]
    labels[ANY] = labels[PAUSE]
    table = look_up(bundle.rows, bundle.output, labels.reshape(-1, SLOTS))
    return [_speech_in(bundle, table, frames) for frames in takes]


def _speech_in(bundle: Bundle, table: Floats, frames: Frames) -> Spoken:
    steps, sounding = len(frames) // STEP_FRAMES, frames[frames.any(axis=1)]
    if not steps or not len(sounding):
        return Spoken(frames, np.zeros(frames.shape[1], np.uint8), 0, 0, 0, True)
    floor = np.quantile(sounding, FLOOR, axis=0).astype(np.uint8)
    around = _surrounded(frames, floor, 0, steps, BEFORE, bundle.delay)
    scores = bundle.vectors(around)[BEFORE + bundle.delay :] @ table.T
    scores[:, :PARTS] += DOUBT
    phonemes = scores.argmax(axis=1) // PARTS
    bands = frames[: steps * STEP_FRAMES].reshape(steps, STEP_FRAMES, -1).mean(axis=1)
    depth = bands.max() - bands.max(axis=1)
    excess = np.sort(bands - floor, axis=1)[:, -3:].mean(axis=1)
    clear = excess > max(CLEAR, excess.max() - FAINT)
    loud, known = clear & (depth < LOUD), clear & (phonemes > ANY) & (depth < FAINT)
    strong = loud & known & (excess > excess.max() - LOUD)
    worth = np.select([strong, known, loud], [2, 0.7, 0.3], -PAUSE_COST)
    start, end, _ = _best_run(worth)
    outside = np.split(np.where(loud, worth, -PAUSE_COST), [start, end])[::2]
    stray = max(_best_run(side)[2] for side in outside)
    vowel = ((phonemes >= FIRST_VOWEL) & clear & (depth < VOWEL))[start:end]
    syllables = int(np.sum(np.diff(vowel, prepend=False) & vowel))
    if steps - (end - start) < TIGHT:  # then the floor is that of the speech, and not of a room
        floor = np.zeros_like(floor)
    return Spoken(frames, floor, start, end, syllables, bool(stray < STRAY))


def _surrounded(
    frames: Frames, floor: Frames, start: int, end: int, before: int, after: int
) -> Frames:
    """These steps, and more on each side. Beyond the take there is only its floor."""
    lead, trail = (np.tile(floor, (steps * STEP_FRAMES, 1)) for steps in (before, after))
    padded = np.concatenate([lead, frames, trail])
    return padded[start * STEP_FRAMES : (before + end + after) * STEP_FRAMES]


def backwards(takes: Sequence[Spoken]) -> Levels:
    """The takes' speech from end to start: a voice that says none of the phrases."""
    cuts = (_surrounded(x.frames, x.floor, x.start, x.end, 0, 0)[::-1] for x in takes)
    return np.concatenate([_levels(cut) for cut in cuts])


def _levels(frames: Frames) -> Levels:
    return np.where(frames > 0, frames - np.float32(frames.max()), np.float32(scenes.SILENT))


def _stretch(rng: np.random.Generator, frames: NDArray[Any], length: int) -> NDArray[Any]:
    return frames.take(rng.integers(len(frames)) + np.arange(length), axis=0, mode="wrap")


def in_many_rooms(
    take: Spoken,
    count: int,
    rng: np.random.Generator,
    talk: Levels | None = None,
    noises: Sequence[Frames] = (),
) -> Frames:
    """Copies of a take, as (count, frames, bands). The first is the take as it is.

    Some have `talk` joined on at either side. Half the noise is from `noises`, if there are any.
    """
    frames = _surrounded(take.frames, take.floor, take.start, take.end, BEFORE, AFTER)
    (length, bands), band = frames.shape, np.arange(frames.shape[1])
    shifts = rng.normal(0, SHIFT, (count, 1)) * (0.3 + 0.9 * band / bands)
    source = np.clip(band + shifts, 0, bands - 1)
    mixing = np.maximum(1 - np.abs(band[:, None] - source[:, None]), 0).astype(np.float32)
    levels = _levels(frames) @ mixing
    if talk is not None:
        for side in (levels[:, : BEFORE * STEP_FRAMES], levels[:, -AFTER * STEP_FRAMES :]):
            for copy in np.flatnonzero(rng.random(count) < JOINED):
                side[copy] = _stretch(rng, talk, side.shape[1])
    powers = scenes.at_peak_of_one(scenes.in_rooms(rng, scenes.power(levels), 0.3))
    noise = 6 * scenes.curves(rng, count, bands, range(1, 6))[:, None]
    noise = noise + 4 * rng.random(levels.shape, np.float32)
    for copy in np.flatnonzero(rng.random(count) < 0.5 * bool(noises)):
        noise[copy] = _stretch(rng, noises[int(rng.integers(len(noises)))], length)
    below = rng.uniform(10, np.where(rng.random(count) < NOISY, 25, 60))
    powers += scenes.at_peak_of_one(scenes.power(noise)) * scenes.gain(-below)
    copies = scenes.heard(rng, powers, narrow=0.05)
    copies[0] = frames
    return copies


def clips_of(bundle: Bundle, copies: Frames) -> Floats:
    """The vectors of `in_many_rooms`, from MARGIN steps before the speech to as many after it."""
    count, length, bands = copies.shape
    # The room is heard twice, for the running means to settle.
    frames = np.concatenate([copies[:, : BEFORE * STEP_FRAMES], copies], axis=1)
    rows = Stacker(bands).feed(frames.reshape(-1, bands))
    rows = rows.reshape(count, BEFORE + length // STEP_FRAMES, -1)
    start, end = 2 * BEFORE + bundle.delay - MARGIN, rows.shape[1] + bundle.delay + MARGIN - AFTER
    outputs = Encoding(bundle.encoder).encode_windows(rows[:, :end], start)
    vectors = normalise(outputs.reshape(-1, outputs.shape[2])) * np.float32(1 / UNIT)
    return vectors.reshape(outputs.shape)
