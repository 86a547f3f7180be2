from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from .. import board_options as options
from ..display import Json, print_json, progress
from .recognize import open_lexicon

if TYPE_CHECKING:
    from ...boards.link import Change, Link
    from ...boards.listen import BoardWord
    from ...boards.status import Status
    from ...model import AnyModel
    from ...model.lexicon import Lexicon, Match


def command(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[MODEL]", help="The board's model, if not bundled or nearby."),
    ] = None,
    port: options.Port = None,
    audio: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Send this in place of the microphone.")
    ] = None,
    minimal: Annotated[
        bool, typer.Option("--minimal", help="The board has a minimal build, which cannot answer.")
    ] = False,
    rejected: Annotated[bool, typer.Option("--all", help="Show rejected sounds too.")] = False,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    lexicon: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Find the spelled name among this file's lines."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many lexicon entries to show.")] = 5,
    sensitivity: Annotated[
        float | None,
        typer.Option(metavar="X", help="From 0 to 1. The board keeps it until it loses power."),
    ] = None,
    events: Annotated[
        bool, typer.Option("--events", help="With --json, add lines for pins and the wake window.")
    ] = False,
    board: options.KnownBoard = None,
    as_json: Json = False,
) -> None:
    """Print the words that a board recognises, and the pins that they move, until Ctrl-C."""
    from ...audio import microphone, recording
    from ...boards import listen
    from ...boards.status import sensitivity_of
    from ...model.formats.storage import load_for_sound

    if minimal and (audio or lexicon):
        raise ValueError("a minimal build takes no audio and sends no scores")
    if minimal and sensitivity is not None:
        raise ValueError("a minimal build cannot be changed: give --sensitivity to scalynet flash")
    model, directory = load_for_sound(name) if name else None, None
    with suppress(KeyboardInterrupt), options.connect(port, board) as link:
        results = link.results()
        if not minimal:
            status = link.require()
            model = model or listen.model_of(link, status.model)
            if sensitivity_of(model, status.model) is None:
                raise link.wrong_model(status.model, model)
            directory = open_lexicon(model, lexicon) if lexicon else None
            link.on_change = partial(_show_change, _pin_names(status, board), as_json, events)
            if sensitivity is not None:
                _tune(link, model, sensitivity)
            if audio or status.microphone == "host":
                chunks = recording.stream(audio) if audio else microphone.listen()
                results = listen.host_results(link, model, chunks, live=not audio)
            elif status.mode:  # left so by a program that died
                link.restart()
            if status.version == 1:
                options.notify("This older bitstream does not report its pins: flash it again.")
            elif status.version == 2:
                options.notify(
                    "This older bitstream does not report ignored commands: flash it again."
                )
        options.notify(f"Listening on {link.name}. Ctrl-C stops.")
        rows = _rows(listen.words(link, results, model), directory, top, rejected)
        for row in islice(rows, count):
            print_json(row) if as_json else _print(row)
        if count and not link.ended:  # the last word's pins are reported just after it
            link.wait()
            next(link.pending(), None)
        if link.faults:
            options.notify(f"{link.faults} frames from the board were damaged, and left out.")


def _tune(link: "Link", model: "AnyModel", sensitivity: float) -> None:
    with progress() as report:
        changed = link.retune(model, sensitivity, report)
    if changed:
        options.notify(f"The board's sensitivity is {sensitivity:.2f}, until it loses power.")


def _pin_names(status: "Status", board: str | None) -> dict[int, str]:
    """There are none for a board of the user's own, unless it is named."""
    try:
        return dict(enumerate(status.board_named(board).actions))
    except ValueError:
        if board:
            raise
        return {}


def _show_change(names: Mapping[int, str], as_json: bool, events: bool, change: "Change") -> None:
    """Programs take each JSON line for a word, unless they ask for events."""
    from ...audio.text import printable
    from ...model.bank import SAMPLE_RATE

    time = round(change.samples / SAMPLE_RATE, 3)
    if change.pin is None:
        row = {"event": "wake", "time": time, "open": change.level}
        text = f"the wake window {'opened' if change.level else 'closed'}"
    else:
        pin = names.get(change.pin, f"action pin {change.pin + 1}")
        row = {"event": "pin", "time": time, "pin": pin, "high": change.level}
        text = f"{pin} is {'high' if change.level else 'low'}"
    if as_json and events:
        print_json(row)
    else:
        line = printable(f"{time:8.2f}    {text}")
        options.notify(line) if as_json else print(line, flush=True)


def _rows(
    words: Iterator["BoardWord"], lexicon: "Lexicon | None", top: int, rejected: bool
) -> Iterator[dict[str, Any]]:
    def row(word: "BoardWord") -> dict[str, Any]:
        return {
            "label": word.label,
            "time": word.end,
            "margin": word.margin,
            "accepted": word.accepted and not word.ignored,
            "ignored": word.ignored,
        }

    if lexicon is None:
        return (row(word) for word in words if word.accepted or rejected)
    ranked = cast("Iterator[tuple[BoardWord, list[Match]]]", lexicon.follow(words, top))
    return (row(word) | {"matches": list(map(asdict, matches))} for word, matches in ranked)


def _print(row: dict[str, Any]) -> None:
    from ...audio.text import printable

    reason = "ignored: no wake word before it" if row["ignored"] else "rejected"
    verdict = f"margin {row['margin']}{'' if row['accepted'] else f', {reason}'}"
    print(printable(f"{row['time']:8.2f}  {row['label']}  ({verdict})"), flush=True)
    for match in row.get("matches", ()):
        print(printable(f"{match['probability']:17.1%}  {match['entry']}"), flush=True)
