"""A UART of 8 data bits, no parity and one stop bit, at `divisor` cycles a bit."""

from amaranth import Cat, Module, Signal
from amaranth.lib import cdc, stream, wiring  # pyright: ignore
from amaranth.lib.wiring import In, Out

from ..lib.parts import count, fires, register
from ..lib.streams import flow


class Transmitter(wiring.Component):
    """Bytes that are offered without a pause leave without one.

    Ports:
        i: bytes.
        tx: the line, which idles high.
    """

    i: stream.Interface
    tx: Signal

    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__({"i": In(stream.Signature(8)), "tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        timer = Signal(range(self.divisor))
        bits = Signal(9)  # still to be sent, up to the stop bit, and zeros above it
        count(m, timer, self.divisor)
        with m.If(timer == self.divisor - 1):
            m.d.comb += self.i.ready.eq(bits == 0)
            m.d.sync += [self.tx.eq(bits[0] | (bits == 0)), bits.eq(bits[1:])]
        with m.If(fires(self.i)):
            m.d.sync += [self.tx.eq(0), bits.eq(Cat(self.i.payload, 1))]
        return m


class Receiver(wiring.Component):
    """Gives each byte in the middle of its stop bit, and is then ready for the next.

    A glitch gives nothing. Nor does a byte with no stop bit, so neither does a line held low.

    Ports:
        rx: the line, which may be asynchronous.
        o: bytes.
    """

    rx: Signal
    o: stream.Interface

    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__({"rx": In(1, init=1), "o": Out(flow(8))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line = Signal()
        busy = Signal()
        m.submodules.synchroniser = cdc.FFSynchronizer(self.rx, line, init=1)
        timer = Signal(range(self.divisor))
        place = Signal(range(10))
        before = register(m, line, "before", reset=True)
        m.d.sync += self.o.valid.eq(0)
        count(m, timer, self.divisor)
        with m.If(~busy):
            m.d.sync += [busy.eq(before & ~line), timer.eq(0), place.eq(0)]
        with m.Elif(timer == self.divisor // 2 - 1):
            m.d.sync += place.eq(place + 1)
            with m.If(place == 9):
                m.d.sync += [busy.eq(0), self.o.valid.eq(line)]
            with m.Elif((place == 0) & line):
                m.d.sync += busy.eq(0)
            with m.Else():
                m.d.sync += self.o.payload.eq(Cat(self.o.payload[1:], line))
        return m
