"""The normaliser."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.continuous.normalise import UNIT_BITS
from ...model.engine import bits
from ...model.formats.image import longest_vector
from ..lib.parts import MakeRam, ram, state_machine
from ..lib.streams import ELEMENT


class Normaliser(wiring.Component):
    """Bit-exact `model.continuous.normalise`, by counting, with one adder.

    It stores a vector and passes over it twice. `rest` is what is left to account for, and whenever
    that is not negative, a count goes up and its cost is taken off.

    - The first pass adds each square as its odd numbers, and counts the length, whose next value
      costs 2 * length + 1.
    - The second adds 2 * UNIT for each unit of an element, and counts the output at 2 * length.

    `model.formats.image.normaliser_cycles` bounds the time, in which it takes no input.

    Ports:
        i: vectors of up to `width` signed bytes.
        o: the same, scaled.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, width: int, ram: MakeRam = ram) -> None:
        self.width, self.ram = width, ram
        super().__init__({"i": In(stream.Signature(ELEMENT)), "o": Out(stream.Signature(ELEMENT))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        read, write = self.ram(m, "vector", ELEMENT.size, self.width)
        element: Any = ELEMENT(read.data)
        longest = longest_vector(self.width)
        index = Signal(bits(self.width))
        dividing = Signal(reset_less=True)
        not_length = Signal(range(longest + 1), reset_less=True)  # inverted, to be subtracted
        rest = Signal(range(-2 * longest - 1, 2 << UNIT_BITS), reset_less=True)
        left = Signal(range(-1, 128), reset_less=True)  # units of the element, less one
        skip = Signal(reset_less=True)  # `left` starts one too high unless the element is negative
        negative = Signal(reset_less=True)
        output = Signal(8, reset_less=True)
        last = Signal(reset_less=True)

        m.d.comb += [read.addr.eq(index), write.addr.eq(index), write.data.eq(self.i.payload)]
        m.d.comb += [self.o.payload.value.eq(output), self.o.payload.last.eq(last)]
        gain = left[:UNIT_BITS] | dividing.replicate(UNIT_BITS)
        changed = rest + Cat(1, Mux(rest[-1], gain, Cat(not_length, 1).as_signed())).as_signed()
        changed += dividing

        def advance(ends: Any) -> None:
            m.d.sync += index.eq(Mux(ends, 0, index + 1))

        with state_machine(m, "normaliser"):
            with m.State("TAKE"):
                m.d.comb += [self.i.ready.eq(1), write.en.eq(self.i.valid)]
                m.d.sync += [dividing.eq(0), not_length.eq(~0), rest.eq(0)]
                with m.If(self.i.valid):
                    advance(self.i.payload.last)
                    with m.If(self.i.payload.last):
                        m.next = "READ"

            with m.State("READ"):
                m.next = "LOAD"

            with m.State("LOAD"):
                sign = element.value[-1]
                m.d.sync += [negative.eq(sign), skip.eq(~sign), last.eq(element.last)]
                m.d.sync += left.eq(element.value[:7] ^ sign.replicate(7))
                # A `rest` of 0 counts once at the start, so the output starts one short.
                m.d.sync += output.eq(Mux(sign, 1, -1))
                with m.If(dividing):
                    m.d.sync += rest.eq(0)
                m.next = "COUNT"

            with m.State("COUNT"):
                with m.If(~rest[-1]):
                    m.d.sync += [rest.eq(changed), output.eq(output + Mux(negative, -1, 1))]
                    with m.If(~dividing):
                        m.d.sync += not_length.eq(not_length - 1)
                with m.Elif(~left[-1]):
                    m.d.sync += [left.eq(left - 1), skip.eq(0)]
                    with m.If(~skip):
                        m.d.sync += rest.eq(changed)
                with m.Elif(dividing):
                    m.next = "OFFER"
                with m.Else():
                    advance(last)
                    m.d.sync += dividing.eq(last)
                    m.next = "READ"

            with m.State("OFFER"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    advance(last)
                    m.next = "READ"
                    with m.If(last):
                        m.next = "TAKE"
        return m
