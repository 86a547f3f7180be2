import json
import re
import resource
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from exports import bench, lint
from scalynet.boards.tools import yosys
from scalynet.model import load, save
from scalynet.model.formats.image import compile_image, fitting_engine
from scalynet.sim.export import export
from scalynet.sim.export.lure import lure
from scalynet.sim.export.models import export_model
from scalynet.sim.export.verilog import WAIVERS
from shapes import lively, seeded_continuous, seeded_model

MODEL, PHRASES = seeded_model(0), seeded_continuous(1)


def check_readability(files):
    """Each module has a comment that names no Python object, and its ports are in order."""
    source = files.sources[0].read_text()
    comments = re.findall(r"((?:^//.*\n)+)module ", source, re.M)
    assert len(comments) == source.count("\nendmodule"), "add the block to export/comments.py"
    assert not re.search(r"`|[a-z]\.[A-Za-z]|[a-z][A-Z]|Args:", "".join(comments))
    top, *others = (
        re.findall(r"^  (?:in|out)put (?:wire|reg)(?: signed)?(?: \[\S+\])? (\w+)", header, re.M)
        for header in re.findall(r"^module \w+\((.*?)^\);", source, re.M | re.S)
    )
    assert top == re.findall(r"^\| `(\w+)` \| (?:in|out) \| \d", files.datasheet.read_text(), re.M)
    assert others and all(ports[0] == "clk" for ports in others)


@pytest.mark.parametrize("audio", [True, False])
@pytest.mark.parametrize("loadable", [True, False])
def test_the_bench_passes(audio, loadable, tmp_path):
    model = load("letters-thesis") if loadable and not audio else MODEL
    files = export(model, tmp_path, name="ear", audio=audio, loadable=loadable, lanes=4)
    done = bench(files, "-g2012" if loadable else "-g2005")
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "PASS")
    source = files.sources[0].read_text()
    assert all(re.match(r"ear(_|\()", name) for name in re.findall(r"^module (.*)", source, re.M))
    assert "\\" not in source
    check_readability(files)
    nets = re.findall(r"^  (?:wire|reg)(?: signed)?(?: \[\S+\])? (\w+)", source, re.M)
    assert re.search(r"reg .* engine_state;  // .*\d RUN", source)
    assert {"total", *(["contents"] if loadable else ["weights", "activations"])} <= set(nets)
    assert sum(net.startswith("_") for net in nets) < 0.1 * len(nets)
    assert ("module ear_bank" in source) == audio
    if loadable:
        assert not re.search(r"initial|reg .* = ", source)
        log = yosys("read_verilog ear.v; synth -top ear -run :fine; check -assert; stat", tmp_path)
        assert "$mem_v2" in log
        assert not re.search(r"\$a?dlatch|Latch inferred for", log)


@pytest.mark.parametrize(("audio", "loadable"), [(True, False), (False, True)])
def test_a_continuous_model_passes_its_bench_and_holds_no_other_mode(audio, loadable, tmp_path):
    files = export(PHRASES, tmp_path, name="ear", audio=audio, loadable=loadable, lanes=4)
    assert bench(files).stdout.startswith("PASS")
    source = files.sources[0].read_text()
    assert "module ear_matcher" in source
    waived_nets = re.findall(r"lint_off UNOPTFLAT.*\n  wire \S+ (\w+);\n.*lint_restore", source)
    assert waived_nets == re.findall(r"^  assign (\w+)\[\S+\] = \{ \1\[", source, re.M)
    check_readability(files)
    assert not re.search(r"module ear_(endpointer|trace|unpacker)|\bmanual;", source)
    assert "15:8 signed margin" in files.datasheet.read_text("utf-8")


@pytest.mark.parametrize(
    ("model", "loadable", "widths"),
    [
        (lively([(6, 1, 1), (5, 3, 2, 3), (7, 2, 1, 2)], [3, 2]), False, "2 or 4 or 8"),
        (seeded_model(0, [4]), True, "4"),
    ],
    ids=["mixed", "uniform"],
)
@pytest.mark.parametrize("tool", ["icarus", pytest.param("verilator", marks=pytest.mark.slow)])
def test_a_packed_model_exports(model, loadable, widths, tool, tmp_path):
    files = export(model, tmp_path, name="ear", audio=False, loadable=loadable, lanes=4)
    if tool == "verilator":
        lint(files.sources[0])
    else:
        assert bench(files).stdout.startswith("PASS")
    check_readability(files)
    assert f"is packed, with {widths} bits for each weight" in files.datasheet.read_text("utf-8")


@pytest.mark.parametrize("size", [0, 1])
def test_the_bench_of_a_trained_model_holds_an_accepted_phrase(size):
    model = load("lamp").sizes[size]
    assert model.recognize(lure(model))


