"""A simulated board, all of whose RAMs are forgetful, after uploads that fail."""

import pytest
from block_ram import use_forgetful_rams
from board_bench import MODEL, OTHER, decisions, expected, word
from scalynet.boards.design import design
from scalynet.boards.link import Link
from scalynet.hdl.device.top import Top
from scalynet.model.formats.container import pack
from scalynet.model.formats.protocol import Command, State, commands
from scalynet.model.formats.storage import checksum
from scalynet.sim.board import DRIVER, SimulatedBoard, slowed
from scalynet.sim.compiler import compile_native

DESIGN = design(MODEL, "icebreaker", mic="inmp441", actions=["B=P1B1:on"])
SPEC = slowed(DESIGN.spec)
UPLOAD = pack(OTHER, SPEC.engine)
SILENCE = 2.2  # seconds


@pytest.fixture(scope="module")
def library():
    with pytest.MonkeyPatch.context() as monkeypatch:
        use_forgetful_rams(monkeypatch)
        return compile_native(Top(SPEC), DRIVER)


def upload(library, data, begin=Command.BEGIN):
    board = SimulatedBoard(SPEC, DESIGN.container, library=library)
    Link(board).load(OTHER)  # which has no actions
    board.write(commands(begin, SPEC.key.to_bytes(4)) + commands(Command.DATA, data))
    return board


@pytest.mark.parametrize("begin", [Command.BEGIN, Command.RETUNE])
def test_the_flash_model_and_its_actions_return_when_the_host_dies_in_an_upload(library, begin):
    board = upload(library, UPLOAD[:400], begin)
    board.run(SILENCE)
    board.play(word(1))
    assert [(x.label, x.model) for x in Link(board).results()] == [(1, checksum(MODEL))]
    assert [pins for _, pins in board.action_changes()] == [1]

    # The host had only paused, and must not take that model for its own.
    board.write(commands(Command.DATA, UPLOAD[400:]))
    assert Link(board).identify().state == State.BAD_UPLOAD


@pytest.mark.slow
def test_a_corrupt_upload_stands_as_failed_until_the_host_is_silent(library):
    board = upload(library, UPLOAD[:400] + b"\xff" + UPLOAD[401:])
    for _ in range(2):
        board.run(SILENCE / 2)
        assert Link(board).identify().state == State.BAD_UPLOAD
    board.run(SILENCE)
    Link(board).require(MODEL)


@pytest.mark.slow
def test_a_good_upload_outlasts_the_host(library):
    board = upload(library, UPLOAD)
    board.run(SILENCE)
    board.play(word(2))
    results = list(Link(board).results())
    assert [x.model for x in results] == [checksum(OTHER)]
    assert decisions(results)[0][0] == expected(OTHER, word(2))[0][0]
