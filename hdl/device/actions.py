"""Turns accepted words into levels on header pins, by the rules that came with the model."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.engine import bits
from ...model.formats.container import ACTION_PINS, MAX_RULES, Effect
from ...model.formats.protocol import PULSE_TICKS, WAKE_TICKS
from ..lib.parts import countdown, register
from ..lib.streams import flow
from .scratch import SCRATCH


class Actions(wiring.Component):
    """Keeps a table of rules, and runs through it for each word, which takes 131 cycles.

    Ports:
        header: the container's header, once after reset. It starts with the rules.
        word: the class of each accepted word.
        table: the memory for the rules.
        tick: a pulse every TICK_SAMPLES.
        pins: the action pins, which are low after reset.
        awake: a wake word was heard in the last WAKE_TICKS.
        moved: a pulse as `pins` or `awake` takes a new value.
        ignored, clear: a rule matched but the wake window was closed, since `clear` was last set.
    """

    header: stream.Interface
    word: stream.Interface
    table: Any
    tick: Signal
    pins: Signal
    awake: Signal
    moved: Signal
    ignored: Signal
    clear: Signal

    def __init__(self, classes: int) -> None:
        streams = {"header": In(flow(8)), "word": In(flow(bits(classes)))}
        outputs = {"pins": Out(ACTION_PINS), "awake": Out(1), "moved": Out(1), "ignored": Out(1)}
        inputs = {"tick": In(1), "clear": In(1)}
        super().__init__(streams | {"table": Out(SCRATCH)} | inputs | outputs)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        table, scanning = self.table, self.table.read
        # One address runs through the table, first to write it and then once for each word.
        address = Signal(bits(2 * MAX_RULES))
        written = Signal()
        label = Signal.like(self.word.payload, reset_less=True)
        m.d.comb += [table.read_address.eq(address), table.write_address.eq(address)]
        m.d.comb += [
            table.write_data.eq(self.header.payload),
            table.write.eq(self.header.valid & ~written),
        ]
        with m.If(table.write | scanning):
            m.d.sync += address.eq(address + 1)
            with m.If(address.all()):
                m.d.sync += [written.eq(1), scanning.eq(0)]
        with m.If(self.word.valid):
            m.d.sync += [label.eq(self.word.payload), scanning.eq(1)]

        # A rule is two bytes, so its second is read while the verdict on its first stands.
        # A block RAM's output comes too late in the cycle to act on.
        byte = register(m, table.read_data, "rule_byte")
        is_first = register(m, scanning & address[0], "is_first", reset=True)
        matches = register(m, is_first & (byte == label), "matches", reset=True)
        pin, effect, needs_wake = byte[:3], byte[3:6], byte[6]
        wakes = Signal()
        pulse_starts = Signal()
        awake = countdown(m, "wake_window", wakes, self.tick, WAKE_TICKS)
        held = Signal(ACTION_PINS)
        pulsed = Signal(ACTION_PINS)
        with m.If(~countdown(m, "pulse", pulse_starts, self.tick, PULSE_TICKS)):
            m.d.sync += pulsed.eq(0)
        with m.If(matches & (awake | ~needs_wake)):
            m.d.comb += [wakes.eq(effect == Effect.WAKE), pulse_starts.eq(effect == Effect.PULSE)]
            for number in range(ACTION_PINS):
                with m.If(pin == number), m.Switch(effect):
                    with m.Case(Effect.ON):
                        m.d.sync += held[number].eq(1)
                    with m.Case(Effect.OFF):
                        m.d.sync += [held[number].eq(0), pulsed[number].eq(0)]
                    with m.Case(Effect.TOGGLE):
                        m.d.sync += held[number].eq(~held[number])
                    with m.Case(Effect.PULSE):
                        m.d.sync += pulsed[number].eq(1)
        m.d.sync += self.ignored.eq((self.ignored | (matches & needs_wake & ~awake)) & ~self.clear)
        shown, due = Cat(self.pins, self.awake), Cat(held | pulsed, awake)
        m.d.sync += [shown.eq(due), self.moved.eq(shown != due)]
        return m
