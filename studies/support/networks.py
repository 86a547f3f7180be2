"""The product's own network and trainer, as a method in the papers' experiments."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.shape import LayerSpec, NetworkSpec
from ...training.isolated.fit import FloatNetwork, fit
from ...training.isolated.quantise import quantise
from ...training.spec import Shape
from ..grid import describe
from ..sweep.runs import OPTIMISER
from .experiment import Fitted, Mask, Method, Words

Inputs = NDArray[np.int8]
DRAWS = {False: 40_000, True: 8_000}  # by `quick`; more did not help the validation speakers


def scaly(
    frames: int = 35, zone: int = 2, overlap: int = 1, padding: int = 0, width: int = 8
) -> Shape:
    """By default the thesis's best shape. It does not give the nodes of a hidden frame."""
    layer = LayerSpec(
        width=width, zone=zone, overlap=overlap, padding=padding, activation="sigmoid"
    )
    return Shape(frames, (layer,))


def fully_connected(frames: int, width: int, activation: str = "sigmoid") -> Shape:
    return Shape(frames, (LayerSpec(width=width, activation=activation),))


def spec_for(words: Words, shape: Shape, inputs: Inputs) -> NetworkSpec:
    return shape.network(inputs.shape[2], len(words.labels))


def fitted(words: Words, shape: Shape, inputs: Inputs, train: Mask, seed: int) -> FloatNetwork:
    places = np.flatnonzero(train)

    # Words come as often as in the data, which is what the baselines see.
    def draw(rng: np.random.Generator, count: int) -> tuple[Inputs, NDArray[np.int64]]:
        chosen = rng.choice(places, count)
        return inputs[chosen], words.targets[chosen]

    spec = spec_for(words, shape, inputs)
    return fit(spec, draw, DRAWS[words.quick], seed=seed, optimiser=OPTIMISER)


def integer(real: FloatNetwork, inputs: Inputs, train: Mask, bits: int = 8, **facts: Any) -> Fitted:
    """The network as the hardware runs it."""
    typical = np.random.default_rng(0).permutation(np.flatnonzero(train))[:1024]
    network, _ = quantise(real, inputs[typical], bits)
    facts = {"weights": real.spec.weights} | facts
    return Fitted(lambda mask: network.scores(inputs[mask]).argmax(axis=1), facts)


def trained(
    words: Words, shape: Shape, inputs: Inputs, train: Mask, seed: int, **facts: Any
) -> Fitted:
    return integer(fitted(words, shape, inputs, train, seed), inputs, train, **facts)


def network(words: Words, *shapes: Shape) -> Method:
    """After trace segmentation. Of several shapes, the validation speakers choose one."""
    inputs = {shape.frames: words.aligned(shape.frames) for shape in shapes}

    def method(train: Mask, seed: int) -> Iterator[Fitted]:
        for shape in shapes:
            x = inputs[shape.frames]
            facts = {"operations": spec_for(words, shape, x).macs, "chosen": describe(shape)}
            yield trained(words, shape, x, train, seed, **facts)

    return method
