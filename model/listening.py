"""What every kind of model does: it passes samples down a chain of stages, and gives words."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from ..common.labels import RESERVED, check_label
from .bank import SAMPLE_RATE

OWN_SENSITIVITY = 0.5


@dataclass(frozen=True, eq=False)
class Word:
    """One classification. Times are seconds from reset."""

    label: str
    index: int
    margin: int
    accepted: bool
    start: float
    end: float
    scores: NDArray[np.int8]


class Stage(Protocol):
    """A step of the signal path, from reset. Its output never depends on how input is cut up."""

    def feed(self, data: Any, /) -> Any: ...


class FirstStage(Stage, Protocol):
    """The stage that takes samples."""

    def finish(self) -> Any:
        """Its output for what follows a recording, so that a word at the very end is closed."""


class Recogniser(ABC):
    """`labels` names the classes: the words, then any reserved labels.

    A word is accepted if its margin reaches `margin`. `notes` is JSON that no stage reads.
    """

    mode: ClassVar[str]
    least_margin: ClassVar[int] = 0  # that any word has
    allows_repeated_labels: ClassVar[bool] = False
    labels: tuple[str, ...]
    margin: int
    notes: Mapping[str, Any]

    @abstractmethod
    def stages(self, manual: bool = False) -> tuple[FirstStage, *tuple[Stage, ...]]:
        """The signal path, from reset. The last stage gives words."""

    @abstractmethod
    def _keener(self, amount: float) -> Self:
        """`amount` is from -1 to 1."""

    def at_sensitivity(self, sensitivity: float) -> Self:
        """From 0 to 1. Above 0.5, the model's own, it catches more and is wrong more often."""
        if not 0 <= sensitivity <= 1:
            raise ValueError(f"the sensitivity must be from 0 to 1, not {sensitivity}")
        return self if sensitivity == OWN_SENSITIVITY else self._keener(2 * sensitivity - 1)

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(label for label in dict.fromkeys(self.labels) if label not in RESERVED)

    def _check_labels(self, classes: int) -> None:
        for label in self.labels:
            check_label(label)
        has_repeats = len(set(self.labels)) < len(self.labels)
        if len(self.labels) != classes or (has_repeats and not self.allows_repeated_labels):
            raise ValueError("each class needs a label of its own")
        if not self.words or self.labels[: len(self.words)] != self.words:
            raise ValueError("labels must be one word or more, then the reserved labels")

    def listen(self, chunks: Iterable[NDArray[np.int16]], manual: bool = False) -> Iterator[Word]:
        """Every classification in a stream of 16 kHz samples, as soon as it is made.

        With `manual` the whole stream is talked, as if under a push-to-talk button.
        """
        first, *rest = self.stages(manual)
        samples = 0
        for chunk in chunks:
            yield from _through(rest, first.feed(chunk))
            samples += len(chunk)
        length = samples / SAMPLE_RATE
        for word in _through(rest, first.finish()):
            yield replace(word, start=min(word.start, length), end=min(word.end, length))

    @property
    def lead_in(self) -> int:
        """The samples of silence that a word at the very start of a recording needs before it."""
        return 0

    def play(self, chunks: Iterable[NDArray[np.int16]], manual: bool = False) -> Iterator[Word]:
        """`listen` for a recording, which may have been trimmed: it comes after `lead_in`."""
        seconds, chunks = self.lead_in / SAMPLE_RATE, filter(len, chunks)
        first = next(chunks, np.zeros(0, np.int16))
        for word in self.listen(chain([first[:1].repeat(self.lead_in), first], chunks), manual):
            yield replace(word, start=max(word.start - seconds, 0), end=max(word.end - seconds, 0))

    def recognize(self, samples: NDArray[np.int16]) -> list[Word]:
        """The accepted words of a recording."""
        return [word for word in self.play([samples]) if word.accepted]


def _through(stages: Sequence[Stage], data: Any) -> Iterable[Word]:
    for stage in stages:
        data = stage.feed(data)
    return data
