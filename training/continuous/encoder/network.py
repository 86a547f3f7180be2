"""The encoder and the phoneme embedding table in floating point, with quantised weights."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ....model.continuous.stack import ROW_FRAMES, STEP_FRAMES
from ..table import ROWS, unit
from .recipe import KERNEL_SIZE, Recipe

Parameters = dict[str, Any]
# For each bit width, the step with the least error on Gaussian weights, in RMS weights. The step
# for 8 bits is wider, since the input layer's weights have long tails.
WEIGHT_STEPS = {2: 1.22, 3: 0.65, 4: 0.35, 5: 0.19, 6: 0.11, 7: 0.07, 8: 0.045}
RELU_MEAN = 0.3  # taken off each hidden layer's input, for conditioning
# A row's typical values and deviations, in feature steps: of its frames, and of its running means.
FRAME_CENTRE, FRAME_DEVIATION = -55, 14  # the deviation is from the running mean
MEAN_CENTRE, MEAN_DEVIATION = -60, 30


class QuantisedLayer(NamedTuple):
    """A layer computes `x @ codes * step + biases`. The codes are whole numbers."""

    codes: Any
    step: Any
    biases: Any


def initialise_parameters(recipe: Recipe, band_count: int) -> Parameters:
    """Return random parameters. Each entry of "weights" is a stack of matrices of one shape."""
    rng, width = np.random.default_rng(0), recipe.width

    def draw_normal(deviation: float, *shape: int) -> Any:
        return rng.normal(0, deviation, shape).astype(np.float32)

    shapes = [
        (1, ROW_FRAMES * band_count, width),
        (len(recipe.dilations), KERNEL_SIZE * width, width),
        (1, width, recipe.outputs),
    ]
    return {
        "weights": [draw_normal((2 / shape[1]) ** 0.5, *shape) for shape in shapes],
        "biases": [np.zeros((shape[0], shape[2]), np.float32) for shape in shapes],
        "rows": draw_normal(0.5, ROWS, recipe.table_width),
        "output": draw_normal(recipe.table_width**-0.5, recipe.table_width, recipe.outputs),
    }


def _make_standardiser(band_count: int) -> tuple[Any, Any]:
    """Return a row's centre, and a matrix that subtracts the running means and scales to 1."""
    matrix = np.diag([1 / FRAME_DEVIATION] * STEP_FRAMES + [1 / MEAN_DEVIATION])
    matrix[STEP_FRAMES, :STEP_FRAMES] = -1 / FRAME_DEVIATION
    centre = np.repeat([FRAME_CENTRE] * STEP_FRAMES + [MEAN_CENTRE], band_count)
    return centre.astype(np.float32), np.kron(matrix, np.eye(band_count)).astype(np.float32)


def _quantise_stack(weights: Any, biases: Any, centre: Any, bits: int) -> list[QuantisedLayer]:
    """Round each matrix with a straight-through gradient, and fold the input's `centre` in.

    A layer has one step for all its units, because the engine has one shift for each layer.
    """
    rms = jnp.sqrt(jnp.square(weights).mean(axis=(1, 2)))
    step, max_code = jax.lax.stop_gradient(WEIGHT_STEPS[bits] * rms), (1 << (bits - 1)) - 1
    scaled = weights / step[:, None, None]
    rounded = jnp.clip(jnp.round(scaled), -max_code, max_code)
    codes = scaled + jax.lax.stop_gradient(rounded - scaled)
    biases = biases - (centre * codes).sum(axis=1) * step[:, None]
    return [QuantisedLayer(*layer) for layer in zip(codes, step, biases, strict=True)]


def quantise_layers(recipe: Recipe, parameters: Parameters) -> list[QuantisedLayer]:
    """Return every layer, for inputs that are not centred."""
    (first, dilated, last), biases = parameters["weights"], parameters["biases"]
    centre, standardiser = _make_standardiser(first.shape[1] // ROW_FRAMES)
    return [
        *_quantise_stack(standardiser @ first, biases[0], centre[:, None], 8),
        *_quantise_stack(dilated, biases[1], RELU_MEAN, recipe.weight_bits),
        *_quantise_stack(last, biases[2], RELU_MEAN, 8),
    ]


def encode_rows(recipe: Recipe, parameters: Parameters, rows: Any) -> Any:
    """Return unit embeddings for `rows` of (steps, scenes, inputs), each scene from reset."""
    x, (step_count, scene_count, _) = rows.astype(jnp.float32), rows.shape
    layers = quantise_layers(recipe, parameters)
    for index, (shape, layer) in enumerate(zip(recipe.layers, layers, strict=True)):
        history = (shape.kernel_size - 1) * shape.dilation
        x = jnp.pad(jax.nn.relu(x) if index else x, ((history, 0), (0, 0), (0, 0)))
        taps = [x[tap * shape.dilation :][:step_count] for tap in range(shape.kernel_size)]
        x = jnp.concatenate(taps, axis=2).reshape(step_count * scene_count, -1)
        x = (x @ (layer.codes * layer.step) + layer.biases).reshape(step_count, scene_count, -1)
    return unit(x)
