"""A simulated board: the real top level, with a flash, a microphone and a serial port."""

import ctypes
import weakref
from contextlib import suppress
from ctypes import c_double, c_uint64, c_void_p
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import serial
from numpy.typing import NDArray

from ...boards.ports import POLL_SECONDS
from ...common.progress import Report, quiet
from ...hdl.device.top import Top
from ...model.continuous.recogniser import tail
from ...model.errors import CheckError
from ...model.formats.protocol import BAUD
from ...model.formats.storage import AnyModel
from ...model.microphone import FAST_CLOCK, MICROPHONES, capture
from ...model.top import LOWEST_CLOCK, TopSpec, divisors, require_pace
from ..compiler import compile_spec
from .microphone import waveform

DRIVER = Path(__file__).with_name("board.cc")
AFTERMATH = 0.1  # seconds from the end of the sound to its last report


def slowed(spec: TopSpec, model: AnyModel | None = None) -> TopSpec:
    """The same design at its lowest clock, which has fewest cycles to simulate.

    With `model`, that is the lowest clock at which the model runs in real time.
    """
    for clock in range(LOWEST_CLOCK, int(spec.clock), FAST_CLOCK):
        with suppress(CheckError):
            if divisors(clock):
                if model:
                    require_pace(model, spec.engine, clock // FAST_CLOCK)
                return replace(spec, clock=clock)
    return spec


@lru_cache(maxsize=8)
def _compiled(spec: TopSpec, report: Report) -> ctypes.CDLL:
    return compile_spec(Top, spec, DRIVER, report)


class SimulatedBoard(serial.SerialBase):
    """A pyserial port, just powered on. Its time passes only while it is read or written.

    Once what it was played has ended, one read raises EOFError.

    Args:
        flash: what the flash holds at the model's address.
        right: the microphone's own channel, if it is not the design's.
        library: another compilation of board.cc, such as a netlist's.
    """

    def __init__(
        self,
        spec: TopSpec,
        flash: bytes = b"",
        *,
        right: bool | None = None,
        library: ctypes.CDLL | None = None,
        report: Report = quiet,
    ) -> None:
        super().__init__(None, BAUD, timeout=POLL_SECONDS)
        self.port, self.spec = "simulated board", spec
        self.button, self.cycles = False, 0
        self._library = library or _compiled(spec, report)
        self._library.create.restype = c_void_p
        wiring = MICROPHONES.index(spec.microphone), spec.right if right is None else right
        numbers = map(c_uint64, (*wiring, spec.flash_address))
        created = self._library.create(
            c_double(spec.clock), c_double(BAUD), *numbers, flash, c_uint64(len(flash))
        )
        self._bench = c_void_p(created)
        weakref.finalize(self, self._library.destroy, self._bench)
        self._sound: NDArray[np.integer] = np.zeros(0, np.int32)
        self._ends: float | None = None
        self.is_open = True

    def _call(self, name: str, *arguments: Any) -> int:
        values = (c_uint64(x) if isinstance(x, int) else x for x in arguments)
        return getattr(self._library, name)(self._bench, *values)

    @property
    def seconds(self) -> float:
        return self.cycles / self.spec.clock

    @property
    def leds(self) -> int:
        return self._call("leds")

    @property
    def flash_driven_cycles(self) -> int:
        """The number of cycles since power-on in which the design drove the flash's pins."""
        return self._call("get_flash_driven_cycles")

    def write_flash(self, data: bytes) -> None:
        """Replace what the flash holds at the model's address, without resetting the board."""
        self._call("write_flash", data, len(data))

    def action_changes(self) -> list[tuple[float, int]]:
        """The time and the new levels of each change on the action pins, since the last call."""
        changes = np.zeros(4096, np.uint64)
        count = self._call("changes", c_void_p(changes.ctypes.data), len(changes))
        return [((x >> 8) / self.spec.clock, x & 255) for x in changes[:count].tolist()]

    def play(self, samples: NDArray[np.int16]) -> NDArray[np.int16]:
        """Sound for the microphone, with its tail. Gives the samples that the model makes of it.

        If it is played before any time passes, those are the board's first samples exactly.
        """
        if self.spec.microphone == "host":
            raise ValueError("this simulated board has no microphone to play to")
        front, last = self.spec.front_end, int(samples[-1]) if len(samples) else 0
        after = tail(front.bank, last) if self.spec.engine.continuous else front.tail(last)
        raw = waveform(self.spec.microphone, np.concatenate([samples, after]))
        self._sound, self._ends = (
            np.concatenate([self._sound, raw], dtype=raw.dtype, casting="unsafe"),
            np.inf,
        )
        return capture(self.spec.microphone, raw)

    def hush(self) -> None:
        """Drop what is left of the sound."""
        self._sound, self._ends = self._sound[:0], None
        self._call("hush")

    def run(self, seconds: float) -> None:
        # The microphone takes less than a value in a cycle of the fastest clock that it may have.
        short = max(int(1.1 * seconds * FAST_CLOCK) + 1 - self._call("unplayed"), 0)
        part, self._sound = self._sound[:short].astype(np.int32), self._sound[short:]
        self._call("play", c_void_p(part.ctypes.data), len(part))
        cycles = round(seconds * self.spec.clock)
        self._call("run", cycles, int(self.button))
        self.cycles += cycles
        if self._ends and not len(self._sound) and not self._call("unplayed"):
            self._ends = min(self._ends, self.seconds + AFTERMATH)

    @property
    def in_waiting(self) -> int:
        return self._call("unread")

    def read(self, size: int = 1) -> bytes:
        if self.in_waiting < size:
            if self._ends and self.seconds >= self._ends and not self.in_waiting:
                self._ends = None
                raise EOFError
            self.run(self.timeout or POLL_SECONDS)
        data = ctypes.create_string_buffer(size)
        count = self._call("receive", data, size)
        return data.raw[:count]

    def write(self, data: Any) -> int:
        self._call("send", bytes(data), len(data))
        self.run(10 * len(data) / BAUD)
        return len(data)

    def _reconfigure_port(self) -> None:
        pass
