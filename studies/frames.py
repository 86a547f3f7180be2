"""The thesis's claim: components against input frames, with a MAC for each hidden frame."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..common.progress import Report, quiet
from ..model.parallel import connections, plan
from ..model.shape import LayerSpec, NetworkSpec
from .compare.verdicts import ABOUT_EQUAL
from .support.charts import COLOURS, panels
from .support.counts import count_parallel
from .support.outputs import Output

TITLE = "Zone-parallel networks on the ECP5: Yosys's counts and simulated cycles"
FRAMES = (10, 20, 35, 50, 70)
FAMILY = "ecp5"  # the only one with chips that have a multiplier for each of 81 MACs
KINDS = ("fully connected", "scaly")
HEADING = "What scaly wiring saves, with the same hidden nodes and a MAC for each hidden frame"
GREY = "#666666"
PANELS = {
    "memory_bits": ("Memory bits, in millions", 1_000_000),
    "cycles": ("Cycles a word", 1),
    "luts": ("LUTs", 1),
    "multipliers": ("Multipliers", 1),
}


def pair(frames: int, features: int, width: int, classes: int) -> list[NetworkSpec]:
    """The thesis's shape, and the fully connected network with the same hidden nodes."""
    layers = LayerSpec(zone=2, overlap=1, width=width), LayerSpec(width=(frames - 1) * width)
    return [
        NetworkSpec(frames=frames, features=features, hidden=(layer,), classes=classes)
        for layer in layers
    ]


def run(
    data: Path | None,
    out: Path,
    *,
    quick: bool = False,
    seeds: int = 1,
    force: bool = False,
    report: Report = quiet,
) -> list[dict[str, Any]]:
    """Nothing is trained, so `data` and `seeds` make no difference."""
    output = Output(out, force)
    output.check("frames.png")
    sizes = [(3, 4, 2, 2), (5, 4, 2, 2)] if quick else [(n, 24, 8, 12) for n in FRAMES]
    specs = [spec for size in sizes for spec in pair(*size)]
    rows = []
    for done, spec in enumerate(specs):
        report("Counting", done, len(specs))
        macs = [spec.frames - 1]
        wires = {"connections": connections(plan(spec, macs))}
        counts = asdict(count_parallel(spec, macs, FAMILY))
        rows.append({"frames": spec.frames, "design": spec.kind} | wires | counts)
    report("Counting", len(specs), len(specs))
    plot(rows, output / "frames.png")
    return rows


def plot(rows: list[dict[str, Any]], file: Output) -> None:
    rival, scaly = ([row for row in rows if row["design"] == kind] for kind in KINDS)
    frames = [row["frames"] for row in scaly]
    with panels(file, len(PANELS), width=3) as charts:
        for axes, (key, (title, unit)) in zip(charts, PANELS.items(), strict=True):
            high, low = ([row[key] / unit for row in side] for side in (rival, scaly))
            axes.fill_between(frames, low, high, color=COLOURS[0], alpha=0.07, linewidth=0)
            # The rival's line is the wider, so that it shows where the two coincide.
            for values, kind, colour, size in zip(
                (high, low), KINDS, COLOURS, (9, 5), strict=False
            ):
                axes.plot(frames, values, "o-", color=colour, lw=size / 2.6, ms=size, label=kind)
            ratio = high[-1] / low[-1]
            share = f"{ratio:.1f}×" if ratio >= 2 else f"{1 - 1 / ratio:.0%}"
            saving = f"{share} fewer" if ratio > ABOUT_EQUAL else "no saving"
            look: Any = {"va": "top", "transform": axes.transAxes}
            colour = COLOURS[1] if ratio > ABOUT_EQUAL else GREY
            axes.text(0.05, 0.98, saving, color=colour, size=14, weight="bold", **look)
            axes.text(0.05, 0.88, f"at {frames[-1]} frames", color=GREY, **look)
            axes.set_title(title, size=11, weight="bold")
            axes.set(xlabel="input frames", xticks=frames, ylim=(0, 1.25 * max(high + low)))
            axes.yaxis.set_major_formatter("{x:,g}")
            axes.locator_params("y", nbins=5)
            axes.grid(False)
            axes.tick_params(labelcolor=GREY)
        figure = charts[0].figure
        figure.suptitle(HEADING, x=0.008, ha="left", size=13)
        handles = charts[0].get_legend_handles_labels()
        figure.legend(*handles, loc="upper right", ncols=2, fontsize=11, borderaxespad=0.1)
