from dataclasses import replace

import pytest
from scalynet.boards.families import FAMILIES
from scalynet.model.network import random_network
from scalynet.model.recogniser import random_model
from scalynet.model.shape import LayerSpec, NetworkSpec
from scalynet.sim.export import export
from scalynet.studies.support import counts

LAYER = LayerSpec(width=3, zone=2, overlap=1, activation="sigmoid")
SPEC = NetworkSpec(frames=3, features=4, hidden=(LAYER,), classes=2)
UNMEASURED = {"luts": None, "flip_flops": None, "dsp": None, "measured": False}
# Eight LUTs and flip-flops, a multiplier, and 16 bytes.
KNOWN = """
module top(input clk, input [7:0] a, b, input [3:0] i, j, output reg [7:0] x, y, output [15:0] p);
  reg [7:0] bytes [0:15];
  always @(posedge clk) x <= a ^ b;
  always @(posedge clk) bytes[i] <= a;
  always @* y = bytes[j];
  assign p = a * b;
endmodule
"""


@pytest.mark.parametrize("family", FAMILIES)
def test_a_circuit_of_known_size(family):
    found = counts.synthesise(KNOWN, family, "read_verilog")
    assert found == {"luts": 8, "flip_flops": 8, "dsp": 1, "multipliers": 1, "memory_bits": 128}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.slow
def test_an_adder_counts_a_lut_a_bit_in_every_family(family):
    adder = "module top(input [15:0] a, b, output [15:0] y); assign y = a + b; endmodule"
    assert counts.synthesise(adder, family, "read_verilog")["luts"] == 16


def test_transistors_are_those_of_the_textbook():
    """Four NANDs and a NOR of 4, an inverter of 2, a flip-flop of 16, and 6 for each bit."""
    circuit = """
    module top(input clk, c, d, e, input [3:0] a, b, i, output [3:0] x, output y, z, output reg q,
               output [7:0] r);
      reg [7:0] bytes [0:15];
      always @(posedge clk) bytes[a] <= {a, b};
      assign x = ~(a & b), y = ~(c | d), z = ~e, r = bytes[i];
      always @(posedge clk) q <= c;
    endmodule
    """
    found = counts.for_family(
        "cmos", weights=0, cycles=0, **counts.synthesise(circuit, "cmos", "read_verilog")
    )
    assert (found.gates, found.flip_flops, found.luts) == (6, 1, None)
    assert (found.logic_transistors, found.transistors) == (38, 38 + 6 * 128)


@pytest.mark.slow
def test_a_whole_core_is_the_exported_one(tmp_path):
    model = random_model(SPEC)
    files = export(model, tmp_path, lanes=2)
    text = "".join(path.read_text() for path in files.sources)
    exported = counts.synthesise(text, "cmos", "read_verilog", files.top)
    core, network = counts.count_core(model, 2, "cmos"), counts.count(model, 2, "cmos")
    assert core.multipliers == exported["multipliers"] > network.multipliers
    # Read from Verilog, the memories' output registers count as logic.
    for key in ("memory_bits", "logic_transistors"):
        assert getattr(network, key) < getattr(core, key) == pytest.approx(exported[key], rel=0.1)


def test_calculated_counts_equal_the_measured_ones(monkeypatch):
    measured = counts.count(SPEC, 3)
    assert (measured.measured, measured.dsp, measured.weights) == (True, 3, 60)
    assert measured.luts > 100 and measured.flip_flops > 100
    assert replace(measured, **UNMEASURED) == counts.calculate(SPEC, 3)

    # Any model of the shape now comes from the cache, with nothing elaborated.
    monkeypatch.delattr(counts, "rtlil")
    assert counts.count(random_model(SPEC, seed=7), 3, "ICE40") == measured


@pytest.mark.slow
@pytest.mark.parametrize("tied", [False, True])
def test_so_do_those_of_the_zone_parallel_design(tied):
    spec = replace(SPEC, frames=4, hidden=(replace(LAYER, tied=tied),))
    measured = counts.count_parallel(spec, family="gowin")
    assert measured.multipliers == measured.dsp == 3 + 2
    assert replace(measured, **UNMEASURED) == counts.calculate_parallel(spec)


def test_memory_is_counted_with_the_packing():
    packed = counts.calculate(random_network(SPEC, weight_bits=[4, 2]), lanes=1)
    unpacked = counts.calculate(SPEC, lanes=1)
    assert unpacked.memory_bits - packed.memory_bits == 48 * 4 + 12 * 6
    assert packed.cycles == unpacked.cycles


def test_an_unknown_family_is_named():
    with pytest.raises(ValueError, match="gowin, xilinx, cmos, not 'intel'"):
        counts.count(SPEC, family="intel")
