import json
import re
import subprocess
from dataclasses import replace

import pytest
from board_bench import MODEL
from scalynet.boards.board import find
from scalynet.boards.build import build
from scalynet.boards.design import design
from scalynet.model import load, save
from scalynet.model.formats.image import compile_image
from scalynet.model.network import random_network
from scalynet.model.shape import LayerSpec


@pytest.mark.parametrize(
    ("outcomes", "cause"),
    [
        ([20], "24.75 MHz needed, 20.00 reached, 4.75 short"),
        ([24, 24.5, 23, *[24] * 5], "24.50 reached"),
        ([None], "ICESTORM_LC: 5300 needed, 5280 available, 20 over"),
    ],
)
def test_a_failure_says_by_how_much_and_leaves_nothing(cli, tools, tmp_path, outcomes, cause):
    tools += outcomes
    status, _, error = cli("build", "commands", "--board", "icebreaker", "-o", tmp_path / "out")
    assert (status, tools) == (1, [])
    assert cause in error
    assert "are old" not in error
    assert not (tmp_path / "out").exists()


def test_a_model_that_does_not_fit_is_refused_before_synthesis(cli, tmp_path):
    spec = replace(MODEL.network.spec, frames=24, hidden=(LayerSpec(width=300),))
    save(replace(MODEL, network=random_network(spec)), tmp_path / "big.scaly")
    out = tmp_path / "out"
    status, _, error = cli("build", tmp_path / "big.scaly", "--board", "icebreaker", "-o", out)
    assert status == 1
    assert re.search(r"weight rows: \d+ needed, 16384 available, \d+ over", error)
    assert not out.exists()

    design(MODEL, "icebreaker").save(out)
    error = cli("build", tmp_path / "big.scaly", "--board", "icebreaker", "-o", out)[2]
    assert f"The files in {out} are old" in error


def test_a_failed_build_keeps_the_earlier_files_and_says_that_they_are_old(cli, tools, tmp_path):
    out = tmp_path / "out"
    tools += [40, 20]
    build(MODEL, "icebreaker", out)
    before = {path: path.read_bytes() for path in out.iterdir()}
    status, _, error = cli("build", "commands", "--board", "icebreaker", "--clock", 30, "-o", out)
    assert status == 1
    assert f"The files in {out} are old" in error
    assert {path: path.read_bytes() for path in out.iterdir()} == before


@pytest.mark.parametrize("board", ["icebreaker", "ulx3s"])
def test_the_model_may_not_overwrite_the_bitstream(tools, tmp_path, board):
    tools += [100]
    with pytest.raises(ValueError, match="reaches past flash address 0x4"):
        build(MODEL, replace(find(board), flash_address=4), tmp_path / "out")


@pytest.mark.parametrize("command", ["build", "flash"])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--action", "on=P1B1:on"), "name it with --mic, or give --mic host"),
        (("--clock", 0), "--clock must be above 0"),
        (("--clock", -24), "--clock must be above 0"),
    ],
)
def test_options_that_give_a_useless_board_are_refused(cli, tmp_path, command, options, cause):
    status, _, error = cli(command, "commands", "--board", "icebreaker", *options, "-o", tmp_path)
    assert status == 2
    assert cause in error


def test_actions_may_follow_the_hosts_audio_if_that_is_asked_for(cli, tools, tmp_path):
    tools += [40]
    with pytest.raises(ValueError, match="--mic host"):
        build(MODEL, "icebreaker", tmp_path / "out", actions=["A=P1B1:on"])
    options = ("--action", "on=P1B1:on", "--mic", "host", "-o", tmp_path / "out")
    assert cli("build", "commands", "--board", "icebreaker", *options)[0] == 0


def test_a_near_miss_is_placed_again_and_the_model_follows_the_bitstream(tools, tmp_path):
    tools += [24, 26]
    built = build(MODEL, "icebreaker", tmp_path / "out")
    assert (built.fmax_mhz, built.logic_cells, built.dsp, built.bram) == (26, 100, 8, 2)
    assert built.bitstream.read_bytes()[built.model_address :] == built.model.read_bytes()


