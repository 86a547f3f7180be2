"""da4ml, which unrolls a network into adder trees, on the same quantised weights as ours."""

import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from ...model.engine import DEFAULT_LANES
from ...model.errors import CheckError
from ...model.network import BIAS_SHIFT, Layer, Network
from ...model.shape import NetworkSpec
from ..support import counts
from ..support.isolated import load_isolated
from ..support.remembering import code, remembered
from .rows import Bench, Row, row

MODEL = "commands-fast"
FAMILY = "ecp5"
ADDERS_PER_CYCLE = 2
CHECKED_WORDS = 64


def output_layer(network: Network, classes: int | None = None) -> Network:
    """The last layer as a network of its own, for its first `classes` if that is given."""
    placed, layer = network.spec.layers[-1], network.layers[-1]
    spec = NetworkSpec(
        frames=placed.in_frames,
        features=placed.in_width,
        hidden=(),
        classes=classes or network.spec.classes,
    )
    kept = Layer(layer.weights[:, :classes], layer.biases[:, :classes], layer.shift)
    return Network(spec, (kept,))


def unroll(network: Network) -> Any:
    """da4ml's logic for the network, on inputs from 0 to 127. It must give the same scores."""
    from da4ml.trace import FixedVariableArrayInput, HWConfig, comb_trace
    from da4ml.trace.ops import quantize

    spec = network.spec
    inputs = FixedVariableArrayInput((spec.frames, spec.features), HWConfig(1, -1, -1))
    x: Any = quantize(inputs, 0, 7, 0)
    for placed, layer in zip(spec.layers, network.layers, strict=True):
        if placed.layer.activation not in ("relu", "linear"):
            raise ValueError(f"only relu and linear are unrolled, not {placed.layer.activation}")
        zones = []
        for zone, present in enumerate(placed.present):
            own = 0 if placed.layer.tied else zone
            matrix = layer.weights[own][:, present].reshape(placed.layer.width, -1).T
            total = x[placed.taps[zone, present]].ravel() @ matrix.astype(float)
            total = (total + layer.biases[own] * 2.0**BIAS_SHIFT) * 2.0**-layer.shift
            zones.append(quantize(total, int(placed.layer.activation == "linear"), 7, 0, "SAT"))
        x = np.stack(zones)
    logic = comb_trace(inputs, x)
    words = np.random.default_rng(0).integers(0, 128, (CHECKED_WORDS, *inputs.shape), np.int8)
    if not np.array_equal(logic.predict(words.astype(float), n_threads=1), network.scores(words)):
        raise CheckError("da4ml's scores differ from the model's")
    return logic


def _built(network: Network, synthesised: bool) -> dict[str, Any]:
    """Its own estimate of its LUTs, its cycles and, if wanted, Yosys's counts of its Verilog."""
    from da4ml.codegen import VerilogModel
    from da4ml.trace import to_pipeline

    def build(_: Path) -> dict[str, Any]:
        logic = unroll(network)
        pipeline = to_pipeline(logic, ADDERS_PER_CYCLE, retiming=False, verbose=False)
        found = {"estimate": round(logic.cost), "cycles": len(pipeline.solutions) + 1}
        if not synthesised:
            return found
        with tempfile.TemporaryDirectory() as folder:
            VerilogModel(pipeline, "top", folder).write()
            files = sorted(Path(folder, "src").rglob("*.v"))
            source = "\n".join(file.read_text(encoding="utf-8") for file in files)
        return found | counts.synthesise(source, FAMILY, "read_verilog -defer")

    arrays = [f"{x.weights.tolist()} {x.biases.tolist()} {x.shift}" for x in network.layers]
    ours = code("boards/families", "studies/speed/peers_da4ml", "studies/support/counts")
    key = [repr(network.spec), *arrays, str(synthesised), ours, metadata.version("da4ml")]
    return remembered("da4ml", key, build)


def measure(bench: Bench) -> list[Row]:
    """Only the output layer is synthesised. All of the network would take Yosys far too long."""
    whole = load_isolated(MODEL).network
    layer = output_layer(whole, 2 if bench.quick else None)
    cases = [("output layer", layer, True)] + ([] if bench.quick else [("network", whole, False)])
    rows = []
    for name, network, synthesised in cases:
        what = f"{MODEL}'s {name} ({network.spec.weights:,} weights)"
        peer, own = _built(network, synthesised), counts.count(network, DEFAULT_LANES, FAMILY)
        theirs, ours = f"{what}, da4ml {metadata.version('da4ml')}", f"{what}, scalynet"
        if synthesised:
            rows.append(row(theirs, peer["luts"], "LUTs", note=f"Yosys, {FAMILY}"))
            rows.append(row(theirs, peer["flip_flops"], "flip-flops", note=f"Yosys, {FAMILY}"))
        depth = f"calculated: its pipeline's depth, at {ADDERS_PER_CYCLE} adders a cycle"
        besides = f"Yosys, {FAMILY}; with {own.dsp} DSP blocks and {own.memory_bits:,} memory bits"
        rows += [
            row(theirs, peer["estimate"], "LUTs", note="estimated by da4ml"),
            row(theirs, peer["cycles"], "cycles", note=depth),
            row(ours, own.luts, "LUTs", note=besides),
            row(ours, own.flip_flops, "flip-flops", note=f"Yosys, {FAMILY}"),
            row(ours, own.cycles, "cycles", note=f"simulated, on {DEFAULT_LANES} lanes"),
        ]
    return rows
