"""The host's end of the UART protocol."""

import secrets
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
import serial
from numpy.typing import NDArray

from ..common import progress
from ..model import AnyModel
from ..model.bank import SAMPLE_RATE
from ..model.errors import CheckError
from ..model.formats import protocol
from ..model.formats.container import ACTION_PINS, Rule
from ..model.formats.protocol import Command, Mode, Report, State
from ..model.formats.storage import checksum
from .ports import POLL_SECONDS, find_port, open_port
from .status import STATES, Status, sensitivity_of, tuned

ATTEMPTS = 3
REPLY_SECONDS, BOOT_SECONDS, REMINDER_SECONDS = 0.4, 3, 0.5
CHUNK_BYTES = 2048  # of arguments in one write; 40 ms of the line
# More than the line carries in POLL_SECONDS, so that every full read lasts that long.
READ_BYTES = 4096
IGNORED_FLAG = 0b10  # in a WORD report's `accepted` field


class ModeLostError(OSError):
    """The board went back to its microphone, as it does when the host is silent for 2 s."""


@dataclass(frozen=True, eq=False)
class Result:
    """One classification. `samples` counts from the last restart, and does not wrap here.

    A minimal build sends no time, so the host's stands in for it. `scores` is empty then, and
    while the board sends audio. `margin` is a byte, which is signed for a continuous model.
    `accepted` is the recogniser's decision. `ignored` means that the board still skipped the
    word's actions, because the wake window was closed.
    """

    label: int
    margin: int
    accepted: bool
    model: int
    samples: int
    scores: NDArray[np.int8]
    ignored: bool = False


@dataclass(frozen=True)
class Change:
    """An action pin went high or low. With no `pin`, the wake window opened or closed."""

    pin: int | None
    level: bool
    samples: int


