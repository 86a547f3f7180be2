"""Where the model comes from: the flash at power-on, and then any upload."""

import math
from typing import Any

from amaranth import Const, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.engine import EngineSpec
from ...model.formats.container import MAX_RULES, SYMBOL_BITS
from ...model.formats.image import zone_bytes
from ...model.formats.protocol import State
from ...model.top import TopSpec
from ..lib.parts import register
from ..lib.streams import flow
from .flash import HIGHEST_SPI_CLOCK, SPI_PINS, FlashReader
from .loader import Loader

OVERHEAD_SYMBOLS = 32  # more than a container's padding, checksum and trailer, and the latency


def compute_max_container_bits(engine: EngineSpec) -> int:
    """An upper bound for the container of any model that fits `engine`."""
    tables = engine.zones * zone_bytes(engine) + 2 * engine.biases
    image = tables + engine.weight_rows * engine.lanes
    return SYMBOL_BITS * (2 * MAX_RULES + image + OVERHEAD_SYMBOLS)


class Boot(wiring.Component):
    """Feeds `loader`, whose outputs are the model. A minimal build takes no uploads.

    The flash is read again at each of the reader's timeouts, until it gives a valid container or
    the host uploads one. The state is BAD_FLASH from the first failure. The SPI clock stays within
    its limit if the clock is fast by up to `clock_tolerance`, which is a fraction.

    A failed upload stands as BAD_UPLOAD for as long as the host goes on talking, so that the host
    cannot take the flash's model for its own. Once the host is silent, the flash is read again.
    If the host had only paused, its next DATA command makes the upload a failed one again.

    Ports:
        run: all starts afresh when it rises.
        flash: the SPI flash's pins.
        unload: a model is about to come, so the old one and its actions must go.
        booted: the first read of the flash is over. In a minimal build, no read is in progress.
        flash_failed: that read failed, so `unload` now only starts a retry.
        monitor: the header's memory is in use, so retries must wait.
        bits, begin, uploading, retuning, stray, silent: from `Commands`.
        header: the container's header, unless the actions are to stay.
        state: a `protocol.State`.
    """

    run: Signal
    flash: Any
    unload: Signal
    booted: Signal
    flash_failed: Signal
    monitor: Signal
    bits: stream.Interface
    begin: Signal
    uploading: Signal
    retuning: Signal
    stray: Signal
    silent: Signal
    header: stream.Interface
    state: Signal

    def __init__(self, spec: TopSpec, clock_tolerance: float = 0.0) -> None:
        self.spec, self.loader = spec, Loader(spec.key)
        half_period = math.ceil(spec.clock * (1 + clock_tolerance) / HIGHEST_SPI_CLOCK / 2)
        bit_count = compute_max_container_bits(spec.engine)
        self.reader = FlashReader(spec.flash_address, half_period, bit_count)
        ports = {"run": In(1), "flash": Out(wiring.Signature(SPI_PINS))}
        ports |= {"unload": Out(1), "booted": Out(1)}
        if not spec.minimal:
            ports |= dict.fromkeys(("begin", "uploading", "retuning", "stray", "silent"), In(1))
            ports |= {"monitor": In(1), "flash_failed": Out(1)}
            ports |= {"bits": In(flow(1)), "header": Out(flow(8)), "state": Out(range(len(State)))}
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spec, loader, reader = self.spec, self.loader, self.reader
        uploaded = Const(0) if spec.minimal else self._source(m)
        idle = self.unload | uploaded | loader.good
        m.submodules.reader = ResetInserter(idle)(reader)
        m.submodules.loader = ResetInserter(self.unload)(loader)
        m.d.comb += [
            reader.stop.eq(idle | loader.done),
            self.flash.enable.eq(reader.enable),
            self.flash.select.eq(reader.select),
            self.flash.clock.eq(reader.clock),
            self.flash.copi.eq(reader.copi),
            reader.cipo.eq(self.flash.cipo),
        ]
        if spec.minimal:
            wiring.connect(m, reader.o, loader.i)
            m.d.comb += [self.unload.eq(~self.run | reader.timeout), self.booted.eq(loader.done)]
            return m

        m.d.comb += loader.i.valid.eq(Mux(uploaded, self.bits.valid, reader.o.valid))
        m.d.comb += loader.i.payload.eq(Mux(uploaded, self.bits.payload, reader.o.payload))
        keeping = register(m, self.retuning, "keeping", enable=self.begin)
        is_header_used = loader.header.valid & ~(uploaded & keeping)
        m.d.comb += self.header.valid.eq(is_header_used & ~self._is_retry_paused())
        m.d.comb += self.header.payload.eq(loader.header.payload)
        m.d.sync += self.booted.eq(loader.done | uploaded | self.flash_failed)
        with m.If(loader.good):
            m.d.sync += self.state.eq(State.READY)
        with m.Elif(loader.done | self.flash_failed | (uploaded & ~self.uploading)):
            m.d.sync += self.state.eq(Mux(uploaded, State.BAD_UPLOAD, State.BAD_FLASH))
        with m.Else():
            m.d.sync += self.state.eq(State.LOADING)
        return m

    def _is_retry_paused(self) -> Value:
        return self.flash_failed & self.monitor

    def _source(self, m: Module) -> Value:
        """Whether the loader listens to the host, and not to the flash."""
        uploaded = Signal()
        given_up = Signal()
        to_host = self.begin | (self.stray & given_up)
        to_flash = self.silent & uploaded & ~self.loader.good
        with m.If(~self.run):
            m.d.sync += [uploaded.eq(0), given_up.eq(0)]
        with m.Elif(to_host | to_flash):
            m.d.sync += [uploaded.eq(to_host), given_up.eq(~to_host)]
        has_ended = self.loader.done | self.reader.timeout
        with m.If(~self.run | to_host | uploaded | self.loader.good):
            m.d.sync += self.flash_failed.eq(0)
        with m.Elif(has_ended & ~self.unload):
            m.d.sync += self.flash_failed.eq(1)
        retry = self.reader.timeout | self._is_retry_paused()
        unloading = register(m, ~self.run | to_host | to_flash | retry, "unloading")
        m.d.comb += self.unload.eq(unloading)
        return uploaded
