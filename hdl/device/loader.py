"""Unpacks and checks `model.formats.container`."""

from amaranth import Cat, Module, Signal
from amaranth.lib import crc, stream, wiring  # pyright: ignore
from amaranth.lib.wiring import In, Out

from ...model.formats.container import CRC_POLYNOMIAL, SYMBOL_BITS, TRAILER_SYMBOLS
from ..lib.streams import IMAGE_BYTE, flow


def _reflected(number: int) -> int:
    """The container's CRC shifts right, and the library's register shifts left."""
    return int(f"{number:032b}"[::-1], 2)


class Loader(wiring.Component):
    """Takes one container after reset, at most a bit in every two cycles, and ignores the rest.

    Bytes are passed on unchecked, so nothing may use them until `good`.

    Ports:
        i: the container's bits.
        header, image: the bytes of its two sections.
        model: the model's checksum, from the header's end.
        done, good: the container is over, and its CRC was right.
    """

    i: stream.Interface
    header: stream.Interface
    image: stream.Interface
    model: Signal
    done: Signal
    good: Signal

    def __init__(self, key: int) -> None:
        self.key = key
        outputs = {"header": Out(flow(8)), "image": Out(flow(IMAGE_BYTE)), "model": Out(32)}
        super().__init__({"i": In(flow(1)), "done": Out(1), "good": Out(1)} | outputs)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        algorithm = crc.Algorithm(
            crc_width=32,
            polynomial=_reflected(CRC_POLYNOMIAL),
            initial_crc=_reflected(self.key),
            reflect_input=True,
            reflect_output=True,
            xor_output=0,
        )
        m.submodules.check = check = algorithm(data_width=1).create()
        wrong = Signal()
        symbol = Signal(SYMBOL_BITS + 1, init=1)  # the 1 reaches the top when the symbol is whole
        # A 1 is shifted in after the header, the image, and each symbol of the trailer.
        passed = Signal(2 + TRAILER_SYMBOLS)
        mark, byte, whole = symbol[0], symbol[1:9], symbol[-1]

        # While a CRC takes in its own value, nothing is fed back.
        feedback = check.crc[0] ^ self.i.payload
        m.d.comb += [check.data.eq(self.i.payload), check.valid.eq(self.i.valid & ~passed[-1])]
        with m.If(check.valid):
            m.d.sync += wrong.eq(wrong | (feedback & passed[1]))
            m.d.sync += symbol.eq(Cat(self.i.payload, symbol))
        with m.If(whole):
            m.d.sync += symbol.eq(1)
            with m.If(mark | passed[1]):
                m.d.sync += passed.eq(Cat(1, passed))
        with m.If(self.header.valid):
            m.d.sync += self.model.eq(Cat(byte, self.model))

        m.d.sync += [self.done.eq(passed[-1]), self.good.eq(passed[-1] & ~wrong)]
        m.d.comb += [
            self.header.valid.eq(whole & ~passed[0]),
            self.header.payload.eq(byte),
            self.image.valid.eq(whole & passed[0] & ~passed[1]),
            self.image.payload.data.eq(byte),
            self.image.payload.last.eq(mark),
        ]
        return m
