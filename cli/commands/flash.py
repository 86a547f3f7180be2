from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .. import board_options as options
from ..display import Force, Json, print_json, progress

if TYPE_CHECKING:
    from ...boards.design import Design


@options.takes_design
def command(
    chosen: "Design",
    output: options.Output = Path("build"),
    port: Annotated[
        str | None, typer.Option(metavar="sim://DIR", help="Flash a simulated board instead.")
    ] = None,
    dry_run: options.DryRun = False,
    unprotect: options.Unprotect = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Build, and write the bitstream and the model to a board's flash."""
    from ...boards import program
    from ...boards.build import build_design, check_fit

    if port is not None:
        if not options.is_simulated(port):
            raise ValueError("the programmer finds a real board by itself: leave out --port")
        from ...sim.protocol_sim import parse

        directory = Path(parse(port)[0])
        with progress() as report:
            check_fit(chosen, report)
        if not dry_run:
            chosen.save(directory, force)
        print_json({"port": port, "commands": []}) if as_json else print(port)
        return

    tool = program.programmer(chosen.board, required=not dry_run)
    said = []
    with progress() as report:
        built, bitstream = build_design(chosen, output, report, force)
        files = built.bitstream, built.model
        if not dry_run:
            files = (
                program.staged(built.bitstream.name, bitstream),
                program.staged(built.model.name, chosen.container),
            )
        commands = program.flash_commands(chosen.board, tool, *files, unprotect)
        if not dry_run:
            said = program.run_programmer(chosen.board, commands, report)
    for line in said:
        options.notify(line)
    found = None if dry_run or chosen.board.shared_flash else program.wait_for_port(chosen.board)
    if as_json:
        print_json(asdict(built) | {"port": found, "commands": commands})
    elif dry_run:
        print(*map(program.as_typed, commands), sep="\n")
    else:
        options.print_build(built)
    if found:
        options.notify(f"Flashed. The board is on {found}.")
    elif not dry_run and chosen.board.shared_flash:
        options.notify("Flashed.")
    elif not dry_run:
        options.notify("Flashed. The serial port has gone: unplug the board and plug it in again.")
