import csv
import json
import shutil
import socket

import numpy as np
import pytest
from scalynet.audio.dataset import read_dataset
from scalynet.audio.recording import read, write
from scalynet.model import load
from scalynet.model.engine import EngineSpec
from scalynet.model.formats.image import compile_image, fitting_engine
from scalynet.studies import sweep
from scalynet.studies.grid import read_grid
from scalynet.studies.support import generated
from scalynet.studies.sweep.prepared_data import prepare
from scalynet.training.corpus import load_takes
from scalynet.training.score import score

GRID = """
draws = 24576
copies = 2
[[network]]
frames = 10
width = 16
zone = [2, 10]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A data set, a grid, and its finished sweep of two shapes and two seeds."""
    folder = tmp_path_factory.mktemp("sweep")
    (folder / "grid.toml").write_text(GRID)
    data = generated.words(folder / "data")
    sweep.sweep(read_grid(folder / "grid.toml"), data, folder / "done", seeds=2, jobs=1)
    return folder


@pytest.fixture
def run(cli, folder):
    def run(out, *options, data=folder / "data" / "words.csv"):
        return cli("sweep", folder / "grid.toml", "--data", data, "-o", out, "--seeds", 2, *options)

    return run


def table(out):
    with open(out / "sweep.csv") as file:
        return list(csv.DictReader(file))


def models(out):
    return {path.name: path.read_bytes() for path in out.glob("models/*.scaly")}


def test_rows_hold_what_eval_and_the_engine_give(folder):
    rows = table(folder / "done")
    kinds = [(kind, seed) for kind in ("scaly", "fully connected") for seed in "01"]
    assert [(row["kind"], row["seed"]) for row in rows] == kinds
    takes = load_takes(read_dataset(folder / "data" / "words.csv").split("test"))
    for row in rows:
        model = load(row["model"])
        assert float(row["test_accuracy"]) == score(model, takes).accuracy > 0.7
        assert int(row["cycles"]) == compile_image(model, fitting_engine(model)).network_cycles
        assert compile_image(model, EngineSpec()).to_bytes()  # it fits the smallest board
        assert (row["measured"], row["luts"]) == ("False", "")
        assert row["tested_on"] == "24 clips of 2 unseen speakers"
        assert row["jax"] and row["yosys"]


def test_an_interrupted_sweep_resumes(run, folder, tmp_path, monkeypatch):
    trials, started = sweep.trials, []

    def interrupted(material, shape, *settings):
        started.append(shape)
        if len(started) == 2:
            raise KeyboardInterrupt
        return trials(material, shape, *settings)

    monkeypatch.setattr(sweep, "trials", interrupted)
    assert run(tmp_path, "--jobs", 1)[0] != 0
    assert [row["kind"] for row in table(tmp_path)] == ["scaly"] * 2
    status, output, _ = run(tmp_path, "--jobs", 1)
    assert (status, len(started), started[2]) == (0, 3, started[1])
    assert "Wrote 4 runs" in output
    assert models(tmp_path) == models(folder / "done")
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")


def test_moved_data_resumes_and_a_damaged_model_is_made_again(run, folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    damaged, *others = (tmp_path / "done" / "models").glob("*.scaly")
    damaged.write_bytes(b"scaly")
    times = [path.stat().st_mtime_ns for path in others]
    assert run(tmp_path / "done", data=tmp_path / "data" / "words.csv")[0] == 0
    assert models(tmp_path / "done") == models(folder / "done")
    assert [path.stat().st_mtime_ns for path in others] == times


def test_other_recordings_and_folds_are_not_taken_for_finished_runs(run, folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    data = generated.words(tmp_path / "data", takes=2)
    assert run(tmp_path / "done", "--jobs", 1, data=data)[0] == 0
    assert len(models(tmp_path / "done")) == 8
    rows = json.loads(run(tmp_path / "done", "--folds", 2, "--jobs", 1, "--json", data=data)[1])
    assert [row["fold"] for row in rows] == [0, 0, 1, 1] * 2
    assert len(models(tmp_path / "done")) == 16


@pytest.mark.parametrize("suffix", [".toml", ".scaly"])
def test_a_users_file_among_the_models_is_kept(run, folder, tmp_path, suffix):
    shutil.copytree(folder / "done", tmp_path, dirs_exist_ok=True)
    min(tmp_path.glob("models/*seed1.scaly")).unlink()
    (mine := min(tmp_path.glob(f"models/*{suffix}"))).write_text("frames = 3")
    status, _, error = run(tmp_path)
    assert status == 2 and mine.name in error and mine.read_text() == "frames = 3"


def test_a_take_that_is_split_by_a_pause_is_not_trained_on(tmp_path):
    data, notices = generated.words(tmp_path, speakers=6, takes=1), []
    clips = read_dataset(data).clips
    places = np.flatnonzero(prepare(data, copies=1).folds[0].train)
    first, *others = (i for i in places if clips[i].label == "aai")
    write(clips[first].path, np.tile(read(clips[first].path), 2))
    sources = prepare(data, copies=1, notify=notices.append).examples.sources
    assert first not in sources and set(others) <= set(sources)
    assert len(notices) == 1 and clips[first].path.name in notices[0]


def test_bad_input(run, cli, tmp_path):
    for options, cause in [
        (("--words", "aai,nope"), "lacks the words nope"),
        (("--family", "xc7"), "ice40, ecp5, gowin"),
        (("--folds", 9), "9 folds need as many speakers"),
        (("--dask", " "), "the address is empty"),
    ]:
        status, _, error = run(tmp_path, *options)
        assert status == 2 and cause in error
    assert "no such file or bundled grid" in cli("sweep", "nope", "--data", tmp_path)[2]
    assert not list(tmp_path.iterdir())


def test_a_dead_scheduler_is_an_error(run, tmp_path, monkeypatch):
    monkeypatch.setattr(sweep, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, and not listening
        status, _, error = run(tmp_path, "--dask", f"tcp://127.0.0.1:{ours.getsockname()[1]}")
    assert status == 2 and "no Dask scheduler at" in error


@pytest.mark.slow
def test_worker_processes_give_the_same_models(run, folder, tmp_path):
    assert run(tmp_path, "--jobs", 2)[0] == 0
    assert models(tmp_path) == models(folder / "done")


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_models(run, folder, tmp_path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("scalynet.studies.sweep.runs.fit", None)  # so that only a worker can train
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    options = {"scheduler_kwargs": {"dashboard": False}, "local_directory": str(tmp_path / "dask")}
    with LocalCluster(n_workers=1, threads_per_worker=1, **loopback, **options) as cluster:
        status, _, error = run(tmp_path, "--dask", cluster.scheduler_address)
        assert status == 0, error
    assert models(tmp_path) == models(folder / "done")


@pytest.mark.slow
def test_counts_from_yosys(folder, tmp_path):
    shutil.copytree(folder / "done", tmp_path, dirs_exist_ok=True)
    grid = read_grid(folder / "grid.toml")
    grid = type(grid)(grid.shapes[:1], grid.draws, grid.copies)
    (row,) = sweep.sweep(grid, folder / "data" / "words.csv", tmp_path, seeds=1, family="ice40")
    assert row["measured"] and row["luts"] > 100
    assert row["cycles"] == int(table(folder / "done")[0]["cycles"])
