"""Puts together the board's reports to the host. See docs/reference/protocol.md."""

from collections.abc import Mapping
from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.engine import bits
from ...model.formats.protocol import AUDIO_SAMPLES, FIELDS, Report
from ..lib.parts import count, fires, register
from ..lib.streams import flow
from .framing import FRAME_BYTE
from .scratch import SCRATCH

Values = Mapping[str, Any]


def _bytes(report: Report, values: Values) -> dict[tuple[str, int], Value]:
    """A report's bytes in order, each under its field's name and its place in that field."""
    parts: dict[tuple[str, int], Value] = {(report.name, 0): Const(report, 8)}
    for name, size in FIELDS[report].items():
        value = Cat(Value.cast(values[name]), Const(0, 8 * size))
        parts |= {(name, place): value.word_select(place, 8) for place in reversed(range(size))}
    return parts


def _merged(heads: list[tuple[Signal, dict[tuple[str, int], Value]]]) -> list[Value]:
    """The bytes of whichever report is chosen. A byte that is the same as in the first report,
    which is the longest, needs no multiplexer."""
    names, merged = list(heads[0][1]), list(heads[0][1].values())
    for chosen, parts in heads[1:]:
        for index, (name, byte) in enumerate(parts.items()):
            if name != names[index]:
                merged[index] = Mux(chosen, byte, merged[index])
    return merged


def _decision(word: stream.Interface) -> Values:
    return {name: getattr(word.payload, name) for name in ("label", "margin", "accepted")}


class BriefReporter(wiring.Component):
    """A BRIEF_WORD report for each result, which is taken with the last byte.

    Ports:
        word: results.
        o: the reports' bodies.
    """

    word: stream.Interface
    o: stream.Interface

    def __init__(self, result: Any, values: Values) -> None:
        self.values = values
        ports = {"word": In(stream.Signature(result)), "o": Out(stream.Signature(FRAME_BYTE))}
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        parts = _bytes(Report.BRIEF_WORD, {**self.values, **_decision(self.word)})
        index = Signal(range(len(parts)))
        with m.If(fires(self.o)):
            count(m, index, len(parts))
        m.d.comb += [
            self.o.valid.eq(self.word.valid),
            self.o.payload.data.eq(Array(parts.values())[index]),
            self.o.payload.last.eq(index == len(parts) - 1),
            self.word.ready.eq(self.o.ready & self.o.payload.last),
        ]
        return m


class Reporter(wiring.Component):
    """Every report but BRIEF_WORD. `values` gives the fields that are not in a result.

    Audio goes first and takes at most 70% of the line, so it cannot overflow.

    Ports:
        word, scores: results, and before each one its scores.
        audio: the microphone's samples, each of which must hold still for a cycle after its pulse.
        o: the reports' bodies.
        buffer: holds either every score or, with `monitor`, four frames of audio.
        monitor: send audio, and no scores. Change it only in reset.
        asked: a pulse asks for a STATUS report.
        hold: delays a word's report. It may rise only in the cycle after that word is offered.
        quoting: `values` are being sent, so none may change between its bytes.
    """

    word: stream.Interface
    scores: stream.Interface
    audio: stream.Interface
    o: stream.Interface
    buffer: Any
    monitor: Signal
    asked: Signal
    hold: Signal
    quoting: Signal

    def __init__(self, result: Any, values: Values) -> None:
        self.values = values
        inputs = {"scores": In(flow(8)), "audio": In(flow(16))}
        ports = {"word": In(stream.Signature(result)), "o": Out(stream.Signature(FRAME_BYTE))}
        flags = {"monitor": In(1), "asked": In(1), "hold": In(1), "quoting": Out(1)}
        super().__init__(inputs | ports | {"buffer": Out(SCRATCH)} | flags)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        buffer = self.buffer
        low_half = register(m, self.audio.valid, "low_half", reset=True)
        audio_byte = Mux(low_half, self.audio.payload[:8], self.audio.payload[8:])
        m.d.comb += buffer.write_data.eq(Mux(self.monitor, audio_byte, self.scores.payload))
        m.d.comb += buffer.write.eq(
            Mux(self.monitor, self.audio.valid | low_half, self.scores.valid)
        )
        with m.If(buffer.write):
            m.d.sync += buffer.write_address.eq(buffer.write_address + 1)

        status, word, audio = (Signal(name=f"sending_{x}") for x in ("status", "word", "audio"))
        wanted = Signal()
        in_rest = Signal()  # the fields are out, and the scores or samples follow
        sequence = Signal(8)
        sending, block = status | word | audio, bits(2 * AUDIO_SAMPLES)
        m.d.comb += [self.quoting.eq(sending & ~in_rest), buffer.read.eq(sending & in_rest)]
        values = {**self.values, **_decision(self.word), "sequence": sequence}
        values["accepted"] = Cat(values["accepted"], values["ignored"])
        reports = {Report.STATUS: status, Report.WORD: word, Report.AUDIO: audio}
        heads = [(chosen, _bytes(report, values)) for report, chosen in reports.items()]
        index = Signal(range(max(len(parts) for _, parts in heads)))

        with m.If(~sending):
            m.d.sync += [index.eq(0), in_rest.eq(0)]
            with m.If(self.monitor & (buffer.write_address[block:] != buffer.read_address[block:])):
                m.d.sync += audio.eq(1)
            with m.Elif(self.word.valid):
                m.d.sync += word.eq(1)
            with m.Elif(wanted):
                m.d.sync += [status.eq(1), wanted.eq(0)]
        with m.If(self.asked):
            m.d.sync += wanted.eq(1)

        head_ends = Cat(chosen & (index == len(parts) - 1) for chosen, parts in heads).any()
        rest_ends = Mux(
            audio,
            buffer.read_address[:block].all(),
            (buffer.read_address + 1)[:8] == buffer.write_address,
        )
        has_rest = audio | (word & ~self.monitor)
        head = Array(_merged(heads))[index]
        m.d.sync += self.o.payload.data.eq(Mux(in_rest, buffer.read_data, head))
        m.d.sync += self.o.payload.last.eq(Mux(in_rest, rest_ends, head_ends & ~has_rest))

        # The next byte takes two cycles to come through the buffer and the output register.
        waiting = sending & ~fires(self.o) & ~(word & self.hold)
        m.d.sync += self.o.valid.eq(waiting & register(m, waiting, "waited", reset=True))
        with m.If(fires(self.o)):
            m.d.sync += [index.eq(index + 1), in_rest.eq(in_rest | head_ends)]
            with m.If(in_rest):
                m.d.sync += buffer.read_address.eq(buffer.read_address + 1)
            with m.If(self.o.payload.last):
                m.d.sync += [status.eq(0), word.eq(0), audio.eq(0), sequence.eq(sequence + audio)]
                m.d.comb += self.word.ready.eq(word)
        return m
