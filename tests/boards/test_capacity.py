"""Every command that puts a model on a board refuses one that does not fit."""

import re

import pytest
from board_bench import sized
from scalynet.boards.board import find
from scalynet.boards.design import design
from scalynet.model import save

ZONES, PHRASE_COUNT = 50, 30
TANG_NANO = ("--board", "tangnano9k", "--mic", "inmp441")


@pytest.fixture(autouse=True)
def big_model(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    save(sized([ZONES] * PHRASE_COUNT), "big.scaly")


def check_phrase_count(error, board):
    [count] = re.findall(rf"the first (\d+) of its {PHRASE_COUNT} phrases fit", error)
    assert design(sized([ZONES] * int(count)), board).spec.engine == find(board).engine
    assert (int(count) + 1) * ZONES > find(board).engine.phrase_zones


@pytest.mark.parametrize(
    "arguments",
    [
        ("flash", "big.scaly", *TANG_NANO, "--port", "sim://b", "--dry-run"),
        ("flash", "big.scaly", *TANG_NANO, "--port", "sim://b"),
        ("flash", "big.scaly", *TANG_NANO, "--dry-run"),
        ("build", "big.scaly", *TANG_NANO),
        ("listen", "--port", "sim://big.scaly?board=tangnano9k"),
        ("load", "big.scaly", "--port", "sim://commands?board=tangnano9k"),
    ],
    ids=" ".join,
)
def test_too_many_phrases_exit_1_with_the_count_that_fits(cli, tmp_path, arguments):
    status, _, error = cli(*arguments)
    assert status == 1
    check_phrase_count(error, "tangnano9k")
    assert not any((tmp_path / name).exists() for name in ("b", "build"))


@pytest.mark.parametrize("port", [("--port", "sim://b"), ()])
def test_an_enlarged_engine_is_checked_by_the_tools(cli, tools, port):
    tools += [None]
    status, _, error = cli("flash", "big.scaly", "--board", "icebreaker", *port, "--dry-run")
    assert (status, tools) == (1, [])
    assert "the design does not fit" in error
    check_phrase_count(error, "icebreaker")


def test_an_enlarged_engine_that_fits_the_chip_is_accepted(cli, tools):
    tools += [100]
    assert cli("flash", "big.scaly", "--board", "ulx3s", "--port", "sim://b")[0] == 0
    assert not tools
