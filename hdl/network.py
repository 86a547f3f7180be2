"""The arithmetic of a node, and the choice of a class."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..model.engine import ACTIVATION_STAGES, MODES, bits
from ..model.network import MAX_SHIFT, TABLES
from .lib.parts import lookup, register
from .lib.streams import SCORE, flow

ACTIVATION_CYCLES = len(ACTIVATION_STAGES)


def activate(
    m: Module, total: Value, shift: Value, mode: Value, sigmoids: bool, suffix: str = ""
) -> Value:
    """A node's output from its sum, ACTIVATION_CYCLES later. `shift` and `mode` hold still.

    `suffix` tells apart the registers of several nodes in one module.
    """
    # Shifting by 8 first leaves fewer bits for each later choice. A bit that is dropped from the
    # top, and differs from the sign, means saturation.
    sign, window, over = total[-1], total, []
    for place in reversed(range(len(shift))):
        step, kept = 1 << place, 7 + (1 << place) - 1
        extended = Cat(window, sign.replicate(MAX_SHIFT))
        dropped = [
            window[start:] ^ sign.replicate(len(window[start:])) for start in (kept + step, kept)
        ]
        over.append(Mux(shift[place], dropped[0].any(), dropped[1].any()))
        window = Mux(shift[place], extended[step : step + kept], extended[:kept])
    window, sign = register(m, window, f"shifted{suffix}"), register(m, sign, f"sign{suffix}")
    saturates = register(m, Cat(over).any(), f"saturates{suffix}")
    x = register(
        m, Cat(Mux(saturates, (~sign).replicate(7), window), sign).as_signed(), f"saturated{suffix}"
    )

    plain = register(m, Mux((mode == MODES.index("relu")) & x[-1], 0, x), f"plain{suffix}")
    if not sigmoids:
        return plain
    curves = [int(TABLES[name][(i + 128) % 256]) for name in MODES[2:] for i in range(256)]
    curved = register(m, lookup(curves, Cat(x, mode[0])), f"curved{suffix}", shape=signed(8))
    return Mux(mode[1], curved, plain)


class Decision(wiring.Component):
    """Bit-exact `model.network.decide`. Outputs settle a cycle after the last score, and hold.

    Ports:
        i: each class's signed score, in order.
        label: the best class, or the first of those that tie.
        margin: its lead over the next.
    """

    i: Any
    label: Signal
    margin: Signal

    def __init__(self, classes: int) -> None:
        super().__init__({"i": In(flow(SCORE)), "label": Out(bits(classes)), "margin": Out(8)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        index = Signal.like(self.label)
        # Scores are kept inverted and offset, as 127 - score, so that comparing is one addition.
        best = Signal(8, reset_less=True)
        second = Signal(8, reset_less=True)
        score = Cat(self.i.payload.value[:7], ~self.i.payload.value[7])
        with m.If(self.i.valid):
            m.d.sync += index.eq(Mux(self.i.payload.last, 0, index + 1))
            with m.If(index == 0):
                m.d.sync += [best.eq(~score), second.eq(255), self.label.eq(0)]
            with m.Elif((score + best)[8]):
                m.d.sync += [best.eq(~score), second.eq(best), self.label.eq(index)]
            with m.Elif((score + second)[8]):
                m.d.sync += second.eq(~score)
        m.d.comb += self.margin.eq(second - best)
        return m
