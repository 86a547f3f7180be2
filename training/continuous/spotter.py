"""Phrases to one encoder's word layer."""

from collections.abc import Collection, Sequence
from copy import copy
from typing import Self

import numpy as np

from ...common.progress import Report, quiet
from ...model.continuous.normalise import UNIT
from ...model.continuous.recogniser import Spotter
from ...model.continuous.words import Phrase, WordLayer
from ...model.network import BIAS_SHIFT
from . import babble, thresholds
from .bundle import Bundle, Floats
from .hearing import Frames, Spoken, clips_of
from .paths import APART, aligned, nearest, scale, scores_of, track
from .phonemes import PAUSE
from .phrases import Source
from .table import hidden, labels_of, unit
from .zones import HARD, along_trace, fit, from_takes, from_text

FALSE_ACCEPTS = 0.6  # an hour on read speech, which all of a model's phrases share
UNKNOWN_ACCEPTS = 0.01  # of the takes of other words, likewise
SHIFT = 8
REACH = 0.1  # of the sensitivity, each way, as a cosine
DROPPED = 1  # zone off a phrase's end, which is its dying away, to report it sooner
READINGS = 24  # made up, of a typed phrase
RIVAL_STEPS, SPEECH_STEPS = 60_000, 20_000
# The calibration's random phrases come nearer to ordinary talk than those that people type.
TYPED_EASE = 0.016
OWN_VOICE = 0.11  # below its takes' scores, a short word is more likely another one
MISSING = 0.5  # of a phrase, without which it must not be reported
MOST_RAISED = 0.06  # by the user's other speech, which might hold the phrase after all


def _stream(clips: Sequence[Floats]) -> Floats:
    return np.concatenate([x.reshape(-1, x.shape[-1]) for x in clips])


def _passing(zones: Floats, stream: Floats, allowed: float) -> float:
    """A threshold that only this many stretches of the stream pass."""
    return float(scores_of(zones, nearest(zones, stream, int(allowed) + 1))[-1]) + 0.01


def _dropped(source: Source) -> int:
    return 0 if source.pauses.after else DROPPED


