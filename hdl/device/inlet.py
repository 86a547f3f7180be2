"""Between a source of samples that cannot wait and the core."""

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..lib.parts import register
from ..lib.streams import SAMPLE, flow


class Inlet(wiring.Component):
    """Holds one sample, unchanged, until it is taken.

    Ports:
        i, o: samples.
        lost: a sample came while the one before still waited, and was dropped.
    """

    i: stream.Interface
    o: stream.Interface
    lost: Signal

    def __init__(self) -> None:
        ports = {"i": In(flow(SAMPLE)), "o": Out(stream.Signature(SAMPLE)), "lost": Out(1)}
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        free = ~self.o.valid | self.o.ready
        with m.If(free):
            m.d.sync += self.o.valid.eq(self.i.valid)
        m.d.comb += self.o.payload.eq(register(m, self.i.payload, "waiting", enable=free))
        m.d.comb += self.lost.eq(self.i.valid & ~free)
        return m
