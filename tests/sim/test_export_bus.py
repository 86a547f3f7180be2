import json
import pickle
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from cocotb_tools.runner import get_results, get_runner
from exports import bench, lint
from scalynet.hdl.bus.microphone import MicrophoneSpec
from scalynet.model import load, save
from scalynet.model.formats.bus import pack
from scalynet.model.formats.image import compile_image, fitting_engine
from scalynet.model.formats.result import pack_results
from scalynet.model.formats.storage import checksum
from scalynet.model.recogniser import random_model
from scalynet.sim.check import model_stages, word_steps
from scalynet.sim.export import export
from scalynet.sim.export.models import Target, export_model
from scalynet.sim.stages import back_stages
from shapes import bursts, lively, random_word, seeded_model

slow = pytest.mark.slow
WORDS = replace(seeded_model(0), margin=20)
MORE_WORDS = random_model(replace(WORDS.network.spec, classes=11), 1, WORDS.front_end)
PHRASES, MORE_PHRASES = lively([(5, 2, 1)], [2, 3, 1], 1), lively([(6, 1, 1), (4, 2, 2)], [2] * 5)
BUSES = ["wishbone", "axi-lite"]


def run_of(model, samples, hundredths=50, number=0, talked=None):
    stages = model_stages(model.at_sensitivity(hundredths / 100), samples, talked)
    run = {"model": number, "checksum": checksum(model), "hundredths": hundredths, "talked": talked}
    results = pack_results(stages["results"]).tolist()
    assert results
    return run | {"inputs": samples.view(np.uint16).tolist(), "results": results}


def under_cocotb(files, models, tests, monkeypatch, simulator="icarus", **job):
    folder = files.testbench.parent
    images = [export_model(model, folder, folder, name="x").image.read_bytes() for model in models]
    job = {"pause": 600, "patience_ms": 5, "header": files.header.read_text()} | job
    job["models"] = [np.frombuffer(image, "<u4").tolist() for image in images]
    (folder / "job.pickle").write_bytes(pickle.dumps(job))
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    runner = get_runner(simulator)
    runner.build(sources=files.sources, hdl_toplevel="ear", build_dir=folder)
    results = runner.test(test_module="bus_bench", hdl_toplevel="ear", testcase=tests)
    assert get_results(results) == (len(tests), 0)


@pytest.mark.parametrize("bus", BUSES)
def test_the_bus_keeps_its_rules_and_loses_nothing_silently(bus, tmp_path, monkeypatch):
    files = export(WORDS, tmp_path, name="ear", bus=bus, audio=False, lanes=4)
    rng = np.random.default_rng(0)
    words = [random_word(rng, 2, WORDS.front_end.bank.bands) for _ in range(19)]
    many = {
        "inputs": (np.concatenate([word_steps(word) for word in words]) % 512).tolist(),
        "results": pack_results(back_stages(WORDS, words)["results"]).tolist(),
    }
    foreign = pack(compile_image(WORDS, fitting_engine(WORDS, 8))).tolist()
    runs = [many | {"model": 0, "checksum": checksum(WORDS), "hundredths": 50}]
    tests = ["words", "registers", "bad_models", "overflow", "interruptions"]
    under_cocotb(files, [WORDS], tests, monkeypatch, runs=runs, many=many, foreign=foreign)


@slow
@pytest.mark.parametrize(
    ("models", "options"),
    [
        ([PHRASES, MORE_PHRASES], {"bus": "wishbone"}),
        ([WORDS, MORE_WORDS], {"bus": "axi-lite", "mic": "inmp441", "clock_mhz": 4.096}),
    ],
)
def test_each_model_and_sensitivity_gives_its_words(models, options, tmp_path, monkeypatch):
    first, second = models
    files = export(first, tmp_path, name="ear", lanes=3, room_for=[second], **options)
    sound = bursts(1, 16, 3)
    runs = [run_of(first, sound, 0), run_of(first, sound, 93), run_of(second, sound, 31, 1)]
    assert runs[0]["results"] != runs[1]["results"]
    if first.mode == "isolated":
        runs.append(run_of(second, sound[:640], 31, 1, talked=320))
    under_cocotb(files, models, ["words"], monkeypatch, runs=runs)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (WORDS, {"bus": "wishbone"}),
        (PHRASES, {"bus": "axi-lite", "loadable": False, "sensitivity": 0.8}),
        pytest.param(WORDS, {"bus": "axi-lite", "audio": False, "loadable": False}, marks=slow),
        pytest.param(
            PHRASES,
            {"bus": "wishbone", "audio": False, "lanes": 16, "sensitivity": 0.1},
            marks=slow,
        ),
    ],
)
def test_the_bench_passes_and_the_driver_compiles(model, options, tmp_path, request):
    files = export(model, tmp_path, name="ear", **{"lanes": 4} | options)
    assert bench(files, "-g2005").stdout.startswith("PASS")
    for language in ("c", "c++"):
        flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-Wno-unused-const-variable"]
        subprocess.run(
            ["cc", *flags, "-fsyntax-only", "-x", language, files.model_header], check=True
        )
    if request.node.get_closest_marker("slow"):
        lint(files.sources[0])


def test_the_bench_fails_on_a_wrong_result_or_a_damaged_model(tmp_path):
    files = export(WORDS, tmp_path, name="ear", bus="wishbone", audio=False, lanes=4)
    text = files.testbench.read_text()
    for vector in ("expected_results", "image"):
        files.testbench.write_text(re.sub(rf"({vector}\[2\] = \w+'h\w+)", r"\1 ^ 1", text))
        done = bench(files)
        assert (done.returncode, done.stdout[:4]) == (1, "FAIL")


