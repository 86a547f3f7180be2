"""Carries out the host's commands. See docs/reference/protocol.md."""

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.formats.protocol import ARGUMENT_BYTES, HOST_TICKS, Command, Mode
from ..lib.parts import above, register
from ..lib.streams import SAMPLE, flow
from .framing import Deframer

FRAME_BYTES = 1 + ARGUMENT_BYTES + 2


class Commands(wiring.Component):
    """Nothing in a frame takes effect before its length and CRC are known to be right.

    An argument is used up in 66 cycles, so bytes must come at least 34 cycles apart.

    Ports:
        i: bytes from the host.
        tick: a pulse every TICK_SAMPLES.
        mode, token: as the host last gave them.
        samples, bits: the host's audio, and the container that it uploads.
        begin, uploading: an upload starts, and has not yet been ended or given up.
        retuning: with `begin`, that upload leaves the actions as they are.
        stray: a DATA command came with no upload open.
        silent: a pulse for every HOST_TICKS without a command.
        restart: the mode changed or an upload starts, so the signal path must start afresh.
        asked: the host wants a status report.
        bad: a frame was not understood.
    """

    i: stream.Interface
    samples: stream.Interface
    bits: stream.Interface
    tick: Signal
    mode: Signal
    token: Signal
    begin: Signal
    uploading: Signal
    retuning: Signal
    stray: Signal
    silent: Signal
    restart: Signal
    asked: Signal
    bad: Signal

    def __init__(self, key: int) -> None:
        self.key = key
        streams = {"i": In(flow(8)), "samples": Out(flow(SAMPLE)), "bits": Out(flow(1))}
        names = ("begin", "uploading", "retuning", "stray", "silent", "restart", "asked", "bad")
        flags = dict.fromkeys(names, Out(1))
        super().__init__(streams | flags | {"tick": In(1), "mode": Out(len(Mode)), "token": Out(8)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.deframer = deframer = Deframer()
        wiring.connect(m, wiring.flipped(self.i), deframer.i)
        byte, end = deframer.o.payload, deframer.end

        seen = Signal(FRAME_BYTES + 1)  # a 1 is shifted in for each byte, so it cannot wrap
        command = Signal(range(len(Command)), reset_less=True)
        known = Signal(reset_less=True)
        argument = Signal(8 * ARGUMENT_BYTES, reset_less=True)
        with m.If(deframer.o.valid):
            m.d.sync += seen.eq(Cat(1, seen))
            with m.If(~seen[0]):
                m.d.sync += [command.eq(byte), known.eq(~above(byte, max(Command)))]
            with m.Elif(~seen[ARGUMENT_BYTES]):
                m.d.sync += argument.eq(Cat(byte, argument))
        with m.If(end.valid):
            m.d.sync += seen.eq(0)
        sound = end.payload & known & (seen[-2:] == 1)
        obey = register(m, end.valid & sound, "obey", reset=True)
        m.d.sync += self.bad.eq(end.valid & seen[0] & ~sound)

        silence = Signal(range(HOST_TICKS + 1))
        answer = Signal()
        m.d.sync += [self.begin.eq(0), self.restart.eq(0), answer.eq(0), self.asked.eq(answer)]
        with m.If(self.tick):
            m.d.sync += silence.eq(silence + 1)
            with m.If(silence == HOST_TICKS):
                m.d.sync += [self.restart.eq(self.mode.any()), self.mode.eq(0)]
                m.d.sync += self.uploading.eq(0)
                m.d.comb += self.silent.eq(1)

        # The argument leaves by its top, a bit in every second step.
        step = Signal(6)
        talk = Signal(reset_less=True)
        is_data = Signal()
        is_audio = Signal()
        with m.If(is_data | is_audio):
            m.d.sync += step.eq(step + 1)
            with m.If(step[0]):
                m.d.sync += argument.eq(argument << 1)
            with m.If(step.all()):
                m.d.sync += [is_data.eq(0), is_audio.eq(0)]
        m.d.comb += [
            self.bits.valid.eq(is_data & step[0]),
            self.bits.payload.eq(argument[-1]),
            self.samples.valid.eq(is_audio & (step[:5] == 0)),
            self.samples.payload.sample.eq(argument[16:]),
            self.samples.payload.talk.eq(talk),
        ]

        m.d.comb += self.retuning.eq(command == Command.RETUNE)
        ours = register(m, argument == self.key, "ours")
        with m.If(obey):
            m.d.sync += [silence.eq(0), self.uploading.eq(0)]
            with m.Switch(command):
                with m.Case(Command.ASK):
                    m.d.sync += [answer.eq(1), self.token.eq(argument[24:])]
                with m.Case(Command.SET):
                    m.d.sync += [answer.eq(1), self.token.eq(argument[24:])]
                    m.d.sync += [self.mode.eq(argument[16:]), self.restart.eq(1)]
                with m.Case(Command.BEGIN, Command.RETUNE):
                    m.d.sync += [s.eq(ours) for s in (self.begin, self.uploading, self.restart)]
                    with m.If(ours):
                        m.d.sync += self.mode.eq(0)
                with m.Case(Command.DATA):
                    m.d.sync += [is_data.eq(self.uploading), self.uploading.eq(self.uploading)]
                    m.d.comb += self.stray.eq(~self.uploading)
                with m.Default():
                    m.d.sync += [is_audio.eq(1), talk.eq(command == Command.TALK)]
        return m