def test_an_interrupted_build_leaves_earlier_files_and_is_not_cached(tools, tmp_path):
    out = tmp_path / "out"
    tools += [40, KeyboardInterrupt, 41]
    build(MODEL, "icebreaker", out)
    before = {path: path.read_bytes() for path in out.iterdir()}
    with pytest.raises(KeyboardInterrupt):
        build(load("commands"), "icebreaker", out, clock_mhz=30)
    assert {path: path.read_bytes() for path in out.iterdir()} == before
    assert build(MODEL, "icebreaker", out, clock_mhz=30).fmax_mhz == 41


def test_timing_allows_for_an_internal_oscillator(cli, tools, tmp_path):
    tools += [*[26] * 8, 27]
    options = ("build", "commands", "--board", "upduino", "-o", tmp_path / "out")
    status, _, error = cli(*options)
    assert status == 1 and "26.40 MHz needed, 26.00 reached" in error
    status, out, error = cli(*options)
    assert status == 0 and "this is for --mic inmp441" in error
    assert "24 MHz ± 10%" in out and "15,625 Hz ± 10%" in out


def icetime_passes(folder, mhz):
    timing = ["icetime", "-d", "up5k", "-P", "sg48", "-c", str(mhz), "top.asc"]
    report = subprocess.run(timing, cwd=folder, capture_output=True, text=True, check=True)
    return "PASSED" in report.stdout


@pytest.mark.slow
def test_the_icebreaker_meets_its_targets_and_icetime_agrees(cli, tmp_path):
    options = ("--board", "icebreaker", "--mic", "inmp441", "--action", "on=P1B1:on", "--json")
    status, out, error = cli("build", "commands", *options, "-o", tmp_path)
    assert status == 0, error
    built = json.loads(out)
    assert built["logic_cells"] <= 4200
    assert built["fmax_mhz"] >= built["clock_mhz"] >= 24
    assert built["result_cycles"] <= 16000
    assert icetime_passes(tmp_path, built["clock_mhz"])


@pytest.mark.slow
def test_the_upduino_meets_timing_with_its_oscillator_a_tenth_fast(tmp_path):
    built = build(load("lamp"), "upduino", tmp_path, mic="inmp441")
    assert built.clock_mhz == 24 and built.fmax_mhz >= 26.4
    assert icetime_passes(tmp_path, 26.4)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "cells"), [("commands", 2000), ("lamp", 2300)])
def test_the_minimal_icebreaker_meets_its_target(tmp_path, name, cells):
    built = build(load(name), "icebreaker", tmp_path, mic="inmp441", minimal=True)
    assert built.logic_cells <= cells
    assert built.fmax_mhz >= built.clock_mhz >= 24


@pytest.mark.slow
def test_the_ulx3s_meets_its_target_with_one_bitstream_for_both_models(tmp_path):
    fast, accurate = (
        build(load(name), "ulx3s", tmp_path / name, mic="inmp441")
        for name in ("commands-fast", "commands")
    )
    assert fast.fmax_mhz >= fast.clock_mhz >= fast.network_cycles / 8.7
    assert fast.fmax_mhz >= 1.1 * fast.clock_mhz
    assert fast.bitstream.read_bytes() == accurate.bitstream.read_bytes()


@pytest.mark.slow
def test_the_tang_nano_meets_timing(tmp_path):
    built = build(load("commands"), "tangnano9k", tmp_path, mic="inmp441")
    assert built.fmax_mhz >= built.clock_mhz
    assert built.bitstream.read_bytes().startswith(b"1111")


@pytest.mark.parametrize(
    ("name", "board"), [("commands", "icebreaker"), ("commands-fast", "ulx3s")]
)
def test_the_lanes_do_useful_work(name, board):
    chosen = design(load(name), board)
    cycles = compile_image(chosen.model, chosen.spec.engine).network_cycles
    assert chosen.model.network.spec.macs >= 0.85 * chosen.spec.engine.lanes * cycles
