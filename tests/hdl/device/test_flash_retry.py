"""A simulated board whose flash gives wrong bytes."""

from itertools import islice

import numpy as np
import pytest
from amaranth import Fragment, Module
from amaranth.lib import io
from amaranth.sim import Simulator
from board_bench import MODEL, OTHER, word
from scalynet.boards.board import find, names
from scalynet.boards.design import design
from scalynet.boards.link import Link
from scalynet.boards.pads import Pads
from scalynet.hdl.device.boot import compute_max_container_bits
from scalynet.hdl.device.flash import HIGHEST_SPI_CLOCK
from scalynet.hdl.device.top import Top
from scalynet.model import load
from scalynet.model.formats.protocol import Mode, State
from scalynet.model.formats.storage import bundled_names, checksum
from scalynet.sim.board import SimulatedBoard, slowed

DESIGN = design(MODEL, "icebreaker", mic="inmp441", actions=["B=P1B1:on"])
SPEC = slowed(DESIGN.spec)
RETRY_SECONDS = 1.1  # a little over the retry period, at the simulated board's clock
WRONG_DATA = {
    "ones": b"",
    "zeros": bytes(1 << 20),  # no section ever ends
    "inverted byte": bytes(x ^ 255 * (i == 500) for i, x in enumerate(DESIGN.container)),
}


@pytest.mark.parametrize("kind", WRONG_DATA)
def test_the_model_loads_after_300_ms_of_wrong_bytes(kind):
    board = SimulatedBoard(SPEC, WRONG_DATA[kind])
    board.run(0.3)
    board.write_flash(DESIGN.container)
    assert Link(board).identify().state == State.BAD_FLASH
    board.run(RETRY_SECONDS - board.seconds)
    driven_cycles = board.flash_driven_cycles
    board.play(word(1))
    assert [(x.label, x.model) for x in Link(board).results()] == [(1, checksum(MODEL))]
    assert [pins for _, pins in board.action_changes()] == [1]
    assert board.flash_driven_cycles == driven_cycles


@pytest.mark.slow
def test_a_minimal_build_retries_too():
    chosen = design(MODEL, "icebreaker", mic="inmp441", minimal=True)
    board = SimulatedBoard(slowed(chosen.spec), WRONG_DATA["zeros"])
    board.run(0.3)
    assert board.leds & 1  # no model
    board.write_flash(chosen.container)
    board.run(0.1)
    board.play(word(1))
    assert [x.label for x in Link(board).results()] == [1]


def test_a_blank_flash_is_driven_only_briefly_and_a_load_ends_the_retries():
    board = SimulatedBoard(SPEC, b"")
    board.run(RETRY_SECONDS)
    assert 0 < board.flash_driven_cycles < board.cycles / 500
    link = Link(board)
    assert link.identify().state == State.BAD_FLASH
    link.load(OTHER)
    board.write_flash(DESIGN.container)
    driven_cycles = board.flash_driven_cycles
    board.run(RETRY_SECONDS)
    link.require(OTHER)
    assert board.flash_driven_cycles == driven_cycles


def test_a_load_interrupts_a_retry_that_never_ends():
    board = SimulatedBoard(SPEC, WRONG_DATA["zeros"])
    board.run(RETRY_SECONDS)
    link = Link(board)
    assert link.identify().state == State.BAD_FLASH
    link.load(OTHER)
    link.require(OTHER)


def test_retries_wait_while_the_host_monitors_the_microphone():
    board = SimulatedBoard(SPEC, b"")
    link = Link(board)
    board.play(np.zeros(32000, np.int16))
    audio = link.audio()
    next(audio)
    board.write_flash(DESIGN.container)
    assert all(chunk is not None for chunk in islice(audio, round(500 * RETRY_SECONDS)))
    assert link.identify().state == State.BAD_FLASH
    link.restart(Mode.NORMAL)
    board.run(0.1)
    link.require(MODEL)


@pytest.mark.parametrize("name", bundled_names())
def test_the_timeout_outlasts_a_container_that_fills_the_engine(name):
    chosen = design(load(name), "icebreaker", mic="pdm", minimal=True)
    assert 0 < compute_max_container_bits(chosen.spec.engine) - 8 * len(chosen.container) < 300


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
@pytest.mark.parametrize("name", names())
def test_each_board_limits_the_spi_clock_and_releases_the_flash_pins(name, monkeypatch):
    tops, buffers, board = [], [], find(name)
    monkeypatch.setattr(Top, "elaborate", lambda top, _: tops.append(top) or Module())
    monkeypatch.setattr(io.Buffer, "elaborate", lambda x, _: buffers.append(x) or Module())
    spec = design(MODEL, name, mic="pdm").spec
    simulator = Simulator(Fragment.get(Pads(board, spec), board.platform()))
    [top] = tops
    fastest_clock = spec.clock * (1 + board.family.tolerance)
    assert fastest_clock / 2 / top.boot.reader.half_period <= HIGHEST_SPI_CLOCK
    outputs = [x for x in buffers if "flash" in x.port.io.name and hasattr(x, "oe")]
    assert len(outputs) >= 3

    async def bench(ctx):
        for level in (1, 0):
            ctx.set(top.flash.enable, level)
            assert {ctx.get(x.oe) for x in outputs} == {level}

    simulator.add_testbench(bench)
    simulator.run()
