import pytest
from board_bench import collector, simulate
from scalynet.hdl.device.uart import Receiver, Transmitter

DATA = [0x00, 0xFF, 0x55, 0xAA, 0x80, 0x01, 0x7E]


def levels(data):
    return [bit for byte in data for bit in (0, *(byte >> i & 1 for i in range(8)), 1)]


def receive(line, cycles):
    dut, heard = Receiver(25), []

    async def bench(ctx):
        await ctx.tick().repeat(5)
        for n, level in enumerate([*line, 1]):
            ctx.set(dut.rx, level)
            await ctx.tick().repeat(round((n + 1) * cycles) - round(n * cycles))

    simulate(dut, bench, collector(dut.o, heard))
    return heard


@pytest.mark.parametrize("error", [-0.035, 0, 0.035])
def test_back_to_back_bytes_all_arrive(error):
    assert receive(levels(DATA), 25 * (1 + error)) == DATA


def test_a_glitch_and_a_break_give_nothing():
    fifths = [0, *[1] * 60, *[0] * 170, 1, *[1] * 4]
    assert receive(fifths + [bit for bit in levels([0x42]) for _ in range(5)], 5) == [0x42]


def test_bytes_leave_back_to_back():
    dut, line = Transmitter(5), []

    async def bench(ctx):
        ctx.set(dut.i.valid, 1)
        for byte in DATA:
            ctx.set(dut.i.payload, byte)
            await ctx.tick().until(dut.i.ready)
        ctx.set(dut.i.valid, 0)
        await ctx.tick().repeat(70)

    async def watch(ctx):
        async for _, _, level in ctx.tick().sample(dut.tx):
            line.append(level)

    simulate(dut, bench, watch)
    start, wanted = line.index(0), [bit for bit in levels(DATA) for _ in range(5)]
    assert line[start:] == wanted + [1] * (len(line) - start - len(wanted))
