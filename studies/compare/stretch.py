"""A continuous model's rivals, which take the whole stretch of time that it hears at each step."""

from ...model import ContinuousModel
from ...model.shape import NetworkSpec
from ...model.trace import MAX_FRAMES
from .rivals import with_weights


def steps(model: ContinuousModel) -> int:
    """Those on which the longest phrase's score depends, when it is said at its usual speed."""
    return int(model.spotter.words.lengths.max()) + model.spotter.encoder.span - 1


def frame(model: ContinuousModel) -> NetworkSpec:
    """The rivals' inputs and outputs: one frame for each step, and one more class for no phrase."""
    frames, classes = min(steps(model), MAX_FRAMES), len(model.labels) + 1
    return NetworkSpec(frames=frames, features=model.bank.bands, hidden=(), classes=classes)


def step_nodes(model: ContinuousModel) -> list[int]:
    """Each layer's nodes, which run once in each step."""
    return [*(x.width for x in model.spotter.encoder.layers), model.spotter.words.zones]


def stretch_nodes(model: ContinuousModel) -> list[int]:
    """The encoder's nodes at every step that the longest phrase's score depends on."""
    nodes, left = [], steps(model)
    for layer in model.spotter.encoder.layers:
        left -= layer.history
        nodes.append(left * layer.width)
    return nodes


def same_weights(model: ContinuousModel) -> NetworkSpec:
    """As deep as the encoder. Its output layer stands for the word layer and the matcher."""
    ends, depth = frame(model), len(model.spotter.encoder.layers)
    return with_weights(ends, model.weights, ends.frames, ["relu"] * depth)
