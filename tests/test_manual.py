"""The manual's commands and code, run as they are printed."""

import json
import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pytest
from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from blocks import run_block
from exports import lint
from mock_microphone import plug_in
from scalynet.audio.recording import read, write
from scalynet.model import load
from scalynet.sim.check import sample_steps
from scalynet.sim.inputs import DEMO, DEMO_SENTENCE
from tone_model import say

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "page",
    [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))],
    ids=lambda x: x.name,
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.slow
def test_the_tutorial(cli, monkeypatch, tmp_path):
    """The demo's voice does the talking. A simulated board takes the place of the real one."""
    monkeypatch.chdir(tmp_path)
    samples = read(DEMO)
    words = load("commands").recognize(samples)[:2]
    takes = [np.pad(samples[round(x.start * 16000) : round(x.end * 16000)], 14000) for x in words]
    talk = np.concatenate([take // number for number in range(1, 6) for take in takes])
    plug_in(monkeypatch, (talk + np.random.default_rng(0).normal(0, 5, len(talk))) / 32768, 16000)
    write("try.wav", read(DEMO_SENTENCE))
    printed = {}
    for line in "".join(blocks("guide/tutorial.md", "sh")).replace("\\\n", "").splitlines():
        program, name, *arguments = shlex.split(line, comments=True)
        if program != "scalynet":
            continue
        if name in ("flash", "load", "listen", "doctor"):
            arguments += ["--port", "sim://board?audio=try.wav"]
        status, printed[name], error = cli(name, *arguments, "--json")
        assert status == 0, f"{line}\n{error}"
    assert [word["label"] for word in json.loads(printed["recognize"])] == ["computer"]
    assert [json.loads(x)["label"] for x in printed["listen"].splitlines()] == ["computer"]
    heard = [[x.label for x in load("mine.scaly").recognize(take)] for take in takes]
    assert heard == [["Licht an"], ["Licht aus"]]
    assert load("thesis.scaly").mode == "isolated"


@pytest.mark.slow
def test_the_python_api(monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    write("speech.wav", read(DEMO))
    for take in range(10):
        write(Path("words", "ab"[take % 2], f"{take}.wav"), say([take % 2]) // (take + 1))
    exec("".join(blocks("reference/api.md", "python")), {})
    assert "yes" in capsys.readouterr().out
    assert {"words.scaly", "core"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.slow
def test_feature_sequences(cli, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    make, use = blocks("guide/sequences.md", "python")
    exec(make, {})
    printed = {}
    for line in "".join(blocks("guide/sequences.md", "sh")).splitlines():
        _, name, *arguments = shlex.split(line, comments=True)
        status, printed[name], error = cli(name, *arguments)
        assert status == 0, f"{line}\n{error}"
    assert printed["recognize"] == "circle\n"
    exec(use, {})
    assert capsys.readouterr().out.startswith("eight")


class Watched(wiring.Component):
    """The example, with each change of its lamp as a stream."""

    def __init__(self, design):
        self.design = design
        ports = {"i": design.signature.members["samples"], "o": wiring.Out(stream.Signature(1))}
        super().__init__(ports)

    def elaborate(self, platform):
        m = Module()
        m.submodules.design = design = self.design
        wiring.connect(m, wiring.flipped(self.i), design.samples)
        m.d.sync += (before := Signal()).eq(design.light)
        m.d.comb += [self.o.valid.eq(design.light != before), self.o.payload.eq(design.light)]
        return m


@pytest.mark.slow
def test_the_example_design(capsys, tmp_path):
    example = runpy.run_path(str(DOCS / "examples" / "lamp.py"), run_name="__main__")
    (tmp_path / "lamp.v").write_text(verilog := capsys.readouterr().out)
    assert "module lamp(" in verilog
    lint(tmp_path / "lamp.v", "-Wno-style")
    program = sample_steps(np.pad(read(DEMO), (0, 8000)))
    changes = run_block(Watched(example["Lamp"]()), [program], name="native")[0]["o"]
    assert changes.data.ravel().tolist() == [1, 0]
