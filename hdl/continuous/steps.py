"""What the zone engine adds to run an encoder and a word layer: histories, taps and pauses."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from ...model.continuous.decide import MAX_WAIT
from ...model.engine import bits
from ...model.formats.image import TAP_FIELDS
from ..lib.parts import fires
from ..lib.streams import ELEMENT, ZONE_SCORE, flow

STEP_PORTS = {
    "rows": In(stream.Signature(ELEMENT)),
    "vector": Out(stream.Signature(ELEMENT)),
    "unit": In(stream.Signature(ELEMENT)),
    "zones": Out(stream.Signature(ZONE_SCORE)),
    "wait": Out(range(MAX_WAIT + 1)),
    "continuous": Out(1),
}
TAPS = data.StructLayout(TAP_FIELDS)


class Steps:
    """Parts of the engine's state machine, for `model.formats.layout.lay_out_continuous`.

    Every address in the ring has `base` added, which falls by one in each step and wraps with the
    ring. An output that leaves the engine is made alone, and stands until it is taken.
    """

    def __init__(self, m: Module, engine: Any, header: Any, taps: Value, zone: Any) -> None:
        self.m, self.engine, self.header, self.zone = m, engine, header, zone
        self.base = Signal(bits(engine.spec.rows))
        self.tap = Signal(TAP_FIELDS["last_tap"])
        self.last = Signal(reset_less=True)  # the output that leaves is its layer's or phrase's
        self.final = Signal(reset_less=True)
        self.scoring = Signal(reset_less=True)
        self.sliding = Signal()
        self.filling = Signal()  # the ring takes `fill`, and not the nodes' outputs
        self.fill: Any = flow(ELEMENT).create(path=("fill",))
        self.clearing = Signal()
        self.cleared = Signal()

        # These are zero for an isolated model, which then reads and writes rows in order.
        self.taps: Any = Signal(TAPS, name="taps", reset_less=True)
        self.history = self.taps.history
        with m.If(~engine.continuous | self.clearing):
            m.d.sync += self.taps.eq(0)
        with m.Else():
            m.d.sync += self.taps.eq(taps)
            with m.If(engine.image.start):
                m.d.sync += self.history.eq(header.history)

        for port in (engine.vector, engine.zones):
            m.d.comb += [
                port.payload.value.eq(engine.nodes.payload),
                port.payload.last.eq(self.last),
            ]
        m.d.comb += engine.zones.payload.final.eq(self.final)

    def begin(self) -> None:
        """In TAKE, which an engine with a continuous model passes through only after reset."""
        m, wait = self.m, self.header.wait
        m.d.sync += [self.engine.wait.eq(wait), self.engine.continuous.eq(wait.any())]
        with m.If(wait.any()):
            m.next = "CLEAR"

    def cleared_to(self, place: Value) -> None:
        self.m.d.comb += self.cleared.eq(place.all())

    def next_row(self, row: Value) -> Value:
        """In RUN: the row's next tap, or the newest of the next row."""
        last_tap = self.tap == self.taps.last_tap
        self.m.d.sync += self.tap.eq(Mux(last_tap, 0, self.tap + 1))
        return row + Mux(last_tap, 0, self.taps.skip) + 1

    def pause(self, node_ends: Value, zone_ends: Value) -> None:
        """In RUN."""
        m, zone = self.m, self.zone
        m.d.sync += [self.last.eq(zone_ends), self.final.eq(zone_ends & zone.last_zone)]
        m.d.sync += self.scoring.eq(zone.tied)
        with m.If(node_ends & zone.last_layer):
            m.next = "GIVE"

    def _take(self, port: stream.Interface, layer_starts: Signal) -> None:
        m = self.m
        m.d.comb += [self.filling.eq(1), port.ready.eq(1)]
        m.d.comb += [self.fill.valid.eq(port.valid), self.fill.payload.eq(port.payload)]
        m.d.sync += layer_starts.eq(1)
        with m.If(port.valid & port.payload.last):
            m.d.comb += self.engine.image.fetch.eq(1)
            m.next = "SEEK"

    def states(self, made: Value, layer_starts: Signal) -> None:
        """`made` is the cycle in which a node's output appears."""
        m, engine, image = self.m, self.engine, self.engine.image
        with m.State("CLEAR"):  # a row in each cycle
            m.d.comb += [self.clearing.eq(1), self.filling.eq(1)]
            m.d.comb += [self.fill.valid.eq(1), self.fill.payload.last.eq(1)]
            with m.If(self.cleared):
                m.next = "SLIDE"

        with m.State("SLIDE"):
            m.d.comb += [self.sliding.eq(1), image.start.eq(1)]
            m.d.sync += self.base.eq(self.base - 1)
            m.next = "ROW"

        with m.State("ROW"):
            m.d.comb += image.start.eq(1)
            self._take(engine.rows, layer_starts)

        with m.State("UNIT"):
            self._take(engine.unit, layer_starts)

        with m.State("GIVE"):
            with m.If(made):
                m.d.sync += engine.vector.valid.eq(~self.scoring)
                m.d.sync += engine.zones.valid.eq(self.scoring)
            with m.If(fires(engine.vector) | fires(engine.zones)):
                m.d.sync += [engine.vector.valid.eq(0), engine.zones.valid.eq(0)]
                with m.If(~self.last):
                    m.next = "RUN"
                with m.Elif(~self.scoring):
                    m.next = "UNIT"
                with m.Elif(self.final):
                    m.d.comb += image.rewind.eq(1)
                    m.next = "SLIDE"
                with m.Else():
                    m.d.comb += image.fetch.eq(1)
                    m.next = "SEEK"
