"""The continuous mode on short words: one speaker's digits, the commands, all digits, Arabic."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...audio.dataset import Clip, read_dataset, recordings_in
from ...common.labels import RESERVED
from ...common.progress import Report
from ...model import AnyModel, ContinuousModel, load
from ...training.continuous.bundle import Bundle
from ...training.continuous.recipe import train
from ...training.corpus import Take, load_takes, relabel
from ...training.score import Score, score, share
from ..support.rows import Row
from .hearing import Hearing
from .material import LEARNED, Material, inside
from .scoring import false_rate
from .streams import SPEECH, generator, trial

OWN_DIGITS = ("3", "7", "9")
COMMANDS_RATE = 2  # false accepts an hour, for all ten together
QUICK_SHARE = 20
# Keyed by `choosing`: the corpus's first twelve directories in alphabetical order, without
# "backward" and "digit", whose Arabic words may have one syllable.
ARABIC_WORDS = {
    False: ("cancel", "close", "direction", "disable", "down", "eight"),
    True: ("enable", "enter", "five", "forward", "four", "left"),
}
ARABIC_TRAINING_SPEAKERS = 5


def _take_number(clip: Clip) -> int:
    return int(clip.path.stem.rpartition("_")[2])


def split_arabic_clips(corpora: Path | None, words: Sequence[str]) -> tuple[list[Clip], list[Clip]]:
    """Those of the first ARABIC_TRAINING_SPEAKERS, and the rest. A file is `SPEAKER_NO_INDEX`."""
    clips = [
        Clip(path, word, path.stem.partition("_")[0])
        for word in words
        for path in sorted(recordings_in(inside(corpora, "--corpora", f"arabic-commands/{word}")))
    ]
    speakers = sorted({str(clip.speaker) for clip in clips})[:ARABIC_TRAINING_SPEAKERS]
    test_clips = [clip for clip in clips if clip.speaker not in speakers]
    return [clip for clip in clips if clip.speaker in speakers], test_clips


@dataclass(frozen=True)
class Vocabularies:
    """With `choosing`, no test split is read. A `quick` run uses a few of the clips."""

    data: Path | None
    corpora: Path | None
    material: Material
    hearing: Hearing
    bundles: Sequence[Bundle]
    choosing: bool
    quick: bool
    report: Report

    def _clips(self, name: str) -> Sequence[Clip]:
        return read_dataset(inside(self.data, "--data", name)).clips

    def _few(self, clips: Sequence[Clip]) -> Sequence[Clip]:
        return clips[:: QUICK_SHARE if self.quick else 1]

    def _takes(self, clips: Sequence[Clip]) -> list[Take]:
        return load_takes(self._few(clips), self.report)

    def _train(self, clips: Sequence[Clip]) -> ContinuousModel:
        return train(load_takes(clips, self.report), bundles=self.bundles, report=self.report)

    def _score(self, model: ContinuousModel, clips: Sequence[Clip]) -> Score:
        """Each clip is heard as a quiet take is, with the room before and after it."""
        takes, rng = self._takes(relabel(clips, words=model.words)), generator("words")
        takes = [
            replace(x, samples=trial(rng, x.samples, "quiet", self.material)[0]) for x in takes
        ]
        return score(model, takes, self.report)

    def _row(self, measure: str, scores: Sequence[Score], **more: float) -> Row:
        whole = Score((), tuple(answer for one in scores for answer in one.answers))
        counts = whole.counts()
        others = counts["others_accepted"] / counts["others"] if counts["others"] else None
        return {
            "measure": measure,
            "takes": counts["words"],
            "words_caught": whole.accepted,
            "other_words": counts["others"],
            "others_caught": others,
            "accuracy": share(x.label == x.truth for x in whole.answers if x.truth not in RESERVED),
            "false_an_hour": None,
            **more,
        }

    def _false_rate(self, model: ContinuousModel) -> float:
        return false_rate(self.hearing.hear(model, SPEECH), model.labels)

    def speaker(self) -> list[Row]:
        """A model for each speaker. Of the later takes, the even ones are for choosing."""
        clips, scores, rates = self._clips("digits/train"), [], []
        later = min(map(_take_number, clips)) + LEARNED
        for speaker in sorted({str(clip.speaker) for clip in clips})[: 1 if self.quick else None]:
            own = [(_take_number(clip), clip) for clip in clips if clip.speaker == speaker]
            model = self._train([x for n, x in own if n < later and x.label in OWN_DIGITS])
            tested = [x for n, x in own if n >= later and n % 2 != self.choosing]
            scores.append(self._score(model, tested))
            rates.append(self._false_rate(model))
        measure = f"five takes of {', '.join(OWN_DIGITS)}, by each of {len(scores)} speakers"
        return [self._row(measure, scores, false_an_hour=statistics.fmean(rates))]

    def commands(self) -> list[Row]:
        clips = relabel(self._clips("commands/train"), words=load("commands").words)
        tested = self._clips("commands/validation" if self.choosing else "commands/test")
        model = self._train(self._few(clips))
        (tuned,) = self.hearing.together_at(model, [COMMANDS_RATE])
        settings = {"default": model, f"{COMMANDS_RATE} an hour in all": tuned}
        return [
            self._row(
                f"ten commands, {name}", [self._score(x, tested)], false_an_hour=self._false_rate(x)
            )
            for name, x in settings.items()
        ]

    def digits(self) -> list[Row]:
        """As `eval` scores them. The isolated model has learned from what `choosing` holds out."""
        clips, models = self._clips("digits/train"), dict[str, AnyModel]()
        if self.choosing:
            tested = [x for x in clips if _take_number(x) % 10 == 0]
            clips = [x for x in clips if _take_number(x) % 10]
        else:
            tested, models["isolated"] = self._clips("digits/test"), load("digits")
        models["continuous"], takes = self._train(self._few(clips)), self._takes(tested)
        return [self._row(f"ten digits, {name}", [score(x, takes)]) for name, x in models.items()]

    def arabic(self) -> list[Row]:
        """Trains on the first speakers, from one utterance of each and from all. Tests the rest."""
        training_clips, test_clips = split_arabic_clips(self.corpora, ARABIC_WORDS[self.choosing])
        first_clips = {(x.label, x.speaker): x for x in reversed(training_clips)}.values()
        subsets = {"one take": [*first_clips][::-1], "all takes": training_clips}
        rows = []
        for name, clips in subsets.items():
            model = self._train(clips)
            measure = f"six Arabic words, {name} by each of {ARABIC_TRAINING_SPEAKERS} speakers"
            scores = [self._score(model, test_clips)]
            rows.append(self._row(measure, scores, false_an_hour=self._false_rate(model)))
        return rows
