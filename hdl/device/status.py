"""What a STATUS report says of the build, and its counters."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...model.formats.protocol import ENGINE_FIELDS, FIELDS, VERSION, Report, board_number
from ...model.microphone import MICROPHONES
from ...model.top import TopSpec

# A report's fields take under 128 bytes of the line even if all are escaped, and nothing that is
# counted comes more often than once in two bytes.
LOW_BITS = 6


def constants(spec: TopSpec) -> dict[str, int]:
    """The fields that are fixed in the bitstream."""
    return {name: getattr(spec.engine, name) for name in ENGINE_FIELDS} | {
        "version": VERSION,
        "front_end": spec.front_end.fingerprint,
        "board": board_number(spec.board),
        "divider": spec.divider,
        "microphone": MICROPHONES.index(spec.microphone),
        "right": spec.right,
        "push_to_talk": spec.push_to_talk,
    }


class Tally(wiring.Component):
    """The counter for a field of STATUS. It wraps, and can stand still without losing count.

    Only its low bits are kept twice, and their carry waits.

    Ports:
        event: counts one.
        still: `value` must not change. Fewer than 2**LOW_BITS events may come meanwhile.
        value: the count, two cycles after an event.
    """

    event: Signal
    still: Signal
    value: Signal

    def __init__(self, field: str) -> None:
        self.running = Signal(LOW_BITS + 1)
        width = 8 * FIELDS[Report.STATUS][field]
        super().__init__({"event": In(1), "still": In(1), "value": Out(width)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        low, high = self.value[:LOW_BITS], self.value[LOW_BITS:]
        with m.If(self.event):
            m.d.sync += self.running.eq(self.running + 1)
        with m.If(~self.still):
            m.d.sync += low.eq(self.running)
            with m.If(self.running[-1] != high[0]):
                m.d.sync += high.eq(high + 1)
        return m
