from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from .. import board_options as options
from ..display import Json, print_json


def command(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="WORD...", help="Spaces or commas between. Put quotes around a phrase."
        ),
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="A training folder.")
    ],
    takes: Annotated[int, typer.Option(min=1, help="Of each word.")] = 5,
    speaker: Annotated[str, typer.Option(help="Give each person a name of their own.")] = "me",
    port: Annotated[
        str | None,
        typer.Option(help="Use this board's microphone, not the computer's. `auto` finds it."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Changes nothing here: a take never replaces a file.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Prompt for each word, and save what is said as a training folder."""
    from ...audio import microphone
    from ...training.corpus import parse_list
    from ...training.takes import record

    labels = parse_list(",".join(words))
    saved = []
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        link = stack.enter_context(options.connect(port)) if port else None
        chunks = link.audio() if link else microphone.listen()
        for label, path in record(
            chunks, labels, output, takes=takes, speaker=speaker, notify=options.notify
        ):
            saved.append({"label": label, "file": path})
    if as_json:
        print_json(saved)
    else:
        options.notify(f"Saved {len(saved)} takes. Next: scalynet train {output} -o words.scaly")