def test_the_headers_share_no_name_with_those_of_litex(tmp_path):
    files = export(WORDS, tmp_path, name="ear", bus="wishbone", audio=False, lanes=4)
    (tmp_path / "main.c").write_text("""
        #define EAR_INTERRUPT 1 /* soc.h */
        static inline int ear_interrupt_read(void) { return 1; }
        #define EAR_BASE 0x90000000L /* mem.h */
        #define EAR_SIZE 0x00000040
        #include "ear_model.h"
        _Static_assert(EAR_INTERRUPT == 1 && EAR_INTERRUPT_OFFSET == 0x10, "");""")
    subprocess.run(["cc", "-Werror", "-fsyntax-only", "main.c"], cwd=tmp_path, check=True)
    assert all("device memory" in path.read_text() for path in (files.header, files.datasheet))


def test_the_words_of_a_model_are_pinned():
    model = load(Path(__file__).parents[1] / "model/formats/version-1.scaly")
    words = pack(compile_image(model, fitting_engine(model)))
    assert (len(words), *map(hex, words[[0, 1, -1]])) == (
        116,
        "0x9d9076cf",
        "0xc1946738",
        "0x6e66485a",
    )


@pytest.fixture
def core(tmp_path):
    """All that `--for` reads of an export."""
    target = Target("ear", WORDS.front_end.fingerprint, fitting_engine(WORDS), None)
    (tmp_path / "ear_bus.json").write_bytes(target.to_json())
    return tmp_path


def test_a_later_model_reaches_c_with_its_labels_as_text(tmp_path, cli):
    export(WORDS, tmp_path, name="ear", bus="wishbone", audio=False, lanes=4)
    labels = ('да"; */ ??/ \\1 %s', *WORDS.labels[1:])
    save(replace(WORDS, labels=labels), tmp_path / "2nd try.scaly")
    command = ("verilog", tmp_path / "2nd try.scaly", "--for", tmp_path, "-o", tmp_path, "--json")
    assert cli(*command)[0] == 0
    printed = json.loads(cli(*command)[1])
    (tmp_path / "main.c").write_text(f"""
        #include <stdio.h>
        #include "ear_model.h"
        #include "{printed["model_header"]}"
        int main(void) {{
            puts(m2nd_try_model.labels[0]);
            fwrite(m2nd_try_model.words, 4, m2nd_try_model.length, stdout);
            return ear_model.length != m2nd_try_model.length;
        }}""")
    subprocess.run(["cc", "-std=c99", "main.c"], cwd=tmp_path, check=True)
    output = subprocess.run([tmp_path / "a.out"], capture_output=True, check=True).stdout
    assert output == f"{labels[0]}\n".encode() + Path(printed["image"]).read_bytes()


@pytest.mark.parametrize(
    ("model", "options", "status", "cause"),
    [
        (MORE_WORDS, (), 1, "classes: 11 needed"),
        (seeded_model(1), (), 2, "needs front end"),
        (WORDS, ("--lanes", 4), 2, "leave out --lanes"),
        (WORDS, ("--room-for", "lamp"), 2, "leave out --room-for"),
    ],
)
def test_a_model_that_the_core_cannot_run_is_refused(model, options, status, cause, core, cli):
    save(model, core / "m.scaly")
    found, _, error = cli("verilog", core / "m.scaly", "--for", core, "-o", core / "out", *options)
    assert (found, cause in error, (core / "out").exists()) == (status, True, False)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("{", "["), ('"ear"', '"a\\"b"'), ('"lanes": 8', '"lanes": 8.5'), ('_bus": 1', '_bus": 2')],
)
def test_a_damaged_description_is_named(right, wrong, core):
    path = core / "ear_bus.json"
    path.write_text(path.read_text().replace(right, wrong))
    with pytest.raises(ValueError, match=r"ear_bus\.json: not the"):
        export_model(WORDS, core, core, name="x")


def test_a_model_too_slow_for_the_microphone_is_refused():
    model, microphone = load("lamp"), MicrophoneSpec(kind="pdm", clock_mhz=4.096)
    with pytest.raises(ValueError, match="would miss samples"):
        Target("ear", model.front_end.fingerprint, fitting_engine(model, 1), microphone).image(
            model
        )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--mic pdm", "needs --clock"),
        ("--clock 100", "name it with --mic"),
        ("--channel right", "name it with --mic"),
        ("--mic host --clock 100", "no microphone 'host'"),
        ("--mic pdm --clock 100 --channel up", "left or right"),
        ("--mic pdm --clock 100 --input frames", "leave out --input frames"),
        ("--mic pdm --clock 12", "not within 1%"),
        ("--mic pdm --clock nan", "--clock must be"),
        ("--room-for digits", "--bus, with --memory ram"),
        ("--bus wishbone --memory rom --room-for digits", "--bus, with --memory ram"),
        ("--bus wishbone --room-for lamp", "one mode"),
        ("--bus wishbone --sensitivity 2", "from 0 to 1"),
        ("--for .", "export one with --bus"),
    ],
)
def test_senseless_options_are_refused(options, cause, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, _, error = cli("verilog", "commands-fast", "-o", "out", *options.split())
    assert (status, cause in error, error.count("\n")) == (2, True, 1)
    assert not list(tmp_path.iterdir())
