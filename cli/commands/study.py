"""`scalynet study`"""

import importlib
import inspect
from pathlib import Path
from typing import Annotated

import typer

from ..data_options import Pattern
from ..display import Force, Json, print_json, progress
from ..results import print_markdown, print_rows

STUDIES = (
    "alignment",
    "architecture",
    "backprop",
    "features",
    "pretraining",
    "vowels",
    "classifiers",
    "connected",
    "speed",
    "phrases",
    "frames",
    "robustness",
    "rooms",
    "spelling",
)


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"One of {', '.join(STUDIES)}.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="For the CSV and the plot.")
    ] = Path("study"),
    data: Annotated[
        Path | None,
        typer.Option("--data", metavar="DATA", help="A folder of recordings, or a CSV manifest."),
    ] = None,
    pattern: Pattern = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="A small trial, on generated audio if there is no data.")
    ] = False,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Repeats of each run.")] = 3,
    only: Annotated[
        str | None,
        typer.Option(
            metavar="ROWS", help="For speed, phrases, robustness and rooms: these parts, as a,b."
        ),
    ] = None,
    corpora: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For phrases and rooms: the large corpora.")
    ] = None,
    encoder: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="For phrases: in place of the bundled encoders. Repeatable, largest first.",
        ),
    ] = None,
    choosing: Annotated[
        bool, typer.Option("--choosing", help="For phrases: use no recordings of the report.")
    ] = False,
    force: Force = False,
    json: Json = False,
) -> None:
    """Run a paper's experiment, or a benchmark."""
    name = name.lower()
    if name not in STUDIES:
        raise ValueError(f"no study {name!r}: choose from {', '.join(STUDIES)}")

    from ...audio.text import printable
    from ...studies.support.outputs import Output
    from ...training.corpus import check_output, parse_list

    table = output / f"{name}.csv"
    check_output(table, [data] if data else [])
    Output(output, force).check(table.name)
    study = importlib.import_module(f"...studies.{name}", __package__)
    options = {"pattern": pattern, "only": None if only is None else parse_list(only)}
    options |= {"corpora": corpora, "encoder": encoder or None, "choosing": choosing or None}
    given = {key: value for key, value in options.items() if value is not None}
    if refused := given.keys() - inspect.signature(study.run).parameters.keys():
        raise ValueError(f"the {name} study does not take --{min(refused)}")
    with progress() as report:
        rows = study.run(
            data, output, quick=quick, seeds=seeds, force=force, report=report, **given
        )
    Output(table, force).write_table(rows)
    if json:
        print_json(rows)
        return
    if hasattr(study, "tables"):
        print_markdown(study.tables(rows))
    else:
        print_rows(rows, getattr(study, "TITLE", ""))
    print(f"Wrote {printable(table)}.")
