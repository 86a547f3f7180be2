"""The pieces that every version of the model file is made of.

Each header key is named in a format's own list, so that a field added to a class changes no file.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import require_range
from ..network import MAX_WEIGHT_BITS, MIN_WEIGHT_BITS, Layer
from .packing import pack_weights, unpack_weights

BANK = ("damping", "tuning", "trim", "hop", "smoothing")


def table_of(spec: object, keys: Sequence[str]) -> dict[str, Any]:
    return {key: getattr(spec, key) for key in keys}


def settings_in(table: Mapping[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    """Every key must be there, so that a file never leans on a release's defaults."""
    return {key: tuple(table[key]) if isinstance(table[key], list) else table[key] for key in keys}


def layer_bytes(layer: Layer) -> bytes:
    codes = pack_weights(layer.weights.ravel(), layer.weight_bits)
    return codes.tobytes() + layer.biases.astype("<i2").tobytes()


class Arrays:
    """Reads the arrays that follow the header, in order.

    `weight_bits` has the width of each layer in `data`. Without it, every layer has 8 bits.
    """

    def __init__(self, data: bytes, weight_bits: Iterable[int] | None = None) -> None:
        self._data, self._offset = data, 0
        self._weight_bits = repeat(MAX_WEIGHT_BITS) if weight_bits is None else iter(weight_bits)

    def _count_elements(self, shape: tuple[int, ...]) -> int:
        limit = 8 * len(self._data)
        if not all(type(size) is int and size > 0 for size in shape) or math.prod(shape) > limit:
            raise ValueError(f"it holds no array of shape {shape!r:.60}")
        return math.prod(shape)

    def take(self, kind: str, shape: tuple[int, ...]) -> NDArray[Any]:
        array = np.frombuffer(self._data, kind, self._count_elements(shape), self._offset)
        self._offset += array.nbytes
        return array.reshape(shape)

    def layer(self, weight_shape: tuple[int, ...], shift: int) -> Layer:
        count, weight_bits = self._count_elements(weight_shape), next(self._weight_bits, 0)
        require_range("each layer's weight_bits", weight_bits, MIN_WEIGHT_BITS, MAX_WEIGHT_BITS)
        codes = self.take("u1", (-(-count * weight_bits // 8),))
        weights = unpack_weights(codes, weight_bits, count).reshape(weight_shape)
        return Layer(weights, self.take("<i2", weight_shape[:2]), shift, weight_bits)

    def finish(self) -> None:
        if self._offset != len(self._data):
            raise ValueError("data follows the last layer")
