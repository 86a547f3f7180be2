"""Options and output that the commands share. Users' text is never read as markup."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

from ..common.progress import Report

LOG_SECONDS = 5
WORTH_A_SHARE = 30  # clips; from fewer, a percentage claims more than was measured

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
Force = Annotated[bool, typer.Option("--force", help="Replace files that scalynet did not write.")]
Lanes = Annotated[int, typer.Option(min=1, max=64, help="Multipliers in the zone engine.")]
Sensitivity = Annotated[
    float,
    typer.Option(
        metavar="X", help="From 0 to 1. Above 0.5 it catches more, and is wrong more often."
    ),
]
ModelName = Annotated[str, typer.Argument(metavar="MODEL", help="A model file or a bundled name.")]


def tally(count: int, total: int, things: str = "") -> str:
    """As in `2 of 3 clips`, or `45 of 50 clips (90.0%)`."""
    share = f" ({count / total:.1%})" if total >= WORTH_A_SHARE else ""
    return f"{count:,} of {total:,} {things}".rstrip() + share


def print_json(value: object) -> None:
    print(json.dumps(value, default=str), flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, title=title or None, box=box.SIMPLE_HEAD, title_justify="left")
    for row in rows:
        table.add_row(*map(str, row))
    # Wide enough that no cell is ever cut short.
    Console(markup=False, emoji=False, highlight=False, width=10_000).print(table)


def _logger() -> Report:
    last = time.monotonic()

    def report(task: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() >= last + LOG_SECONDS:
            last = time.monotonic()
            print(f"{task}: {done}/{total}", file=sys.stderr, flush=True)

    return report


@contextmanager
def progress() -> Iterator[Report]:
    """Yield `report(task, done, total)`, which shows progress on standard error.

    A terminal gets a bar for each task, and a log a line every few seconds.
    """
    if not sys.stderr.isatty():
        yield _logger()
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.completed}/{task.total}"),
        TimeElapsedColumn(),
    )
    tasks: dict[str, TaskID] = {}
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bars:

        def report(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(task)
            bars.update(tasks[task], completed=done, total=total)

        yield report