class Hearing:
    """What one encoder makes of the phrases, of `unknown` words, and of `negatives` recordings."""

    def __init__(
        self,
        bundle: Bundle,
        sources: Sequence[Source],
        unknown: Source,
        negatives: Sequence[Frames],
        seed: int,
        report: Report = quiet,
    ) -> None:
        self.bundle, self.unknown, self.seed = bundle, unknown, seed
        rng, self.clips = np.random.default_rng([seed, 11]), dict[Source, list[Floats]]()
        self.said: dict[Source, list[Floats]] = {}
        for done, source in enumerate((*sources, unknown), 1):
            self.clips[source] = self.said[source] = [clips_of(bundle, x) for x in source.copies]
            if source.readings and not source.copies:
                phonemes = np.array([PAUSE, *source.phonemes, PAUSE])
                readings = (babble.spoken(bundle, phonemes, rng, 1.2) for _ in range(READINGS))
                self.said[source] = [reading[None] for reading in readings]
            report("Encoding", done, len(sources) + 1)
        self.negatives = [np.concatenate([*map(bundle.vectors, negatives)])] if negatives else []
        self.babble = babble.others(bundle, any(x.pauses.before for x in sources), seed)
        self.chatter = thresholds.chatter(bundle)

    def exclude_takes(self, excluded: Collection[Spoken]) -> Self:
        """A copy without the clips of `excluded`. It shares the other clips' vectors."""
        subset = copy(self)
        subset.clips = {
            source: [x for x, take in zip(clips, source.takes, strict=True) if take not in excluded]
            for source, clips in self.clips.items()
        }
        subset.said = self.said | {x: clips for x, clips in subset.clips.items() if x.takes}
        return subset

    def first_zones(self, source: Source) -> Floats:
        typed = source.readings and from_text(self.bundle, source.readings, source.pauses)
        if not (clips := self.clips[source]):
            return np.asarray(typed)
        zones = from_takes(clips, source.pauses)
        if isinstance(typed, np.ndarray):
            zones = unit(zones * min(len(clips), 5) / 4 + aligned(zones, typed[None])[0])
        return zones

    def rivals(self, source: Source, rng: np.random.Generator) -> list[Floats]:
        """The other phrases and the unknown words, as one stream of about RIVAL_STEPS at most."""
        clips = [
            x for other, said in self.said.items() if other.label != source.label for x in said
        ]
        order = rng.permutation(len(clips))
        steps = np.cumsum([0, *(clips[i].shape[0] * clips[i].shape[1] for i in order)])
        return [_stream([clips[i] for i in order[steps[:-1] < RIVAL_STEPS]])] if clips else []

    def run_together(self, source: Source, zones: Floats, rng: np.random.Generator) -> list[Floats]:
        """If the phrase needs pauses, a stream of it with speech in the place of one of them."""
        lead, trail = source.pauses.zones
        if not trail:
            return []
        said = self.said[source]
        paths = np.concatenate([aligned(zones, x) for x in said[:: len(said) // HARD + 1]])
        paths = paths[rng.integers(len(paths), size=HARD)]
        speech = self.chatter[:SPEECH_STEPS]
        speech = speech[speech @ unit(zones[-1]) < 0.2]
        for number, path in enumerate(paths):
            side = path[:lead] if lead and number % 2 else path[-trail:]
            side[:] = speech[rng.integers(len(speech) - len(side)) :][: len(side)]
        return [_stream([np.pad(paths, ((0, 0), (0, APART), (0, 0)))])]

    def part_score(self, source: Source, zones: Floats) -> float:
        """What the phrase scores if a pause takes the place of its start, or of its end."""
        clean = [clips[0] for clips in self.said[source][:READINGS]]
        pause = unit(
            hidden(self.bundle.rows, labels_of(np.array([PAUSE]))[0, 1]) @ self.bundle.voice
        )
        kept, scores = len(zones) - round(MISSING * len(zones)), []
        for path in (aligned(zones, clip[None])[0] for clip in clean):
            parts = (
                np.insert(x, [0, kept] * len(zones), pause, 0) for x in (path[:kept], path[-kept:])
            )
            scores.append([track(zones, part).max() for part in parts])
        return float(np.median(scores, axis=0).max()) + 0.04

    def zones(self, source: Source, effort: float, traced: bool) -> Floats:
        rng, alone = np.random.default_rng([self.seed, 12]), source.pauses.before
        zones, clips = self.first_zones(source), self.clips[source]
        zones = along_trace(zones) if traced else zones
        zones = zones[: len(zones) - _dropped(source)]
        streams = [*self.babble[: 1 + alone], *self.negatives]
        streams += self.run_together(source, zones, rng)
        return fit(zones, clips, streams, rng, lambda: self.rivals(source, rng), effort)

    def threshold(self, source: Source, zones: Floats, phrases: int) -> float:
        """In a model of this many phrases. It is the estimate, raised by what else must fail."""
        alone, clips = source.pauses.before, self.clips[source]
        rate = FALSE_ACCEPTS / max(phrases, 2)
        threshold = thresholds.threshold(self.bundle, zones, self.chatter, alone, rate)
        threshold -= 0 if clips or alone else TYPED_EASE
        for stream in self.negatives:
            worst = _passing(zones, stream, rate * len(stream) / thresholds.STEPS_AN_HOUR)
            threshold = float(np.clip(worst, threshold, threshold + MOST_RAISED))
        own = [track(zones, x[0]).max() for x in clips]
        if unknown := self.clips[self.unknown]:
            allowed = UNKNOWN_ACCEPTS * len(unknown) / phrases
            worst = _passing(zones, _stream([x[0] for x in unknown]), allowed)
            most = np.quantile(own, 0.1) if own else threshold + MOST_RAISED
            threshold = max(threshold, float(min(worst, most)))
        if not alone:
            threshold = max(threshold, self.part_score(source, zones))
        if alone and clips:
            typical = np.quantile(own, np.clip(2.5 / len(own), 0.03, 0.5))
            threshold = max(threshold, float(typical) - OWN_VOICE)
        return threshold


def quantised(bundle: Bundle, source: Source, zones: Floats, threshold: float) -> Phrase:
    gain, (lead, trail) = scale(len(zones)), source.pauses.zones
    weights = np.rint(zones * (gain * (1 << SHIFT) / UNIT)).clip(-127, 127).astype(np.int8)
    per_step = 1 << (SHIFT - BIAS_SHIFT)
    after = bundle.delay + trail - _dropped(source)
    return Phrase(
        weights=weights,
        bias=round((0.5 - threshold * gain) * per_step),  # the half step rounds a score to nearest
        reach=round(REACH * gain * per_step),
        before=max(bundle.delay + len(zones) - lead, after),
        after=after,
    )


def learn(
    hearing: Hearing, sources: Sequence[Source], effort: float, traced: bool, report: Report
) -> tuple[Spotter, list[float]]:
    """The encoder with its word layer, and each phrase's threshold."""
    phrases, found = [], []
    for done, source in enumerate(sources, 1):
        zones = hearing.zones(source, effort, traced)
        threshold = hearing.threshold(source, zones, len(sources))
        phrases.append(quantised(hearing.bundle, source, zones, threshold))
        found.append(threshold)
        report("Fitting the word layer", done, len(sources))
    return Spotter(hearing.bundle.encoder, WordLayer(tuple(phrases), SHIFT)), found