def test_the_sensitivity_is_built_in(tmp_path, cli):
    save(PHRASES, tmp_path / "m.scaly")
    options = ("--input", "frames", "--memory", "ram", "--sensitivity", 0.9)
    assert cli("verilog", tmp_path / "m.scaly", "-o", tmp_path, *options)[0] == 0
    keen, own = (
        compile_image(model, fitting_engine(model)).to_bytes()
        for model in (PHRASES.at_sensitivity(0.9), PHRASES)
    )
    assert (tmp_path / "scalynet_image.bin").read_bytes() == keen != own


@pytest.mark.slow
@pytest.mark.parametrize("audio", [True, False])
@pytest.mark.parametrize("loadable", [True, False])
@pytest.mark.parametrize("continuous", [False, True])
def test_the_core_lints(audio, loadable, continuous, tmp_path):
    model = load("letters-thesis") if loadable and not audio else MODEL
    model = PHRASES if continuous else model
    files = export(model, tmp_path, name="ear", audio=audio, loadable=loadable, lanes=4)
    lint(files.sources[0])
    # Each waiver is needed, and none is a group of warnings.
    files.sources[0].write_text(files.sources[0].read_text().replace("lint_off", "lint_on"))
    command = ["verilator", "--lint-only", "-Wall", files.sources[0]]
    log = subprocess.run(command, capture_output=True, text=True).stderr
    assert set(re.findall(r"%Warning-(\w+)", log)) == set(WAIVERS)


@pytest.mark.slow
def test_a_net_with_the_name_of_the_top_module_is_renamed(tmp_path):
    files = export(MODEL, tmp_path, name="scores__payload", audio=False, lanes=4)
    assert "wire [8:0] scores__payload_net;" in files.sources[0].read_text()
    lint(files.sources[0])


# What the data sheet allows of a memory, at its worst: noise wherever it promises nothing.
MACRO = """
module ear_{name}_ram (
  input clk, read_en, input [{address}-1:0] {addresses}, input [{enables}-1:0] write_en,
  input [{width}-1:0] write_data, output reg [{width}-1:0] read_data
);
  localparam W = {width}, SHARE = W / {enables};
  reg [W-1:0] rows [0:{rows}-1];
  integer i;
  initial for (i = 0; i < {rows}; i = i + 1) rows[i] = {{W{{$random}}}};
  always @(posedge clk) begin
    if (read_en && {read} < {rows} && !(write_en && {read} == {write})) read_data <= rows[{read}];
    else read_data <= {{4{{$random}}}};
    for (i = 0; i < {enables}; i = i + 1)
      if (write_en[i]) rows[{write}][SHARE * i +: SHARE] <= write_data[SHARE * i +: SHARE];
  end
endmodule
"""


@pytest.mark.slow
@pytest.mark.parametrize(("model", "bus"), [(MODEL, "wishbone"), (PHRASES, None)])
def test_memories_made_from_the_data_sheet_can_be_swapped_in(model, bus, tmp_path):
    files = export(model, tmp_path, name="ear", loadable=True, lanes=4, bus=bus)
    row = r"\| `(\w+)` \| (\d+) \| (\d+) \| (\d+) \| (\d+) \| (\w+)"
    macros, flags = "", [tmp_path / "macros.v"]
    for name, *sizes, ports in re.findall(row, files.datasheet.read_text("utf-8")):
        read, write = ("addr", "addr") if ports == "single" else ("read_addr", "write_addr")
        sizes = dict(zip(("rows", "width", "address", "enables"), sizes, strict=True))
        addresses = ", ".join(sorted({read, write}))
        macros += MACRO.format(name=name, read=read, write=write, addresses=addresses, **sizes)
        flags.insert(0, f"-Dear_{name}_ram_external")
    arrays = re.findall(r"^  reg \S+ (\w+) \[", files.sources[0].read_text(), re.M)
    assert arrays == ["contents"] * macros.count("endmodule")
    flags[-1].write_text(macros)
    assert bench(files, *flags).stdout.startswith("PASS")
    flags[-1].write_text(macros.replace("<= rows[addr]", "<= ~rows[addr]"))
    assert bench(files, *flags).stdout.startswith("FAIL")


