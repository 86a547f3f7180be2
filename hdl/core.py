"""The recogniser, as one component."""

from typing import Any

from amaranth import Cat, Module, ResetInserter, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..model.continuous.encoder import MAX_WIDTH
from ..model.engine import DEFAULT_LANES, EngineSpec, bits
from ..model.formats.image import Image, compile_image, core_front_end, fitting_engine
from ..model.formats.storage import AnyModel
from ..model.frontend import FrontEndSpec
from .bank import Bank
from .cells import Cells
from .continuous.decide import Decider
from .continuous.match import Matcher
from .continuous.normalise import Normaliser
from .continuous.stack import Stacker
from .endpoint import Endpointer
from .engine import Engine
from .image import LOAD_PORTS, ImageMemory
from .lib.parts import MakeRam, fires, ram, register
from .lib.sharing import SharedHalves, SharedRams
from .lib.streams import SCORE, flow, result_layout
from .trace import Trace

# Each memory of the isolated mode, and one of the continuous mode that is of much the same size.
SHARED = {"floors": "means", "notes": "vector", "word": "paths", "delay": "scores"}


def _make_shared_rams(engine: EngineSpec) -> SharedRams | None:
    if engine.shared_ring:
        return SharedHalves(SHARED, "word", "activations", engine.lanes)
    # The word buffer of a wide engine has too few rows for the matcher.
    shares = engine.isolated and engine.continuous and engine.beat == 1
    return SharedRams(SHARED) if shares else None


