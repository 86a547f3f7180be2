"""A continuous model's stages, as the model computes them and as the gateware shows them."""

import numpy as np
from numpy.typing import NDArray

from ..model.continuous.decide import Decider
from ..model.continuous.encoder import Encoding
from ..model.continuous.normalise import normalise
from ..model.continuous.recogniser import ContinuousModel
from ..model.continuous.stack import Stacker
from ..model.engine import EngineSpec
from .probe import Recording
from .stages import Stages, by_layer, results_of, values_of


def step_stages(model: ContinuousModel, frames: NDArray[np.uint8]) -> Stages:
    """From frames to results, which are rows of label, margin and accepted.

    A step's first frames reach the engine before its last, so "rows" leaves out an unfinished one.
    """
    words = model.spotter.words
    rows = Stacker(model.bank.bands).feed(frames)
    outputs = Encoding(model.spotter.encoder).outputs(rows)
    unit = normalise(outputs[-1])
    zones, decider = words.feed(unit), Decider(words.lengths, model.wait)
    scores = np.array([x.scores for x in decider.feed(zones)], int).reshape(-1, len(words.phrases))
    margin = scores.max(axis=1)
    return {
        "rows": rows,
        **{f"layer {number}": output for number, output in enumerate(outputs, 1)},
        "normalised vectors": unit,
        "zone scores": zones,
        "phrase scores": decider.scores,
        "scores": scores,
        "results": np.stack([scores.argmax(axis=1), margin, margin >= 0], axis=1),
    }


def observed_steps(model: ContinuousModel, engine: EngineSpec, recording: Recording) -> Stages:
    """The same stages from a core's recording, flat."""
    spotter, rows = model.spotter, recording["rows"]
    widths = [layer.width for layer in spotter.encoder.layers]
    *layers, zones = by_layer(values_of(recording["nodes"]), [*widths, spotter.words.zones])
    stages = {"features": recording["features"].data[:, 0]} if "features" in recording else {}
    return stages | {
        "rows": values_of(rows)[: np.flatnonzero(np.r_[1, rows.data[:, 1]])[-1]],
        **{f"layer {number}": layer for number, layer in enumerate(layers, 1)},
        "normalised vectors": values_of(recording["normalised"]),
        "zone scores": zones,
        "phrase scores": values_of(recording["matched"]),
        "scores": values_of(recording["scores"]),
        "results": results_of(recording["results"], engine, signed=True),
    }
