from typing import Annotated

import typer

from .. import board_options as options
from ..display import Force, Json, ModelName, Sensitivity, print_json, progress


def command(
    name: ModelName,
    actions: options.Actions = None,
    wake: options.Wake = None,
    persist: Annotated[
        bool, typer.Option("--persist", help="Have the programmer write it to flash as well.")
    ] = False,
    sensitivity: Sensitivity = 0.5,
    port: options.Port = None,
    board: options.KnownBoard = None,
    dry_run: options.DryRun = False,
    unprotect: options.Unprotect = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Give a board another model and other actions, with no place and route."""
    from ...boards import program
    from ...boards.actions import rules
    from ...boards.design import smaller_size
    from ...boards.folder import FLASH, check_folder, write_flash
    from ...boards.status import tuned
    from ...model.formats.storage import checksum, load_for_sound

    if (dry_run or unprotect) and not persist:
        option = "--dry-run" if dry_run else "--unprotect-flash"
        raise ValueError(f"{option} goes with --persist, which is what runs a programmer")
    model, commands = tuned(load_for_sound(name), sensitivity), []
    with options.connect(port, board) as link, progress() as report:
        status = link.identify()
        target = status.board_named(board) if actions or wake or persist else None
        table = rules(model, target, actions or (), wake or ()) if target else []
        packed, folder = status.container(model, table), None
        if smaller := smaller_size(model, status.engine):
            options.notify(smaller)
        if status.push_to_talk and model.mode == "continuous":
            options.notify("A continuous model listens all the time, so the button does nothing.")
        if target and persist and options.is_simulated(port):
            from ...sim.protocol_sim import folder_of

            if not (folder := folder_of(str(port))):
                raise ValueError(f"{port}: to persist, use a folder from flash --port sim://DIR")
            check_folder(folder, [FLASH], force)
        elif target and persist:
            tool = program.programmer(target, required=not dry_run)
            commands = [
                program.model_command(target, tool, program.staged(FLASH, packed), unprotect)
            ]
        if not dry_run:
            link.load(model, table, report)
    if folder and not dry_run:
        write_flash(folder, packed, force)
    if target and commands and not dry_run:
        # The port is closed by now, since the programmer may need the same chip.
        for line in program.run_programmer(target, commands):
            options.notify(line)

    if as_json:
        facts = {"model": f"{checksum(model):08x}", "labels": model.labels, "bytes": len(packed)}
        print_json(facts | {"persisted": persist and not dry_run, "commands": commands})
    elif dry_run:
        print(*map(program.as_typed, commands), sep="\n")
    else:
        kept = "in flash too" if persist else "until the board loses power"
        print(f"Loaded model {checksum(model):08x} with {len(actions or ())} actions, {kept}.")
