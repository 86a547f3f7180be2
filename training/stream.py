"""A model on continuous audio: words caught, words named wrongly, and false accepts an hour."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..common.labels import RESERVED, SILENCE
from ..common.pictures import save_picture
from ..common.progress import Report, quiet
from ..model.bank import SAMPLE_RATE
from ..model.listening import Recogniser, Word
from .augment.distort import speech_level, to_samples
from .augment.noise import Sound, pink, rms
from .corpus import Take
from .score import check_labels, share

GAP = 1.5  # seconds between clips
LEVEL = 32768 * 10 ** (-26 / 20)  # of speech in the stream


@dataclass(frozen=True)
class StreamScore:
    """`heard` has each spoken word with the segments on it that were classed as words.

    `stray` has such segments from `seconds` of audio that holds none of the model's words.
    """

    margin: int
    heard: tuple[tuple[str, tuple[Word, ...]], ...]
    stray: tuple[Word, ...]
    seconds: float
    least: int = 0  # the lowest margin that a word can have

    def at(self, margin: int) -> dict[str, Any]:
        def first(words: tuple[Word, ...]) -> str | None:
            """A near miss counts only if nothing came nearer."""
            nearest = max(words, key=lambda word: min(word.margin, max(margin, 0)), default=None)
            return nearest.label if nearest and nearest.margin >= margin else None

        named = [(truth, first(words)) for truth, words in self.heard]
        count = sum(word.margin >= margin for word in self.stray)
        return {
            "margin": margin,
            "caught": share(label == truth for truth, label in named),
            "wrong": share(label not in (truth, None) for truth, label in named),
            "false_accepts": count,
            "false_accepts_per_hour": count * 3600 / self.seconds if self.seconds else None,
        }

    def curve(self) -> list[dict[str, Any]]:
        """Every margin up to the first that accepts nothing."""
        words = (*self.stray, *(word for _, words in self.heard for word in words))
        most = max((word.margin for word in words), default=0)
        return [self.at(margin) for margin in range(self.least, max(most, 0) + 2)]

    def summary(self) -> dict[str, Any]:
        """As in `eval`, `accuracy` uses no margin."""
        return {
            "accuracy": self.at(self.least)["caught"],
            "clips": len(self.heard),
            **self.at(self.margin),
            "negative_seconds": self.seconds,
        }


def _mix(
    takes: Sequence[Take], snr: float | None, noise: Sound, report: Report
) -> Iterator[NDArray[np.int16]]:
    """Each take after a gap, all equally loud, over one unbroken noise."""
    gap, place = round(GAP * SAMPLE_RATE), 0
    for done, take in enumerate(takes, 1):
        sound = np.zeros(gap + len(take.samples), np.float32)
        sound[gap:] = take.samples - take.samples.mean()
        if take.label != SILENCE:
            sound *= LEVEL / speech_level(take.samples)
        if done == len(takes):
            sound = np.pad(sound, (0, gap))
        if snr is not None:
            under = noise.take(np.arange(place, place + len(sound)), mode="wrap")
            sound += under * (LEVEL * 10 ** (-snr / 20))
        place += len(sound)
        yield to_samples(sound)
        report("Streaming", done, len(takes))


def _words(model: Recogniser, chunks: Iterable[NDArray[np.int16]]) -> list[Word]:
    return [word for word in model.listen(chunks) if word.label not in RESERVED]


def score_stream(
    model: Recogniser,
    takes: Sequence[Take],
    *,
    snr: float | None = None,
    noise: Sequence[NDArray[np.int16]] = (),
    negatives: Iterable[Iterable[NDArray[np.int16]]] | None = None,
    report: Report = quiet,
) -> StreamScore:
    """Play the takes as one stream, in a fixed shuffled order, `snr` dB above the noise.

    The noise is the recordings in turn, or else pink. False accepts are counted on `negatives`,
    each a recording in chunks, or else on all of the stream but the model's words.
    """
    check_labels(model, (take.label for take in takes))
    if snr is not None and not -40 <= snr <= 120:
        raise ValueError(f"the SNR must be from -40 to 120 dB, not {snr}")
    rng = np.random.default_rng(0)
    takes = [takes[i] for i in rng.permutation(len(takes))]
    sounds = [(x - x.mean()).astype(np.float32) for x in noise if len(x)] or [pink(rng)]
    bed = np.concatenate([sound / rms(sound) for sound in sounds])
    lengths = np.array([len(take.samples) for take in takes]) / SAMPLE_RATE
    ends = np.cumsum(lengths + GAP)
    found: list[list[Word]] = [[] for _ in takes]
    stray = []
    for word in _words(model, _mix(takes, snr, bed, report)):
        overlaps = np.minimum(ends, word.end) - np.maximum(ends - lengths, word.start)
        i = int(overlaps.argmax())
        (found[i] if overlaps[i] > 0 and takes[i].label not in RESERVED else stray).append(word)
    spoken = [i for i, take in enumerate(takes) if take.label not in RESERVED]
    seconds = float(ends[-1] + GAP - lengths[spoken].sum())
    if negatives is not None:
        sizes: list[int] = []
        counted = ((sizes.append(len(chunk)) or chunk for chunk in one) for one in negatives)
        stray = [word for chunks in counted for word in _words(model, chunks)]
        seconds = sum(sizes) / SAMPLE_RATE
    heard = tuple((takes[i].label, tuple(found[i])) for i in spoken)
    return StreamScore(model.margin, heard, tuple(stray), seconds, model.least_margin)


def plot_curve(result: StreamScore, path: str | Path, force: bool = False) -> None:
    """Words caught and named wrongly against false accepts, as the margin varies."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    curve, stored = result.curve(), result.at(result.margin)
    rates = [row["false_accepts_per_hour"] or 0 for row in curve]
    for key, name in (("caught", "caught"), ("wrong", "named wrongly")):
        axes.plot(rates, [100 * (row[key] or 0) for row in curve], ".-", markersize=3, label=name)
    point = (stored["false_accepts_per_hour"] or 0, 100 * (stored["caught"] or 0))
    axes.plot(*point, "ko", label=f"the model's margin, {result.margin}")
    axes.set(xlabel="false accepts an hour", ylabel="% of words", ylim=(-2, 102))
    axes.grid(alpha=0.3)
    axes.legend()
    save_picture(figure, path, force)
