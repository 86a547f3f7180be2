"""The commands for boards, unchanged, against the simulated one."""

import json

import numpy as np
import pytest
from board_bench import MODEL, OTHER, PHRASES, sized, word
from mock_microphone import plug_in
from scalynet.audio import recording
from scalynet.model import save
from tone_model import say


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    save(MODEL, "abc.scaly")
    save(OTHER, "wxyz.scaly")
    save(PHRASES, "phrases.scaly")
    recording.write("two.wav", np.concatenate([word(2), word(0)]))


def lines(out):
    return [json.loads(line) for line in out.splitlines()]


def test_flash_listen_load_and_power_cycle(cli):
    board = ("--board", "icebreaker", "--mic", "inmp441")
    assert cli("flash", "abc.scaly", *board, "--port", "sim://b")[0] == 0
    status, out, _ = cli("listen", "--port", "sim://b?audio=two.wav", "--json")
    assert (status, [row["label"] for row in lines(out)]) == (0, ["C", "A"])

    assert "until the board loses power" in cli("load", "wxyz.scaly", "--port", "sim://b")[1]
    status, _, error = cli("listen", "wxyz.scaly", "--port", "sim://b")
    assert status == 2
    assert "name that model, or run scalynet load" in error

    kept = ("--persist", "--action", "w=P1B1:on")
    assert cli("load", "wxyz.scaly", "--port", "sim://b", *kept)[0] == 0
    status, out, _ = cli("listen", "--port", "sim://b", "--audio", "two.wav", "--count", 1)
    assert (status, out.split()[1], out.count("\n")) == (0, "y", 1)


def test_listen_shows_pins_and_the_wake_window(cli):
    recording.write("said.wav", np.concatenate([word(0), word(1)]))
    rules = ("--wake", "hey there", "--action", "lights on=P1B2:on")
    board = ("--board", "icebreaker", "--mic", "inmp441", "--port", "sim://b")
    assert cli("flash", "phrases.scaly", *board, *rules, "--sensitivity", 0.1)[0] == 0
    listen = ("listen", "--port", "sim://b?audio=said.wav")
    assert cli(*listen)[:2] == (0, "")

    listen += ("--sensitivity", 0.6, "--count", 2)
    shown = [line[8:].partition("(")[0].strip() for line in cli(*listen)[1].splitlines()]
    assert shown == ["hey there", "the wake window opened", "lights on", "P1B2 is high"]
    _, out, error = cli(*listen, "--json")
    assert [row["label"] for row in lines(out)] == ["hey there", "lights on"]
    assert "P1B2 is high" in error
    rows = lines(cli(*listen, "--json", "--events")[1])
    assert [{**row, "time": 0} for row in rows[1::2]] == [
        {"event": "wake", "time": 0, "open": True},
        {"event": "pin", "time": 0, "pin": "P1B2", "high": True},
    ]


def test_listen_reports_a_command_without_a_wake_word_as_ignored(cli):
    recording.write("said.wav", np.concatenate([word(1), word(2), word(0), word(1)]))
    options = ("--board", "icebreaker", "--mic", "inmp441", "--wake", "A", "--action", "B=P1B2:on")
    assert cli("flash", "abc.scaly", *options, "--port", "sim://b")[0] == 0
    listen = ("listen", "--port", "sim://b?audio=said.wav")
    rows = lines(cli(*listen, "--json")[1])
    assert [(row["label"], row["accepted"], row["ignored"]) for row in rows] == [
        ("B", False, True),
        ("C", True, False),  # it has no action
        ("A", True, False),
        ("B", True, False),
    ]
    assert "ignored: no wake word before it" in cli(*listen, "--count", 1)[1]


def test_load_says_when_it_takes_the_smaller_size(cli):
    save(sized([20, 20]), "sized.scaly")
    status, _, error = cli("load", "sized.scaly", "--port", "sim://abc.scaly?board=tangnano9k")
    assert status == 0
    assert "its smaller size, with 25,600 weights" in error


def test_persist_keeps_a_file_that_is_not_a_model(cli, tmp_path):
    cli("flash", "abc.scaly", "--board", "icebreaker", "--mic", "inmp441", "--port", "sim://b")
    (tmp_path / "b" / "model.bin").write_text("mine")
    persist = ("load", "wxyz.scaly", "--port", "sim://b", "--persist")
    assert (cli(*persist)[0], (tmp_path / "b" / "model.bin").read_text()) == (2, "mine")
    assert cli(*persist, "--force")[0] == 0


