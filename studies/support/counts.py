"""What a network costs in hardware: Yosys's counts, and its cycles in simulation.

All but `count_core` count only the network, since the front end is the same for every network.
Memories are counted in bits and never mapped, so that a network too large for any chip can still be
counted, and so that no count depends on the weights' values.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from amaranth import Module
from amaranth.back import rtlil  # pyright: ignore[reportAttributeAccessIssue]
from amaranth.lib import wiring

from ...boards.families import CMOS, counted_family
from ...boards.tools import yosys
from ...hdl.cells import Cells
from ...hdl.core import Core
from ...hdl.engine import Engine
from ...hdl.image import ImageMemory
from ...hdl.lib.parts import TRUST_RAMS
from ...hdl.parallel import ZoneParallel
from ...model import AnyModel, ContinuousModel, parallel
from ...model.engine import DEFAULT_LANES
from ...model.errors import CheckError
from ...model.formats.image import Image, compile_image, core_front_end, fitting_engine, zone_bytes
from ...model.network import MAX_WEIGHT_BITS, Network, random_network
from ...model.recogniser import IsolatedModel
from ...model.sequences import Scaling, SequenceModel
from ...model.shape import NetworkSpec
from ...model.trace import TraceSpec
from ...sim.check import CoreCheck
from ...sim.parallel import ParallelCheck
from .remembering import code, remembered

CURVE_BITS = 256 * 8  # the sigmoid's table, or tanh's
TRANSISTORS_A_BIT = 6  # an SRAM cell
GENERATOR = ("boards/families", "hdl", "model", "sim", "studies/support/counts")  # decides a count

Shaped = IsolatedModel | Network | NetworkSpec


@dataclass(frozen=True, kw_only=True)
class Counts:
    """Unless `measured`, the figures are calculated, and those that only Yosys knows are None."""

    weights: int
    multipliers: int
    luts: int | None = None
    flip_flops: int | None = None
    dsp: int | None = None
    memory_bits: int
    cycles: int
    measured: bool = False


@dataclass(frozen=True, kw_only=True)
class CmosCounts(Counts):
    """There are no LUTs or DSP blocks. Unless `measured`, `transistors` are only the memories'."""

    gates: int | None = None
    logic_transistors: int | None = None
    transistors: int


def for_family(family: str, **figures: Any) -> Counts:
    """The kind of counts that this family has."""
    if counted_family(family) is not CMOS:
        return Counts(**figures)
    memory = TRANSISTORS_A_BIT * figures["memory_bits"]
    return CmosCounts(**figures, transistors=memory + figures.get("logic_transistors", 0))


def columns(family: str) -> list[str]:
    return list(asdict(for_family(family, weights=0, multipliers=0, memory_bits=0, cycles=0)))


def synthesise(source: str, family: str, read: str = "read_rtlil", top: str = "top") -> dict:
    """Yosys's multipliers, memory bits, and the family's cells for a design's text."""
    chip = counted_family(family)
    script = f"""
        {read} design
        hierarchy -top {top}; proc; flatten -noscopeinfo; chformal -remove; opt_expr
        tee -q -o elaborated.json stat -json
        {TRUST_RAMS}
        expose -evert t:$mem_v2
        {chip.counting_script(top)}
        tee -q -o mapped.json stat -json {"-tech cmos" if chip is CMOS else ""}
    """

    def measure(folder: Path) -> list[Any]:
        (folder / "design").write_text(source, encoding="utf-8")
        yosys(script, folder)
        reports = (folder / f"{stage}.json" for stage in ("elaborated", "mapped"))
        return [json.loads(report.read_text(encoding="utf-8"))["design"] for report in reports]

    elaborated, mapped = remembered("synthesis", [source, script], measure)
    counts = {name: 0 for name, _ in chip.cells.values()}
    for cell, number in mapped["num_cells_by_type"].items():
        for pattern, (name, each) in chip.cells.items():
            counts[name] += number * each * bool(re.fullmatch(pattern, cell))
    if chip is CMOS:  # the figure would end in + if Yosys did not know the size of some cell
        counts["logic_transistors"] = int(mapped["estimated_num_transistors"])
    multipliers = elaborated["num_cells_by_type"].get("$mul", 0)
    return counts | {"multipliers": multipliers, "memory_bits": elaborated["num_memory_bits"]}


class _EngineAlone(wiring.Component):
    """A core from its aligned frames on."""

    def __init__(self, image: Image) -> None:
        self._engine = Engine(image.engine, Cells())
        self._memory = ImageMemory(image.engine, image, Cells())
        super().__init__({name: self._engine.signature.members[name] for name in ("i", "o")})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.engine, m.submodules.memory = self._engine, self._memory
        wiring.connect(m, self._engine.image, self._memory.reader)
        for name in self.signature.members:
            wiring.connect(m, wiring.flipped(getattr(self, name)), getattr(self._engine, name))
        return m


def _spec(network: Shaped) -> NetworkSpec:
    if isinstance(network, NetworkSpec):
        return network
    return (network if isinstance(network, Network) else network.network).spec


def get_weight_bits(network: Shaped) -> tuple[int, ...]:
    """Each layer's width. A bare shape has 8 bits in every layer."""
    if isinstance(network, NetworkSpec):
        return (MAX_WEIGHT_BITS,) * len(network.layers)
    return network.weight_bits


