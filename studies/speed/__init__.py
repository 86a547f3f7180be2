"""The benchmark: each figure of docs/results/speed.md against its target, and the peers."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ...common.progress import Report, quiet
from ...model.errors import CheckError
from ..support.charts import COLOURS, panels
from ..support.outputs import Output
from ..support.parts import chosen_parts
from ..support.rows import Rows
from . import peers_da4ml, peers_micro, peers_sphinx, targets
from .commands import COMMANDS, time_both
from .rows import Bench, Row, row

PEERS = {
    "microwakeword": peers_micro.measure,
    "pocketsphinx": peers_sphinx.measure,
    "da4ml": peers_da4ml.measure,
}
PARTS: dict[str, Callable[[Bench], list[Row]]] = {
    "icebreaker": targets.icebreaker,
    "ulx3s": targets.ulx3s,
    "accuracy": targets.accuracy,
    "cycles": targets.cycles,
    "simulation": targets.simulation,
    "board": targets.simulated_board,
    "model": targets.integer_model,
    "phrases": targets.phrases,
    "training": targets.training,
    "start": targets.start,
    **PEERS,
    **{name: partial(time_both, name) for name in COMMANDS},
}
# These take minutes each, in Yosys, nextpnr or training, so they run only when they are named.
LONG = ("icebreaker", "ulx3s", "training", "compare", "build")
GROUPS = {
    "commands": [name for name in COMMANDS if name not in LONG],
    "peers": list(PEERS),
    "long": LONG,
    "all": list(PARTS),
}
QUICK = ("cycles", "model", "start", "info", "recognize")


def choose(only: Sequence[str] | None, quick: bool) -> list[str]:
    if only is None:
        return list(QUICK) if quick else [name for name in PARTS if name not in LONG]
    return chosen_parts(only, PARTS, GROUPS)


def run(
    data: Path | None,
    out: Path,
    *,
    quick: bool = False,
    seeds: int = 1,
    only: Sequence[str] | None = None,
    force: bool = False,
    report: Report = quiet,
) -> list[Row]:
    """`data` is the folder of corpora. `seeds` makes no difference.

    Among several parts, one that lacks its data or a tool gives a row that says so. One that
    fails a check raises CheckError, once the others have run and their rows are in `out`.
    """
    names, rows, failed = choose(only, quick), [], []
    if data is not None and not data.is_dir():
        raise ValueError(f"{data}: give the folder that holds the corpora commands and an4")
    output = Output(out, force)
    output.check("speed.csv", "speed.png")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(data, Path(folder), quick, report)
        for done, name in enumerate(names):
            report("Measuring", done, len(names))
            try:
                found = PARTS[name](bench)
            except (ValueError, ModuleNotFoundError, CheckError) as error:
                if len(names) == 1:
                    raise
                failed += [f"{name}: {error}"] * isinstance(error, CheckError)
                found = [row("not measured", None, "", note=_cause(error))]
            rows += [{"part": name} | one for one in found]
            (output / "speed.csv").write_table(rows)
    report("Measuring", len(names), len(names))
    plot(rows, output / "speed.png")
    if failed:
        raise CheckError("\n".join([*failed, f"The other figures are in {out / 'speed.csv'}."]))
    return rows


def _cause(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"{error.name} is missing: see docs/results/speed.md"
    return " ".join(str(error).split())[:300]


def tables(rows: Rows) -> dict[str, Rows]:
    """The rows as docs/results/speed.md shows them."""

    def shown(x: Mapping[str, Any]) -> Row:
        figure = f"{x['figure']} ({x['note']})" if x["note"] else x["figure"]
        return {"figure": figure, "measured": x["value"], "unit": x["unit"]}

    def target(x: Mapping[str, Any]) -> str:
        return f"{x['target']}: {'met' if x['met'] else 'missed'}" if x["target"] else "none"

    timed = [x for x in rows if x["part"] in COMMANDS and x["value"] is not None]
    rest = [x for x in rows if x not in timed]
    return {
        "Targets": [shown(x) | {"target": target(x)} for x in rest if x["part"] not in PEERS],
        "Commands": [
            {
                "command": command["part"],
                "input": command["figure"].partition(", ")[2],
                "command_seconds": command["value"],
                "call_seconds": call["value"],
                "peak_memory": command["note"],
            }
            for command, call in zip(timed[::2], timed[1::2], strict=True)
        ],
        **{peer: [shown(x) for x in rest if x["part"] == peer] for peer in PEERS},
    }


def plot(rows: Sequence[Row], file: Output) -> None:
    """Each figure's margin over its target, and every time that was taken."""
    margins = {f"{x['figure']}, {x['unit']}": x["margin"] for x in rows if x["margin"]}
    times = {x["figure"]: x["wall_seconds"] for x in rows if x["wall_seconds"]}
    charts = {"times better than the target": margins, "seconds": times}
    with panels(file, 2, width=7) as both:
        both[0].figure.set_figheight(1.5 + 0.2 * max(len(margins), len(times)))  # pyright: ignore
        for axes, (name, values) in zip(both, charts.items(), strict=True):
            colours = [COLOURS[values is margins and x < 1] for x in values.values()]
            axes.scatter(list(values.values()), list(values), color=colours)
            axes.axvline(1, color="#999999")
            axes.set(xlabel=name, xscale="log", ylim=(len(values) + 0.1, -1))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
