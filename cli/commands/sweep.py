"""`scalynet sweep`"""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..data_options import DataOption, Pattern
from ..display import Force, Json, print_json, progress
from ..results import print_rows


def command(
    grid: Annotated[
        str, typer.Argument(metavar="GRID", help="A grid file, or a bundled one: kinds or small.")
    ],
    data: DataOption,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="For the CSV, plot and models.")
    ] = Path("sweep"),
    words: Annotated[
        str | None, typer.Option(metavar="A,B", help="Learn these; other labels teach _unknown_.")
    ] = None,
    pattern: Pattern = None,
    seeds: Annotated[int, typer.Option(min=1, help="Runs of each shape in each fold.")] = 3,
    folds: Annotated[int, typer.Option(min=1, help="Validate on this many sets of speakers.")] = 1,
    family: Annotated[
        str | None, typer.Option(help="Count with Yosys, for ice40, ecp5, gowin, xilinx or cmos.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes; one a core if unset.")] = None,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Send the jobs to this Dask scheduler.")
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Train and count many shapes. Run it again to resume."""
    from ...studies.grid import read_grid

    shapes = read_grid(grid)

    from ...audio.text import printable
    from ...studies import frontier
    from ...studies.support.outputs import Output
    from ...studies.sweep import sweep
    from ...training.corpus import parse_list

    out = Output(output, force)
    out.check("sweep-best.csv", "sweep-savings.csv", "sweep.png")
    with progress() as report:
        rows = sweep(
            shapes,
            data,
            output,
            words=None if words is None else parse_list(words),
            pattern=pattern,
            seeds=seeds,
            folds=folds,
            family=family,
            jobs=jobs,
            dask=dask,
            force=force,
            notify=partial(print, file=sys.stderr),
            report=report,
        )
    best, savings = frontier.frontier(rows), frontier.savings(rows)
    (out / "sweep-best.csv").write_table(best)
    (out / "sweep-savings.csv").write_table(savings)
    frontier.plot(rows, out / "sweep.png")
    if json:
        print_json(rows)
        return
    shown = [{key: x for key, x in row.items() if key != "model"} for row in best]
    print_rows(shown, "Shapes that beat all smaller ones of their kind, on the validation part")
    if savings:
        shown = [{key: x for key, x in row.items() if x is not None} for row in savings]
        print_rows(shown, "Times larger that a fully connected network is, at equal accuracy")
    for note in frontier.explain_savings(rows):
        print(note)
    legend = "; ± is the standard deviation over seeds and folds" * (seeds * folds > 1)
    print(f"Tested on {rows[0]['tested_on']}{legend}.")
    print(f"Wrote {len(rows)} runs to {printable(output / 'sweep.csv')}, and sweep.png beside it.")
    print("sweep-best.csv names the best model file of each of these shapes.")
