"""Push-to-talk."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..model.endpoint import EndpointSpec
from .lib.parts import state_machine

# What is to become of a frame: whether it is passed on, and if so its place in a word.
VERDICT = data.StructLayout({"inside": 1, "first": 1, "last": 1})


class Press(wiring.Component):
    """Bit-exact `model.press`: which frames a button passes on. Its outputs follow `step` by a
    cycle, and hold.

    Ports:
        step: a pulse for each frame.
        talk: the button is down in this frame.
        heard: the endpointer's verdict on this frame.
        verdict: the button's.
        onset, sound, recall: as in `streams.word_layout`.
    """

    step: Signal
    talk: Signal
    heard: Any
    verdict: Any
    onset: Signal
    sound: Signal
    recall: Signal

    def __init__(self, spec: EndpointSpec) -> None:
        self.spec = spec
        inputs = {"step": In(1), "talk": In(1), "heard": In(VERDICT)}
        marks = dict.fromkeys(("onset", "sound", "recall"), Out(1))
        super().__init__(inputs | {"verdict": Out(VERDICT)} | marks)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spec, talk, heard = self.spec, self.talk, self.heard
        length = Signal(range(spec.longest), reset_less=True)  # frames before this one
        released = Signal(range(spec.lead), reset_less=True)
        first = Signal()
        last = Signal()
        idle = Signal()
        is_open = Signal()
        onset = talk & (heard.first | (idle & heard.inside))
        sound = onset | (self.sound & heard.inside & ~heard.first)
        ends = sound & heard.last
        m.d.comb += [self.verdict.first.eq(first), self.verdict.last.eq(last)]
        m.d.comb += self.verdict.inside.eq(is_open | last)

        with m.If(self.step):
            m.d.sync += [first.eq(0), last.eq(0), self.onset.eq(onset), self.sound.eq(sound)]
            m.d.sync += [length.eq(length + 1), released.eq(Mux(talk, 0, released + 1))]
            with m.If(onset):
                m.d.sync += self.recall.eq(0)

        with state_machine(m, "press"):
            with m.State("IDLE"):
                m.d.comb += idle.eq(1)
                with m.If(self.step & talk):
                    m.d.sync += [first.eq(1), length.eq(1), self.recall.eq(ends)]
                    m.next = "HELD"

            with m.State("HELD"):
                m.d.comb += is_open.eq(1)
                with m.If(self.step):
                    with m.If(ends):
                        m.d.sync += self.recall.eq(1)
                    with m.If(~talk & (released == spec.lead - 1)):
                        m.d.sync += [last.eq(1), self.recall.eq(0)]
                        m.next = "IDLE"
                    with m.Elif(length == spec.longest - 1):
                        with m.If(sound & ~heard.last):
                            m.d.sync += self.recall.eq(1)
                            m.next = "FOLLOW"
                        with m.Else():
                            m.d.sync += last.eq(1)
                            m.next = "WAIT"

            with m.State("FOLLOW"):
                m.d.comb += is_open.eq(1)
                with m.If(self.step):
                    m.d.sync += [first.eq(onset), last.eq(ends)]
                    with m.If(ends | ~sound):
                        m.next = "WAIT"

            with m.State("WAIT"), m.If(self.step):
                with m.If(~talk):
                    m.next = "IDLE"
                with m.Elif(onset):
                    m.d.sync += first.eq(1)
                    m.next = "FOLLOW"
        return m
