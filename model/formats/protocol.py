"""The UART protocol's frames, for gateware and host alike. See docs/reference/protocol.md."""

from binascii import crc_hqx
from collections.abc import Mapping
from enum import IntEnum, IntFlag

VERSION = 3
BAUD = 1_000_000
FLAG, ESCAPE, FLIP = 0x7E, 0x7D, 0x20
CRC_START = 0xFFFF
ARGUMENT_BYTES = 4  # every command has this many, so the board needs no buffer
AUDIO_SAMPLES = 32  # in one frame from the board
LONGEST_FRAME = 600  # bytes on the wire; a result with 256 scores, all escaped, is shorter

TICK_SAMPLES = 1024  # the board's timers count ticks of 64 ms
HOST_TICKS, WAKE_TICKS, PULSE_TICKS = 31, 78, 4


class Command(IntEnum):
    ASK = 0
    SET = 1
    BEGIN = 2
    DATA = 3
    SAMPLES = 4
    TALK = 5
    RETUNE = 6


class Report(IntEnum):
    STATUS = 0x80
    WORD = 0x81
    BRIEF_WORD = 0x82
    AUDIO = 0x83


class Mode(IntFlag):
    """What SET changes. The board clears it when the host falls silent."""

    NORMAL = 0
    HOST_AUDIO = 1
    MONITOR = 2  # audio out, and no actions or scores
    NO_ACTIONS = 4
    OTHER_CHANNEL = 8
    OTHER_GATE = 16  # push-to-talk on a board built for the endpointer, and the reverse


class State(IntEnum):
    LOADING = 0
    READY = 1
    BAD_FLASH = 2
    BAD_UPLOAD = 3


# Fields are names, and sizes in bytes, high byte first.
# The engine's capacities, in the order in which STATUS and the upload key hold them.
ENGINE_FIELDS_1 = {
    "lanes": 3,
    "features": 3,
    "frames": 3,
    "classes": 3,
    "zones": 3,
    "nodes": 3,
    "rows": 3,
    "biases": 3,
    "weight_rows": 3,
    "sigmoids": 3,
}
ENGINE_FIELDS_2 = ENGINE_FIELDS_1 | {"lanes": 1, "sigmoids": 1, "phrase_zones": 3}
ENGINE_FIELDS = ENGINE_FIELDS_2 | {"slot_mask": 1, "shared_ring": 1}
_STATUS = {
    "version": 1,
    "token": 1,
    "state": 1,
    "model": 4,
    "samples": 4,
    "overruns": 2,
    "bad_frames": 2,
    "front_end": 4,
    "board": 2,
    "divider": 1,
    "mode": 1,
    "microphone": 1,
    "right": 1,
    "push_to_talk": 1,
}
_ACTIONS = {"pins": 1, "awake": 1}
# By version. The other reports are the same in all.
STATUS_FIELDS = {
    1: _STATUS | ENGINE_FIELDS_1,
    2: _STATUS | ENGINE_FIELDS_2 | _ACTIONS,
    3: _STATUS | ENGINE_FIELDS | _ACTIONS,
}
_DECISION = {"label": 1, "margin": 1, "accepted": 1, "model": 4}
# The fields after each report's first byte.
FIELDS: dict[Report, dict[str, int]] = {
    Report.STATUS: STATUS_FIELDS[VERSION],
    Report.WORD: _DECISION | {"samples": 4},  # then a byte for each class's score
    Report.BRIEF_WORD: _DECISION,
    Report.AUDIO: {"sequence": 1},  # then the samples
}


def board_number(name: str) -> int:
    return crc_hqx(name.encode(), CRC_START)


def frame(body: bytes) -> bytes:
    """A body, its checksum and the closing flag. A flag must also come before the first frame."""
    data = body + crc_hqx(body, CRC_START).to_bytes(2)
    for special in (ESCAPE, FLAG):
        data = data.replace(bytes([special]), bytes([ESCAPE, special ^ FLIP]))
    return data + bytes([FLAG])


def commands(command: Command, arguments: bytes) -> bytes:
    """One command for each ARGUMENT_BYTES of `arguments`. The last is filled up with zeros."""
    starts = range(0, len(arguments), ARGUMENT_BYTES)
    parts = (arguments[i : i + ARGUMENT_BYTES].ljust(ARGUMENT_BYTES, b"\0") for i in starts)
    return bytes([FLAG]) + b"".join(frame(bytes([command]) + part) for part in parts)


def _fields(report: Report, version: int) -> dict[str, int]:
    return STATUS_FIELDS.get(version, FIELDS[report]) if report == Report.STATUS else FIELDS[report]


def pack(report: Report, values: Mapping[str, int], rest: bytes = b"") -> bytes:
    fields = _fields(report, values.get("version", VERSION))
    parts = (values[name].to_bytes(size) for name, size in fields.items())
    return bytes([report]) + b"".join(parts) + rest


def unpack(body: bytes) -> tuple[Report, dict[str, int], bytes]:
    """The report, its fields and what follows them. Raises ValueError if it is none of ours."""
    report, values, offset = Report(body[0]), {}, 1
    for name, size in _fields(report, int.from_bytes(body[1:2])).items():
        values[name] = int.from_bytes(body[offset : offset + size])
        offset += size
    if offset > len(body):
        raise ValueError(f"a {report.name} report is cut short")
    return report, values, body[offset:]


class Deframer:
    """Bytes, cut up in any way, to the bodies of good frames. `bad` counts the others."""

    def __init__(self) -> None:
        self._pending = b""
        self.bad = 0

    def feed(self, data: bytes) -> list[bytes]:
        *frames, pending = (self._pending + data).split(bytes([FLAG]))
        self._pending = pending[: LONGEST_FRAME + 1]
        bodies = []
        for escaped in filter(None, frames):
            plain = escaped
            for special in (FLAG, ESCAPE):
                plain = plain.replace(bytes([ESCAPE, special ^ FLIP]), bytes([special]))
            if len(plain) > 2 and len(escaped) <= LONGEST_FRAME and not crc_hqx(plain, CRC_START):
                bodies.append(plain[:-2])
            else:
                self.bad += 1
        return bodies
