"""The encoder: tied zone layers that slide along the stream, one step at a time.

A layer's zone is `taps` of its past inputs, `gap` steps apart, oldest first and ending with the
newest. Inputs from before reset are 0. Nodes are those of `model.network`: ReLU, but linear in the
last layer.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..arrays import require_array
from ..errors import require_range
from ..network import Layer, activate
from ..shape import MAX_LAYERS

MAX_TAPS, MAX_GAP = 4, 8
MAX_WIDTH = 256  # so a sum of products stays below 2**24, and a single float holds it exactly

Vectors = NDArray[np.int8]  # (steps, width)


@dataclass(frozen=True, eq=False)
class TapLayer:
    """`layer` has one set of weights, shaped (1, width, taps, input width)."""

    layer: Layer
    gap: int = 1

    def __post_init__(self) -> None:
        require_range("width", self.width, 1, MAX_WIDTH)
        require_range("the input's width", self.in_width, 1, MAX_WIDTH)
        require_range("taps", self.taps, 1, MAX_TAPS)
        require_range("gap", self.gap, 1, MAX_GAP)
        self.layer.check((1, self.width, self.taps, self.in_width))

    @property
    def width(self) -> int:
        return self.layer.weights.shape[1]

    @property
    def taps(self) -> int:
        return self.layer.weights.shape[2]

    @property
    def in_width(self) -> int:
        return self.layer.weights.shape[3]

    @property
    def history(self) -> int:
        """The inputs that it keeps, besides the newest."""
        return (self.taps - 1) * self.gap

    @cached_property
    def matrix(self) -> NDArray[np.float32]:
        return self.layer.weights.reshape(self.width, -1).T.astype(np.float32, order="C")

    def zones(self, inputs: Vectors) -> NDArray[np.float32]:
        """Each step's inputs in a row. `inputs` starts with the history."""
        steps = len(inputs) - self.history
        taps = [inputs[tap * self.gap :][:steps] for tap in range(self.taps)]
        return np.concatenate(taps, axis=-1, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Encoder:
    layers: tuple[TapLayer, ...]

    def __post_init__(self) -> None:
        require_range("the number of layers", len(self.layers), 1, MAX_LAYERS - 1)
        if [x.in_width for x in self.layers[1:]] != [x.width for x in self.layers[:-1]]:
            raise ValueError("each layer must take as many values as the one before it gives")

    @property
    def width(self) -> int:
        return self.layers[-1].width

    @property
    def activations(self) -> tuple[str, ...]:
        return (*["relu"] * (len(self.layers) - 1), "linear")

    @property
    def weights(self) -> int:
        return sum(x.layer.weights.size for x in self.layers)

    @property
    def weight_bits(self) -> tuple[int, ...]:
        """Of each layer."""
        return tuple(x.layer.weight_bits for x in self.layers)

    @property
    def span(self) -> int:
        """The steps that one vector depends on."""
        return 1 + sum(x.history for x in self.layers)


class Encoding:
    """An encoder from reset."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self._histories = [np.zeros((x.history, x.in_width), np.int8) for x in encoder.layers]

    def _apply_layer(self, index: int, inputs: Vectors) -> Vectors:
        """`inputs` is (steps, width) or (steps, batch, width), and starts with the history."""
        taps, activation = self.encoder.layers[index], self.encoder.activations[index]
        zones = taps.zones(inputs)
        products = zones.reshape(-1, len(taps.matrix)) @ taps.matrix
        outputs = activate(products, taps.layer.biases, taps.layer.shift, activation)
        return outputs.reshape(*zones.shape[:-1], taps.width)

    def encode_windows(self, windows: Vectors, start: int) -> Vectors:
        """For (windows, steps, width), each window's output from reset, from step `start` on.

        A layer computes only the steps that those outputs depend on. The state does not change.
        """
        values, context = windows.swapaxes(0, 1), self.encoder.span - 1
        output_count = len(values) - start
        for k, taps in enumerate(self.encoder.layers):
            context -= taps.history
            input_count = min(output_count + context, len(values)) + taps.history
            if (missing := input_count - len(values)) > 0:
                values = np.pad(values, ((missing, 0), (0, 0), (0, 0)))
            values = self._apply_layer(k, values[len(values) - input_count :])
        return values.swapaxes(0, 1)

    def outputs(self, rows: Vectors) -> list[Vectors]:
        """Every layer's output at each of these steps."""
        rows = require_array("rows", rows, np.int8, ("steps", self.encoder.layers[0].in_width))
        outputs = [rows]
        for k in range(len(self.encoder.layers)):
            inputs = np.concatenate([self._histories[k], outputs[-1]])
            self._histories[k] = inputs[len(rows) :]
            outputs.append(self._apply_layer(k, inputs))
        return outputs[1:]

    def feed(self, rows: Vectors) -> Vectors:
        return self.outputs(rows)[-1]
