"""The matcher."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.continuous.match import CLEARED, HASTE, SCORE_SHIFT, SUM_BITS
from ...model.engine import bits
from ...model.formats.image import MATCH_CYCLES
from ..lib.parts import MakeRam, fires, ram, register
from ..lib.streams import SCORE, ZONE_SCORE

ZERO = 1 << SUM_BITS - 1  # sums are offset by this, so that they compare as unsigned
CHOOSE, ADD, COMPARE, LAST, RECENT = 0, 1, 2, 4, 6  # the cycle in which each part of a zone starts


class Matcher(wiring.Component):
    """Bit-exact `model.continuous.match`. A zone takes MATCH_CYCLES cycles.

    Its memory is a byte wide, so that it can be the word buffer of the other mode. `path` starts as
    the zone before's `recent`, and becomes this zone's `best`. It then turns a byte at a time: once
    to be compared with `last`, once to replace it and keep the better of the two, and once to be
    exchanged with `recent`.

    Ports:
        i: each zone's score, for up to `zones` zones a step.
        o: each phrase's score, with `last` on a step's last.
        clear: as that is taken, clears every sum.
    """

    i: stream.Interface
    o: stream.Interface
    clear: Signal

    def __init__(self, zones: int, ram: MakeRam = ram) -> None:
        self.zones, self.ram = zones, ram
        ports = {"i": In(stream.Signature(ZONE_SCORE)), "o": Out(stream.Signature(SCORE))}
        super().__init__(ports | {"clear": In(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        read, write = self.ram(m, "paths", 8, 4 * self.zones)
        zone = Signal(bits(self.zones))
        cycle = Signal(range(MATCH_CYCLES))
        cleared = Signal(init=1)  # in this step, whatever the memory holds
        path = Signal(SUM_BITS, init=ZERO)
        # What is compared is kept inverted, since a carry chain only adds.
        not_hasty = Signal(SUM_BITS, init=(1 << SUM_BITS) - 1)  # the zone before's moved - HASTE
        beats_last = Signal()
        phrase_ends = Signal(reset_less=True)
        score, low = self.i.payload.value, path[:8]

        # A byte is addressed two cycles before it is used.
        m.d.comb += read.addr.eq(Cat(cycle[0], cycle[2], zone))
        blank = Mux(cycle[0], *(ZERO + CLEARED).to_bytes(2, "little"))
        not_stored = register(m, ~Mux(cleared, blank, read.data), "not_stored")
        m.d.comb += [write.addr.eq(Cat(cycle[:2], zone)), write.data.eq(low)]
        m.d.comb += write.en.eq(cycle[2])
        unhurried = register(m, (path + not_hasty)[SUM_BITS], "unhurried")

        with m.If((cycle != CHOOSE) | (self.i.valid & ~self.o.valid)):
            m.d.sync += cycle.eq(cycle + 1)
        with m.Switch(cycle):
            with m.Case(ADD):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += [
                    path.eq(Mux(unhurried, path, ~not_hasty) + score),
                    not_hasty.eq(~(path + (score - HASTE))),
                    phrase_ends.eq(self.i.payload.last),
                    self.o.payload.last.eq(self.i.payload.final),
                ]
            with m.Case(COMPARE, COMPARE + 1):  # the carry into the low byte only settles a tie
                m.d.sync += beats_last.eq((Cat(beats_last, low) + Cat(1, not_stored))[9])
                m.d.sync += path.eq(Cat(path[8:], low))
            with m.Case(LAST, LAST + 1):
                m.d.sync += path.eq(Cat(path[8:], Mux(beats_last, low, ~not_stored)))
            with m.Case(RECENT, RECENT + 1):
                m.d.sync += path.eq(Cat(path[8:], ~not_stored))

        with m.If(cycle == COMPARE):
            sign, shifted = ~path[-1], path[SCORE_SHIFT:-1]
            fits = shifted[7:] == sign.replicate(len(shifted) - 7)
            saturated = Cat(Mux(fits, shifted[:7], (~sign).replicate(7)), sign)
            m.d.sync += self.o.payload.value.eq(saturated)
        with m.If(cycle == MATCH_CYCLES - 1):
            m.d.sync += zone.eq(Mux(self.o.payload.last, 0, zone + 1))
            with m.If(phrase_ends):
                m.d.sync += [self.o.valid.eq(1), path.eq(ZERO), not_hasty.eq(not_hasty.init)]
        with m.If(fires(self.o)):
            m.d.sync += self.o.valid.eq(0)
            with m.If(self.o.payload.last):
                m.d.sync += cleared.eq(self.clear)
        return m
