"""Joins runs of whole words into a speech track, each at a random pitch and pace."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...augment.channel import normalise_level, to_gain
from ...augment.distort import BLOCK
from ...augment.noise import Sound
from ...augment.time_scale import resample, stretch_time
from ..phonemes import PARTS, PAUSE
from .dataset import PHONEME_START, WORD_START, Alignment, Corpus, Dataset

CORPUS_WEIGHTS = {  # the fraction of the runs that each corpus gives
    Corpus.LIBRISPEECH: 0.34,
    Corpus.SPEECHOCEAN: 0.09,
    Corpus.COMMON_VOICE: 0.30,
    Corpus.VCTK: 0.14,
    Corpus.COMMANDS: 0.13,
}
MIN_SPEECH_FRAMES = 10  # an utterance with fewer is not used
FADE = np.linspace(0, 1, BLOCK // 4, dtype=np.float32)  # at each end of a run, against clicks


@dataclass(frozen=True, kw_only=True)
class SpeechSettings:
    """A pair is the range of a uniform draw. A deviation is that of a natural logarithm."""

    run_frames: tuple[int, int] = (50, 350)
    lead_frames: tuple[int, int] = (2, 20)  # of a recording's own silence before its first word
    trail_frames: tuple[int, int] = (4, 25)
    pause_probability: float = 0.4  # between runs
    pause_frames: tuple[int, int] = (3, 50)
    level_deviation_db: float = 2
    pitch_deviation: float = 0.1  # by resampling, which moves the formants too
    pitch_limits: tuple[float, float] = (0.78, 1.3)
    stretch_probability: float = 0.7
    median_pace: float = 0.87
    pace_deviation: float = 0.18
    phoneme_pace_deviation: float = 0.14
    fast_probability: float = 0.14  # of a stretched run
    fast_pace: tuple[float, float] = (1.1, 1.6)


def _retime_alignment(alignment: Alignment, positions: NDArray[np.float64]) -> Alignment:
    """Return the alignment at the fractional frames `positions`, with no phoneme start lost."""
    nearest = np.minimum((positions + 0.5).astype(int), len(alignment) - 1)
    start_counts = np.cumsum(alignment[:, 1] > 0)[nearest]
    starts = PHONEME_START * (np.diff(start_counts, prepend=0) > 0)
    return np.column_stack([alignment[nearest, 0], starts]).astype(np.uint8)


class SpeechSampler:
    """Draws speech tracks from a dataset's utterances."""

    def __init__(self, dataset: Dataset, settings: SpeechSettings) -> None:
        self.dataset, self.settings = dataset, settings
        self.frame_offsets = dataset.speech.offsets // BLOCK
        is_speech = dataset.alignment[:, 0] != PARTS * PAUSE
        lengths = np.add.reduceat(is_speech, self.frame_offsets[:-1], dtype=np.int64)
        lengths *= lengths > MIN_SPEECH_FRAMES
        totals = np.bincount(dataset.corpora, lengths, len(Corpus)).clip(1)
        weights = lengths * ([CORPUS_WEIGHTS[x] for x in Corpus] / totals)[dataset.corpora]
        self.cumulative_weights = weights.cumsum()

    def _choose_run(self, rng: np.random.Generator) -> tuple[int, int]:
        """Return the first frame of a run of whole words in the dataset, and its end."""
        settings, weights = self.settings, self.cumulative_weights
        utterance = np.searchsorted(weights, rng.random() * weights[-1], "right")
        low, high = self.frame_offsets[utterance : utterance + 2]
        alignment = self.dataset.alignment[low:high]
        first, last = np.flatnonzero(alignment[:, 0] != PARTS * PAUSE)[[0, -1]]
        inner = first + 1 + np.flatnonzero(alignment[first + 1 : last, 1] == WORD_START)
        lead, trail = rng.integers(*settings.lead_frames), rng.integers(*settings.trail_frames)
        edges = np.r_[max(first - lead, 0), inner, min(last + trail, len(alignment))]
        length = rng.integers(*settings.run_frames)
        # The window may overhang the utterance, so that its ends are drawn as often as its middle.
        start = rng.integers(first - length // 2, max(last - length // 2, first))
        start_index = max(int(np.searchsorted(edges, start, "right")) - 1, 0)
        end_index = min(int(np.searchsorted(edges, edges[start_index] + length)), len(edges) - 1)
        return low + edges[start_index], low + edges[end_index]

    def _draw_positions(
        self, rng: np.random.Generator, alignment: Alignment
    ) -> NDArray[np.float64]:
        """Return the source frame of each output frame, at a pace that varies for each phoneme."""
        settings = self.settings
        pace = settings.median_pace * rng.lognormal(0, settings.pace_deviation)
        if rng.random() < settings.fast_probability:
            pace = rng.uniform(*settings.fast_pace)
        phoneme_indices = np.cumsum(alignment[:, 1] > 0)
        paces = pace * rng.lognormal(0, settings.phoneme_pace_deviation, phoneme_indices[-1] + 1)
        times = np.r_[0, np.cumsum(1 / paces[phoneme_indices])]
        return np.interp(np.arange(times[-1]), times, np.arange(len(times)))

    def _draw_run(self, rng: np.random.Generator, max_frames: int) -> tuple[Sound, Alignment]:
        settings, (start, end) = self.settings, self._choose_run(rng)
        alignment = self.dataset.alignment[start:end]
        source = self.dataset.speech.samples[start * BLOCK : end * BLOCK].astype(np.float32)
        ratio = np.clip(rng.lognormal(0, settings.pitch_deviation), *settings.pitch_limits)
        positions = np.arange(0, len(alignment), ratio)
        sound = normalise_level(resample(source, 0, ratio, (len(positions) + 2) * BLOCK))
        if rng.random() < settings.stretch_probability:
            positions = self._draw_positions(rng, alignment)[:max_frames]
            sound = stretch_time(sound, (positions * BLOCK / ratio).astype(np.int64))
        positions = positions[:max_frames]
        sound = sound[: len(positions) * BLOCK] * to_gain(
            rng.normal(0, settings.level_deviation_db)
        )
        sound[: len(FADE)] *= FADE
        sound[-len(FADE) :] *= FADE[::-1]
        return sound, _retime_alignment(alignment, positions)

    def draw_track(self, rng: np.random.Generator, frame_count: int) -> tuple[Sound, Alignment]:
        """Return `frame_count` 10 ms frames of speech with a level near 1, and their alignment."""
        track = np.zeros(frame_count * BLOCK, np.float32)
        alignment, start = np.zeros((frame_count, 2), np.uint8), 0
        while True:
            if rng.random() < self.settings.pause_probability:
                start += int(rng.integers(*self.settings.pause_frames))
            if start >= frame_count:
                return track, alignment
            sound, run_alignment = self._draw_run(rng, frame_count - start)
            end = start + len(run_alignment)
            track[start * BLOCK : end * BLOCK], alignment[start:end] = sound, run_alignment
            start = end
