"""A model of isolated words: endpointer, trace segmentation and zone layers."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..common.labels import UNKNOWN
from .arrays import require_array
from .bank import SAMPLE_RATE, mel_bank
from .endpoint import Segment
from .errors import require_range
from .frontend import FrontEnd, FrontEndSpec
from .listening import Recogniser, Word
from .network import Network, decide, random_network
from .shape import NetworkSpec
from .trace import TraceSpec, align

SPAN = 32  # the least that a sensitivity of 0 adds to a margin


@dataclass(frozen=True, kw_only=True, eq=False)
class IsolatedModel(Recogniser):
    """Names one word's frames at a time. A word's margin is its lead over the next best class."""

    mode: ClassVar[str] = "isolated"
    network: Network
    labels: tuple[str, ...]
    margin: int = 0
    notes: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_range("margin", self.margin, 0, 255)
        self._check_labels(self.network.spec.classes)

    @property
    @abstractmethod
    def trace(self) -> TraceSpec: ...

    @property
    def weights(self) -> int:
        return self.network.spec.weights

    @property
    def weight_bits(self) -> tuple[int, ...]:
        """Of each layer."""
        return self.network.weight_bits

    @property
    def macs(self) -> int:
        """For each word."""
        return self.network.spec.macs

    def _keener(self, amount: float) -> Self:
        span = self.margin if amount > 0 else max(self.margin, SPAN)
        return replace(self, margin=min(round(self.margin - amount * span), 255))

    def accepts(self, index: ArrayLike, margin: ArrayLike) -> NDArray[np.bool_]:
        return np.less(index, len(self.words)) & np.greater_equal(margin, self.margin)

    def _word(self, frames: NDArray[np.uint8], start: float, end: float) -> Word:
        frames = require_array("frames", frames, np.uint8, ("frames", self.network.spec.features))
        scores = self.network.scores(align(self.trace, frames, self.network.spec.frames)[None])[0]
        index, margin = map(int, decide(scores))
        accepted = bool(self.accepts(index, margin))
        return Word(self.labels[index], index, margin, accepted, start, end, scores)


@dataclass(frozen=True, kw_only=True, eq=False)
class Model(IsolatedModel):
    """The isolated model of sound."""

    front_end: FrontEndSpec

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("depth", self.trace.depth, 1, 127)
        if self.network.spec.features != self.front_end.bank.bands:
            raise ValueError("the network needs one feature for each band of the front end")

    @property
    def trace(self) -> TraceSpec:
        return self.front_end.trace

    def stages(self, manual: bool = False) -> tuple[FrontEnd, "Classifier"]:
        return FrontEnd(self.front_end, manual), Classifier(self)

    def classify(self, segment: Segment) -> Word:
        first, last, hop = (
            segment.start,
            segment.start + len(segment.frames),
            self.front_end.bank.hop,
        )
        return self._word(segment.frames, *(max(x, 0) * hop / SAMPLE_RATE for x in (first, last)))


@dataclass(frozen=True)
class Classifier:
    """The stage that aligns and names each segment."""

    model: Model

    def feed(self, segments: Iterable[Segment]) -> Iterator[Word]:
        return map(self.model.classify, segments)


def random_model(spec: NetworkSpec, seed: int = 0, front_end: FrontEndSpec | None = None) -> Model:
    """An untrained model of this shape, whose last class is unknown."""
    return Model(
        front_end=front_end or FrontEndSpec(bank=mel_bank(spec.features)),
        network=random_network(spec, seed),
        labels=(*(f"word{index}" for index in range(spec.classes - 1)), UNKNOWN),
        margin=4,
    )
