"""The integer network. Inputs, activations and scores are signed bytes, and weights lie in ±127.

    sum = (bias << BIAS_SHIFT) + the zone's inputs times its weights     exact
    x   = sum >> shift, rounding down, then saturated to a byte
    y   = activation(x)

A quantiser that wants rounding to nearest adds half a step to the bias.

A weight of under 8 bits is MSB-aligned in its byte, so the arithmetic is the same at any width.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .arrays import require_array
from .errors import require_range
from .shape import Geometry, NetworkSpec

BIAS_SHIFT = 5
MAX_SHIFT = 15
MIN_WEIGHT_BITS, MAX_WEIGHT_BITS = 2, 8

_X = np.arange(-128, 128)
_TANH = np.round(127 * np.tanh(_X / 32)).astype(np.int8)
# Each activation's output for x from -128 to 127.
TABLES: dict[str, NDArray[np.int8]] = {
    "linear": _X.astype(np.int8),
    "relu": np.maximum(_X, 0).astype(np.int8),
    "sigmoid": np.round(127 / (1 + np.exp(-_X / 16))).astype(np.int8),
    "tanh": _TANH,
    "scaled_tanh": _TANH,  # 1.71 * tanh(2x / 3) differs only in what a step stands for
}
# The real value of one step of x and of y. ReLU and linear layers may have any scale.
SCALES: dict[str, tuple[float, float]] = {
    "sigmoid": (1 / 16, 1 / 127),
    "tanh": (1 / 32, 1 / 127),
    "scaled_tanh": (1.5 / 32, 1.71 / 127),
}


def get_weight_lattice(weight_bits: int) -> tuple[int, int]:
    """The step between weights of `weight_bits` bits, and the largest magnitude of a code."""
    require_range("weight_bits", weight_bits, MIN_WEIGHT_BITS, MAX_WEIGHT_BITS)
    return 1 << (MAX_WEIGHT_BITS - weight_bits), (1 << (weight_bits - 1)) - 1


def is_packed(weight_bits: Iterable[int]) -> bool:
    """Whether any of these layers' widths is under 8 bits."""
    return min(weight_bits) < MAX_WEIGHT_BITS


@dataclass(frozen=True, eq=False)
class Layer:
    """`weights` has the geometry's `weight_shape`, and `biases` its first two axes.

    Each weight is `code << (8 - weight_bits)`, where |code| <= 2**(weight_bits - 1) - 1.
    """

    weights: NDArray[np.int8]
    biases: NDArray[np.int16]
    shift: int
    weight_bits: int = MAX_WEIGHT_BITS

    def check(self, weight_shape: tuple[int, ...]) -> None:
        require_range("shift", self.shift, 0, MAX_SHIFT)
        if (self.weights.dtype, self.weights.shape) != (np.int8, weight_shape):
            raise ValueError(f"weights must be int8 of shape {weight_shape}")
        step, max_code = get_weight_lattice(self.weight_bits)
        limit = step * max_code
        if self.weights.min() < -limit:  # so that the sum of two products fits 16 bits
            raise ValueError(f"weights must lie from {-limit} to {limit}")
        if (self.weights & (step - 1)).any():
            raise ValueError(
                f"with weight_bits={self.weight_bits}, weights must be multiples of {step}"
            )
        if (self.biases.dtype, self.biases.shape) != (np.int16, weight_shape[:2]):
            raise ValueError(f"biases must be int16 of shape {weight_shape[:2]}")


@dataclass(frozen=True, eq=False)
class Network:
    spec: NetworkSpec
    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        for placed, layer in zip(self.spec.layers, self.layers, strict=True):
            layer.check(placed.weight_shape)

    @property
    def weight_bits(self) -> tuple[int, ...]:
        """Of each layer."""
        return tuple(layer.weight_bits for layer in self.layers)

    @cached_property
    def _matrices(self) -> list[NDArray[np.float64]]:
        # Sums stay far below 2**53, so doubles hold them exactly, and multiply faster than ints.
        flat = (layer.weights.reshape(*layer.biases.shape, -1) for layer in self.layers)
        return [weights.transpose(0, 2, 1).astype(np.float64) for weights in flat]

    def _require_input(self, aligned: NDArray[np.int8]) -> NDArray[np.int8]:
        shape = ("words", self.spec.frames, self.spec.features)
        return require_array("aligned", aligned, np.int8, shape)

    def outputs(self, aligned: NDArray[np.int8]) -> list[NDArray[np.int8]]:
        """Every layer's output for (words, frames, features), each as (words, zones, width)."""
        outputs = [self._require_input(aligned)]
        for placed, layer, matrix in zip(
            self.spec.layers, self.layers, self._matrices, strict=True
        ):
            products = (zone_inputs(placed, outputs[-1]) @ matrix).transpose(1, 0, 2)
            outputs.append(activate(products, layer.biases, layer.shift, placed.layer.activation))
        return outputs[1:]

    def scores(self, aligned: NDArray[np.int8]) -> NDArray[np.int8]:
        """(words, classes) for (words, frames, features)."""
        aligned = self._require_input(aligned)
        batches = np.array_split(aligned, len(aligned) // 256 + 1)
        return np.concatenate([self.outputs(batch)[-1][:, 0] for batch in batches])


def activate(
    products: NDArray[np.floating], biases: NDArray[np.int16], shift: int, activation: str
) -> NDArray[np.int8]:
    """Nodes' outputs, from the exact sums of their products."""
    sums = products.astype(np.int64) + (biases.astype(np.int64) << BIAS_SHIFT)
    return TABLES[activation][np.clip(sums >> shift, -128, 127) + 128]


def zone_inputs(placed: Geometry, x: NDArray[np.int8]) -> NDArray[np.float64]:
    """(zones, words, inputs of a zone), with 0 for absent frames."""
    zones = x[:, placed.taps * placed.present] * placed.present[..., None]
    flat = zones.reshape(len(x), placed.zones, placed.zone * placed.in_width)
    return flat.transpose(1, 0, 2).astype(np.float64, order="C")


def decide(scores: NDArray[np.int8]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The best class (the first, on a tie) and its lead over the next, along the last axis."""
    ranked = np.sort(scores, axis=-1).astype(np.int64)
    return scores.argmax(axis=-1), ranked[..., -1] - ranked[..., -2]


def random_network(
    spec: NetworkSpec, seed: int = 0, weight_bits: Sequence[int] | None = None
) -> Network:
    """Untrained weights of the full range, for counting components and testing gateware.

    `weight_bits` has each layer's width, which is 8 by default.
    """
    rng = np.random.default_rng(seed)
    pairs = zip(spec.layers, weight_bits or [MAX_WEIGHT_BITS] * len(spec.layers), strict=True)
    return Network(spec, tuple(random_layer(rng, x.weight_shape, bits) for x, bits in pairs))


def random_layer(
    rng: np.random.Generator,
    weight_shape: tuple[int, int, int, int],
    weight_bits: int = MAX_WEIGHT_BITS,
) -> Layer:
    step, max_code = get_weight_lattice(weight_bits)
    shift = 6 + (weight_shape[2] * weight_shape[3]).bit_length() // 2  # a few outputs saturate
    reach = min(1 << (shift + 5 - BIAS_SHIFT), 1 << 15)
    weights = rng.integers(-max_code, max_code + 1, weight_shape, np.int8) * np.int8(step)
    biases = rng.integers(-reach, reach, weight_shape[:2], np.int16)
    return Layer(weights, biases, min(shift, MAX_SHIFT), weight_bits)
