"""The core behind registers, for a processor."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import data, wiring

from ...model.formats import bus as packing
from ...model.formats.image import Image
from ...model.formats.storage import checksum
from ...model.trace import trace_cycles
from ..core import Core
from ..lib.parts import countdown, fires, ram, register, rom
from ..lib.queue import Queue
from .axi_lite import AxiLite
from .decoder import Decoder
from .loader import WordLoader
from .microphone import MicrophoneSpec, microphone_ports
from .ports import Pinned, Port
from .registers import INPUT_DEPTH, RESULT_DEPTH, describe
from .wishbone import Wishbone

BUSES = {"wishbone": Wishbone, "axi-lite": AxiLite}


class Peripheral(Pinned):
    """The core with a bus, a queue for its input, a queue for its results, and an interrupt.

    No access waits for the core. What a full queue cannot take is dropped, and sets a flag.
    """

    def __init__(
        self,
        image: Image,
        bus: str,
        audio: bool,
        loadable: bool,
        microphone: MicrophoneSpec | None,
        hundredths: int,
    ) -> None:
        """With `loadable`, `image` gives only the front end and the capacity.

        `hundredths` is the sensitivity after reset.
        """
        if bus not in BUSES:
            raise ValueError(f"no bus {bus!r:.40}: use {' or '.join(BUSES)}")
        engine, built_in = image.engine, None if loadable else image
        self.core = Core(image.front_end, engine, built_in, audio=audio, tunable=True)
        self.key = packing.key(image.front_end.fingerprint, engine)
        self.registers = describe(
            key=self.key,
            continuous=engine.continuous,
            audio=audio,
            microphone=microphone is not None,
            loadable=loadable,
            sensitivity=hundredths,
            has_overflow=self.core.has_overflow,
        )
        self.decoder: Any = Decoder(self.registers)
        self.bus, self.interrupt = BUSES[bus](), Signal()
        ports = [
            Port(self.bus.prefix + name, pin.flow == wiring.In, getattr(self.bus, name), meaning)
            for name, pin, meaning in self.bus.pins
        ]
        ports += [Port("irq", False, self.interrupt, "A level: STATUS has a bit of INTERRUPT")]
        self.microphone = microphone and microphone.receiver()
        self.right = microphone is not None and microphone.right
        super().__init__(ports + (microphone_ports(self.microphone) if self.microphone else []))

    def elaborate(self, platform: object) -> Module:
        m = self.wired()
        core, r = self.core, self.decoder
        m.submodules.bus, m.submodules.registers = self.bus, r
        wiring.connect(m, self.bus.access, r.access)
        m.d.comb += r.status_refused.eq(fires(r.access) & r.access.refused)
        m.d.sync += self.interrupt.eq((r.status & r.interrupt).any())

        # The stages also start afresh when their source or their way of finding words changes.
        mode = Cat(getattr(r, f"control_{name}", Cat()) for name in ("microphone", "manual"))
        changed = mode != register(m, mode, "mode", reset=True) if len(mode) else 0
        restart = register(m, r.command_restart | changed, "restart", reset=True)
        m.d.comb += r.hold.eq(restart)
        if core.image:
            m.submodules.core = ResetInserter(restart)(core)
            thresholds = self._built_in(m, core.image)
        else:
            m.submodules.core = core
            thresholds = self._loaded(m, restart)
        step = r.sensitivity_value
        m.d.comb += thresholds.addr.eq(Cat(core.phrase, step) if core.spec.continuous else step)
        m.d.comb += core.threshold.eq(thresholds.data)

        self._inputs(m, restart)
        self._results(m)
        if core.audio:
            m.d.comb += [r.status_level.eq(core.level), r.status_listening.eq(core.listening)]
            m.d.comb += core.manual.eq(getattr(r, "control_manual", 0))
        return m

    def _built_in(self, m: Module, image: Image) -> Any:
        """Gives the thresholds' read port."""
        r, table = self.decoder, packing.thresholds(image)
        m.d.comb += [r.status_ready.eq(1), r.model_value.eq(checksum(image.model))]
        return rom(m, "thresholds", 8 * table.itemsize, table.tolist())

    def _loaded(self, m: Module, restart: Value) -> Any:
        """Gives the thresholds' read port."""
        core, r, loader = self.core, self.decoder, WordLoader(self.key, self.core.spec)
        m.submodules.loader = ResetInserter(r.command_unload)(loader)
        rows, size = packing.threshold_shape(core.spec)
        read, write = ram(m, "thresholds", 8 * size, rows, granularity=8)
        m.d.comb += [
            loader.i.valid.eq(r.load_written),
            loader.i.payload.eq(r.load_value),
            r.hold.eq(restart | ~loader.i.ready),
            r.load_barred.eq(loader.good),
            r.status_ready.eq(loader.good),
            r.status_bad_model.eq(loader.bad),
            r.model_value.eq(Mux(loader.good, loader.model, 0)),
            core.restart.eq(restart | ~loader.good),
            core.unload.eq(register(m, r.command_unload, "unload", reset=True)),
            core.load.valid.eq(loader.image.valid),
            core.load.payload.eq(loader.image.payload),
            write.addr.eq(loader.place[size - 1 :]),
            write.data.eq(loader.thresholds.payload.replicate(size)),
            write.en.eq(loader.thresholds.valid << loader.place[: size - 1]),
        ]
        return read

    def _inputs(self, m: Module, restart: Value) -> None:
        core, r = self.core, self.decoder
        value, offered, ignored = r.input_value, r.input_written, Const(0)
        if microphone := self.microphone:
            on = r.control_microphone
            m.submodules.microphone = ResetInserter(~(on & r.status_ready))(microphone)
            m.d.comb += microphone.right.eq(self.right)
            value, ignored = Mux(on, microphone.o.payload.as_unsigned(), value), on & offered
            offered = Mux(on, microphone.o.valid & r.status_ready, offered)
        entry = Cat(value, getattr(r, "control_talk" if core.audio else "input_last", Cat()))
        queue = Queue("input_queue", len(entry), INPUT_DEPTH)
        m.submodules.inputs = ResetInserter(restart | ~r.status_ready)(queue)
        room = Mux(r.status_ready, queue.room, 0)
        m.d.comb += [
            queue.i.valid.eq(offered),
            queue.i.payload.eq(entry),
            core.i.valid.eq(queue.o.valid),
            core.i.payload.eq(queue.o.payload),
            queue.o.ready.eq(core.i.ready),
            r.status_room.eq(room),
            r.status_hungry.eq(room >= INPUT_DEPTH // 2),
            r.status_input_lost.eq(ignored | (offered & ~room.any())),
        ]

        # No stage outside the engine is at work for this long, with the engine at rest. The word of
        # a long press is read twice.
        spec, capacity = core.spec, core.front_end.trace.capacity
        settling = 8 * spec.features + 4 * spec.classes + 64
        settling += 2 * trace_cycles(capacity, spec.features, spec.frames) * spec.isolated
        stirred = r.status_ready & (offered | queue.o.valid | core.working)
        m.d.comb += r.status_busy.eq(countdown(m, "settling", stirred, Const(1), settling))

    def _results(self, m: Module) -> None:
        r, result = self.decoder, self.core.o
        layout = data.StructLayout({"word": result.payload.shape(), "number": 8})
        m.submodules.results = queue = Queue("result_queue", layout.size, RESULT_DEPTH)
        number = Signal(8)
        with m.If(result.valid):
            m.d.sync += number.eq(number + 1)
        oldest: Any = layout(Mux(queue.o.valid, queue.o.payload, 0))
        m.d.comb += [
            result.ready.eq(1),
            queue.i.valid.eq(result.valid),
            queue.i.payload.eq(Cat(result.payload, number)),
            queue.o.ready.eq(r.command_next),
            r.status_result_lost.eq(result.valid & ~queue.i.ready),
            r.status_result.eq(queue.o.valid),
            r.result_valid.eq(queue.o.valid),
            r.result_number.eq(oldest.number),
            r.result_label.eq(oldest.word.label),
            r.result_margin.eq(oldest.word.margin),
            r.result_accepted.eq(oldest.word.accepted),
        ]
        if self.core.has_overflow:
            m.d.comb += r.result_overflow.eq(oldest.word.overflow)
