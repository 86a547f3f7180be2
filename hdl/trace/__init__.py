"""The word buffer, trace segmentation and level normalisation."""

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.engine import EngineSpec
from ...model.trace import TraceSpec
from ..lib.parts import MakeRam, fires, ram, state_machine
from ..lib.streams import aligned_layout, word_layout
from .fill import Fill
from .send import Send
from .store import Store
from .walk import walk


class Trace(wiring.Component):
    """Bit-exact `model.trace.align`, to `frames` frames, with no multiplier or divider.

    It fills its buffer with a word, walks the word's trace to pick frames, and sends them. It takes
    no input during the last two. `model.trace.trace_cycles` gives the latency.

    Args:
        ring: if not 0, it can recall a sound of up to this many frames from a long press.

    Ports:
        i: a word's features, one in every three cycles.
        o: the picked frames, normalised if the spec has a depth, `engine.beat` features a cycle.
        frames: how many frames to pick. It must hold still during a word.
        overflow: without a ring, the word at `o` had more frames than the buffer's capacity.
    """

    i: stream.Interface
    o: stream.Interface
    frames: Signal
    overflow: Signal

    def __init__(
        self, spec: TraceSpec, engine: EngineSpec, ring: int = 0, ram: MakeRam = ram
    ) -> None:
        self.spec, self.engine, self.ring, self.ram = spec, engine, ring, ram
        super().__init__(
            {
                "i": In(stream.Signature(word_layout(presses=ring > 0))),
                "o": Out(stream.Signature(aligned_layout(engine))),
                "frames": In(range(engine.frames + 1)),
                "overflow": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # The three jobs take turns at one store, so they are parts of one state machine.
        store = Store(m, self.spec, self.engine, self.ring, self.frames, self.ram)
        fill, send = Fill(m, store, self.i), Send(m, store, self.o)
        if not self.ring:
            with m.If(fires(self.i)):  # if any feature is dropped, so is the last
                m.d.sync += self.overflow.eq(fill.full)
        with state_machine(m, "trace"):
            fill.states(then="REWIND")
            walk(m, store, then="LOOK")
            send.states(then="CLEAR")
        return m
