"""Boards that were flashed with the first endpointer, or with an earlier protocol.

Protocol 1 has no continuous mode, and reports no pins. Protocol 2 has no packed weights.
"""

import json
from dataclasses import replace
from pathlib import Path

import board_bench
import pytest
from board_bench import PHRASES, decisions, expected, word
from scalynet.boards import listen
from scalynet.boards.board import find
from scalynet.boards.design import design, read_spec
from scalynet.boards.link import Link
from scalynet.boards.status import Status
from scalynet.hdl.device import status
from scalynet.hdl.device.top import Top
from scalynet.model import load
from scalynet.model.continuous.recogniser import random_continuous
from scalynet.model.endpoint import FIRST_ENDPOINT
from scalynet.model.engine import EngineSpec
from scalynet.model.formats import protocol
from scalynet.model.formats.container import pack
from scalynet.model.formats.protocol import Report, State
from scalynet.model.frontend import FrontEndSpec
from scalynet.sim.board import DRIVER, SimulatedBoard, slowed
from scalynet.sim.compiler import compile_native

FIRST = FrontEndSpec(endpoint=FIRST_ENDPOINT)
MODEL, OTHER = (replace(x, front_end=FIRST) for x in (board_bench.MODEL, board_bench.OTHER))
COMMANDS = load(Path(__file__).parents[1] / "model/formats/first-commands.scaly")
ENGINE = EngineSpec(biases=768)
ENGINE_2 = replace(ENGINE, phrase_zones=512)


def make_older_design(engine):
    current = design(MODEL, "icebreaker", mic="inmp441")
    return replace(
        current, spec=replace(current.spec, engine=engine), container=pack(MODEL, engine)
    )


def connect_older_board(monkeypatch, version, older):
    with monkeypatch.context() as patch:
        patch.setattr(status, "VERSION", version)
        patch.setitem(protocol.FIELDS, Report.STATUS, protocol.STATUS_FIELDS[version])
        library = compile_native(Top(slowed(older.spec)), DRIVER)
    return Link(SimulatedBoard(slowed(older.spec), older.container, library=library))


DESIGN = make_older_design(ENGINE)
# From the first release's simulated iCEBreaker, with `commands` in its flash.
RELEASED_STATUS = (
    "7e80010001214db67c0000384d00000000427ff704561f02000100000000080000180000"
    "56000040000100000200000100000300004000000001b4c87e"
)
# As the release with protocol 2 packs it for an iCEBreaker.
RELEASED_STATUS_2 = (
    "7e80020001000000000000000000000000a45c00e2561f0c000100000800001800005600004000"
    "010000020000010000030000400001000200000059d47e"
)


@pytest.fixture
def link(monkeypatch):
    return connect_older_board(monkeypatch, 1, DESIGN)


def test_the_first_releases_status_gives_its_key_and_container():
    [body] = protocol.Deframer().feed(bytes.fromhex(RELEASED_STATUS))
    found = Status.from_fields(protocol.unpack(body)[1])
    assert (found.version, found.state, found.engine) == (1, State.READY, ENGINE)
    assert found.key == bytes.fromhex("bca0f4b7")
    assert found.container(COMMANDS)[-5:] == bytes.fromhex("6e3bc15900")
    with pytest.raises(ValueError, match=r"an older endpointer .*: run scalynet flash with this"):
        found.container(load("commands"))
    with pytest.raises(ValueError, match=r"a newer endpointer .*: run scalynet flash with this"):
        replace(found, front_end=FrontEndSpec().fingerprint).container(COMMANDS)


def test_it_takes_isolated_words_and_gets_a_remedy_for_the_rest(link):
    link.load(OTHER)
    with pytest.raises(ValueError, match="older one for isolated words only: run scalynet flash"):
        link.load(PHRASES)
    with pytest.raises(ValueError, match=r"too old.*--sensitivity to scalynet load"):
        link.retune(OTHER, 0.1)
    assert link.require(OTHER).version == 1
    assert decisions(listen.host_results(link, OTHER, [word(1)])) == expected(OTHER, word(1))


def test_a_board_of_protocol_2_takes_unpacked_models_and_gets_a_remedy_for_packed_ones(monkeypatch):
    link = connect_older_board(monkeypatch, 2, make_older_design(ENGINE_2))
    with pytest.raises(ValueError, match="too old for 4-bit weights: run scalynet flash"):
        link.load(random_continuous([(8, 1, 1), (8, 3, 1, 4)], [3]))
    link.load(PHRASES)
    found = link.require(PHRASES)
    assert (found.version, found.engine) == (2, ENGINE_2)


def test_the_container_for_protocol_2_is_unchanged():
    [body] = protocol.Deframer().feed(bytes.fromhex(RELEASED_STATUS_2))
    found = Status.from_fields(protocol.unpack(body)[1])
    assert (found.version, found.engine, found.key.hex()) == (2, ENGINE_2, "56d510b6")
    assert found.container(load("commands"))[-5:].hex() == "71003f8400"
    assert found.container(PHRASES)[-5:].hex() == "69bb713000"


def test_a_simulated_board_of_the_first_release_keeps_its_key(tmp_path):
    DESIGN.save(tmp_path)
    settings = tmp_path / "design.json"
    saved = json.loads(settings.read_text())
    for name in ("phrase_zones", "slot_mask", "shared_ring"):
        del saved["engine"][name]
    settings.write_text(json.dumps(saved))
    assert read_spec(tmp_path).key == 0xBCA0F4B7


def test_a_continuous_model_needs_no_new_endpointer(tmp_path):
    chosen = design(PHRASES, find("icebreaker"), mic="inmp441")
    chosen.save(tmp_path)
    assert read_spec(tmp_path) == chosen.spec
    settings = json.loads((tmp_path / "design.json").read_text())
    del settings["front_end"]
    (tmp_path / "design.json").write_text(json.dumps(settings))
    older = read_spec(tmp_path)
    assert older.front_end == FIRST
    link = Link(SimulatedBoard(slowed(older), b""))
    link.load(PHRASES)
    assert link.require(PHRASES).front_end == 0x427FF704
