"""A sequence that exceeds the core's buffer is flagged and rejected, on every interface."""

import re
import subprocess

import numpy as np
import pytest
from blocks import run_block
from exports import bench
from scalynet.hdl.core import Core
from scalynet.model.formats.result import flag_overflows, pack_results
from scalynet.sim.check import word_steps
from scalynet.sim.export import export
from scalynet.sim.stages import results_of
from shapes import seeded_sequence_model

MODEL = seeded_sequence_model(0, 2)  # it accepts every sequence that fits
CAPACITY = MODEL.trace.capacity


def test_the_overflow_bit_is_pinned():
    rows = flag_overflows([[5, 200, 1], [5, 200, 1]], [False, True])
    assert pack_results(rows).tolist() == [0x1C805, 0x2C805]


@pytest.mark.parametrize("lanes", [4, 9])
def test_an_accepted_result_is_the_models_result(lanes):
    """Stalls make a result wait while the next sequence, with the other flag, fills the buffer."""
    rng = np.random.default_rng(0)
    lengths = [CAPACITY, CAPACITY + 1, 1, 4 * CAPACITY, CAPACITY + 2, CAPACITY - 1, 250, 2]
    sequences = [rng.normal(0.5, 0.4, (length, 2)) for length in lengths]
    frames = [MODEL.scaling.to_bytes(sequence, len(sequence)) for sequence in sequences]
    aborted = word_steps(frames[3], ends=False)  # `first` must discard its overflow too
    program = np.concatenate([aborted, *map(word_steps, frames)])
    core = Core.for_model(MODEL, lanes, audio=False)
    transfers = run_block(core, [program], stalls=60, drain=5000)[0]["o"]
    overflow_bit = core.o.payload.shape()["overflow"].offset
    flags = np.unpackbits(transfers.data, axis=1, bitorder="little")[:, overflow_bit]
    assert flags.tolist() == [length > CAPACITY for length in lengths]
    for sequence, flag, row in zip(sequences, flags, results_of(transfers, core.spec), strict=True):
        expected = MODEL.classify(sequence)
        assert expected.accepted
        assert row.tolist() == ([*row[:2], 0] if flag else [expected.index, expected.margin, 1])


DRIVER_TEST = """
#include "ear.h"
int main(void) {
    uint32_t registers[EAR_SPAN / 4] = {0};
    struct ear_result first, second;
    registers[EAR_RESULT / 4] = 0x60000;
    ear_take(registers, &first);
    registers[EAR_RESULT / 4] = 0x30000;
    ear_take(registers, &second);
    return !(first.overflow && !first.accepted && !second.overflow && second.accepted
             && EAR_CAPACITY_FRAMES == 32 && EAR_FEATURES_PER_FRAME == 2);
}
"""


@pytest.mark.parametrize("bus", [None, "wishbone", "axi-lite"])
def test_each_interface_reports_the_overflow(bus, tmp_path):
    files = export(MODEL, tmp_path, name="ear", bus=bus, lanes=4)
    expected = re.findall(r"expected_results\[\d\] = 24'h(\w\w)", files.testbench.read_text())
    assert expected == ["01", "02", "01", "01"]  # bit 16 is accepted, and bit 17 is overflow
    assert bench(files).stdout.startswith("PASS")
    if bus:
        (tmp_path / "main.c").write_text(DRIVER_TEST)
        subprocess.run(["cc", "-Wall", "-Werror", "main.c"], cwd=tmp_path, check=True)
        subprocess.run([tmp_path / "a.out"], check=True)
