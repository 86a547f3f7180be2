"""The stacker."""

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.continuous.stack import MEAN_BITS, ROW_FRAMES, STEP_FRAMES
from ..lib.parts import MakeRam, count, ram, state_machine
from ..lib.streams import ELEMENT, FEATURE


class Stacker(wiring.Component):
    """Bit-exact `model.continuous.stack.Stacker`. Each output takes three cycles.

    It keeps no frames: each feature is passed on as it comes, and the means follow a step's last.

    Ports:
        i: every frame's features.
        o: a row of signed bytes for each step.
        level: the last frame's loudest band.
    """

    i: stream.Interface
    o: stream.Interface
    level: Signal

    def __init__(self, bands: int, ram: MakeRam = ram) -> None:
        self.bands, self.ram = bands, ram
        ports = {"i": In(stream.Signature(FEATURE)), "o": Out(stream.Signature(ELEMENT))}
        super().__init__(ports | {"level": Out(8)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        read, write = self.ram(m, "means", 8 + MEAN_BITS, self.bands)
        band = Signal(range(self.bands))
        place = Signal(range(ROW_FRAMES))
        begun = Signal()  # until then, the memory holds anything
        value = Signal(8, reset_less=True)
        gap = Signal(range(-255, 256), reset_less=True)
        loudest = Signal(8)
        feature, mean = self.i.payload.value, read.data[MEAN_BITS:]
        last_band, giving_means = band == self.bands - 1, place == STEP_FRAMES

        m.d.comb += [
            read.addr.eq(band),
            write.addr.eq(band),
            write.data.eq(Mux(begun, read.data + gap, value)),
            self.o.payload.value.eq(value ^ 128),
            self.o.payload.last.eq(giving_means & last_band),
        ]
        with state_machine(m, "stacker"):
            with m.State("READ"), m.If(self.i.valid | giving_means):
                m.next = "GAP"

            with m.State("GAP"):
                m.d.comb += self.i.ready.eq(~giving_means)
                m.d.sync += [value.eq(Mux(giving_means, mean, feature)), gap.eq(feature - mean)]
                with m.If(~giving_means & (feature > loudest)):
                    m.d.sync += loudest.eq(feature)
                m.next = "OFFER"

            with m.State("OFFER"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.d.comb += write.en.eq(~giving_means)
                    count(m, band, self.bands)
                    with m.If(last_band):
                        count(m, place, ROW_FRAMES)
                        m.d.sync += begun.eq(1)
                    with m.If(last_band & ~giving_means):
                        m.d.sync += [self.level.eq(loudest), loudest.eq(0)]
                    m.next = "READ"
        return m
