import json
import re
from dataclasses import replace

import numpy as np
import pytest
from scalynet.audio.recording import read, write
from scalynet.model import load, save
from scalynet.model.frontend import segments
from scalynet.model.network import Network
from scalynet.sim import check
from scalynet.sim.inputs import DEMO
from scalynet.sim.stages import compare
from shapes import bursts, seeded_continuous, seeded_model
from vcd.reader import TokenKind, tokenize

SLOW = pytest.mark.slow
MODEL = seeded_model(0)


@pytest.fixture
def files(tmp_path):
    save(MODEL, tmp_path / "m.scaly")
    write(tmp_path / "a.wav", bursts(0, 16, 2))
    return tmp_path / "m.scaly", tmp_path / "a.wav"


def changes(vcd, name):
    """The values that a waveform gives a signal, such as "results.margin", with their times."""
    scopes, code, time, found = [], None, 0, []
    with vcd.open("rb") as file:
        for token in tokenize(file):
            if token.kind is TokenKind.SCOPE:
                scopes.append(token.data.ident)
            elif token.kind is TokenKind.VAR and f"{scopes[-1]}.{token.data.reference}" == name:
                code = token.data.id_code
            elif token.kind is TokenKind.CHANGE_TIME:
                time = token.data
            elif token.kind.name.startswith("CHANGE") and token.data.id_code == code:
                found.append((time, token.data.value))
    return found


@pytest.mark.parametrize(
    "simulator", ["icarus", *(pytest.param(x, marks=SLOW) for x in ("cxxrtl", "verilator"))]
)
def test_each_simulator_agrees_and_writes_the_same_waveform(simulator, files, tmp_path, cli):
    waveforms = [tmp_path / "waves" / f"{name}.vcd" for name in ("native", simulator)]
    for path in waveforms:
        status, out, _ = cli(
            "simulate", *files, "--simulator", path.stem, "--waveform", path, "--json"
        )
        figures = json.loads(out)
        assert (status, figures["mismatches"], figures["lanes"]) == (0, 0, 8)
        assert figures["words"] == len(list(MODEL.listen([bursts(0, 16, 2)]))) > 0
        assert figures["audio_seconds"] == len(bursts(0, 16, 2)) / 16000
    # cocotb's bench starts with a cycle of its own.
    native, other = (re.sub(r"(?m)^#\d+", "#", path.read_text()) for path in waveforms)
    assert native == other


def test_the_waveform_of_two_seconds_is_small_and_shows_the_words(tmp_path):
    model, samples, path = load("commands"), read(DEMO)[:32000], tmp_path / "a.vcd"
    check.simulate(model, [samples], waveform=path)
    assert path.stat().st_size < 5e6
    margins = [word.margin for word in model.listen([samples])]
    assert [value for _, value in changes(path, "results.margin")[1:]] == margins != []
    assert re.search(r"(?m)^sRUN", path.read_text())


@pytest.mark.parametrize(
    "simulator", ["icarus", *(pytest.param(x, marks=SLOW) for x in ("native", "verilator"))]
)
def test_all_signals_can_be_dumped_and_replaced_again(simulator, files, tmp_path, cli):
    options = ("--simulator", simulator, "--waveform", path := tmp_path / "a.vcd")
    assert cli("simulate", *files, *options, "--all-signals")[0] == 0
    assert " peak " in path.read_text()
    # Earlier releases wrote such dumps by default.
    assert cli("simulate", *files, "--waveform", path)[0] == 0
    assert " peak " not in path.read_text()


@pytest.mark.parametrize("foreign", [b"RIFF", b"$var wire 1 ! clk $end $enddefinitions $end"])
def test_a_waveform_replaces_only_a_waveform_of_ours(foreign, files, tmp_path, cli):
    (path := tmp_path / "mine").write_bytes(foreign)
    status, _, error = cli("simulate", *files, "--waveform", path)
    assert (status, "--force" in error, path.read_bytes()) == (2, True, foreign)
    assert cli("simulate", *files, "--waveform", path, "--force")[0] == 0
    assert cli("simulate", *files, "--waveform", path)[0] == 0
    assert changes(path, "input.sample")


