"""Waveforms of a core: a short one of its streams and states, or a simulator's dump of it all."""

import io
import mmap
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from amaranth import Cat, Elaboratable, Fragment, Module, Mux, Signal, Value
from amaranth.lib import data

from ..common.files import check_outputs, write_output
from ..hdl.lib.streams import flow
from .probe import Transfers

CYCLE_NS = 10
VERSION = "scalynet"
HEADER_BYTES = 1 << 20
PROBE_PORTS = {b"offer", b"payload", b"taken", b"take", b"fired", b"taps"}


def is_waveform(path: Path) -> bool:
    """A short waveform names its maker. A simulator's dump shows the probe's ports."""
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES).partition(b"$enddefinitions")[0]
    names = set(re.findall(rb"\$var +\w+ +\d+ +\S+ +(\w+)", header))
    ours = f"$version {VERSION} $end".encode() in header or names >= PROBE_PORTS
    return header.lstrip().startswith(b"$") and ours


@dataclass(frozen=True)
class Waveform:
    """A VCD file that a user asked for. A path that may not be written is refused at once."""

    path: Path
    all_signals: bool = False
    force: bool = False

    def __post_init__(self) -> None:
        check_outputs([self.path], is_waveform, self.force)

    def write(self, text: Any) -> None:
        write_output(self.path, text, is_waveform, self.force)

    @contextmanager
    def dumping(self) -> Iterator[Path]:
        """A scratch file for a simulator's dump, which then becomes the waveform."""
        with tempfile.TemporaryDirectory() as scratch:
            yield (dump := Path(scratch, "dump.vcd"))
            with dump.open("rb") as file:
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:  # gigabytes
                    self.write(text)


@dataclass(frozen=True, eq=False)
class _Trace:
    scope: str
    name: str
    value: Any
    valid: Value | None = None  # while this is 0, the trace holds its last value


def _streams(streams: Mapping[str, Any]) -> Iterator[_Trace]:
    for scope, port in streams.items():
        yield from (
            _Trace(scope, x, getattr(port, x)) for x in ("valid", "ready") if hasattr(port, x)
        )
        if isinstance(port.payload, data.View):
            for name, _ in data.Layout.cast(port.payload.shape()):
                yield _Trace(scope, str(name), Value.cast(port.payload[name]), port.valid)
        else:
            yield _Trace(scope, "value", port.payload, port.valid)


def _states(fragment: Any, scope: str) -> Iterator[_Trace]:
    """The state register of each state machine."""
    for statements in fragment.statements.values():
        for signal in statements._lhs_signals():
            if signal.name.endswith("_state") and signal.decoder:
                yield _Trace(scope, signal.name, signal)
    for part, name, _ in fragment.subfragments:
        yield from _states(part, f"{scope}.{name}")


class Watched(Elaboratable):
    """`block`, and a flow, `changes`, of all that a short waveform shows whenever any of it moves.

    A probe records that like any other stream, so every simulator gives the same waveform.
    """

    def __init__(self, block: Any, streams: Mapping[str, Any]) -> None:
        self.block, self.fragment = block, Fragment.get(block, None)
        ports = [x for x, member in block.signature.members.items() if member.is_port]
        self.traces = [
            *(_Trace("ports", name, getattr(block, name)) for name in ports),
            *_streams(streams),
            *_states(self.fragment, "states"),
        ]
        self.changes: Any = flow(sum(len(trace.value) for trace in self.traces)).create()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.block, name)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.block = self.fragment
        # An idle stream's payload may be unknown.
        shown = (
            x.value if x.valid is None else Mux(x.valid, x.value.as_unsigned(), 0)
            for x in self.traces
        )
        now, before = self.changes.payload, Signal(len(self.changes.payload))
        m.d.comb += [now.eq(Cat(shown)), self.changes.valid.eq(now != before)]
        m.d.sync += before.eq(now)
        return m

    def vcd(self, changes: Transfers) -> bytes:
        from vcd import VCDWriter

        text, columns, place, valid_place = io.StringIO(), [], 0, 0
        with VCDWriter(text, "1 ns", date="", version=VERSION) as writer:
            for trace in self.traces:
                width, decoder = len(trace.value), getattr(trace.value, "decoder", None)
                form = ("string", 1, decoder(0)) if decoder else ("wire", width, 0)
                variable = writer.register_var(f"core.{trace.scope}", trace.name, *form)
                valid_place = place if trace.name == "valid" else valid_place
                valid = 0 if trace.valid is None else 1 << valid_place
                columns.append((variable, place, (1 << width) - 1, valid, decoder or int))
                place += width
            before = 0
            for cycle, row in zip(changes.cycles.tolist(), changes.data, strict=True):
                now = int.from_bytes(row.tobytes(), "little")
                moved, before = now ^ before, now
                for variable, low, mask, valid, show in columns:
                    if moved & (mask << low | valid) and now & valid == valid:
                        writer.change(variable, CYCLE_NS * cycle, show(now >> low & mask))
        return text.getvalue().encode()
