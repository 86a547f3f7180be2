"""Bytes that boards in the field expect. A change here needs a new protocol version."""

from dataclasses import replace

import numpy as np
import pytest
from scalynet.model import Model
from scalynet.model.endpoint import FIRST_ENDPOINT
from scalynet.model.engine import EngineSpec
from scalynet.model.formats import container, protocol
from scalynet.model.formats.container import Effect, Rule
from scalynet.model.formats.image import compile_image
from scalynet.model.formats.protocol import Command, Report
from scalynet.model.formats.result import pack_results, unpack_results
from scalynet.model.frontend import FrontEndSpec
from scalynet.model.network import Layer, Network
from scalynet.model.shape import LayerSpec, NetworkSpec

ENGINE = EngineSpec(
    lanes=4, frames=9, classes=5, zones=5, nodes=3, rows=16, biases=6, weight_rows=17
)
HIDDEN = LayerSpec(width=2, zone=1, tied=True, activation="tanh")
SPEC = NetworkSpec(frames=2, features=24, hidden=(HIDDEN,), classes=2)
LAYERS = tuple(
    Layer(
        np.arange(-5, np.prod(placed.weight_shape) - 5, dtype=np.int8).reshape(placed.weight_shape),
        np.array([[-2, 300]], np.int16),
        shift,
    )
    for placed, shift in zip(SPEC.layers, (5, 9), strict=True)
)
FIRST = FrontEndSpec(endpoint=FIRST_ENDPOINT)
MODEL = Model(front_end=FIRST, network=Network(SPEC, LAYERS), labels=("a", "b"), margin=7)
DECISION = "label margin accepted model"
STATUS = (
    "version token state model samples overruns bad_frames front_end board divider mode microphone"
    " right push_to_talk lanes features frames classes zones nodes rows biases weight_rows sigmoids"
)


@pytest.mark.parametrize(
    ("report", "names", "body"),
    [
        (
            Report.STATUS,
            STATUS,
            "80 01 02 03 00000004 00000005 0006 0007 00000008 0009 0a 0b 0c 0d 0e"
            "00000f 000010 000011 000012 000013 000014 000015 000016 000017 000018",
        ),
        (
            Report.STATUS,
            STATUS.replace("version token", "token version") + " phrase_zones pins awake",
            "80 02 01 03 00000004 00000005 0006 0007 00000008 0009 0a 0b 0c 0d 0e"
            "0f 000010 000011 000012 000013 000014 000015 000016 000017 18 000019 1a 1b",
        ),
        (
            Report.STATUS,
            STATUS.replace("version token state", "token state version")
            + " phrase_zones slot_mask shared_ring pins awake",
            "80 03 01 02 00000004 00000005 0006 0007 00000008 0009 0a 0b 0c 0d 0e"
            "0f 000010 000011 000012 000013 000014 000015 000016 000017 18 000019 1a 1b 1c 1d",
        ),
        (Report.WORD, f"{DECISION} samples", "81 01 02 03 00000004 00000005"),
        (Report.BRIEF_WORD, DECISION, "82 01 02 03 00000004"),
        (Report.AUDIO, "sequence", "83 01"),
    ],
)
def test_reports(report, names, body):
    values = {name: number for number, name in enumerate(names.split(), 1)}
    assert protocol.pack(report, values) == bytes.fromhex(body)
    assert protocol.unpack(bytes.fromhex(body)) == (report, values, b"")


def test_a_command():
    assert protocol.commands(Command.ASK, b"\0") == bytes.fromhex("7e 00 00000000 110c 7e")
    assert protocol.commands(Command.RETUNE, b"\1\2\3\4")[:6] == bytes.fromhex("7e 06 01020304")


def test_the_upload_key():
    assert container.key(0x12345678, ENGINE) == 0x0ECF458F
    assert container.key(FIRST.fingerprint, EngineSpec(biases=768)) == 0xBCA0F4B7
    assert container.key(0x12345678, replace(ENGINE, phrase_zones=40)) == 0x36D90F52
    shared = replace(ENGINE, phrase_zones=40, slot_mask=14, shared_ring=True)
    assert container.key(0x12345678, shared) == 0x4FA40769


def test_the_image():
    assert compile_image(MODEL, ENGINE).to_bytes() == bytes.fromhex(
        "92030000 5001b006 b681b106 ccb12509 00000000"
        "feff 2c01 feff 2c01 0000 0000"
        "fbfcfdfeff000102030405060708090a0b0c0d0e0f101112"
        "131415161718191a1b1c1d1e1f202122232425262728292a"
        "fbfcfdfe ff000102"
    )


def test_the_container():
    packed = container.pack(MODEL, ENGINE, [Rule(1, Effect.TOGGLE, 5, needs_wake=True)])
    assert packed == bytes.fromhex("012e80").ljust(148, b"\0") + bytes.fromhex(
        "0f539875779201800005000ac00cb640ac40ccc5889412000000000fe7f8b002fe7f8b002000000000fb7e3f"
        "5fcff000040403020140c0704024140b060341c0f0804424130a0542c170c064341b0e0743c1f10084442312"
        "0944c27140a454fb7e3f5fcff0000405b3c24b0a00"
    )


@pytest.mark.parametrize(("classes", "number"), [(256, 0x1_C8_05), (8, 0b1_11001000_101)])
def test_a_result(classes, number):
    assert pack_results([[5, 200, 1]], classes).tolist() == [number]
    assert unpack_results([number], classes).tolist() == [[5, 200, 1]]
