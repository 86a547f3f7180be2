"""A model as a board takes it, from flash or from the host. See docs/reference/protocol.md.

It is a string of 9-bit symbols: a byte, high bit first, and a mark on the last byte of a section.
So the board needs no length counter, and erased flash ends at once. The sections are the header
(the action rules and the model's checksum) and the engine's image. A CRC-32 of them follows. It
starts from a key, so a model for another front end or engine fails it too.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from ..endpoint import FIRST_ENDPOINT
from ..engine import EngineSpec
from ..frontend import FrontEndSpec
from .image import compile_image
from .protocol import ENGINE_FIELDS, ENGINE_FIELDS_1, ENGINE_FIELDS_2
from .storage import AnyModel, checksum

SYMBOL_BITS = 9
TRAILER_SYMBOLS = 4  # the CRC, then zeros
CRC_POLYNOMIAL = 0xEDB88320
ACTION_PINS = 8
MAX_RULES = 64


class Effect(IntEnum):
    NOTHING = 0
    ON = 1
    OFF = 2
    TOGGLE = 3
    PULSE = 4
    WAKE = 5


@dataclass(frozen=True)
class Rule:
    """What an accepted word does. With `needs_wake`, only shortly after a WAKE rule fired."""

    label: int
    effect: Effect
    pin: int = 0
    needs_wake: bool = False

    def to_bytes(self) -> bytes:
        return bytes([self.label, self.pin | self.effect << 3 | self.needs_wake << 6])


def key(fingerprint: int, engine: EngineSpec) -> int:
    """Never zero, from which a string of zeros would pass.

    An engine takes the lowest version of the container whose fields describe it.
    """
    version, names = (2, ENGINE_FIELDS_2) if engine.continuous else (1, ENGINE_FIELDS_1)
    if engine.packed or engine.shared_ring:
        version, names = 3, ENGINE_FIELDS
    numbers = (version, fingerprint, *(getattr(engine, name) for name in names))
    return zlib.crc32(b"".join(number.to_bytes(4) for number in numbers)) or 1


def front_ends(model: AnyModel) -> dict[int, FrontEndSpec]:
    """Those that run this model, by fingerprint, with its own first and the oldest last.

    A continuous model does not use the endpointer, so any of the defaults will do.
    """
    fronts = [model.front_end]
    if model.mode == "continuous":
        fronts.append(replace(model.front_end, endpoint=FIRST_ENDPOINT))
    return {front.fingerprint: front for front in fronts}


def pack(
    model: AnyModel, engine: EngineSpec, rules: Sequence[Rule] = (), front_end: int | None = None
) -> bytes:
    """For the model's own front end, or that of this fingerprint.

    Raises CheckError if the model does not fit the engine.
    """
    if len(rules) > MAX_RULES:
        raise ValueError(f"{len(rules)} actions and wake words are over the limit of {MAX_RULES}")
    image = compile_image(model, engine).to_bytes()
    table = b"".join(rule.to_bytes() for rule in rules).ljust(2 * MAX_RULES, b"\0")
    name = checksum(model).to_bytes(4)
    filling = bytes(-(len(table) + len(name) + len(image)) % 8)  # so the CRC covers whole bytes
    header = table + filling + name
    data = np.frombuffer(header + image, np.uint8)
    marks = np.zeros(len(data), np.uint8)
    marks[[len(header) - 1, -1]] = 1
    bits = np.column_stack([np.unpackbits(data).reshape(-1, 8), marks]).ravel()
    # zlib takes each byte's low bit first, and inverts its register on the way in and out.
    start = key(front_end or model.front_end.fingerprint, engine) ^ 0xFFFFFFFF
    crc = zlib.crc32(np.packbits(bits, bitorder="little").tobytes(), start) ^ 0xFFFFFFFF
    trailer = [crc >> place & 1 for place in range(TRAILER_SYMBOLS * SYMBOL_BITS)]
    return np.packbits(np.append(bits, trailer)).tobytes()
