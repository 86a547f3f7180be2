"""The decision."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.continuous.decide import MAX_WAIT, NEAR, NEAR_WAIT
from ...model.engine import bits
from ...model.formats.result import result_fields
from ..lib.parts import MakeRam, ram, state_machine
from ..lib.streams import SCORE, flow


class Decider(wiring.Component):
    """Bit-exact with the decision of `model.continuous.decide`. A score takes a cycle.

    Each step's scores go into the spare half of a memory, and the halves change places at a peak.

    Ports:
        i: each phrase's score, at each step.
        o: the peak's phrase, its signed score as the margin, and whether that is 0 or more.
        scores: every phrase's score at the peak, just before the result. It cannot be stalled.
        wait: the steps that a peak must stand to be accepted.
        clear: as a step's last score is taken, says that a peak has been accepted.
        standing: a peak has not been reported yet.
    """

    i: stream.Interface
    o: stream.Interface
    scores: Any
    wait: Signal
    clear: Signal
    standing: Signal

    def __init__(self, phrases: int, ram: MakeRam = ram) -> None:
        self.phrases, self.ram = phrases, ram
        super().__init__(
            {
                "i": In(stream.Signature(SCORE)),
                "o": Out(stream.Signature(data.StructLayout(result_fields(phrases)))),
                "scores": Out(flow(SCORE)),
                "wait": In(range(MAX_WAIT + 1)),
                "clear": Out(1),
                "standing": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        index = Signal(bits(self.phrases))
        read, write = self.ram(m, "scores", 8, 2 << len(index))
        last_index = Signal.like(index, reset_less=True)
        label = Signal.like(index, reset_less=True)
        spare = Signal()
        peak = Signal(signed(8), init=NEAR)
        rose = Signal()
        left = Signal(range(MAX_WAIT + 1))  # steps until the peak is reported
        score, accepted = self.i.payload.value, ~peak[-1]

        m.d.comb += [
            write.addr.eq(Cat(index, spare)),
            write.data.eq(score),
            read.addr.eq(Cat(index, ~spare)),
            self.scores.payload.value.eq(read.data),
            self.scores.payload.last.eq(index == last_index),
            self.o.payload.label.eq(label),
            self.o.payload.margin.eq(peak),
            self.o.payload.accepted.eq(accepted),
            self.standing.eq(left.any()),
        ]
        with state_machine(m, "decider"):
            with m.State("TAKE"), m.If(self.i.valid):
                m.d.comb += write.en.eq(1)
                with m.If(score > peak):
                    m.d.sync += [peak.eq(score), label.eq(index), rose.eq(1)]
                with m.If(self.i.payload.last):
                    m.next = "DECIDE"
                with m.Else():
                    m.d.comb += self.i.ready.eq(1)
                    m.d.sync += index.eq(index + 1)

            with m.State("DECIDE"):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += [last_index.eq(index), index.eq(0), rose.eq(0)]
                m.next = "TAKE"
                with m.If(rose):
                    m.d.sync += [spare.eq(~spare), left.eq(Mux(accepted, self.wait, NEAR_WAIT))]
                with m.Elif(self.standing):
                    m.d.sync += left.eq(left - 1)
                    with m.If(left == 1):
                        m.d.comb += self.clear.eq(accepted)
                        m.next = "READ"

            with m.State("READ"):
                m.next = "SEND"

            with m.State("SEND"):
                m.d.comb += self.scores.valid.eq(1)
                m.d.sync += index.eq(index + 1)
                m.next = "READ"
                with m.If(self.scores.payload.last):
                    m.next = "RESULT"

            with m.State("RESULT"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.d.sync += [peak.eq(NEAR), index.eq(0)]
                    m.next = "TAKE"
        return m