def stand_in(spec: NetworkSpec, weight_bits: Sequence[int] | None = None) -> SequenceModel:
    """An untrained model of any shape, for a core that starts at frames."""
    return SequenceModel(
        scaling=Scaling(centres=(0.0,) * spec.features, gains=(1.0,) * spec.features),
        segmentation=TraceSpec(depth=0),
        network=random_network(spec, weight_bits=weight_bits),
        labels=tuple(f"class{index}" for index in range(spec.classes)),
    )


def _image(model: AnyModel, lanes: int) -> Image:
    return compile_image(model, fitting_engine(model, lanes))


def calculate(network: Shaped, lanes: int = DEFAULT_LANES) -> Counts:
    """The zone engine's counts that follow from the layout alone. It takes milliseconds."""
    spec = _spec(network)
    image = _image(stand_in(spec, get_weight_bits(network)), lanes)
    engine = image.engine
    memories = (
        (engine.zones, zone_bytes(engine)),
        (engine.biases, 2),
        (engine.weight_rows, lanes),
        (engine.rows, lanes),
    )
    bits = sum(8 * max(rows, 2) * width for rows, width in memories)
    bits += 2 * CURVE_BITS * engine.sigmoids  # an engine has both
    return Counts(
        weights=spec.weights, multipliers=lanes, memory_bits=bits, cycles=image.network_cycles
    )


def network_cycles(design: NetworkSpec | ContinuousModel, lanes: int = DEFAULT_LANES) -> int:
    """Calculated. A continuous model's depend on the sound, so they are the most for a step."""
    model = stand_in(design) if isinstance(design, NetworkSpec) else design
    return _image(model, lanes).network_cycles


def calculate_parallel(network: Shaped, macs: Sequence[int] | None = None) -> Counts:
    """The same for the zone-parallel design."""
    spec = _spec(network)
    stages, bits = parallel.plan(spec, macs), 0
    for stage, layer in zip(stages, random_network(spec).layers, strict=True):
        stores = np.empty((stage.store_length, stage.stores), np.int8)
        memories = (stores, *stage.columns(layer))
        bits += sum(8 * max(len(memory), 2) * memory[0].nbytes for memory in memories)
        bits += CURVE_BITS * stage.macs * stage.curved
    return Counts(
        weights=spec.weights,
        multipliers=sum(stage.macs for stage in stages),
        memory_bits=bits,
        cycles=parallel.network_cycles(spec, stages),
    )


def _measure(
    network: Shaped,
    family: str,
    name: str,
    design: Callable[[SequenceModel], wiring.Component],
    check: Callable[[SequenceModel], CoreCheck | ParallelCheck],
) -> Counts:
    """Elaborating a large memory takes seconds, so the cache is asked before that is done."""
    counted_family(family)
    spec, weight_bits = _spec(network), get_weight_bits(network)

    def measure(_: Path) -> dict[str, int]:
        model = stand_in(spec, weight_bits)
        source = rtlil.convert(design(model), emit_src=False)
        cycles = remembered("cycles", [source], lambda _: _simulated_cycles(model, check(model)))
        return synthesise(source, family) | {"cycles": cycles}

    key = [repr((spec, weight_bits)), name, family.lower(), code(*GENERATOR)]
    counts = remembered("counts", key, measure)
    return for_family(family, weights=spec.weights, measured=True, **counts)


def _simulated_cycles(model: SequenceModel, check: CoreCheck | ParallelCheck) -> int:
    spec = model.network.spec
    word = np.random.default_rng(0).integers(0, 128, (spec.frames, spec.features), np.uint8)
    outcome = check.frames([word])
    if outcome.mismatches:
        raise CheckError(f"the gateware differs from the model: {outcome.first_mismatch}")
    return outcome.network_cycles


def count(network: Shaped, lanes: int = DEFAULT_LANES, family: str = "ice40") -> Counts:
    """Synthesise and simulate the smallest zone engine for this shape, or find it in the cache."""
    return _measure(
        network,
        family,
        f"{lanes} lanes",
        lambda model: _EngineAlone(_image(model, lanes)),
        lambda model: CoreCheck(model, lanes=lanes, audio=False),
    )


def count_core(
    model: AnyModel, lanes: int = DEFAULT_LANES, family: str = "ice40", audio: bool = True
) -> Counts:
    """Synthesise the core that `export` writes, or find it in the cache.

    Its cycles are calculated: the most from the end of a word, or of a step, to the result.
    """
    image = _image(model, lanes)

    def measure(_: Path) -> dict[str, int]:
        core = Core.for_model(model, lanes, audio)
        return synthesise(rtlil.convert(core, emit_src=False), family)

    design = repr((core_front_end(model, audio), image.engine, audio))
    counts = remembered("counts", [design, family.lower(), code(*GENERATOR)], measure)
    cycles = image.result_cycles
    return for_family(family, weights=model.weights, cycles=cycles, measured=True, **counts)


def count_continuous(
    model: ContinuousModel, lanes: int = DEFAULT_LANES, family: str = "ice40"
) -> Counts:
    """The model's core from its frames on, with the cycles of its network."""
    whole = count_core(model, lanes, family, audio=False)
    return replace(whole, cycles=network_cycles(model, lanes))


def count_parallel(
    network: Shaped, macs: Sequence[int] | None = None, family: str = "ice40"
) -> Counts:
    """The same for the zone-parallel design. `model.parallel.plan` explains `macs`."""
    spec = _spec(network)
    return _measure(
        spec,
        family,
        f"{[stage.macs for stage in parallel.plan(spec, macs)]} MACs",
        lambda model: ZoneParallel(model, macs),
        lambda model: ParallelCheck(ZoneParallel(model, macs)),
    )
