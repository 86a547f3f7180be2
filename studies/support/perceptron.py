"""Back-propagation as the papers ran it: a pattern at a time, squared error, no momentum."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from numba.typed.typedlist import List
from numpy.typing import NDArray

from ...model.shape import NetworkSpec

Floats = NDArray[np.float32]
# Each is middle + reach * tanh(slope * x). The first is the logistic function.
SIGMOIDS = {
    "0 to 1": (0.5, 0.5, 0.5),
    "-1 to 1": (0.0, 1.0, 1.0),
    "-1.71 to 1.71": (0.0, 1.71, 2 / 3),
}


@njit(cache=True, nogil=True, fastmath=True)
def _present(
    layers: Sequence[Floats],
    starts: Sequence[NDArray[np.int64]],
    sigmoid: tuple[float, float, float],
    inputs: Floats,
    wanted: Floats,
    order: NDArray[np.int64],
    rate: float,
    limit: float,
) -> Floats:
    """Show the patterns in `order`, and learn unless `rate` is 0. Give the outputs that were seen.

    A node is a row of weights and then its bias. It reads the layer below from its start on.
    """
    middle, reach, slope = sigmoid
    depth, bound = len(layers), np.float32(limit)
    widest = max(inputs.shape[1], max([len(layer) for layer in layers]))
    values, blames = (
        np.zeros((depth + 1, widest), np.float32),
        np.zeros((depth + 1, widest), np.float32),
    )
    seen = np.zeros((len(inputs), len(layers[depth - 1])), np.float32)
    for pattern in order:
        values[0, : inputs.shape[1]] = inputs[pattern]
        for k in range(depth):
            layer, first, span = layers[k], starts[k], layers[k].shape[1] - 1
            for node in range(len(layer)):
                row, below = layer[node], values[k, first[node] :]
                total = row[span]
                for i in range(span):
                    total += row[i] * below[i]
                values[k + 1, node] = middle + reach * np.tanh(np.float32(slope * total))
        seen[pattern] = values[depth, : seen.shape[1]]
        if not rate:
            continue
        blames[:] = 0
        blames[depth, : seen.shape[1]] = wanted[pattern] - seen[pattern]
        for k in range(depth - 1, -1, -1):
            layer, first, span = layers[k], starts[k], layers[k].shape[1] - 1
            for node in range(len(layer)):
                row, below, back = layer[node], values[k, first[node] :], blames[k, first[node] :]
                gain = slope * (reach - (values[k + 1, node] - middle) ** 2 / reach)
                delta = np.float32(blames[k + 1, node] * gain)
                step = np.float32(rate * delta)
                for i in range(span if k else 0):
                    back[i] += delta * row[i]
                for i in range(span):
                    row[i] = min(max(row[i] + step * below[i], -bound), bound)
                row[span] += step
    return seen


@dataclass(eq=False)
class Perceptron:
    """Any network of untied, unpadded zone layers, with the same sigmoid on every node."""

    layers: Sequence[Floats]
    starts: Sequence[NDArray[np.int64]]
    sigmoid: tuple[float, float, float]
    rng: np.random.Generator

    @staticmethod
    def random(
        spec: NetworkSpec, seed: int, sigmoid: str = "0 to 1", size: float = 1
    ) -> "Perceptron":
        """Weights start evenly within ±`size` over the root of a node's inputs."""
        rng, layers, starts = np.random.default_rng(seed), List(), List()
        for placed in spec.layers:
            zones, width, span = placed.zones, placed.layer.width, placed.zone * placed.in_width
            weights = rng.uniform(-size, size, (zones * width, span + 1)) / np.sqrt(span)
            layers.append(weights.astype(np.float32))
            starts.append(np.repeat(placed.taps[:, 0] * placed.in_width, width))
        return Perceptron(layers, starts, SIGMOIDS[sigmoid], rng)

    def learn(
        self, inputs: Floats, wanted: Floats, rate: float, epochs: int = 1, limit: float = 1e9
    ) -> Floats:
        """Each epoch takes a new order. Gives the outputs that were seen in the last."""
        order = self.rng.random((epochs, len(inputs))).argsort(axis=1).ravel()
        settings = float(rate), float(limit)
        return _present(self.layers, self.starts, self.sigmoid, inputs, wanted, order, *settings)

    def outputs(self, inputs: Floats) -> Floats:
        order = np.arange(len(inputs))
        return _present(self.layers, self.starts, self.sigmoid, inputs, inputs, order, 0.0, 0.0)