@pytest.mark.parametrize(("name", "values"), [("abc.scaly", 7), ("phrases.scaly", 6)])
def test_simulate_compares_with_a_board(cli, name, values):
    recording.write("one.wav", word(1))
    status, out, _ = cli("simulate", name, "one.wav", "--port", f"sim://{name}", "--json")
    figures = json.loads(out)
    assert (status, figures["words"], figures["values"], figures["mismatches"]) == (0, 1, values, 0)


def test_a_spelled_name_is_looked_up(cli, tmp_path):
    (tmp_path / "names.txt").write_text("Ab\nCa\nBc\n")
    port = "sim://abc.scaly?audio=two.wav"
    status, out, _ = cli("listen", "--port", port, "--lexicon", "names.txt", "--json")
    assert (status, lines(out)[-1]["matches"][0]["entry"]) == (0, "Ca")


@pytest.mark.parametrize("name", ["abc.scaly", "phrases.scaly"])
def test_record_keeps_the_boards_own_samples(cli, name):
    sound = say([1])[2000:]
    recording.write("one.wav", sound)
    port = f"sim://{name}?audio=one.wav"
    status, out, error = cli("record", "go", "-o", "takes", "--takes", 1, "--port", port, "--json")
    [take] = json.loads(out)
    assert (status, take["file"]) == (0, "takes/go/me_nohash_0.wav")
    assert "Say: go" in error
    assert recording.read(take["file"])[:9000].tobytes() in sound.tobytes()


def test_record_from_the_computers_microphone(cli, monkeypatch):
    plug_in(monkeypatch, say([0, 1, 2]) / 32768, 16000)
    status, out, _ = cli("record", "a, b", "c", "-o", "takes", "--takes", 1, "--json")
    assert (status, [take["label"] for take in json.loads(out)]) == (0, ["a", "b", "c"])


@pytest.mark.parametrize(
    ("gain", "wired", "check", "detail"),
    [
        (1, "left", None, ""),
        (1, "right", "channel", "on the right: tie its L/R pin to ground"),
        (0, "left", "channel", "no signal"),
        (0.003, "left", "level", "speak up"),
        (30, "left", "level", "clipped"),
    ],
)
def test_doctor(cli, gain, wired, check, detail):
    recording.write("a.wav", (say([0])[:9000] * float(gain)).clip(-32768, 32767).astype(np.int16))
    status, out, _ = cli("doctor", "--port", f"sim://abc.scaly?audio=a.wav&wired={wired}", "--json")
    failed = [row for row in json.loads(out) if not row["ok"]]
    assert (status, [row["check"] for row in failed]) == ((1, [check]) if check else (0, []))
    assert all(detail in row["detail"] for row in failed)


def test_doctor_checks_the_tools_with_no_board(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, out, _ = cli("doctor", "--port", "none", "--board", "ulx3s", "--json")
    found = {row["check"]: row["ok"] for row in json.loads(out)}
    assert status == 1
    assert found == {"port": False, "ulx3s build tools": True, "ulx3s programmer": False}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("listen", "--port", "sim://abc.scaly?sound=x"), "a simulated board is sim://"),
        (("listen", "--port", "sim://nothing"), "no such file or bundled model"),
        (("listen", "--port", "sim://abc.scaly?audio=none.wav"), "none.wav"),
        (("listen", "--minimal", "--audio", "two.wav"), "takes no audio"),
        (("load", "abc.scaly", "--port", "sim://abc.scaly", "--persist"), "use a folder"),
        (("load", "abc.scaly", "--port", "sim://abc.scaly", "--action", "A=9:on"), "action pin"),
        (("flash", "abc.scaly", "--board", "ulx3s", "--port", "COM3"), "leave out --port"),
        (("simulate", "wxyz.scaly", "two.wav", "--port", "sim://abc.scaly"), "scalynet load"),
        (("simulate", "abc.scaly", "two.wav", "--port", "x", "--waveform", "w"), "no waveform"),
        (("listen", "--minimal", "--sensitivity", 1), "give --sensitivity to scalynet flash"),
        (("listen", "--port", "sim://abc.scaly", "--sensitivity", 2), "from 0 to 1"),
        (("listen", "--port", "sim://phrases.scaly", "--lexicon", "x"), "--mode isolated"),
        (("build", "phrases.scaly", "--board", "ulx3s", "--push-to-talk"), "--mode isolated"),
        (("record", ",", "-o", "takes"), "name the words"),
    ],
)
def test_bad_input_gets_its_cause(cli, arguments, cause):
    status, out, error = cli(*arguments)
    assert (status, out) == (2, "")
    assert cause in error.splitlines()[-1]
