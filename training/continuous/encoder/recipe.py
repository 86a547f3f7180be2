"""The shapes and training settings of the encoders that `scalynet encoder` trains."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .scenes import SceneSettings

KERNEL_SIZE = 3


class LayerShape(NamedTuple):
    width: int
    kernel_size: int
    dilation: int
    weight_bits: int


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """An input layer, a dilated convolution for each of `dilations`, and an output layer.

    Attributes:
        width: the units of every layer but the last, which has `outputs`.
        weight_bits: of the dilated layers. The input and output layers have 8.
        table_width: the hidden units of the phoneme embedding table.
        rounds: the length of training. A round is `round_batches` batches of `batch_scenes` from
            a pool of `pool_shards` shards, after which a new shard replaces the oldest.
        negatives: the labels of other steps, from which an embedding must pick its own.
        logit_scale: the logit of a cosine of 1.
        evenness_weight: of the loss term that holds the softmax's total constant.
    """

    width: int
    dilations: tuple[int, ...]
    outputs: int
    weight_bits: int = 4
    table_width: int = 128
    rounds: int
    pool_shards: int = 24
    round_batches: int = 2000
    batch_scenes: int = 16
    learning_rate: float = 0.007
    weight_decay: float = 0.04
    negatives: int = 512
    logit_scale: float = 13.0
    evenness_weight: float = 0.12
    scenes: SceneSettings = field(default_factory=SceneSettings)

    @property
    def layers(self) -> list[LayerShape]:
        dilated = (LayerShape(self.width, KERNEL_SIZE, x, self.weight_bits) for x in self.dilations)
        return [LayerShape(self.width, 1, 1, 8), *dilated, LayerShape(self.outputs, 1, 1, 8)]


RECIPES = {
    "large": Recipe(width=96, dilations=(1, 1, 2, 2, 3, 4), outputs=48, rounds=120),
    "small": Recipe(width=48, dilations=(1, 2, 2, 3, 3), outputs=32, rounds=16),
}
