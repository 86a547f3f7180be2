"""The word layer: a scaly layer in which every zone of every phrase scores the newest vector.

Each zone is one linear node of `model.network`. The zones of a phrase share a bias, which holds the
phrase's threshold: a zone's score is its lead over that.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..arrays import require_array
from ..errors import require_range
from ..network import Layer, activate
from ..shape import MAX_CLASSES
from .encoder import Vectors

MAX_ZONES = 120  # of a phrase


@dataclass(frozen=True, kw_only=True, eq=False)
class Phrase:
    """`weights` is (zones, width).

    The gateware needs none of the rest: a sensitivity of 1 adds `reach` to the bias, and the phrase
    is usually spoken from `before` to `after` steps before its score peaks.
    """

    weights: NDArray[np.int8]
    bias: int
    reach: int = 0
    before: int = 0
    after: int = 0

    def __post_init__(self) -> None:
        require_range("a phrase's number of zones", self.zones, 1, MAX_ZONES)
        require_range("bias", self.bias, -(1 << 15), (1 << 15) - 1)
        require_range("reach", self.reach, 0, (1 << 15) - 1)
        require_range("before", self.before, 0, 2 * MAX_ZONES)
        require_range("after", self.after, 0, self.before)

    @property
    def zones(self) -> int:
        return len(self.weights)


@dataclass(frozen=True, eq=False)
class WordLayer:
    phrases: tuple[Phrase, ...]
    shift: int

    def __post_init__(self) -> None:
        require_range("the number of phrases", len(self.phrases), 1, MAX_CLASSES)
        self.layer.check((1, self.zones, 1, self.width))

    @property
    def width(self) -> int:
        return self.phrases[0].weights.shape[1]

    @property
    def zones(self) -> int:
        return sum(phrase.zones for phrase in self.phrases)

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.array([phrase.zones for phrase in self.phrases])

    @cached_property
    def layer(self) -> Layer:
        """Every zone, phrase after phrase, as the nodes of one layer."""
        weights = np.concatenate([phrase.weights for phrase in self.phrases])
        biases = np.array([phrase.bias for phrase in self.phrases], np.int16).repeat(self.lengths)
        return Layer(weights[None, :, None], biases[None], self.shift)

    @cached_property
    def _matrix(self) -> NDArray[np.float32]:
        return self.layer.weights[0, :, 0].T.astype(np.float32, order="C")

    def keener(self, amount: float) -> "WordLayer":
        """With each threshold lowered by `amount` of its phrase's reach."""
        biases = np.clip([x.bias + round(amount * x.reach) for x in self.phrases], -32768, 32767)
        pairs = zip(self.phrases, biases.tolist(), strict=True)
        return replace(self, phrases=tuple(replace(phrase, bias=bias) for phrase, bias in pairs))

    def feed(self, vectors: Vectors) -> NDArray[np.int8]:
        """Each zone's score, as (steps, zones)."""
        vectors = require_array("vectors", vectors, np.int8, ("steps", self.width))
        return activate(vectors @ self._matrix, self.layer.biases, self.shift, "linear")
