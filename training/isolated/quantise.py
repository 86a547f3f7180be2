"""A float network to the integer one that the hardware runs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.errors import require_range
from ...model.network import BIAS_SHIFT, MAX_SHIFT, SCALES, Layer, Network, random_network
from ...model.network import zone_inputs as zone_inputs
from ...model.shape import Geometry
from .fit import FloatNetwork

Real = NDArray[np.float64]
SATURATED = 1e-4  # the share of a node's outputs that may be cut off at 127
MAX_BIAS = (1 << 15) - 1
BIAS_ROOM = (MAX_BIAS << BIAS_SHIFT) // 2  # the rest is for corrections


def quantise(
    network: FloatNetwork, sample: NDArray[np.int8], weight_bits: int = 8
) -> tuple[Network, float]:
    """Give the integer network, and the logit that one step of its scores stands for.

    `sample` is a thousand or so typical inputs. Each layer is fitted to what the integer layers
    before it really give, so that errors of rounding do not add up.
    """
    require_range("weight_bits", weight_bits, 2, 8)
    largest = (1 << (weight_bits - 1)) - 1
    spec = network.spec
    layers = list(random_network(spec).layers)  # replaced one by one
    x, in_steps = sample, np.ones(spec.features)
    for k, placed in enumerate(spec.layers):
        (weights, biases), (centre, gain) = network.layers[k], network.standards[k]
        weights, biases = weights.astype(np.float64) * gain, biases.astype(np.float64)
        biases = biases - centre * weights.sum(axis=1)
        weights = weights * np.tile(in_steps, placed.zone)[:, None]
        if not placed.layer.tied:
            weights = weights * np.repeat(placed.present, placed.in_width, axis=1)[..., None]
        last = k == len(spec.hidden)
        if last:  # only differences between scores matter
            weights = weights - weights.mean(axis=2, keepdims=True)
            biases = biases - biases.mean()
        inputs = zone_inputs(placed, x)
        layers[k], in_steps = quantise_layer(placed, weights, biases, inputs, largest, last)
        x = Network(spec, tuple(layers)).outputs(sample)[k]
    return Network(spec, tuple(layers)), float(in_steps[0])


def quantise_layer(
    placed: Geometry, weights: Real, biases: Real, inputs: Real, largest: int, last: bool
) -> tuple[Layer, Real]:
    """Try every shift. Give the best layer, and the real value of a step of each node's output."""
    activation = placed.layer.activation
    sums = inputs @ weights + biases[:, None]
    if activation in SCALES:
        least = np.full(placed.layer.width, SCALES[activation][0])
    else:
        reach = np.abs(sums) if activation == "linear" else sums
        least = np.maximum(np.quantile(reach, 1 - SATURATED, axis=(0, 1)), 1e-3) / 127
    pooled = (0, 1) if len(weights) == 1 else 1
    means = inputs.mean(axis=pooled).reshape(len(weights), 1, -1)
    spreads = inputs.var(axis=pooled).reshape(len(weights), -1, 1)

    def attempt(shift: int, clip: float) -> tuple[float, Any]:
        steps = least
        if activation not in SCALES:  # the next layer's weights can make up for any scale
            steps = np.maximum(least, np.abs(weights).max(axis=(0, 1)) * clip * 2**shift / largest)
            # A node that never fires has no range of its own, but its bias must still fit.
            steps = np.maximum(steps, np.abs(biases).max(axis=0) * 2**shift / BIAS_ROOM)
            steps = np.full_like(steps, steps.max()) if last else steps
        unit = steps / 2**shift
        whole = np.clip(np.rint(weights / unit), -largest, largest)
        error = weights - whole * unit
        # The bias takes up the mean error, and half a step makes the shift round to nearest.
        wanted = ((biases + (means @ error)[:, 0]) / unit + (2**shift - 1) / 2) / 2**BIAS_SHIFT
        offsets = np.clip(np.rint(wanted), -MAX_BIAS, MAX_BIAS)
        missed = (wanted - offsets) * unit * 2**BIAS_SHIFT
        cost = (spreads * error**2).sum(axis=1) + missed**2 + steps**2 / 12
        return float(cost.mean()), (whole, offsets, shift, steps)

    attempts = (attempt(shift, clip) for shift in range(MAX_SHIFT + 1) for clip in (1, 0.7, 0.45))
    whole, offsets, shift, steps = min(attempts, key=lambda result: result[0])[1]
    whole = whole.transpose(0, 2, 1).reshape(placed.weight_shape)
    out_steps = np.full_like(steps, SCALES[activation][1]) if activation in SCALES else steps
    return Layer(whole.astype(np.int8, order="C"), offsets.astype(np.int16), shift), out_steps
