"""The payloads that pass between blocks.

Streams follow AXI-Stream's rules: `valid` never waits for `ready`, and an offer stands unchanged
until it is taken. A frame is its bands in order, lowest first. `last` marks the end of a word.
"""

from typing import Any

from amaranth import signed
from amaranth.lib import data, wiring

from ...model.engine import EngineSpec
from ...model.formats.result import result_fields

SAMPLE = data.StructLayout({"sample": signed(16), "talk": 1})
FEATURE = data.StructLayout({"value": 8, "talk": 1})
SCORE = data.StructLayout({"value": signed(8), "last": 1})
ELEMENT = SCORE  # of a continuous model's row or vector, which `last` ends
ZONE_SCORE = data.StructLayout({"value": signed(8), "last": 1, "final": 1})  # of a phrase; of all
IMAGE_BYTE = data.StructLayout({"data": 8, "last": 1})


def flow(shape: Any) -> wiring.Signature:
    """A stream with no `ready`, which cannot be stalled."""
    return wiring.Signature({"payload": wiring.Out(shape), "valid": wiring.Out(1)})


def word_layout(presses: bool = False) -> data.StructLayout:
    """A word's features. `first` is optional, and drops what was sent of an unended word.

    In a press, `onset` marks the first feature of a sound, and `sound` all of them. `recall`, with
    `last`, says that the press was too long, and that the word is only its latest sound.
    """
    marks = {"onset": 1, "sound": 1, "recall": 1} if presses else {}
    return data.StructLayout({"value": 8, "last": 1, "first": 1} | marks)


def aligned_layout(engine: EngineSpec) -> data.StructLayout:
    """`end` marks the last beat of a frame, whose spare values mean nothing."""
    return data.StructLayout({"values": 8 * engine.beat, "end": 1, "last": 1})


def result_layout(engine: EngineSpec, has_overflow: bool = False) -> data.StructLayout:
    return data.StructLayout(result_fields(engine.classes, has_overflow))
