from amaranth import Module
from board_bench import pulse, simulate
from scalynet.hdl.device.actions import Actions
from scalynet.hdl.device.scratch import SCRATCH, share
from scalynet.model.formats.container import MAX_RULES, Effect, Rule
from scalynet.model.formats.protocol import PULSE_TICKS, WAKE_TICKS


def check(rules, script):
    """Each step is a word, or a negative count of ticks, and the pins after it.

    Gives the pins and the wake window at each move.
    """
    dut, reported = Actions(16), [(0, 0)]

    async def report(ctx):
        async for _, _, moved, *levels in ctx.tick().sample(dut.moved, dut.pins, dut.awake):
            assert moved == (tuple(levels) != reported[-1])
            reported.extend([tuple(levels)] * moved)

    async def bench(ctx):
        table = b"".join(rule.to_bytes() for rule in rules).ljust(2 * MAX_RULES, b"\0")
        for byte in table + bytes([0, Effect.ON << 3]) * 5:  # what follows the table is no rule
            await pulse(ctx, dut.header, byte)
        assert ctx.get(dut.pins) == 0
        for step, pins in script:
            if step >= 0:
                await pulse(ctx, dut.word, step, gap=2 * MAX_RULES + 5)
            else:
                ctx.set(dut.tick, 1)
                await ctx.tick().repeat(-step)
                ctx.set(dut.tick, 0)
                await ctx.tick().repeat(2)
            assert ctx.get(dut.pins) == pins, step

    m = Module()
    m.submodules.dut = dut
    share(m, SCRATCH.create(), dut.table, checked=True)
    simulate(m, bench, report)
    return reported[1:]


def test_each_effect():
    rules = [Rule(1, Effect.ON, 0), Rule(2, Effect.OFF, 0), Rule(3, Effect.TOGGLE, 7)]
    rules += [Rule(4, Effect.PULSE, 2), Rule(2, Effect.OFF, 2)]
    script = [(0, 0), (1, 1), (1, 1), (3, 0x81), (3, 1), (4, 5), (1 - PULSE_TICKS, 5), (-1, 1)]
    check(rules, [*script, (-300, 1), (4, 5), (2, 0)])


def test_the_last_rule_of_a_full_table_fires():
    check([Rule(9, Effect.ON, 1)] * (MAX_RULES - 1) + [Rule(5, Effect.ON, 3)], [(5, 8), (9, 10)])


def test_actions_wait_for_the_wake_word_and_its_timer_does_not_wrap():
    rules = [Rule(0, Effect.WAKE), Rule(0, Effect.ON, 1, True), Rule(1, Effect.TOGGLE, 0, True)]
    script = [(1, 0), (0, 2), (1, 3), (1 - WAKE_TICKS, 3), (1, 2), (-1, 2), (1, 2), (-2, 2)]
    reported = check(rules, [*script, (1, 2), (-128, 2), (1, 2), (0, 2), (1, 3)])
    assert reported == [(0, 1), (2, 1), (3, 1), (2, 1), (2, 0), (2, 1), (3, 1)]
