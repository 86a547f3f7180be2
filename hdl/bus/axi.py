"""The core with AXI-Stream port names and byte-wide fields, for designs outside Amaranth."""

from amaranth import Cat, Const, Module, ResetInserter, Signal
from amaranth.lib import wiring

from ...model.formats.result import result_fields
from ..core import Core
from ..device.inlet import Inlet
from ..lib.parts import register
from .microphone import MicrophoneSpec, microphone_ports
from .ports import Pinned, Port

RESULT_BITS = 24  # of m_axis_tdata


def _data_ports(core: Core) -> list[Port]:
    payload, isolated = core.i.payload, core.spec.isolated
    if core.audio:
        ports = [Port("s_axis_tdata", True, payload.sample, "A signed sample, at 16 kHz")]
        if isolated:
            ports += [Port("s_axis_tuser", True, payload.talk, "The talk button, if `manual` is 1")]
        return ports
    ports = [Port("s_axis_tdata", True, payload.value, "An unsigned feature, lowest band first")]
    if isolated:
        ports += [
            Port("s_axis_tlast", True, payload.last, "The last feature of a word's last frame"),
            Port("s_axis_tuser", True, payload.first, "Drops a part word before this; may be 0"),
        ]
    return ports


def _input_ports(core: Core) -> list[Port]:
    return [
        *_data_ports(core),
        Port("s_axis_tvalid", True, core.i.valid, ""),
        Port("s_axis_tready", False, core.i.ready, ""),
    ]


def _other_ports(core: Core) -> list[Port]:
    o, scores, isolated = core.o, core.scores, core.spec.isolated
    layout = f"7:0 class, 15:8 {'margin' if isolated else 'signed margin'}, 16 accepted"
    if core.has_overflow:
        layout += ", 17 overflow"
    fields = result_fields(has_overflow=core.has_overflow).items()
    result = Cat(Cat(o.payload[name], Const(0, width))[:width] for name, width in fields)
    ports = [
        Port("m_axis_tdata", False, Cat(result, Const(0, RESULT_BITS - len(result))), layout),
        Port("m_axis_tvalid", False, o.valid, "Once for each word, rejected ones too"),
        Port("m_axis_tready", True, o.ready, ""),
        Port("score_tdata", False, scores.payload.value, "Each class's signed score, in order"),
        Port("score_tlast", False, scores.payload.last, "The last class"),
        Port("score_tvalid", False, scores.valid, "Just before the result; cannot be stalled"),
    ]
    if core.audio and isolated:
        ports += [
            Port("manual", True, core.manual, "0 finds words, 1 is push-to-talk; set in reset")
        ]
    if core.audio:
        listening = "A word is open" if isolated else "A peak is waiting to be reported"
        ports += [
            Port("level", False, core.level, "The last frame's loudest band, in 0.75 dB steps"),
            Port("listening", False, core.listening, listening),
        ]
    if not core.image:
        ports += [
            Port("load_tdata", True, core.load.payload.data, "The bytes of the image, in order"),
            Port("load_tlast", True, core.load.payload.last, "The image's last byte"),
            Port("load_tvalid", True, core.load.valid, ""),
            Port("load_tready", False, core.load.ready, "From reset or `unload` until loaded"),
            Port("loaded", False, core.loaded, "Input waits until this is 1"),
            Port("unload", True, core.unload, "A pulse makes the core expect a new image"),
            Port("restart", True, core.restart, "Resets all but the loaded image"),
        ]
    return ports


class AxiCore(Pinned):
    """Only wiring: it adds no logic to `core`. `ports` names and explains each port."""

    def __init__(self, core: Core) -> None:
        self.core = core
        super().__init__(_input_ports(core) + _other_ports(core))

    def elaborate(self, platform: object) -> Module:
        m = self.wired()
        m.submodules.core = self.core
        return m


class MicrophoneCore(Pinned):
    """A microphone's pins in, results out. Its clock starts once there is a model."""

    def __init__(self, core: Core, microphone: MicrophoneSpec) -> None:
        self.core, self.spec = core, microphone
        self.microphone, self.inlet, self.button = microphone.receiver(), Inlet(), Signal()
        ports = microphone_ports(self.microphone)
        if core.spec.isolated:
            ports += [Port("talk", True, self.button, "The button, if `manual` is 1; asynchronous")]
        lost = Port("overrun", False, self.inlet.lost, "1 for a cycle when a sample is dropped")
        super().__init__([*ports, lost, *_other_ports(core)])

    def elaborate(self, platform: object) -> Module:
        m = self.wired()
        core, microphone, inlet = self.core, self.microphone, self.inlet
        m.submodules.core = core
        idle = Const(0) if core.image else ~core.loaded
        m.submodules.microphone = ResetInserter(idle)(microphone)
        m.submodules.inlet = inlet if core.image else ResetInserter(idle | core.restart)(inlet)
        wiring.connect(m, inlet.o, core.i)
        m.d.comb += [
            microphone.right.eq(self.spec.right),
            inlet.i.valid.eq(microphone.o.valid),
            inlet.i.payload.sample.eq(microphone.o.payload),
            inlet.i.payload.talk.eq(register(m, register(m, self.button, "unsettled"), "pressed")),
        ]
        return m
