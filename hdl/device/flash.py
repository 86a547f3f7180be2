"""Reads an SPI flash from one address on, a bit at a time."""

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.engine import bits
from ..lib.parts import count, register
from ..lib.streams import flow

RELEASE, READ = 0xAB, 0x03
# The SPI clocks, counted from reset, at which each command starts and its length, and at which data
# starts. Each starts at a multiple of its length, so that a few bits of the count tell it.
RELEASE_STEP, RELEASE_BITS = 248, 8
READ_STEP, READ_BITS = 992, 32
DATA_STEP = READ_STEP + READ_BITS
SPI_PINS = {"enable": Out(1), "select": Out(1), "clock": Out(1), "copi": Out(1), "cipo": In(1)}
HIGHEST_SPI_CLOCK = 12_500_000  # leaves 80 ns for a bit's round trip


def _command(step: Value, start: int, word: Const) -> tuple[Value, Value]:
    """Whether `word` is being sent, and the bit of it that is due, highest first."""
    low = bits(len(word))
    return step[low:] == start >> low, word.bit_select(~step[:low], 1)


class FlashReader(wiring.Component):
    """From reset: waits, wakes the flash, waits again, and reads until `stop`. SPI mode 0.

    An iCE40 puts its flash to sleep after configuring. The waits are 248 and 736 SPI clocks, at
    least 19 and 58 µs. They also outlast the time for which its block RAMs read as zero.

    Ports:
        select, clock, copi, cipo: the flash's pins, all active high.
        enable: drive those pins. It falls after `select`, so that the flash is left deselected.
        stop: ends the transfer. Keep it high until reset, and during reset.
        timeout: there has been time to read `bit_count` bits, whether or not `stop` rose.
        o: the bits from `address` on.
    """

    enable: Signal
    select: Signal
    clock: Signal
    copi: Signal
    cipo: Signal
    stop: Signal
    timeout: Signal
    o: stream.Interface

    def __init__(self, address: int, half_period: int, bit_count: int) -> None:
        self.address, self.half_period, self.bit_count = address, half_period, bit_count
        super().__init__(SPI_PINS | {"stop": In(1), "timeout": Out(1), "o": Out(flow(1))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        timer = Signal(range(self.half_period))
        step = Signal(bits(DATA_STEP + self.bit_count) + 1)
        command_step = step[: bits(DATA_STEP)]
        high = Signal()
        started = Signal()
        count(m, timer, self.half_period)
        waking, release_bit = _command(command_step, RELEASE_STEP, Const(RELEASE, RELEASE_BITS))
        asking, read_bit = _command(
            command_step, READ_STEP, Const(READ << 24 | self.address, READ_BITS)
        )
        reading = step[len(command_step)] | started
        with m.If(timer == self.half_period - 1):
            m.d.sync += high.eq(~high)
            with m.If(high):
                m.d.sync += step.eq(step + 1)
        m.d.comb += self.timeout.eq(step[-1])

        # The pins are a cycle behind. `select` ends as the clock falls, and starts with it low.
        selected = (waking | asking | reading) & ~self.stop
        m.d.sync += [
            self.select.eq(selected),
            self.clock.eq(high & selected),
            self.copi.eq(Mux(command_step[-1], read_bit, release_bit) & ~started),
            started.eq(reading),
        ]
        m.d.comb += self.enable.eq(register(m, ~self.stop | self.select, "driving"))
        # A bit is read as the clock falls, just before the flash changes it.
        falls = self.clock & ~high
        m.d.sync += self.o.valid.eq(falls & started)
        m.d.sync += self.o.payload.eq(self.cipo)
        return m
