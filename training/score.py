"""How well a model names recordings, on the integer path that the hardware runs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..common.labels import RESERVED, SILENCE, UNKNOWN
from ..common.progress import Report, quiet
from ..model.listening import Recogniser, Word
from ..model.sequences import SequenceModel
from .corpus import Take

NAMED_SPEAKERS = 6


@dataclass(frozen=True)
class Answer:
    """`label` ignores the margin. `accepted` is the first word that the device would report."""

    truth: str
    label: str
    accepted: str | None


def answer(words: Sequence[Word], truth: str) -> Answer:
    """The first segment classed as a word decides, then any classed as unknown."""
    labels = [word.label for word in words]
    label = next(
        (x for x in labels if x not in RESERVED), UNKNOWN if UNKNOWN in labels else SILENCE
    )
    return Answer(truth, label, next((word.label for word in words if word.accepted), None))


def edit_distance(said: Sequence[str], heard: Sequence[str]) -> int:
    row = list(range(len(heard) + 1))
    for i, word in enumerate(said, 1):
        above, row = row, [i]
        for j, other in enumerate(heard):
            row.append(min(above[j] + (word != other), above[j + 1] + 1, row[j] + 1))
    return row[-1]


def share(outcomes: Iterable[bool]) -> float | None:
    """None if there was nothing to count."""
    counted = list(outcomes)
    return sum(counted) / len(counted) if counted else None


@dataclass(frozen=True)
class Score:
    labels: tuple[str, ...]
    answers: tuple[Answer, ...]

    @property
    def accuracy(self) -> float:
        return share(one.label == one.truth for one in self.answers) or 0.0

    @property
    def accepted(self) -> float | None:
        """Of the clips of the model's words, the share named rightly at its margin."""
        return share(x.accepted == x.truth for x in self.answers if x.truth not in RESERVED)

    @property
    def wrongly_accepted(self) -> float | None:
        """Of all clips, the share reported as a word that they are not."""
        return share(one.accepted not in (None, one.truth) for one in self.answers)

    @property
    def rejected(self) -> float | None:
        """Of the clips of other words and of silence, the share that gave no word."""
        return share(one.accepted is None for one in self.answers if one.truth in RESERVED)

    @property
    def confusion(self) -> NDArray[np.int64]:
        """Counts by truth (rows) and answer (columns), in the order of `labels`."""
        counts = Counter((one.truth, one.label) for one in self.answers)
        return np.array([[counts[truth, label] for label in self.labels] for truth in self.labels])

    def confusions(self, most: int = 5) -> list[tuple[str, str, int]]:
        """The commonest mistakes, as (truth, answer, count)."""
        wrong = Counter((one.truth, one.label) for one in self.answers if one.label != one.truth)
        return [(*pair, count) for pair, count in wrong.most_common(most)]

    def counts(self) -> dict[str, int]:
        """The clips behind the shares: of the model's words, of other words, and of silence."""
        words = [one for one in self.answers if one.truth not in RESERVED]
        counts = {
            "right": sum(one.label == one.truth for one in self.answers),
            "words": len(words),
            "words_accepted": sum(one.accepted == one.truth for one in words),
            "words_mistaken": sum(one.accepted not in (None, one.truth) for one in words),
        }
        for name, truth in (("others", UNKNOWN), ("silences", SILENCE)):
            accepted = [one.accepted is not None for one in self.answers if one.truth == truth]
            counts |= {name: len(accepted), f"{name}_accepted": sum(accepted)}
        return counts

    def summary(self) -> dict[str, Any]:
        return {
            "accuracy": self.accuracy,
            "clips": len(self.answers),
            "accepted": self.accepted,
            "wrongly_accepted": self.wrongly_accepted,
            "rejected": self.rejected,
            "counts": self.counts(),
        }


def check_labels(model: Recogniser, labels: Iterable[str]) -> None:
    if lacking := sorted(set(labels) - {*model.labels, *RESERVED}):
        raise ValueError(
            f"the model lacks the labels {', '.join(lacking)} (it has {', '.join(model.words)}): "
            "rename them with --map FROM=TO, or give --others unknown"
        )


def get_rejectable_labels(model: Recogniser, count_rejections: bool = False) -> set[str]:
    """The reserved labels whose takes count as right when no word is accepted.

    Rejection is a model's only way to answer with a label for which it has no class.
    """
    return {label for label in RESERVED if count_rejections or label not in model.labels}


def score(
    model: Recogniser,
    takes: Sequence[Take],
    report: Report = quiet,
    *,
    count_rejections: bool = False,
) -> Score:
    """Feed each take through the streaming path from reset; an isolated model gets
    bounded ones by push-to-talk. A feature sequence is classified whole.

    A rejected take of `_unknown_` or `_silence_` is right if the model has no such class, or with
    `count_rejections`. Otherwise the best class decides, as in published benchmarks.
    """
    check_labels(model, (take.label for take in takes))
    answers, rejectable = [], get_rejectable_labels(model, count_rejections)
    for done, take in enumerate(takes, 1):
        if isinstance(model, SequenceModel):
            words = [model.classify(take.samples)]
        elif model.mode == "isolated":
            words = list(model.listen([take.samples], take.bounded))
        else:  # a near miss names the clip only if nothing came nearer
            words = sorted(model.play([take.samples]), key=lambda word: -min(word.margin, 0))
        result = answer(words, take.label)
        if take.label in rejectable and result.accepted is None:
            result = replace(result, label=take.label)
        answers.append(result)
        report("Scoring", done, len(takes))
    return Score((*model.words, *RESERVED), tuple(answers))


def validation_notes(
    result: Score, held: Sequence[Take], trained: Sequence[Take]
) -> dict[str, Any]:
    speakers = {take.speaker for take in held if take.speaker}
    return result.summary() | {
        "speakers": len(speakers),
        "unheard_speakers": len(speakers - {take.speaker for take in trained}),
        "first_speakers": sorted(speakers)[:NAMED_SPEAKERS],
        "confusions": [list(entry) for entry in result.confusions()],
    }
