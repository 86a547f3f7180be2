import numpy as np
from board_bench import simulate
from scalynet.hdl.device.status import LOW_BITS, Tally
from scalynet.model.formats.protocol import FIELDS, Report


def test_a_tally_stands_still_and_loses_no_event():
    dut, rng = Tally("overruns"), np.random.default_rng(0)

    async def bench(ctx):
        counted = 0
        ctx.set(dut.event, 1)
        for events in [*rng.integers(1, 1 << LOW_BITS, 20).tolist(), *[(1 << LOW_BITS) - 1] * 3]:
            shown = ctx.get(dut.value)
            for still, cycles in ((1, events), (0, 1)):
                assert ctx.get(dut.value) == shown
                ctx.set(dut.still, still)
                ctx.set(dut.event, still)
                await ctx.tick().repeat(cycles)
            counted += events
            assert ctx.get(dut.value) == counted

    simulate(dut, bench)


def test_no_report_keeps_a_tally_still_for_too_long():
    # The frame before ends with an escaped byte and CRC and a flag. This one has a flag and a name.
    longest = 7 + 2 + 2 * sum(FIELDS[Report.STATUS].values())
    assert longest / 2 < 1 << LOW_BITS
