"""A board's whole design, from pin to pin, apart from its PLL and pads."""

from typing import Any

from amaranth import Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import cdc, wiring  # pyright: ignore
from amaranth.lib.wiring import In, Out

from ...model.formats.container import ACTION_PINS
from ...model.formats.protocol import Mode
from ...model.top import TopSpec
from ..cells import Cells
from ..core import Core
from ..lib.parts import fires, register
from ..lib.streams import result_layout
from ..microphone import Microphone
from .actions import Actions
from .boot import Boot
from .commands import Commands
from .flash import SPI_PINS
from .framing import Framer
from .inlet import Inlet
from .lights import LEDS, Lights, Timebase
from .reports import BriefReporter, Reporter
from .scratch import share
from .status import Tally, constants
from .uart import Receiver, Transmitter


def _is_set(commands: Commands, flag: Mode) -> Value:
    return commands.mode[flag.bit_length() - 1]


class Top(wiring.Component):
    """Loads a model from flash, then recognises. All pins are active high.

    It needs no reset from its clock domain. docs/reference/architecture.md draws what resets what.
    The real clock may exceed `spec.clock` by `clock_tolerance`, which is a fraction.

    Ports:
        run: the clock is steady. All starts afresh when it rises.
        rx, tx: the UART. A minimal build does not read `rx`.
        sck, ws, sd: the microphone.
        button: push-to-talk.
        flash: the SPI flash that holds the model.
        leds: as in `Lights`. A minimal build has only the first, which is steady with no model.
        actions: the pins that words move. They stay low in a minimal build.
    """

    run: Signal
    rx: Signal
    tx: Signal
    sck: Signal
    ws: Signal
    sd: Signal
    button: Signal
    leds: Signal
    actions: Signal
    flash: Any

    def __init__(
        self, spec: TopSpec, cells: Cells | None = None, clock_tolerance: float = 0.0
    ) -> None:
        self.spec = spec
        push_to_talk = spec.push_to_talk or not spec.minimal
        self.core = Core(spec.front_end, spec.engine, None, cells, push_to_talk=push_to_talk)
        self.microphone = Microphone(spec.microphone, spec.divider)
        self.boot, self.inlet, self.framer = Boot(spec, clock_tolerance), Inlet(), Framer()
        counted = () if spec.minimal else ("samples", "overruns", "bad_frames")
        self.tallies = {name: Tally(name) for name in counted}
        ports = {"run": In(1), "rx": In(1, init=1), "tx": Out(1, init=1), "button": In(1)}
        ports |= {"sck": Out(1), "ws": Out(1), "sd": In(1)}
        ports |= {"flash": Out(wiring.Signature(SPI_PINS))}
        super().__init__(ports | {"leds": Out(LEDS), "actions": Out(ACTION_PINS)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core, boot, microphone = self.core, self.boot, self.microphone
        pressed = Signal()
        m.submodules.run = cdc.FFSynchronizer(self.run, boot.run, stages=3)
        m.submodules.button = cdc.FFSynchronizer(self.button, pressed)
        m.submodules.core, m.submodules.boot = core, boot
        # The microphone starts after the model is in, so no word is cut at power-on.
        m.submodules.microphone = ResetInserter(~boot.booted)(microphone)
        m.submodules.inlet = ResetInserter(core.restart)(self.inlet)
        m.submodules.transmitter = transmitter = Transmitter(self.spec.bit_cycles)
        wiring.connect(m, boot.flash, wiring.flipped(self.flash))
        wiring.connect(m, self.inlet.o, core.i)
        wiring.connect(m, self.framer.o, transmitter.i)
        m.d.comb += [
            self.tx.eq(transmitter.tx),
            self.sck.eq(microphone.sck),
            self.ws.eq(microphone.ws),
            microphone.sd.eq(self.sd),
            core.load.valid.eq(boot.loader.image.valid),
            core.load.payload.eq(boot.loader.image.payload),
            core.unload.eq(boot.unload),
        ]
        if self.spec.minimal:
            self._minimal(m, pressed)
            return m

        commands, restart = self._commands(m)
        self._audio(m, commands, pressed)
        actions = self._outputs(m, commands)
        reporter = self._reports(m, commands, actions, restart)
        # Audio out stops the actions and an upload stops audio out, so the two never meet.
        # Only a simulation, which has no platform, can hold the assertion of that.
        share(m, reporter.buffer, actions.table, checked=platform is None)
        return m

    def _send(self, m: Module, reporter: Any, hush: Value) -> None:
        """`hush` cuts off a report."""
        m.submodules.reporter = ResetInserter(hush)(reporter)
        m.submodules.framer = ResetInserter(hush)(self.framer)
        wiring.connect(m, self.core.o, reporter.word)
        wiring.connect(m, reporter.o, self.framer.i)

    def _minimal(self, m: Module, pressed: Value) -> None:
        spec, core, loader, heard = self.spec, self.core, self.boot.loader, self.microphone.o
        reporter = BriefReporter(result_layout(spec.engine), {"model": loader.model})
        self._send(m, reporter, hush=~self.boot.run)
        m.d.comb += [
            self.inlet.i.valid.eq(heard.valid),
            self.inlet.i.payload.sample.eq(heard.payload),
            self.inlet.i.payload.talk.eq(pressed & spec.push_to_talk),
            self.microphone.right.eq(spec.right),
            core.manual.eq(spec.push_to_talk),
            core.restart.eq(~loader.good),
            self.leds[0].eq(core.listening | ~loader.good),
        ]

    def _commands(self, m: Module) -> tuple[Commands, Value]:
        """The host's commands, and the pulse with which the signal path starts afresh."""
        boot, commands = self.boot, Commands(self.spec.key)
        m.submodules.receiver = receiver = Receiver(self.spec.bit_cycles)
        m.submodules.commands = ResetInserter(~boot.run)(commands)
        wiring.connect(m, receiver.o, commands.i)
        wiring.connect(m, commands.bits, boot.bits)
        m.d.comb += [
            receiver.rx.eq(self.rx),
            boot.begin.eq(commands.begin),
            boot.uploading.eq(commands.uploading),
            boot.retuning.eq(commands.retuning),
            boot.stray.eq(commands.stray),
            boot.silent.eq(commands.silent),
            boot.monitor.eq(_is_set(commands, Mode.MONITOR)),
        ]
        # A retry of the flash must not cut off a report.
        restart = (boot.unload & ~boot.flash_failed) | commands.restart
        m.d.sync += self.core.restart.eq(restart | ~boot.loader.good)
        return commands, restart

    def _audio(self, m: Module, commands: Commands, pressed: Value) -> None:
        """The core hears the microphone or the host."""
        spec, heard, sent, port = self.spec, self.microphone.o, commands.samples, self.inlet.i
        from_host, has_microphone = _is_set(commands, Mode.HOST_AUDIO), spec.microphone != "host"
        button = Mux(from_host & has_microphone, 0, pressed)
        m.d.comb += [
            port.valid.eq(Mux(from_host, sent.valid, heard.valid & has_microphone)),
            port.payload.sample.eq(Mux(from_host, sent.payload.sample, heard.payload)),
            port.payload.talk.eq(button | (from_host & sent.payload.talk)),
            self.microphone.right.eq(_is_set(commands, Mode.OTHER_CHANNEL) ^ spec.right),
            self.core.manual.eq(_is_set(commands, Mode.OTHER_GATE) ^ spec.push_to_talk),
        ]

    def _reports(self, m: Module, commands: Commands, actions: Actions, restart: Value) -> Reporter:
        core, boot, heard = self.core, self.boot, self.microphone.o
        values = {name: tally.value for name, tally in self.tallies.items()}
        values |= {"token": commands.token, "mode": commands.mode}
        values |= {"state": boot.state, "model": boot.loader.model}
        values |= {"pins": actions.pins, "awake": actions.awake, "ignored": actions.ignored}
        reporter = Reporter(result_layout(self.spec.engine), constants(self.spec) | values)
        self._send(m, reporter, hush=register(m, restart, "hush"))
        m.d.comb += [
            reporter.monitor.eq(_is_set(commands, Mode.MONITOR)),
            reporter.hold.eq(actions.table.read),
            reporter.asked.eq(register(m, commands.asked | actions.moved, "asked", reset=True)),
            reporter.scores.valid.eq(core.scores.valid),
            reporter.scores.payload.eq(core.scores.payload.value),
            reporter.audio.valid.eq(heard.valid),
            reporter.audio.payload.eq(heard.payload),
        ]
        for name, event, clear in (
            ("samples", register(m, fires(core.i), "taken"), core.restart),
            ("overruns", register(m, self.inlet.lost, "lost"), ~boot.run),
            ("bad_frames", commands.bad, ~boot.run),
        ):
            tally = self.tallies[name]
            m.submodules[name] = ResetInserter(clear)(tally)
            m.d.comb += [tally.event.eq(event), tally.still.eq(reporter.quoting)]
        return reporter

    def _outputs(self, m: Module, commands: Commands) -> Actions:
        """What accepted words do: the action pins and the LEDs."""
        core, boot, classes = self.core, self.boot, self.spec.engine.classes
        actions = Actions(classes)
        m.submodules.actions = ResetInserter(boot.unload)(actions)
        m.submodules.timebase = timebase = Timebase()
        m.submodules.lights = lights = Lights(classes)
        wiring.connect(m, boot.header, actions.header)
        # The rules run before the word's report, which says whether they ignored it.
        pending = register(m, core.o.valid & ~core.o.ready, "pending")
        accepted = core.o.valid & ~pending & core.o.payload.accepted
        acting = ~_is_set(commands, Mode.NO_ACTIONS) & ~_is_set(commands, Mode.MONITOR)
        m.d.comb += [
            timebase.sample.eq(self.microphone.o.valid),
            commands.tick.eq(timebase.tick),
            actions.tick.eq(timebase.tick),
            actions.word.valid.eq(accepted & acting),
            actions.clear.eq(~pending),
            actions.word.payload.eq(core.o.payload.label),
            self.actions.eq(actions.pins),
            lights.time.eq(timebase.time),
            lights.ready.eq(boot.loader.good),
            lights.listening.eq(core.listening),
            lights.level.eq(core.level),
            lights.word.valid.eq(accepted),
            lights.word.payload.eq(core.o.payload.label),
            lights.forget.eq(boot.unload),
            self.leds.eq(lights.leds),
        ]
        return actions
