"""Bounded proofs of the UART and its framing: each sender is wired to its receiver."""

import pytest
from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from formal import Harness
from scalynet.hdl.device.framing import Deframer, Framer
from scalynet.hdl.device.uart import Receiver, Transmitter
from scalynet.hdl.lib.parts import fires
from scalynet.model.formats.protocol import ESCAPE, FLAG

pytestmark = pytest.mark.slow


def remember(m, event, value, name):
    """`value` at the last `event`, and the number of events."""
    kept, count = Signal(len(value), name=f"{name}_kept"), Signal(5, name=f"{name}_count")
    with m.If(event):
        m.d.sync += [kept.eq(value), count.eq(count + 1)]
    return kept, count


def test_every_byte_crosses_the_line_once_and_unchanged(tmp_path):
    harness = Harness(sender := Transmitter(3))
    m = harness.m
    m.submodules.receiver = receiver = Receiver(3)
    m.d.comb += receiver.rx.eq(sender.tx)
    harness.inputs += [sender.i.valid, sender.i.payload]
    # A byte arrives just after the next may have been taken, so two can be on their way.
    newest, sent = remember(m, fires(sender.i), sender.i.payload, "newest")
    older, _ = remember(m, fires(sender.i), newest, "older")
    _, arrived = remember(m, receiver.o.valid, receiver.o.payload, "arrived")
    waiting, age = (sent - arrived)[:5], Signal(7)
    m.d.sync += age.eq(Mux(receiver.o.valid | (waiting == 0), 0, age + 1))
    due = Mux(waiting == 2, older, newest)
    harness.asserts = {
        "unchanged": ~receiver.o.valid | (receiver.o.payload == due),
        "none_is_invented": waiting <= 2,
        "none_is_lost": age <= 33,
        "idle_is_high": (waiting != 0) | sender.tx,
    }
    harness.covers = {"back_to_back": receiver.o.valid & (arrived == 1) & (waiting == 2)}
    harness.prove(tmp_path, cycles=68)


def test_frames_keep_the_stream_rules_and_come_back_whole(tmp_path):
    harness = Harness(framer := Framer())
    m = harness.m
    m.submodules.deframer = deframer = Deframer()
    m.d.comb += [deframer.i.valid.eq(fires(framer.o)), deframer.i.payload.eq(framer.o.payload)]
    harness.stream_rules()
    byte, _ = remember(m, fires(framer.i), framer.i.payload.data, "byte")
    owed, is_open = Signal(2), Signal()  # bytes that the deframer has yet to give
    with m.If(deframer.o.valid):
        m.d.sync += [owed.eq(owed - 1), is_open.eq(1)]
    with m.If(fires(framer.i)):
        m.d.sync += owed.eq(Mux(framer.i.payload.last, 3, 1))
    in_body, ended = Signal(), Signal()
    with m.If(deframer.o.valid):
        m.d.sync += in_body.eq(0)
    with m.If(deframer.end.valid):
        m.d.sync += [is_open.eq(0), ended.eq(0)]
    with m.If(fires(framer.i)):
        m.d.sync += [in_body.eq(1), ended.eq(framer.i.payload.last)]
    closes = deframer.end.valid & is_open
    harness.asserts |= {
        "bytes_are_unchanged": ~(deframer.o.valid & in_body) | (deframer.o.payload == byte),
        "no_byte_is_invented": ~deframer.o.valid | (owed != 0),
        "no_byte_is_lost": ~fires(framer.i) | (owed == 0),
        "no_flag_inside_a_frame": ~closes | (ended & (owed == 0)),
        "the_crc_holds": ~closes | deframer.end.payload,
    }
    for name, special in (("flag", FLAG), ("escape", ESCAPE)):
        comes = deframer.o.valid & (deframer.o.payload == special)
        harness.covers[f"a_{name}_in_the_body"] = comes & in_body
        harness.covers[f"a_{name}_in_the_crc"] = comes & ~in_body
    harness.covers["a_frame_closes"] = closes
    harness.prove(tmp_path, cycles=15)


class Twins(wiring.Component):
    """Two deframers: one hears anything at first, and the other nothing before a flag."""

    byte: In(8)
    flagged: Out(1)

    def __init__(self):
        self.noisy, self.clean = Deframer(), Deframer()
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        m.submodules += [self.noisy, self.clean]
        m.d.sync += self.flagged.eq(self.flagged | (self.byte == FLAG))
        m.d.comb += [self.noisy.i.valid.eq(1), self.clean.i.valid.eq(self.flagged)]
        m.d.comb += [each.i.payload.eq(self.byte) for each in (self.noisy, self.clean)]
        return m


def test_one_flag_clears_any_noise(tmp_path):
    harness = Harness(twins := Twins())
    harness.inputs.append(twins.byte)
    settled, was_escaping = Signal(), Signal()
    harness.m.d.sync += settled.eq(twins.flagged)
    with harness.m.If(~twins.flagged & (twins.byte != FLAG)):
        harness.m.d.sync += was_escaping.eq(twins.byte == ESCAPE)
    noisy, clean = (
        Cat(each.o.valid, each.o.payload, each.end.valid, each.end.payload)
        for each in (twins.noisy, twins.clean)
    )
    harness.asserts["noise_leaves_no_trace"] = ~settled | (noisy == clean)
    good = twins.noisy.end.valid & twins.noisy.end.payload
    harness.covers["a_good_frame_after_half_an_escape"] = settled & was_escaping & good
    harness.prove(tmp_path, cycles=8)
