"""What scalynet needs to know of a board, and finding one by name."""

import importlib
import pkgutil
import runpy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..model.engine import EngineSpec
from . import definitions
from .families import Family

MOST_PINS = 8


@dataclass(frozen=True, kw_only=True)
class Board:
    """Pins are the FPGA's own. The oscillator, UART and flash come from the platform.

    Attributes:
        platform: its class in amaranth-boards.
        clock: the lowest that is wanted, in hertz.
        engine: the capacity of a full build, which grows if the first model needs more.
        fixed_weights: a full build leaves no block RAM for more than `engine.weight_rows`.
        microphone: the pins of SCK (or the PDM clock), WS and SD.
        actions: up to eight header pins, by the name printed on the board or in its schematic.
        leds: up to eight. A leading `!` on these or the button means active low.
        rgb_driver: the LEDs on an iCE40's pins 39 to 41 have no resistors, and need its driver.
        panel: pad attributes of the LEDs and the button, if their bank is not at 3.3 V.
        high: pins to drive high, and `pulled_up` those to pull up weakly, for other chips' sake.
        flash: the platform's name for its SPI flash, and `flash_address` the model's place there.
        shared_flash: the USB chip's UART is on the flash's pins, so it cannot be the serial link.
        loader: openFPGALoader's name for the board. `loader_flags` make it write that flash.
        programmer_flags: what each programmer needs to find the board, by the program's name.
        idcode: the chip's, by which a board that comes in several sizes is told from the others.
        usb: the vendor and product numbers of its USB chip.
    """

    name: str
    platform: Callable[[], Any]
    family: Family
    clock: float
    engine: EngineSpec
    fixed_weights: bool = False
    microphone: tuple[str, str, str]
    actions: Mapping[str, str]
    leds: Sequence[str]
    rgb_driver: bool = False
    button: str
    panel: Mapping[str, Any] = field(default_factory=dict)
    high: Sequence[str] = ()
    pulled_up: Sequence[str] = ()
    flash: str = "spi_flash_1x"
    shared_flash: bool = False
    flash_address: int
    loader: str
    loader_flags: Sequence[str] = ()
    programmer_flags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    idcode: int | None = None
    usb: tuple[int, int]

    @property
    def linked(self) -> bool:
        """It has a serial link. A UART needs a crystal."""
        return not self.family.tolerance

    def require_link(self, what: str) -> None:
        if not self.linked:
            raise ValueError(f"{what} needs a serial link, and {no_link(self.name)}")

    def check(self) -> None:
        """Name what the board or its platform lacks."""
        platform = self.platform()
        link: dict[str, tuple[str | None, Sequence[str]]] = {
            "an oscillator pin (its default_clk)": (platform.default_clk, ()),
            'a UART (a resource "uart" with rx and tx)': ("uart", ("rx", "tx")),
        }
        flash = f'an SPI flash (a resource "{self.flash}" with cs, copi and cipo)'
        needs = (link if self.linked else {}) | {flash: (self.flash, ("cs", "copi", "cipo"))}
        if missing := [what for what, need in needs.items() if not _has(platform, *need)]:
            remedy = "add that in a subclass of the platform"
            raise ValueError(f"{self.name}: its platform lacks {' and '.join(missing)}: {remedy}")
        if self.linked and platform.lookup(platform.default_clk).clock is None:
            raise ValueError(f"{self.name}: its oscillator pin has no Clock to give its frequency")
        if len(self.microphone) != 3:
            raise ValueError(f"{self.name}: its microphone needs three pins: SCK, WS and SD")
        if max(len(self.actions), len(self.leds)) > MOST_PINS:
            raise ValueError(f"{self.name}: it has over {MOST_PINS} action pins or LEDs")


def no_link(name: str) -> str:
    cause = f"{name} has none, since its internal oscillator is not exact enough"
    return f"{cause} (see The UPduino in docs/guide/boards.md)"


def _has(platform: Any, name: str | None, signals: Sequence[str]) -> bool:
    resource = platform.resources.get((name, 0))
    return resource is not None and {getattr(x, "name", "") for x in resource.ios} >= {*signals}


def _modules() -> dict[str, str]:
    """The module of each bundled board, by the board's name."""
    found = pkgutil.iter_modules(definitions.__path__)
    return {module.name.replace("_", "-"): module.name for module in found}


def names() -> list[str]:
    return sorted(_modules())


def _from_file(name: str) -> Board:
    try:
        board = runpy.run_path(name).get("BOARD")
    except OSError:
        raise
    except Exception as error:  # the file is the user's program, and may fail in any way
        raise ValueError(f"{name}: {type(error).__name__}: {error}") from error
    if not isinstance(board, Board):
        raise ValueError(f"{name}: it must set BOARD to a scalynet.boards.board.Board")
    return board


def find(name: "str | Board") -> Board:
    """A board of ours, or the `BOARD` of a Python file."""
    if isinstance(name, Board):
        return name
    if module := _modules().get(name.lower().replace("_", "-")):
        return importlib.import_module(f"{definitions.__name__}.{module}").BOARD
    if not name.endswith(".py"):
        raise ValueError(f"no board {name!r}: use {', '.join(names())}, or a .py file of your own")
    return _from_file(name)