class Link:
    """A board on a serial port, which is found if none is named.

    Waits are counted in reads of the port, so they hold for a simulated board at any speed.
    `faults` counts frames from the board that were damaged or not understood. `on_change` is
    called with each Change in its turn among the results. All are taken to be low at first, and
    after a restart. `status` is the latest, if the board has sent one.
    """

    def __init__(self, port: str | serial.SerialBase | None = None) -> None:
        self.port = port if isinstance(port, serial.SerialBase) else open_port(port or find_port())
        self.name = self.port.port
        self.faults, self.ended = 0, False
        self.on_change: Callable[[Change], None] = lambda _: None
        self.status: Status | None = None
        self._deframer, self._seconds = protocol.Deframer(), 0.0
        self._token, self._mode, self._reply = secrets.randbits(8), Mode.NORMAL, None
        self._reminded, self._levels = 0.0, 0
        self._results: deque[Result | Change] = deque()
        self._audio: deque[tuple[int, NDArray[np.int16]]] = deque()
        self._restarting, self._samples, self._other_version = False, 0, 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._mode:
            with suppress(OSError):  # the board would do this by itself, two seconds on
                self._send(Command.SET, bytes([self._token, Mode.NORMAL]))
        self.port.close()

    @contextmanager
    def _plugged_in(self) -> Iterator[None]:
        try:
            yield
        except EOFError:
            self.ended = True  # a simulated board's recording is over
        except OSError as error:
            raise OSError(
                f"{self.name}: the board was unplugged or has stopped ({error})"
            ) from error

    def _send(self, command: Command, arguments: bytes) -> None:
        with self._plugged_in():
            self.port.write(protocol.commands(command, arguments))

    def _poll(self, wait: bool = True) -> None:
        data = b""
        with self._plugged_in():
            data = self.port.read(READ_BYTES if wait else self.port.in_waiting)  # pyright: ignore
        self._seconds += wait * POLL_SECONDS
        before = self._deframer.bad
        for body in self._deframer.feed(data):
            try:
                self._take(body)
            except (KeyError, ValueError):
                self.faults += 1
        self.faults += self._deframer.bad - before

    def _take(self, body: bytes) -> None:
        if body[0] == Report.STATUS and len(body) > 1 and body[1] not in protocol.STATUS_FIELDS:
            self._other_version = body[1]
            return
        report, values, rest = protocol.unpack(body)
        if report == Report.STATUS and values["token"] == self._token:
            self._reply, self._restarting = Status.from_fields(values), False
        if self._restarting:
            pass  # it belongs to the mode before
        elif report == Report.STATUS:
            self._take_status(Status.from_fields(values))
        elif report == Report.AUDIO:
            self._audio.append((values["sequence"], np.frombuffer(rest, ">i2").astype(np.int16)))
        else:
            count = values.get("samples", round(self._seconds * SAMPLE_RATE))
            decision = values["label"], values["margin"], bool(values["accepted"]), values["model"]
            scores, ignored = np.frombuffer(rest, np.int8), bool(values["accepted"] & IGNORED_FLAG)
            self._results.append(Result(*decision, self._time(count), scores, ignored))

    def _time(self, count: int) -> int:
        self._samples += (count - self._samples) % (1 << 32)
        return self._samples

    def _take_status(self, status: Status) -> None:
        levels = status.pins << 1 | status.awake
        for place, pin in enumerate((None, *range(ACTION_PINS))):
            if (levels ^ self._levels) >> place & 1:
                level = bool(levels >> place & 1)
                self._results.append(Change(pin, level, self._time(status.samples)))
        self.status, self._levels = status, levels

    def _start_afresh(self) -> None:
        self._samples, self._levels = 0, 0
        self._results.clear()

    def _request(self, command: Command) -> Status:
        """Each try has a token of its own, so a late reply is never taken for a later one's."""
        for _ in range(ATTEMPTS):
            self._token, self._reply = (self._token + 1) % 256, None
            self._send(command, bytes([self._token, self._mode]))
            self._reminded = self._seconds
            while self._seconds < self._reminded + REPLY_SECONDS:
                self._poll()
                if self._reply:
                    return self._reply
        if self._other_version:
            cause = f"protocol {self._other_version}, not {protocol.VERSION}"
            remedy = "run scalynet flash again, or upgrade scalynet"
            raise OSError(f"{self.name}: the bitstream speaks {cause}: {remedy}")
        cause = "the board has another bitstream, or a --minimal one"
        raise OSError(f"{self.name}: no answer, so {cause}: run scalynet flash")

    def identify(self) -> Status:
        """The board's status, once any load from flash is over."""
        deadline = self._seconds + BOOT_SECONDS
        while (status := self._request(Command.ASK)).state == State.LOADING:
            if self._seconds > deadline:
                break
        return status

    def restart(self, mode: Mode = Mode.NORMAL) -> Status:
        """Set the mode, and start the signal path afresh. What was not yet read is dropped."""
        self._mode, self._restarting = mode, True
        self._start_afresh()
        self._audio.clear()
        return self._request(Command.SET)

    def require(self, model: AnyModel | None = None) -> Status:
        """The status of a board that is ready, and has this model if one is given."""
        status = self.identify()
        if status.state != State.READY:
            raise CheckError(f"{self.name}: {STATES[status.state]}")
        if model and status.model != checksum(model):
            raise self.wrong_model(status.model, model)
        return status

    def wrong_model(self, found: int, model: AnyModel) -> ValueError:
        cause = f"model {found:08x}, not {checksum(model):08x}: name that model"
        if sensitivity_of(model, found) is not None:
            cause = "this model at another sensitivity: give the one that scalynet doctor shows"
        return ValueError(f"{self.name}: the board has {cause}, or run scalynet load")

    def _stream(self, command: Command, data: bytes, done: Callable[[int], None]) -> None:
        for start in range(0, len(data), CHUNK_BYTES):
            self._send(command, data[start : start + CHUNK_BYTES])
            self._poll(wait=False)
            done(min(start + CHUNK_BYTES, len(data)))

    def _upload(
        self, command: Command, key: bytes, packed: bytes, model: AnyModel, report: progress.Report
    ) -> bool:
        self._send(command, key)
        self._stream(Command.DATA, packed, lambda done: report("Loading", done, len(packed)))
        status = self._request(Command.ASK)
        self._start_afresh()
        return (status.state, status.model) == (State.READY, checksum(model))

    def _failed(self, how: str) -> CheckError:
        cause = f"the upload {how}, so the board will go back to its flash's model"
        return CheckError(f"{self.name}: {cause}: try another cable")

    def load(
        self, model: AnyModel, rules: Sequence[Rule] = (), report: progress.Report = progress.quiet
    ) -> None:
        """Replace the board's model and actions, until it loses power."""
        status = self.identify()
        packed = status.container(model, rules)
        self._mode = Mode.NORMAL  # as the board's will be
        for _ in range(ATTEMPTS):
            # An empty upload first shows that the board has dropped the old model.
            self._send(Command.BEGIN, status.key)
            if self._request(Command.ASK).state != State.BAD_UPLOAD:
                continue
            if self._upload(Command.BEGIN, status.key, packed, model, report):
                return
        raise self._failed(f"failed {ATTEMPTS} times")

    def retune(
        self, model: AnyModel, sensitivity: float, report: progress.Report = progress.quiet
    ) -> bool:
        """Give the board's own model this sensitivity until it loses power, and keep its actions.

        Returns whether that changed anything. There is no second try, since a board that had gone
        back to its flash by then would keep another model's actions.
        """
        status, wanted = self.require(), tuned(model, sensitivity)
        if status.model == checksum(wanted):
            return False
        if sensitivity_of(model, status.model) is None:
            raise self.wrong_model(status.model, model)
        if status.version == 1:
            cause = "the board's bitstream is too old to keep its actions at another sensitivity"
            raise ValueError(f"{self.name}: {cause}: give --sensitivity to scalynet load or flash")
        packed, self._mode = status.container(wanted), Mode.NORMAL
        if not self._upload(Command.RETUNE, status.key, packed, wanted, report):
            raise self._failed("failed")
        return True

    def play(self, samples: NDArray[np.int16], talk: bool = False) -> None:
        """Send an even number of samples, to a board in the mode HOST_AUDIO."""
        if len(samples) % 2:
            raise ValueError("samples go to the board in pairs")
        data = samples.astype(">i2").tobytes()
        self._stream(Command.TALK if talk else Command.SAMPLES, data, lambda _: None)
        self._require_mode()
        self._send(Command.ASK, bytes([self._token]))  # for the next call, which need not wait

    def _require_mode(self) -> None:
        if self._reply and self._reply.mode != self._mode:
            raise ModeLostError(f"{self.name}: the board was reset, or the host paused too long")

    def settle(self) -> None:
        """Wait until the board has had all that was sent, and check that it kept its mode."""
        self._request(Command.ASK)
        self._require_mode()

    def pending(self) -> Iterator[Result]:
        """The results that have arrived."""
        while self._results:
            if isinstance(item := self._results.popleft(), Result):
                yield item
            else:
                self.on_change(item)

    def wait(self) -> None:
        """Read for a moment. Now and then, check that a board in a special mode is still in it."""
        self._poll()
        if self._mode and self._seconds > self._reminded + REMINDER_SECONDS:
            self.settle()

    def results(self) -> Iterator[Result]:
        """Every classification from now on. It sends nothing, so it suits a minimal build."""
        while self._results or not self.ended:
            yield from self.pending()
            self.wait()

    def audio(self, other_channel: bool = False) -> Generator[NDArray[np.int16] | None]:
        """The microphone's samples, with None where some were lost. Actions are off meanwhile."""
        mode = Mode.MONITOR | (Mode.OTHER_CHANNEL if other_channel else 0)
        if self.restart(mode).microphone == "host":
            raise ValueError(f"{self.name}: the board has no microphone: flash it with --mic")
        expected, self.ended = 0, False
        while self._audio or not self.ended:
            while self._audio:
                sequence, samples = self._audio.popleft()
                if sequence != expected:
                    yield None
                expected = (sequence + 1) % 256
                yield samples
            self._results.clear()
            try:
                self.wait()
            except ModeLostError:
                self.restart(mode)
                expected = None
