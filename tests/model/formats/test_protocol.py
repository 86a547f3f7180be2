import pytest
from hypothesis import given
from hypothesis import strategies as st
from scalynet.model.formats import protocol
from scalynet.model.formats.protocol import FIELDS, Deframer, Report, frame

AWKWARD = st.lists(st.sampled_from(b"\x7e\x7d\x5e\x5d\x00\xff"), min_size=1).map(bytes)
BODIES = st.lists(AWKWARD | st.binary(min_size=1), max_size=5)


def test_the_checksum_is_the_catalogued_ccitt_false():
    assert frame(b"123456789") == b"123456789\x29\xb1\x7e"


@given(BODIES, st.binary(), st.integers(1, 9))
def test_frames_survive_noise_before_them_and_any_cutting(bodies, noise, size):
    deframer = Deframer()
    deframer.feed(noise + b"\x7e")
    wire = b"".join(map(frame, bodies))
    found = [b for i in range(0, len(wire), size) for b in deframer.feed(wire[i : i + size])]
    assert found == bodies


def test_no_flipped_bit_passes():
    wire = frame(bytes(range(0x70, 0x80)))
    for place in range(8 * len(wire)):
        damaged = (int.from_bytes(wire) ^ 1 << place).to_bytes(len(wire))
        deframer = Deframer()
        assert deframer.feed(damaged + b"\x7e") == []
        assert deframer.bad


def test_an_endless_frame_is_not_kept():
    deframer = Deframer()
    for _ in range(100):
        deframer.feed(bytes(10_000))
    assert len(deframer._pending) <= protocol.LONGEST_FRAME + 1
    assert deframer.feed(b"\x7e" + frame(b"x")) == [b"x"]


def test_the_longest_report_passes():
    body = protocol.pack(Report.WORD, dict.fromkeys(FIELDS[Report.WORD], 0x7E), b"\x7e" * 256)
    assert Deframer().feed(frame(body)) == [body]


@pytest.mark.parametrize("report", Report)
def test_a_short_report_is_refused(report):
    values = {name: index for index, name in enumerate(FIELDS[report])}
    body = protocol.pack(report, values)
    assert protocol.unpack(body + b"ab") == (report, values, b"ab")
    with pytest.raises(ValueError, match="cut short"):
        protocol.unpack(body[:-1])
