"""Times each command, and the Python call that does its work, on a small and a large input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...audio.dataset import read_dataset
from ...audio.recording import read, stream, write
from ...audio.summary import summarise
from ...model import load
from ...sim.check import simulate
from ...sim.export import export
from ...sim.inputs import DEMO
from ...training import corpus
from ...training.score import score
from ..compare import compare
from ..support import generated, picture
from .rows import Bench, Row, row, speech, time_call, time_command

MODEL, SMALL_MODEL, LARGE_MODEL = "commands", "commands-fast", "letters-thesis"
EFFORT = 0.1
GRID = "draws = 20_000\n[[network]]\nframes = 8\nwidth = [16, 32]\n"


@dataclass(frozen=True)
class Case:
    """If `warm`, the call is made once beforehand, to fill the caches."""

    input: str
    arguments: Sequence[object]
    call: Callable[[], object]
    warm: bool = True


def _audio(bench: Bench, seconds: int) -> tuple[str, Path]:
    write(path := bench.folder / f"{seconds}.wav", speech(seconds))
    return f"{seconds:,} s", path


def _clips(bench: Bench, large: bool) -> tuple[str, Path]:
    speakers, takes = (32, 8) if large else (8, 3)
    manifest = bench.folder / f"{speakers} speakers" / "words.csv"
    if not manifest.exists():
        generated.words(manifest.parent, speakers, takes)
    return f"{speakers * takes * len(generated.LABELS):,} clips", manifest


def _model(large: bool) -> str:
    return LARGE_MODEL if large else SMALL_MODEL


def _board() -> str:
    """The port of a simulated board."""
    from ...sim.protocol_sim import SCHEME, register

    register()
    return SCHEME + MODEL


def _info(bench: Bench, large: bool) -> Case:
    name = _model(large)
    return Case(name, [name], lambda: load(name).weights)


def _data(bench: Bench, large: bool) -> Case:
    size, path = _clips(bench, large)
    return Case(size, [path], lambda: summarise(read_dataset(path), decode=True))


def _recognize(bench: Bench, large: bool) -> Case:
    size, path = _audio(bench, 600 if large else 1)
    return Case(size, [MODEL, path], lambda: list(load(MODEL).listen(stream(path))))


def _eval(bench: Bench, large: bool) -> Case:
    size, path = _clips(bench, large)

    def call() -> object:
        model = load(MODEL)
        clips = corpus.relabel(read_dataset(path).clips, words=model.words)
        return score(model, corpus.load_takes(clips))

    return Case(size, [MODEL, path, "--split", "all", "--others", "unknown"], call)


def _train(bench: Bench, large: bool) -> Case:
    from ...training.recipe import train

    size, path = _clips(bench, large)
    return Case(
        f"{size} at effort {EFFORT}",
        [path, "--mode", "isolated", "--effort", EFFORT, "-o", bench.folder / "words.scaly"],
        lambda: train(corpus.load_takes(read_dataset(path).for_training()), effort=EFFORT),
        warm=False,
    )


def _sweep(bench: Bench, large: bool) -> Case:
    from ..grid import read_grid
    from ..sweep import sweep

    size, path = _clips(bench, large)
    first, second = (bench.folder / f"sweep {size} {number}" for number in (1, 2))
    (grid := bench.folder / "grid.toml").write_text(GRID, encoding="utf-8")
    return Case(
        f"{size}, two short runs",
        [grid, "--data", path, "--seeds", 1, "--jobs", 1, "-o", first],
        lambda: sweep(read_grid(grid), path, second, seeds=1, jobs=1),
        warm=False,
    )


def _plot(bench: Bench, large: bool) -> Case:
    (size, path), out = _audio(bench, 600 if large else 1), bench.folder / "picture.png"
    return Case(size, [MODEL, path, "-o", out], lambda: picture.plot(load(MODEL), read(path), out))


def _simulate(bench: Bench, large: bool) -> Case:
    size, path = _audio(bench, 20 if large else 1)
    return Case(size, [MODEL, path], lambda: simulate(load(MODEL), [read(path)]))


def _demo(bench: Bench, large: bool) -> Case | None:
    call = lambda: simulate(load(SMALL_MODEL), [read(DEMO)])  # noqa: E731
    return None if large else Case("its own audio", [], call)


def _verilog(bench: Bench, large: bool) -> Case:
    name, out = _model(large), bench.folder / "verilog"
    return Case(name, [name, "-o", out], lambda: export(load(name), out))


def _compare(bench: Bench, large: bool) -> Case:
    name = _model(large)
    return Case(f"{name}, from the cache", [name], lambda: compare(load(name)))


def _build(bench: Bench, large: bool) -> Case:
    from ...boards.build import build

    out, minimal = bench.folder / "build", [] if large else ["--minimal"]
    return Case(
        f"{'full' if large else 'minimal'}, from the cache",
        [MODEL, "--board", "icebreaker", "--mic", "inmp441", "-o", out, *minimal],
        lambda: build(load(MODEL), "icebreaker", out, mic="inmp441", minimal=not large),
    )


def _load(bench: Bench, large: bool) -> Case:
    from ...boards.link import Link

    def call() -> None:
        with Link(_board()) as link:
            link.load(load(_model(large)))

    return Case(f"{_model(large)}, simulated board", [_model(large), "--port", _board()], call)


def _listen(bench: Bench, large: bool) -> Case:
    from ...boards.link import Link
    from ...boards.listen import host_results

    size, path = _audio(bench, 5 if large else 1)

    def call() -> object:
        with Link(_board()) as link:
            link.require(model := load(MODEL))
            return list(host_results(link, model, stream(path)))

    return Case(f"{size}, simulated board", ["--port", _board(), "--audio", path], call)


# `flash`, `record` and `doctor` are left out: they wait for a programmer or a speaker.
COMMANDS: dict[str, Callable[[Bench, bool], Case | None]] = {
    "info": _info,
    "data": _data,
    "recognize": _recognize,
    "eval": _eval,
    "train": _train,
    "sweep": _sweep,
    "plot": _plot,
    "simulate": _simulate,
    "demo": _demo,
    "verilog": _verilog,
    "compare": _compare,
    "build": _build,
    "load": _load,
    "listen": _listen,
}


def time_both(name: str, bench: Bench) -> list[Row]:
    """A command's time includes starting Python and importing, and a call's does not."""
    rows = []
    for large in (False,) if bench.quick else (False, True):
        if not (case := COMMANDS[name](bench, large)):
            continue
        if case.warm:
            case.call()
        costs = {"command": time_command(name, *case.arguments), "call": time_call(case.call)[1]}
        for way, cost in costs.items():
            note = f"{cost.megabytes:,.0f} MB" if cost.megabytes else ""
            rows.append(row(f"{name} {way}, {case.input}", cost.wall, "s", cost=cost, note=note))
    return rows
