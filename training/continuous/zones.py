"""A phrase's zones, in floats: from takes or from text, then fitted against what else is said."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...model.continuous.stack import STEP_FRAMES
from ...model.continuous.words import MAX_ZONES
from .bundle import Bundle, Floats
from .hearing import MARGIN
from .paths import aligned, nearest, scores_of, stretches
from .phonemes import ANY, PAUSE, numbered
from .table import SLOTS, hidden, labels_of, unit

SLOWNESS = 1.2  # of a phrase that is said to a machine, against read speech
JOINED = 0.1  # how likely it is that other speech is joined on to a phrase
# Vowels that other accents have in place of the dictionary's, and how much they count.
ACCENT = dict(zip(numbered(["ER0", "AE", "AH0"]), numbered(["AH", "AA", "AA"]), strict=True))
ACCENTED = 0.3
LEAD, TRAIL = MARGIN, 10  # zones of pause, where a phrase must have one before or after it
STRETCH = 1.1  # zones for each step of the takes: other speech is mostly faster than a phrase
PULL = 0.4  # towards a few takes, against the push away from other speech. Many takes pull as hard
RATE = 0.42
HARD = 200  # stretches of other speech that one round of fitting pushes away from
POOL, SEARCH_ROUNDS = 600, 10  # they are among this many, which are sought anew this often
SAMPLE = 60  # takes that one round pulls towards


@dataclass(frozen=True)
class Pauses:
    """Whether a phrase counts only with a pause before it, and after it."""

    before: bool = False
    after: bool = False

    @property
    def zones(self) -> tuple[int, int]:
        return LEAD * self.before, TRAIL * self.after


def cut(vectors: NDArray[np.floating], steps: NDArray[np.floating], count: float) -> Floats:
    """The means of `count` equal times, where each vector lasts its `steps`."""
    edges = np.r_[0, steps.cumsum()]
    cuts = np.linspace(0, edges[-1], min(max(round(count), 1), MAX_ZONES) + 1)[:, None]
    shares = (np.minimum(cuts[1:], edges[1:]) - np.maximum(cuts[:-1], edges[:-1])).clip(0)
    return (shares / shares.sum(axis=1, keepdims=True) @ vectors).astype(np.float32)


def typed_steps(bundle: Bundle, phonemes: Sequence[int]) -> NDArray[np.floating]:
    """How long each part of each phoneme lasts."""
    last = np.arange(len(phonemes)) == len(phonemes) - 1
    frames = bundle.durations[last.astype(int), list(phonemes)]
    return frames.ravel() * (SLOWNESS / STEP_FRAMES)


def _reading(bundle: Bundle, phonemes: Sequence[int], pauses: Pauses) -> Floats:
    def vectors(labels: NDArray[np.int32]) -> Floats:
        return hidden(bundle.rows, labels.reshape(-1, SLOTS)) @ bundle.voice

    joined, accented = np.array(phonemes), np.array([ACCENT.get(x, x) for x in phonemes])
    mean = (
        vectors(labels_of(joined)) * (1 - JOINED - ACCENTED)
        + vectors(labels_of(joined, PAUSE if pauses.before else ANY)) * JOINED
        + vectors(labels_of(accented)) * ACCENTED
    )
    steps = typed_steps(bundle, phonemes)
    spoken = cut(mean, steps, float(steps.sum()))
    edges = vectors(labels_of(np.r_[PAUSE, joined, PAUSE])[[0, -1]])
    before, after = pauses.zones
    lead, trail = edges[[1] * (before - 2) + [2] * 2], edges[[3] * 2 + [4] * (after - 2)]
    return np.concatenate([lead[:before], spoken, trail[:after]])[:MAX_ZONES]


def from_text(bundle: Bundle, readings: Sequence[Sequence[int]], pauses: Pauses) -> Floats:
    """The mean of `readings`, which are phonemes that differ only as accents do.

    The first counts as much as all the others.
    """
    first, *others = (_reading(bundle, phonemes, pauses) for phonemes in readings)
    rest = [aligned(unit(first), other[None])[0] for other in others]
    return unit(first + np.mean(rest, axis=0) if rest else first)


def from_takes(takes: Sequence[Floats], pauses: Pauses) -> Floats:
    """The take of median length gives the first zones. All are then aligned and averaged."""
    means = [clips.mean(axis=0) for clips in takes[:: len(takes) // SAMPLE + 1]]
    before, after = pauses.zones
    middle = sorted(means, key=len)[len(means) // 2]
    middle = middle[MARGIN - before : len(middle) - MARGIN + after]
    steps = (np.median([len(x) for x in means]) - 2 * MARGIN) * STRETCH + before + after
    zones = cut(middle, np.ones(len(middle)), float(steps))
    for _ in range(3):
        zones = np.mean([aligned(unit(zones), mean[None])[0] for mean in means], axis=0)
    return unit(zones)


def along_trace(zones: Floats) -> Floats:
    """As many zones, cut at equal lengths of the path that they trace instead of at equal times."""
    distances = np.linalg.norm(np.diff(zones, axis=0), axis=1)
    return unit(cut(zones, np.convolve(np.pad(distances, 1, "edge"), [1, 1], "valid"), len(zones)))


def fit(
    zones: Floats,
    takes: Sequence[Floats],
    streams: Sequence[Floats],
    rng: np.random.Generator,
    rivals: Callable[[], Sequence[Floats]] = tuple,
    effort: float = 1,
) -> Floats:
    """Gradient steps through the best path. More takes allow more of them.

    Each goes away from the stretches of `streams` that come nearest, and from those of `rivals()`
    that come as near. It goes towards the copies of takes that score worst.
    """
    plenty = min(len(takes) / 60, 1) ** 0.5 if len(takes) > 5 else 0
    rounds = max(round(effort * (4 + 36 * plenty if takes else 3)), 1)
    pull = PULL + (1 - PULL) * plenty
    pools = []
    for done in range(rounds):
        if done % SEARCH_ROUNDS == 0:
            pools = [stretches(zones, x, POOL).reshape(-1, zones.shape[1]) for x in streams]
        others = [nearest(zones, pool, HARD) for pool in pools]
        slope = -np.mean([x.mean(axis=0) for x in others], axis=0)
        for stream in rivals():
            near = nearest(zones, stream, HARD // 4)
            close = scores_of(zones, near) > np.quantile(scores_of(zones, others[0]), 0.9)
            slope += (0.3 + 0.3 * plenty) * ((-slope - near) * close[:, None, None]).mean(axis=0)
        if takes:
            chosen = rng.permutation(len(takes))[:SAMPLE]
            own = np.concatenate([aligned(zones, takes[i]) for i in chosen])
            scores = scores_of(zones, own)
            weights = 1 / (1 + np.exp((scores - np.quantile(scores, 0.15)) / 0.03))
            slope += pull * np.tensordot(weights / weights.sum(), own, 1)
        zones = zones + np.float32(RATE * (1 - plenty * done / rounds)) * slope
        zones = (zones / np.sqrt(np.square(zones).sum(axis=1).mean())).astype(np.float32)
    return zones