@pytest.mark.slow
def test_fusesoc_lints_and_simulates_and_can_fail(tmp_path):
    files = export(MODEL, tmp_path / "core", name="no", bus="axi-lite", lanes=4)

    def fusesoc(target):
        command = [Path(sys.executable).with_name("fusesoc"), "--cores-root", "core", "run"]
        command += ["--clean", "--target", target, "no"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert fusesoc("lint").returncode == 0
    done = fusesoc("sim")
    assert (done.returncode, "PASS" in done.stdout) == (0, True)
    files.testbench.write_text(files.testbench.read_text().replace("ID_VALUE);", "0);"))
    assert fusesoc("sim").returncode != 0
    files.sources[0].write_text(files.sources[0].read_text().replace("lint_off", "lint_on"))
    assert fusesoc("lint").returncode != 0


@pytest.mark.parametrize("vector", ["expected_results", "expected_scores"])
def test_the_bench_fails_on_a_wrong_value(vector, tmp_path):
    files = export(MODEL, tmp_path, audio=False, lanes=4, name="ear")
    text = re.sub(rf"({vector}\[1\] = \w+'h\w+)", r"\1 ^ 1", files.testbench.read_text())
    files.testbench.write_text(text)
    done = bench(files)
    assert (done.returncode, "FAIL" in done.stdout, "PASS" in done.stdout) == (1, True, False)


def test_another_process_and_cache_give_the_same_bytes_and_no_path(tmp_path, monkeypatch):
    labels = ('=да | "x" */ <b>', *MODEL.labels[1:])
    save(model := replace(MODEL, labels=labels), tmp_path / "m.scaly")
    export(model, tmp_path / "a")
    monkeypatch.setenv("SCALYNET_CACHE", str(tmp_path / "cache"))
    command = [sys.executable, "-m", "scalynet.cli", "verilog", "m.scaly", "-o", "b", "--json"]
    printed = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True).stdout)
    assert (printed["top"], printed["sources"]) == ("scalynet", [str(Path("b/scalynet.v"))])
    for path in (tmp_path / "a").iterdir():
        assert path.read_bytes() == (tmp_path / "b" / path.name).read_bytes()
        assert not re.search(rb"\.py\b|" + re.escape(bytes(tmp_path)), path.read_bytes())
    assert json.loads((tmp_path / "a" / "scalynet_labels.json").read_bytes())[0] == labels[0]
    assert r"| \=да \| \"x\" \*\/ \<b\> |" in (tmp_path / "a" / "scalynet.md").read_text("utf-8")


@pytest.mark.parametrize(
    "file", ["top.v", "top_tb.v", "top.md", "top.core", "top_labels.json", "top_image.bin"]
)
def test_only_an_earlier_export_is_replaced(file, tmp_path, cli):
    save(MODEL, tmp_path / "m.scaly")
    folder = tmp_path / "proj"
    command = ("verilog", tmp_path / "m.scaly", "-o", folder, "--name", "top")
    command += ("--input", "frames", "--memory", "ram")
    folder.mkdir()
    (folder / file).write_text('["mine"]')
    status, _, error = cli(*command)
    assert (status, file in error, "--force" in error) == (2, True, True)
    assert [path.read_text() for path in folder.iterdir()] == ['["mine"]']
    assert cli(*command, "--force")[0] == 0
    if file == "top.v":
        assert cli(*command)[0] == 0


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_a_failed_export_leaves_the_earlier_one_whole(tmp_path):
    options = {"name": "ear", "audio": False, "lanes": 4, "bus": "wishbone"}
    relabelled = replace(MODEL, labels=("other", *MODEL.labels[1:]))
    for model in (relabelled, MODEL):  # the first fills the cache, which the limit would also hit
        export(model, tmp_path, **options)
    before = read_directory(tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max(map(len, before.values())) - 100, limits[1]))
    try:
        with pytest.raises(OSError, match=r"ear\w*\.v"):
            export(relabelled, tmp_path, **options)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert read_directory(tmp_path) == before


def test_an_export_deletes_only_its_own_stale_files_and_keeps_edited_ones(tmp_path):
    options = {"name": "ear", "audio": False, "lanes": 4}
    export(MODEL, tmp_path, bus="wishbone", **options)
    other = export_model(MODEL, tmp_path, tmp_path, name="other")
    for path in (other.labels, tmp_path / "ear_labels.json", tmp_path / "ear_image.bin"):
        path.write_bytes(path.read_bytes() + b" ")
    (tmp_path / "ear.h").write_text("/* the user's own */")
    with pytest.raises(ValueError, match=r"other_labels\.json: already there"):
        export_model(MODEL, tmp_path, tmp_path, name="other")
    with pytest.raises(ValueError, match=r"ear_labels\.json: already there"):
        export(MODEL, tmp_path, **options)
    export(MODEL, tmp_path, force=True, **options)
    written = {"ear.v", "ear_tb.v", "ear.md", "ear.core", "ear_labels.json"}
    kept = {"ear.h", "ear_image.bin", "other_model.h", "other_image.bin", "other_labels.json"}
    assert set(read_directory(tmp_path)) == written | kept


@pytest.mark.parametrize("name", ["my core", "2fast", "", "module", "../up", "clk", "score_tlast"])
def test_a_name_that_verilog_cannot_take_is_refused(name, tmp_path):
    with pytest.raises(ValueError, match="the name"):
        export(MODEL, tmp_path, name=name, audio=False)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["commands", "lamp"])
def test_the_bench_of_a_bundled_model(name, tmp_path):
    files = export(load(name), tmp_path)
    assert bench(files).stdout.startswith("PASS")
    lint(files.sources[0])
