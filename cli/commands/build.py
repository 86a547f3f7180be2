from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from .. import board_options as options
from ..display import Force, Json, print_json, progress

if TYPE_CHECKING:
    from ...boards.design import Design


@options.takes_design
def command(
    chosen: "Design",
    output: options.Output = Path("build"),
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Make a bitstream for a board, and check that it meets timing."""
    from ...boards.build import build_design

    with progress() as report:
        built, _ = build_design(chosen, output, report, force)
    print_json(asdict(built)) if as_json else options.print_build(built)
