"""The fully connected networks that a model is compared with."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from ...model.shape import MAX_MACS, MAX_WIDTH, LayerSpec, NetworkSpec

MEASURABLE = 2_000_000  # weights; a larger network takes many minutes to elaborate


def dense_weights(spec: NetworkSpec, widths: Sequence[int], frames: int | None = None) -> int:
    """Of fully connected hidden layers between this network's inputs and its classes."""
    sizes = [(frames or spec.frames) * spec.features, *widths, spec.classes]
    return sum(inputs * nodes for inputs, nodes in pairwise(sizes))


def hidden_nodes(spec: NetworkSpec) -> list[int]:
    return [placed.zones * placed.layer.width for placed in spec.layers[:-1]]


def same_nodes(spec: NetworkSpec) -> NetworkSpec | None:
    """Every hidden node, wired to the whole layer below. None if that is past the limits."""
    return with_nodes(spec, hidden_nodes(spec), [layer.activation for layer in spec.hidden])


def with_nodes(
    spec: NetworkSpec, widths: Sequence[int], activations: Sequence[str]
) -> NetworkSpec | None:
    """These fully connected hidden layers in place of its own, if the limits allow."""
    if max(widths, default=0) > MAX_WIDTH or dense_weights(spec, widths) > MAX_MACS:
        return None
    pairs = zip(widths, activations, strict=True)
    hidden = tuple(LayerSpec(width=width, activation=name) for width, name in pairs)
    return replace(spec, hidden=hidden)


def with_weights(
    spec: NetworkSpec, weights: float, frames: int, activations: Sequence[str]
) -> NetworkSpec:
    """A hidden layer for each activation, all of the width that comes nearest to `weights`."""

    def size(width: int) -> int:
        return dense_weights(spec, [width] * len(activations), frames)

    widths = (width for width in range(1, MAX_WIDTH + 1) if width == 1 or size(width) <= MAX_MACS)
    width = min(widths, key=lambda width: abs(size(width) - weights))
    hidden = tuple(LayerSpec(width=width, activation=name) for name in activations)
    return replace(spec, frames=frames, hidden=hidden)


def same_weights(spec: NetworkSpec) -> NetworkSpec:
    """The same frames and depth, and about as many weights."""
    activations = [layer.activation for layer in spec.hidden]
    return with_weights(spec, spec.weights, spec.frames, activations)