def test_a_mismatch_names_the_stage_the_index_and_both_values(files, cli, monkeypatch):
    right, first = check.back_stages, MODEL.network.layers[0]
    layers = (replace(first, biases=first.biases + 500), *MODEL.network.layers[1:])
    wrong = replace(MODEL, network=Network(MODEL.network.spec, layers))
    monkeypatch.setattr(check, "back_stages", lambda _, words: right(wrong, words))
    status, out, error = cli("simulate", *files, "--json")
    assert (status, json.loads(out)["mismatches"] > 0) == (1, True)
    words = [segment.frames for segment in segments(MODEL.front_end, bursts(0, 16, 2))]
    claimed, made = (right(model, words)["layer 1"] for model in (wrong, MODEL))
    index = tuple(np.argwhere(claimed != made)[0].tolist())
    values = f"the model has {claimed[index]}, the gateware {made[index]}"
    assert f"{files[1]}: layer 1 at {list(index)}: {values}" in error


def test_missing_and_extra_values_are_mismatches():
    expected = {"a": np.array([[1, 2], [3, 4]])}
    assert compare(expected, {"a": np.array([1, 2, 3, 4])}) == (4, 0, None)
    _, wrong, first = compare(expected, {"a": np.array([1, 2, 3])})
    assert (wrong, str(first)) == (1, "a at [1, 1]: the model has 4, the gateware nothing")
    _, wrong, first = compare(expected, {"a": np.array([1, 9, 3, 4, 5])})
    assert (wrong, str(first)) == (2, "a at [0, 1]: the model has 2, the gateware 9")


def test_comparing_nothing_fails(files, cli):
    write(files[1], np.zeros(800, np.int16))
    status, _, error = cli("simulate", *files)
    assert (status, "no word" in error) == (1, True)


def test_folders_without_labels_and_manifests_with_boundaries(files, tmp_path, cli):
    write(tmp_path / "b.flac", bursts(1, 16, 2))
    (tmp_path / "m.csv").write_text("path,label,start,end\na.wav,x,0,0.01\nb.flac,y,0.01,0.02\n")
    assert json.loads(cli("simulate", files[0], tmp_path, "--json")[1])["clips"] == 2
    figures = json.loads(cli("simulate", files[0], tmp_path / "m.csv", "--json")[1])
    assert (figures["words"], figures["mismatches"]) == (2, 0)


def test_a_missing_simulator_is_named(files, cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, _, error = cli("simulate", *files, "--simulator", "icarus")
    assert (status, "iverilog is missing: install" in error) == (2, True)


def test_the_demo_hears_its_words(cli):
    status, out, _ = cli("demo", "--json")
    figures = json.loads(out)
    words = [row["gateware"] for row in figures["heard"] if row["gateware"] != "_silence_"]
    assert (status, figures["mismatches"], words) == (0, 0, ["yes", "left", "right", "stop"])
    sentence = figures["continuous"]
    phrases = [row["gateware"] for row in sentence["heard"] if row["margin"] >= 0]
    assert (sentence["mismatches"], phrases) == (0, ["computer"])


@pytest.mark.parametrize(
    "simulator",
    ["native", *(pytest.param(x, marks=SLOW) for x in ("cxxrtl", "icarus", "verilator"))],
)
def test_a_continuous_model_at_another_sensitivity(simulator, files, tmp_path, cli):
    save(model := seeded_continuous(1), files[0])
    write(files[1], samples := bursts(1, 16, 1))
    options = ("--simulator", simulator, "--waveform", tmp_path / "a.vcd", "--sensitivity", 1)
    status, out, _ = cli("simulate", *files, *options, "--json")
    keen, own = ([x.margin for x in m.listen([samples])] for m in (model.at_sensitivity(1), model))
    assert (status, json.loads(out)["mismatches"], keen != own) == (0, 0, True)
    shown = [value for _, value in changes(tmp_path / "a.vcd", "results.margin")[1:]]
    assert set(shown) | {0} == {margin % 256 for margin in keen} | {0}


def test_a_continuous_model_is_compared_even_where_it_hears_nothing(files, cli):
    write(files[1], np.zeros(800, np.int16))
    status, out, _ = cli("simulate", "lamp", files[1])
    assert (status, "Words: 0. Mismatches: 0" in out, "a step took" in out) == (0, True, True)


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "clips", "count"),
    [("commands", "commands/test", 60), ("letters-thesis", "an4/letters.csv", 20)],
)
def test_a_sample_of_real_speech(name, clips, count, data, cli):
    status, out, _ = cli("simulate", name, data / clips, "--sample", count, "--json")
    figures = json.loads(out)
    assert (status, figures["mismatches"], figures["clips"]) == (0, 0, count)
    assert figures["words"] >= 0.8 * count
