"""Unpacks the rows of weights that `model.formats.layout` packs."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..model.engine import EngineSpec
from .lib.parts import register

LOW_NIBBLE, HIGH_NIBBLE = 0x0F, 0xF0
TOP_PAIR, SECOND_PAIR = 0xC0, 0x30


class Unpacker(wiring.Component):
    """Moves one slot of each byte to the top of that byte, and clears the bits below it.

    It has logic only for the engine's `slot_widths`.

    Ports:
        slot: the current zone's index into `slot_widths`.
        step: consumes one slot of every lane.
        align: skips the rest of a partly consumed row.
        rewind: returns to the first slot of the row.
        next_row: the weight memory's address must advance.
        row: the weight memory's data, a cycle after `step`.
        weights: a signed byte for each lane, in the same cycle as `row`.
    """

    slot: Signal
    step: Signal
    align: Signal
    rewind: Signal
    next_row: Signal
    row: Signal
    weights: Signal

    def __init__(self, spec: EngineSpec) -> None:
        self.spec = spec
        control = {"slot": In(range(len(spec.slot_widths)))}
        control |= dict.fromkeys(("step", "align", "rewind"), In(1))
        data = {"row": In(8 * spec.lanes), "weights": Out(8 * spec.lanes)}
        super().__init__(control | data | {"next_row": Out(1)})

    def _is_wider(self, width: int) -> Value:
        """Whether the current slot has more than `width` bits. Constant if `slot` cannot matter."""
        wider = [index for index, x in enumerate(self.spec.slot_widths) if x > width]
        if len(wider) in (0, len(self.spec.slot_widths)):
            return Const(bool(wider), 1)
        return self.slot.matches(*wider)

    def elaborate(self, platform: object) -> Module:
        m = Module()

        def delay(flag: Value, name: str) -> Value:
            return flag if isinstance(flag, Const) else register(m, flag, name)

        def mask_bytes(row: Value, mask: int) -> Value:
            return row & Const(mask, 8).replicate(self.spec.lanes)

        # A byte is four pairs of bits. The current slot runs from `first_pair` to `last_pair`.
        has_nibble, has_byte = self._is_wider(2), self._is_wider(4)
        first_pair = Signal(2)
        last_pair = first_pair | Cat(has_nibble, has_byte)
        with m.If(self.align | self.rewind):
            m.d.sync += first_pair.eq(0)
        with m.Elif(self.step):
            m.d.sync += first_pair.eq(last_pair + 1)
        row_ends = self.step & last_pair.all()
        m.d.comb += self.next_row.eq(row_ends | (self.align & first_pair.any()))

        low = mask_bytes(self.row, LOW_NIBBLE)
        in_high_nibble = register(m, last_pair[1], "in_high_nibble")
        nibble = Signal.like(self.row)
        m.d.comb += nibble.eq(Mux(in_high_nibble, mask_bytes(self.row, HIGH_NIBBLE), low << 4))
        top: Value = nibble
        if 2 in self.spec.slot_widths:
            in_top_pair = register(m, last_pair[0], "in_top_pair")
            upper, lower = mask_bytes(nibble, TOP_PAIR), mask_bytes(nibble, SECOND_PAIR)
            top = Mux(delay(has_nibble, "has_nibble"), nibble, Mux(in_top_pair, upper, lower << 2))
        m.d.comb += self.weights.eq(top | Mux(delay(has_byte, "has_byte"), low, 0))
        return m
