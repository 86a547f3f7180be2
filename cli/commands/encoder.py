"""`scalynet encoder`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..display import Force, Json, print_json, progress


def command(
    corpora: Annotated[Path, typer.Argument(metavar="CORPORA", help="The large corpora's folder.")],
    commands: Annotated[
        Path, typer.Argument(metavar="COMMANDS", help="Speech Commands: a folder for each word.")
    ],
    output: Annotated[Path, typer.Option("-o", "--output", help="The encoder file to write.")],
    size: Annotated[Literal["large", "small"], typer.Option(help="Which shape.")] = "large",
    effort: Annotated[float, typer.Option(help="Scales the training time.")] = 1.0,
    force: Force = False,
    json: Json = False,
) -> None:
    """Train the continuous mode's encoder. If it is interrupted, run it again to go on."""
    from dataclasses import replace

    from ...audio.text import printable
    from ...common.cache import cache_folder
    from ...common.files import check_outputs, write_output
    from ...training.continuous.bundle import is_bundle
    from ...training.continuous.encoder.recipe import RECIPES
    from ...training.continuous.encoder.run import train_encoder
    from ...training.corpus import check_effort

    check_effort(effort)
    check_outputs([output], is_bundle, force)
    recipe = replace(RECIPES[size], rounds=max(round(RECIPES[size].rounds * effort), 1))
    with progress() as report:
        bundle = train_encoder(corpora, commands, recipe, cache_folder() / "encoder", report)
    write_output(output, bundle.to_bytes(), is_bundle, force)
    if json:
        print_json({"encoder": output, "weights": bundle.encoder.weights, **bundle.notes})
    else:
        print(
            f"Wrote {printable(output)}: {bundle.encoder.weights:,} weights. Use it with --encoder."
        )
