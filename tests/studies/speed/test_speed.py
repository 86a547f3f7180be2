import csv
import json

import numpy as np
import pytest
import serial
from scalynet.cli.results import print_markdown
from scalynet.model.errors import CheckError
from scalynet.studies import speed
from scalynet.studies.speed.commands import COMMANDS
from scalynet.studies.speed.rows import Bench, row, time_command


def test_targets_are_judged_on_the_right_side():
    rows = [row("", 2, "", **{side: limit}) for side in ("most", "least") for limit in (1, 2, 4)]
    assert [one["met"] for one in rows] == [False, True, True, True, True, False]
    assert [one["margin"] for one in rows] == [0.5, 1, 2, 2, 1, 0.5]
    assert row("", 2, "")["met"] is None


def test_a_commands_memory_leaves_out_the_benchmarks_own():
    held = np.ones(300_000_000, np.uint8)
    cost = time_command("--help")
    assert 5 < cost.megabytes < held.nbytes / 2e6 and cost.cpu > 0


def test_a_command_that_fails_is_not_timed():
    with pytest.raises(CheckError, match=r"(?i)no such command"):
        time_command("nonsense")


def test_calls_can_open_the_simulated_board(tmp_path, monkeypatch):
    monkeypatch.setattr(serial, "protocol_handler_packages", [])
    port = COMMANDS["load"](Bench(None, tmp_path, True, print), False).arguments[-1]
    assert serial.serial_for_url(port, do_not_open=True).port == "sim://commands"


def test_parts_are_chosen_by_name_or_group():
    assert speed.choose(["Peers", "start", "da4ml"], False) == [*speed.PEERS, "start"]
    assert not {"icebreaker", "ulx3s", "training"} & set(speed.choose(None, True))
    assert {*speed.choose(None, False), *speed.choose(["long"], False)} == set(speed.PARTS)


def test_the_tables_have_no_empty_cells(capsys):
    rows = [
        {"part": "start"} | row("--help", 0.4, "s", most=0.3),
        {"part": "simulation"} | row("slow", 0.17, "×", note="2 s"),
        {"part": "info"} | row("info command, a, b", 0.5, "s", note="90 MB"),
        {"part": "info"} | row("info call, a, b", 0.001, "s"),
        {"part": "da4ml"} | row("theirs", 4324, "LUTs"),
    ]
    print_markdown(speed.tables(rows))
    lines = [" ".join(x.split()) for x in capsys.readouterr().out.splitlines() if "---" not in x]
    assert [line for line in lines if line] == [
        "Targets:",
        "| Figure | Measured | Unit | Target |",
        "| --help | 0.4 | s | at most 0.3: missed |",
        "| slow (2 s) | 0.17 | × | none |",
        "Commands:",
        "| Command | Input | Command seconds | Call seconds | Peak memory |",
        "| info | a, b | 0.5 | 0.001 | 90 MB |",
        "da4ml:",
        "| Figure | Measured | Unit |",
        "| theirs | 4,324 | LUTs |",
    ]


@pytest.mark.parametrize(
    ("only", "cause"),
    [("fastest", "choose from icebreaker"), ("", "choose"), ("training", "--data")],
)
def test_a_part_that_cannot_run_is_named(cli, tmp_path, only, cause):
    status, _, error = cli("study", "speed", "--only", only, "-o", tmp_path)
    assert status == 2 and cause in error


def test_other_parts_are_kept_when_one_lacks_its_data_or_fails(cli, tmp_path, monkeypatch):
    def fail(bench):
        raise CheckError("timing is not met")

    monkeypatch.setitem(speed.PARTS, "ulx3s", fail)
    options = ["--quick", "--only", "ulx3s,training,info", "-o", tmp_path]
    status, _, error = cli("study", "speed", *options)
    assert status == 1 and "ulx3s: timing is not met" in error
    with (tmp_path / "speed.csv").open(encoding="utf-8-sig") as file:
        failed, lacking, command, call = csv.DictReader(file)
    assert failed["figure"] == lacking["figure"] == "not measured" and "--data" in lacking["note"]
    assert float(command["value"]) > 0 and float(call["value"]) > 0


@pytest.mark.slow
def test_the_quick_benchmark(cli, tmp_path):
    status, out, _ = cli("study", "speed", "--quick", "--json", "-o", tmp_path)
    rows = json.loads(out)
    assert status == 0 and {one["part"] for one in rows} == set(speed.QUICK)
    assert all(one["value"] > 0 for one in rows)
    latency, useful = (one for one in rows if one["part"] == "cycles")
    assert latency["met"] and useful["met"] and "endpointer's wait" in latency["note"]
    assert (tmp_path / "speed.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["simulation", "microwakeword", "data", "eval", "plot", "verilog"])
def test_other_parts(name, tmp_path):
    rows = speed.run(None, tmp_path, quick=True, only=[name])
    assert len(rows) == 2 and all(one["cpu_seconds"] > 0 for one in rows)
