"""Proofs with Yosys's SAT solver.

Those of the buses are inductive, and so hold in every cycle. The others use tiny parameters, and
hold for every input sequence of the stated length. A cover shows that the sequences reach the case
in question.
"""

from dataclasses import replace

import pytest
from amaranth import Const, Signal
from bus_properties import make_bus_harness
from formal import Harness
from scalynet.hdl.bank import Energies, Resonators
from scalynet.hdl.bus.peripheral import BUSES, Peripheral
from scalynet.hdl.cells import Cells
from scalynet.hdl.core import Core
from scalynet.hdl.endpoint import Endpointer
from scalynet.hdl.lib.parts import fires, register
from scalynet.hdl.trace import Trace
from scalynet.model.endpoint import EndpointSpec
from scalynet.model.engine import EngineSpec
from scalynet.model.formats.image import compile_image, fitting_engine
from scalynet.model.recogniser import random_model
from scalynet.model.shape import NetworkSpec
from scalynet.model.trace import TraceSpec
from shapes import seeded_model, small_bank, small_front_end

pytestmark = pytest.mark.slow


class FreeProducts(Cells):
    """Any value may come out of a multiplier: that proves more, and spares the solver."""

    def __init__(self):
        self.free = []

    def multiply_add(self, m, name, a, b, c, enable, late=False):
        self.free.append(Signal(32, name=name))
        return self.free[-1].as_signed()


def test_resonators_keep_the_stream_rules(tmp_path):
    cells = FreeProducts()
    harness = Harness(Resonators(small_bank(), cells))
    harness.inputs += cells.free
    harness.stream_rules()
    harness.prove(tmp_path, cycles=22)


def test_energies_keep_the_stream_rules(tmp_path):
    harness = Harness(Energies(small_bank(hop=1)))
    harness.stream_rules()
    harness.prove(tmp_path, cycles=18)


def test_the_endpointer_keeps_the_stream_rules(tmp_path):
    spec = replace(EndpointSpec(), lead=1, wait=1, trial=3, longest=4)
    harness = Harness(block := Endpointer(spec, bands=2))
    harness.inputs.append(block.manual)
    begun = register(harness.m, Const(1), "begun")
    was_manual = register(harness.m, block.manual, "was_manual")
    harness.assumes["manual_changes_only_in_reset"] = ~begun | (block.manual == was_manual)
    harness.stream_rules()
    harness.covers["a_word_ends"] = fires(block.o) & block.o.payload.last
    harness.prove(tmp_path, cycles=30)


def test_the_word_buffer_stays_in_bounds_and_keeps_the_stream_rules(tmp_path):
    spec = replace(TraceSpec(), capacity=3, cap=3, slack=0)
    harness = Harness(block := Trace(spec, EngineSpec(features=1, frames=2)))
    m, inside = harness.m, harness.inside
    m.d.comb += block.frames.eq(2)
    harness.stream_rules()
    reader, writer = inside.submodules.word.read_ports[0], inside.submodules.word.write_ports[0]
    written, taken = Signal(4), Signal(6)
    with m.If(writer.en):
        m.d.sync += written.eq(written | 1 << writer.addr)
    with m.If(fires(block.i)):
        m.d.sync += taken.eq(taken + 1)
    with m.If(fires(block.o) & block.o.payload.last):
        m.d.sync += written.eq(0)
    harness.asserts["writes_are_in_bounds"] = ~writer.en | (writer.addr < 3)
    harness.asserts["only_written_rows_are_read"] = ~reader.en | (written >> reader.addr)[0]
    harness.asserts["no_read_in_a_write"] = ~(reader.en & writer.en)
    full = (written == 7) & fires(block.i) & (taken >= 3)
    harness.covers["an_over_long_word"] = full
    harness.covers["a_full_word_is_sent"] = (written == 7) & fires(block.o) & block.o.payload.last
    harness.prove(tmp_path, cycles=44)


def test_the_engine_keeps_the_stream_rules(tmp_path):
    spec = NetworkSpec(frames=1, features=4, hidden=(), classes=2)
    core = Core.for_model(random_model(spec, 0, small_front_end()), lanes=1, audio=False)
    harness = Harness(engine := core.engine)
    harness.inputs += [engine.image.weights, engine.image.bias]
    harness.m.submodules.memory = memory = core.memory
    harness.m.d.comb += [
        memory.reader.rewind.eq(engine.image.rewind),
        memory.reader.fetch.eq(engine.image.fetch),
        engine.image.zone.eq(memory.reader.zone),
    ]
    harness.stream_rules()
    harness.asserts["no_word_while_a_result_waits"] = ~(engine.o.valid & engine.i.ready)
    harness.prove(tmp_path, cycles=26)


def make_peripheral(bus):
    """It has both causes of wait states: the model's loader, and a restart on a change of mode."""
    model = seeded_model(0)
    image = compile_image(model, fitting_engine(model))
    return Peripheral(image, bus, audio=True, loadable=True, microphone=None, hundredths=50)


@pytest.mark.parametrize("bus", BUSES)
def test_the_bus_follows_its_protocol_and_flags_every_lost_result(bus, tmp_path):
    harness = make_bus_harness(make_peripheral(bus))
    harness.asserts = {name: x for name, x in harness.asserts.items() if "latency" not in name}
    harness.prove_by_induction(tmp_path, max_depth=10)


@pytest.mark.parametrize("bus", BUSES)
def test_the_bus_answers_within_its_latency(bus, tmp_path):
    """This needs a deeper induction, which is fast only without the result queue's assertions."""
    harness = make_bus_harness(make_peripheral(bus))
    harness.asserts = {name: x for name, x in harness.asserts.items() if "latency" in name}
    harness.prove_by_induction(tmp_path, max_depth=20)


@pytest.mark.parametrize("bus", BUSES)
def test_the_bus_proof_reaches_its_covers(bus, tmp_path):
    harness = make_bus_harness(make_peripheral(bus))
    harness.asserts = {}
    harness.prove(tmp_path, cycles=20)


def test_induction_finds_a_counterexample_and_does_not_accept_a_bounded_result(tmp_path):
    for limit, message in ((2, r"violates \['below_limit'\]"), (200, "not inductive at 4")):
        harness = Harness(Endpointer(EndpointSpec(), bands=2))
        harness.m.d.sync += (counter := Signal(8)).eq(counter + 1)
        harness.asserts["below_limit"] = counter < limit
        with pytest.raises(AssertionError, match=message):
            harness.prove_by_induction(tmp_path, max_depth=4)


def test_a_false_claim_and_an_empty_cover_both_fail(tmp_path):
    harness = Harness(block := Endpointer(EndpointSpec(), bands=2))
    harness.stream_rules()
    harness.covers = {"too_soon": block.o.valid}
    with pytest.raises(AssertionError, match="too_soon"):
        harness.prove(tmp_path, cycles=4)
    harness = Harness(block := Endpointer(EndpointSpec(), bands=2))
    harness.stream_rules()
    harness.covers, harness.asserts["never_ready"] = {}, ~block.i.ready
    with pytest.raises(AssertionError, match="never_ready"):
        harness.prove(tmp_path, cycles=5)
