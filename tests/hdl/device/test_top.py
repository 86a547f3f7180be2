"""The top level's counters and timers, with a bench in place of the core and the loader."""

import gc
import warnings

from board_bench import MODEL, Hollow, pulse, simulate
from scalynet.boards.design import design
from scalynet.hdl.device.top import Top
from scalynet.model.formats.protocol import Command, Deframer, Mode, Report, commands, frame, unpack
from scalynet.sim.board import slowed


class Rig:
    def __init__(self):
        self.top = top = Top(slowed(design(MODEL, "icebreaker", mic="inmp441").spec))
        with warnings.catch_warnings(action="ignore"):  # of the parts that go unused
            top.core, top.boot.loader, top.microphone = map(
                Hollow, (top.core, top.boot.loader, top.microphone)
            )
            gc.collect()
        self.reports = []

    def run(self, bench):
        top, deframer = self.top, Deframer()

        async def start(ctx):
            for signal in (top.run, top.boot.loader.good, top.boot.loader.done):
                ctx.set(signal, 1)
            await ctx.tick().repeat(10)
            await bench(ctx)

        async def read(ctx):
            async for _, _, *port in ctx.tick().sample(
                top.framer.o.valid, top.framer.o.ready, top.framer.o.payload
            ):
                if port[0] and port[1]:
                    self.reports += map(unpack, deframer.feed(bytes(port[2:])))

        simulate(top, start, read)

    async def send(self, ctx, data):
        for byte in data:
            for bit in (0, *(byte >> i & 1 for i in range(8)), 1):
                ctx.set(self.top.rx, bit)
                await ctx.tick().repeat(4)

    async def ask(self, ctx, command=Command.ASK, mode=0):
        self.reports.clear()
        await self.send(ctx, commands(command, bytes([0, mode])))
        await ctx.tick().repeat(2800)
        return self.reports[-1][1]


def test_samples_overruns_and_bad_frames_count_across_their_wraps():
    rig = Rig()
    top = rig.top

    async def bench(ctx):
        for tally in top.tallies.values():
            ctx.set(tally.running, -2)
            ctx.set(tally.value, -2)
        for ready, count in ((1, 3), (0, 6)):  # one of the six waits, and is not lost
            ctx.set(top.core.i.ready, ready)
            for sample in range(1, count + 1):
                await pulse(ctx, top.microphone.o, sample)
        assert ctx.get(top.core.i.payload.sample) == 1  # the one that waits has not changed
        await rig.send(ctx, b"a\x7e" * 4)
        status = await rig.ask(ctx)
        assert (status["samples"], status["overruns"], status["bad_frames"]) == (1, 3, 2)

    rig.run(bench)


def test_a_long_frame_does_not_wrap_the_byte_count():
    rig = Rig()

    async def bench(ctx):
        for length in (4, 6, 13, 21):
            await rig.send(ctx, frame(bytes([Command.SET, 0, Mode.MONITOR]).ljust(length, b"\0")))
        status = await rig.ask(ctx)
        assert (status["mode"], status["bad_frames"]) == (0, 4)

    rig.run(bench)


def test_the_actions_and_the_reports_never_meet_in_their_ram():
    rig = Rig()
    core, header = rig.top.core, rig.top.boot.loader.header

    async def bench(ctx):
        ctx.set(core.o.payload.accepted, 1)
        for _ in range(2):  # the second report starts while the first word's rules are read
            await pulse(ctx, core.scores, {"value": 5})
            ctx.set(core.o.valid, 1)
            await ctx.tick().until(core.o.ready)
            ctx.set(core.o.valid, 0)
        await ctx.tick().repeat(300)
        assert [(kind, rest) for kind, _, rest in rig.reports] == [(Report.WORD, b"\5")] * 2

        await rig.send(ctx, commands(Command.SET, bytes([0, Mode.MONITOR])))
        await rig.send(ctx, commands(Command.BEGIN, rig.top.spec.key.to_bytes(4)))
        await ctx.tick().repeat(20)
        ctx.set(rig.top.microphone.o.valid, 1)
        await pulse(ctx, header, 0)

    rig.run(bench)
