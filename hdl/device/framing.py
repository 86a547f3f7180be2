"""Frames on a stream of bytes: flags between them, escapes inside, and a CRC-16 at the end."""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.formats.protocol import CRC_START, ESCAPE, FLAG, FLIP
from ..lib.parts import fires
from ..lib.streams import flow

FRAME_BYTE = data.StructLayout({"data": 8, "last": 1})


def _next_crc(crc: Value, byte: Value) -> Value:
    """Eight steps of x**16 + x**12 + x**5 + 1, high bit first.

    This form takes fewer LUTs than `amaranth.lib.crc`, which writes out each bit's whole sum.
    """
    top = crc[8:] ^ byte
    quotient = top ^ top[4:]
    return crc << 8 ^ quotient << 12 ^ quotient << 5 ^ quotient


class Framer(wiring.Component):
    """Puts a flag on each side of a frame, so one that a reset cuts short spoils no other.

    Ports:
        i: each frame's body, with `last` on its final byte.
        o: the bytes for the line.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        super().__init__({"i": In(stream.Signature(FRAME_BYTE)), "o": Out(stream.Signature(8))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        crc = Signal(16, reset_less=True)
        byte = Signal(8, reset_less=True)
        is_flag = Signal(reset_less=True)
        escaped = Signal()
        special = ~is_flag & ((byte == FLAG) | (byte == ESCAPE))
        m.d.comb += self.o.payload.eq(Mux(special, Mux(escaped, byte ^ FLIP, ESCAPE), byte))
        with m.If(fires(self.o)):
            m.d.sync += [escaped.eq(special & ~escaped), self.o.valid.eq(special & ~escaped)]

        # One bit is set: the opening flag, the body, the CRC's two bytes, or the closing flag.
        part = Signal(5, init=1)
        m.d.comb += self.i.ready.eq(~self.o.valid & part[1])
        with m.If(~self.o.valid & (self.i.valid | part[2:].any())):
            # Taking in the CRC's own high byte moves its low byte up.
            chosen = Mux(part[1], self.i.payload.data, crc[8:])
            m.d.sync += [byte.eq(chosen), crc.eq(_next_crc(crc, chosen))]
            m.d.sync += [self.o.valid.eq(1), is_flag.eq(0)]
            with m.If(part[0] | part[4]):
                m.d.sync += [byte.eq(FLAG), crc.eq(CRC_START), is_flag.eq(1)]
            with m.If(~part[1] | self.i.payload.last):
                m.d.sync += part.eq(part.rotate_left(1))
        return m


class Deframer(wiring.Component):
    """Takes the escapes out of frames, and checks their CRCs.

    Ports:
        i: the bytes from the line.
        o: a frame's bytes, its CRC included.
        end: a pulse after each flag, whose payload says whether the frame before it was sound.
    """

    i: stream.Interface
    o: stream.Interface
    end: stream.Interface

    def __init__(self) -> None:
        super().__init__({"i": In(flow(8)), "o": Out(flow(8)), "end": Out(flow(1))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        crc = Signal(16, init=CRC_START)
        escaped = Signal()
        byte = self.i.payload
        m.d.comb += self.o.payload.eq(byte ^ Mux(escaped, FLIP, 0))
        m.d.sync += [self.end.valid.eq(0), self.end.payload.eq((crc == 0) & ~escaped)]
        with m.If(self.i.valid):
            m.d.sync += escaped.eq(byte == ESCAPE)
            with m.If(byte == FLAG):
                m.d.sync += [self.end.valid.eq(1), crc.eq(CRC_START)]
            with m.Elif(byte != ESCAPE):
                m.d.comb += self.o.valid.eq(1)
                m.d.sync += crc.eq(_next_crc(crc, self.o.payload))
        return m
