"""The LEDs of a full build, and the slow clock that they and the timers run on."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.engine import bits
from ...model.formats.protocol import TICK_SAMPLES
from ..lib.streams import flow

LEDS = 8
DARK_LEVEL = 48  # the level LED is dark up to here, and fully lit 64 steps higher
TIME_BITS = bits(TICK_SAMPLES) + 3  # the top one blinks at 2 Hz


class Timebase(wiring.Component):
    """Keeps time by the microphone.

    Ports:
        sample: a pulse for each sample.
        time: samples so far, which wraps.
        tick: a pulse every TICK_SAMPLES.
    """

    sample: Signal
    time: Signal
    tick: Signal

    def __init__(self) -> None:
        super().__init__({"sample": In(1), "time": Out(TIME_BITS), "tick": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        with m.If(self.sample):
            m.d.sync += self.time.eq(self.time + 1)
        m.d.sync += self.tick.eq(self.sample & self.time[: bits(TICK_SAMPLES)].all())
        return m


class Lights(wiring.Component):
    """Shows what the board hears.

    Ports:
        time: from `Timebase`.
        ready: there is a model. Without one, the first LED blinks.
        listening: a word is open, which lights the first LED.
        level: the last frame's loudest band, which sets the second one's brightness.
        word: each accepted word's class. The other LEDs show it in binary, counting from 1.
        forget: puts those out.
        leds: active high.
    """

    time: Signal
    ready: Signal
    listening: Signal
    level: Signal
    word: stream.Interface
    forget: Signal
    leds: Signal

    def __init__(self, classes: int) -> None:
        flags = dict.fromkeys(("ready", "listening", "forget"), In(1))
        inputs = {"time": In(TIME_BITS), "level": In(8), "word": In(flow(bits(classes)))}
        super().__init__(flags | inputs | {"leds": Out(LEDS)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.sync += self.leds[0].eq(Mux(self.ready, self.listening, self.time[-1]))
        threshold = Cat(self.time[:6] + DARK_LEVEL, 0)
        m.d.sync += self.leds[1].eq((self.level + ~threshold)[8])
        with m.If(self.forget):
            m.d.sync += self.leds[2:].eq(0)
        with m.Elif(self.word.valid):
            m.d.sync += self.leds[2:].eq(self.word.payload + 1)
        return m