class Core(wiring.Component):
    """Samples in, one result for each word out; bit-exact with the model's `listen`.

    It holds the modes that `engine` has, and with both it runs that of the loaded image.

    The filter bank works on while a word is classified or a step is run, so no sample is dropped
    if they come at least `Image.sample_period` cycles apart and results are taken at once. The
    word of a long press takes longer, so `i` can wait if another starts in the next few frames.

    Args:
        push_to_talk: without it, `manual` does nothing and its logic is left out.
        tunable: adds the ports through which a bus sets the sensitivity.

    Ports:
        i: 16 kHz samples, one in every 2 * bands cycles at most. Without `audio`, words' frames, or
            for a continuous model all frames. After reset it waits until the model's header can be
            read, since block RAM may read zero for a while after power-on.
        o: the best class, its margin, and whether the model accepts it as a word. A continuous
            model's margin is signed. For feature sequences, `overflow` says that the sequence had
            more frames than the buffer's capacity, and the result is then never accepted.
        scores: every class's score, just before the result. It cannot be stalled.
        continuous: the model is continuous. It is right whenever `i` is ready.
        manual: push-to-talk, in which `i.payload.talk` marks isolated words. Change it in reset.
        level: the last frame's loudest band.
        listening: a word is open, or a phrase's peak is waiting to be reported.
        load: with no `image`, takes `Image.to_bytes()` after reset or a pulse on `unload`.
        loaded: the image is in. The stages are held in reset until then.
        restart: with no `image`, resets the stages and keeps the model.
        threshold: if `tunable`, replaces the model's least margin, or the bias of a phrase.
        phrase: which phrase's, a cycle before: the low bits of that bias's index.
        working: if `tunable`, the filter bank offers a feature or the engine is not at rest.
    """

    i: stream.Interface
    o: stream.Interface
    scores: Any
    continuous: Signal
    manual: Signal
    level: Signal
    listening: Signal
    load: stream.Interface
    unload: Signal
    loaded: Signal
    restart: Signal
    threshold: Signal
    phrase: Signal
    working: Signal

    def __init__(
        self,
        front_end: FrontEndSpec,
        engine: EngineSpec,
        image: Image | None = None,
        cells: Cells | None = None,
        audio: bool = True,
        push_to_talk: bool = True,
        tunable: bool = False,
    ) -> None:
        self.both = engine.isolated and engine.continuous
        if self.both and not audio:
            raise ValueError("the two modes take different frames, so a core with both needs audio")
        cells = cells or Cells()
        # A model of sound truncates a long word as the buffer does. One of sequences subsamples it.
        self.has_overflow = engine.isolated and not audio and not front_end.trace.depth
        self.front_end, self.spec, self.image, self.audio = front_end, engine, image, audio
        self.shared = _make_shared_rams(engine)
        make_ram = self.shared.ram if self.shared else ram
        self.engine = Engine(engine, cells, tunable, make_ram if engine.shared_ring else ram)
        self.memory = ImageMemory(engine, image, cells)
        self.stages: dict[str, Any] = {}
        ports = {"scores": Out(flow(SCORE)), "continuous": Out(1)}
        if audio:
            self.bank = self.stages["bank"] = Bank(front_end.bank, cells)
            ports |= {"manual": In(1), "level": Out(8), "listening": Out(1)}
        if tunable:
            ports |= {"threshold": In(16), "phrase": Out(bits(engine.classes)), "working": Out(1)}
        if engine.isolated:
            self._add_isolated(push_to_talk, make_ram)
        if engine.continuous:
            self._add_continuous(make_ram)
        self.stages["engine"] = self.engine
        self.first = next(iter(self.stages.values()))
        ends = {
            "i": self.first.signature.members["i"],
            "o": Out(stream.Signature(result_layout(engine, self.has_overflow))),
        }
        super().__init__(ends | ports | ({} if image else LOAD_PORTS | {"restart": In(1)}))

    def _add_isolated(self, push_to_talk: bool, make_ram: MakeRam) -> None:
        front = self.front_end
        if self.audio:
            self.endpointer = Endpointer(front.endpoint, front.bank.bands, push_to_talk, make_ram)
            self.stages["endpointer"] = self.endpointer
        ring = front.endpoint.longest if self.audio and push_to_talk else 0
        self.trace = self.stages["trace"] = Trace(front.trace, self.spec, ring, make_ram)

    def _add_continuous(self, make_ram: MakeRam) -> None:
        spec, stages = self.spec, self.stages
        self.stacker = stages["stacker"] = Stacker(spec.features, make_ram)
        self.normaliser = stages["normaliser"] = Normaliser(min(spec.nodes, MAX_WIDTH), make_ram)
        self.matcher = stages["matcher"] = Matcher(spec.phrase_zones, make_ram)
        self.decider = stages["decider"] = Decider(spec.classes, make_ram)

    @classmethod
    def for_model(
        cls, model: AnyModel, lanes: int = DEFAULT_LANES, audio: bool = True, loadable: bool = False
    ) -> "Core":
        """The smallest core for a model: built in, or with `loadable` to be sent to `load`."""
        engine = fitting_engine(model, lanes)
        image = None if loadable else compile_image(model, engine)
        return cls(core_front_end(model, audio), engine, image, audio=audio)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spec, engine = self.spec, self.engine
        m.submodules.memory = memory = self.memory
        wiring.connect(m, engine.image, memory.reader)
        m.d.comb += self.continuous.eq(engine.continuous if self.both else spec.continuous)
        read = Cat(
            self._isolated(m) if spec.isolated else 0, self._continuous(m) if spec.continuous else 0
        ).any()
        if engine.tunable:
            taking = Cat(
                engine.i.ready if spec.isolated else 0, engine.rows.ready if spec.continuous else 0
            )
            m.d.comb += [
                engine.threshold.eq(self.threshold),
                self.phrase.eq(engine.image.bias_index),
                self.working.eq(~taking.any() | (self.bank.o.valid if self.audio else 0)),
            ]

        awake = Signal()
        held = Signal()
        if not self.image:
            wiring.connect(m, wiring.flipped(self.load), memory.load)
            m.d.comb += [memory.unload.eq(self.unload), self.loaded.eq(memory.loaded)]
            m.d.comb += held.eq(self.restart | self.unload | ~self.loaded)
        m.d.comb += [
            awake.eq(read & ~held),
            self.first.i.payload.eq(self.i.payload),
            self.first.i.valid.eq(self.i.valid & awake),
            self.i.ready.eq(self.first.i.ready & awake),
        ]
        for name, block in self.stages.items():
            m.submodules[name] = block if self.image else ResetInserter(held)(block)
        if self.shared:
            m.submodules.shared = self.shared
            m.d.comb += self.shared.second.eq(self.continuous)
        return m

    def _route(self, m: Module, chosen: Value, first: Any, last: Any, listening: Value) -> None:
        """While a mode is `chosen`, its `first` block has the features and `last` the ports."""
        m.d.comb += last.o.ready.eq(self.o.ready)
        if self.audio:
            m.d.comb += first.i.payload.eq(self.bank.o.payload)
        with m.If(chosen if self.both else 1):
            wiring.connect(m, last.scores, wiring.flipped(self.scores))
            m.d.comb += [self.o.valid.eq(last.o.valid), self.o.payload.eq(last.o.payload)]
            if self.audio:
                m.d.comb += first.i.valid.eq(self.bank.o.valid)
                m.d.comb += self.bank.o.ready.eq(first.i.ready)
                m.d.comb += [self.level.eq(first.level), self.listening.eq(listening)]

    def _isolated(self, m: Module) -> Value:
        """Wires the mode, and gives whether its header has been read."""
        engine, trace = self.engine, self.trace
        wiring.connect(m, trace.o, engine.i)
        m.d.comb += trace.frames.eq(engine.frames)
        first, listening = trace, Cat()
        if self.audio:
            first, listening = self.endpointer, self.endpointer.listening
            wiring.connect(m, first.o, trace.i)
            m.d.comb += first.manual.eq(self.manual)
        self._route(m, ~self.continuous, first, engine, listening)
        if self.has_overflow:
            overflow = register(m, trace.overflow, "result_overflow", enable=fires(engine.i))
            m.d.comb += self.o.payload.overflow.eq(overflow)
            m.d.comb += self.o.payload.accepted.eq(engine.o.payload.accepted & ~overflow)
        return engine.frames.any()

    def _continuous(self, m: Module) -> Value:
        """Wires the mode, and gives whether its header has been read."""
        engine, matcher, decider = self.engine, self.matcher, self.decider
        wiring.connect(m, self.stacker.o, engine.rows)
        wiring.connect(m, engine.vector, self.normaliser.i)
        wiring.connect(m, self.normaliser.o, engine.unit)
        wiring.connect(m, engine.zones, matcher.i)
        wiring.connect(m, matcher.o, decider.i)
        m.d.comb += [decider.wait.eq(engine.wait), matcher.clear.eq(decider.clear)]
        self._route(m, self.continuous, self.stacker, decider, decider.standing)
        return engine.continuous
