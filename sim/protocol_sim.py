"""pyserial's handler for `sim://MODEL_OR_FOLDER?audio=FILE`. See docs/guide/boards.md.

A folder stands for a board that keeps its flash: `build` and `flash` write such folders.
"""

from pathlib import Path
from typing import Any
from urllib.parse import unquote

import serial

from ..audio import recording
from ..boards.board import no_link
from ..boards.build import check_fit
from ..boards.design import FLASH, MODEL, design, read_spec
from ..model.formats.protocol import FLAG, Command
from ..model.formats.storage import load_for_sound
from .board import SimulatedBoard, slowed

SCHEME = "sim://"
OPTIONS = ("audio", "wired", "board", "mic")


def register() -> None:
    """Let `serial.serial_for_url`, and so `Link`, open simulated boards."""
    if __package__ and __package__ not in serial.protocol_handler_packages:
        serial.protocol_handler_packages.append(__package__)


def parse(url: str) -> tuple[str, dict[str, str]]:
    name, _, query = url[len(SCHEME) :].partition("?")
    pairs = (part.partition("=") for part in query.split("&") if part)
    options = {key: unquote(value) for key, _, value in pairs}
    if (
        not name
        or not set(options) <= set(OPTIONS)
        or options.get("wired") not in (None, "left", "right")
    ):
        form = "MODEL_OR_FOLDER?audio=FILE&wired=left|right, and for a model &board=B&mic=M"
        raise ValueError(f"{url}: a simulated board is {SCHEME}{form}")
    return unquote(name), options


def folder_of(url: str) -> Path | None:
    """Where a simulated board keeps its flash, if it does."""
    folder = Path(parse(url)[0])
    return folder if (folder / FLASH).exists() else None


class Serial(SimulatedBoard):
    """pyserial makes a port with no name, names it, and then opens it."""

    def __init__(self, *arguments: object, **settings: object) -> None:
        serial.SerialBase.__init__(self, *arguments, **settings)  # pyright: ignore

    def open(self) -> None:
        url = str(self.port)
        name, options = parse(url)
        if folder := folder_of(url):
            if {"board", "mic"} & set(options):
                raise ValueError(f"{url}: the design in {folder} already has a board and a mic")
            spec, flash = read_spec(folder), (folder / FLASH).read_bytes()
            model = load_for_sound(folder / MODEL)
        else:
            board, mic = options.get("board", "icebreaker"), options.get("mic", "inmp441")
            model = load_for_sound(name)
            chosen = design(model, board, mic=mic)
            check_fit(chosen)
            spec, flash = chosen.spec, chosen.container
        if not spec.linked:
            raise ValueError(f"{url}: this needs a serial link, and {no_link(spec.board)}")
        self._recording = recording.read(options["audio"]) if "audio" in options else None
        right = options["wired"] == "right" if "wired" in options else None
        SimulatedBoard.__init__(self, slowed(spec, model), flash, right=right)
        self._port, self._uploading = url, False
        self._play_from_the_start()

    def _play_from_the_start(self) -> None:
        self.hush()
        if self._recording is not None:
            self.play(self._recording)

    def write(self, data: Any) -> int:
        """An upload takes seconds, in which the board is deaf, so the recording waits for it."""
        uploading = bytes(data[:2]) == bytes([FLAG, Command.DATA])
        if uploading != self._uploading:
            self.hush() if uploading else self._play_from_the_start()
        self._uploading = uploading
        return super().write(data)
