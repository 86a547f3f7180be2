"""How a zone-parallel network is wired, and the cycles that it takes.

Every frame lies in a store of its own. A MAC is wired to some stores, works through its nodes one
after another, and fills one store of the next layer. All MACs of a layer keep in step.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .engine import MODES, node_stages, sum_bits
from .network import Layer
from .shape import Geometry, NetworkSpec

STAGES = node_stages(tree_levels=0)
DEPTH = len(STAGES) - 1  # cycles from addressing a node's last input to storing its output


@dataclass(frozen=True)
class Stage:
    """A layer on `macs` MACs, each of whose input frames lies in `stores_per_frame` stores."""

    placed: Geometry
    macs: int
    stores_per_frame: int

    @property
    def nodes(self) -> int:
        """Of each MAC."""
        return self.placed.zones * self.placed.layer.width // self.macs

    @property
    def stores(self) -> int:
        return self.placed.in_frames * self.stores_per_frame

    @property
    def store_length(self) -> int:
        return self.placed.in_width // self.stores_per_frame

    @property
    def inputs(self) -> int:
        """Of each node. An absent frame takes its turn, and gives 0."""
        return self.placed.zone * self.placed.in_width

    @property
    def wiring(self) -> NDArray[np.int64]:
        """The stores that each MAC reads in turn, as (macs, stores), with -1 for an absent one."""
        placed, parts = self.placed, self.stores_per_frame
        stores = placed.taps[..., None] * parts + np.arange(parts)
        stores = np.where(placed.present[..., None], stores, -1).reshape(placed.zones, -1)
        return np.repeat(stores, self.macs // placed.zones, axis=0)

    @property
    def mode(self) -> int:
        return MODES.index(self.placed.layer.activation.removeprefix("scaled_"))

    @property
    def curved(self) -> bool:
        """Whether its activation needs a table."""
        return self.mode > MODES.index("relu")

    @property
    def sum_bits(self) -> int:
        return sum_bits(self.inputs)

    def columns(self, layer: Layer) -> tuple[NDArray[np.int8], NDArray[np.int16]]:
        """Weights and biases in the order of use, a column for each MAC. Tied zones share one."""
        weights = layer.weights.reshape(-1, self.nodes * self.inputs)
        return weights.T, layer.biases.reshape(-1, self.nodes).T


def plan(spec: NetworkSpec, macs: Sequence[int] | None = None) -> list[Stage]:
    """A MAC for each hidden frame and each class.

    `macs` gives each hidden layer's instead, so that a fully connected one can have many.
    """
    hidden = spec.layers[:-1]
    macs = [placed.zones for placed in hidden] if macs is None else list(macs)
    if len(macs) != len(hidden):
        raise ValueError(f"give MACs for each of {len(hidden)} hidden layers, not for {len(macs)}")
    stages, stores_per_frame = [], 1
    for number, (placed, count) in enumerate(zip(spec.layers, [*macs, spec.classes], strict=True)):
        width = placed.layer.width
        if placed.zones > 1 and count != placed.zones:
            raise ValueError(f"layer {number + 1} needs a MAC for each of {placed.zones} zones")
        if placed.zones == 1 and (count < 1 or width % count):
            raise ValueError(f"layer {number + 1}: {count} MACs cannot share {width} nodes evenly")
        stages.append(Stage(placed, count, stores_per_frame))
        stores_per_frame = count // placed.zones
    return stages


def connections(stages: Sequence[Stage]) -> int:
    """Pairs of a store and a MAC that reads it."""
    return sum(int((stage.wiring >= 0).sum()) for stage in stages)


def network_cycles(spec: NetworkSpec, stages: Sequence[Stage]) -> int:
    """From the first aligned feature offered to the result offered."""
    layers = sum(stage.nodes * stage.inputs + DEPTH for stage in stages)
    return spec.frames * spec.features + layers + spec.classes
