"""The zone engine: runs the table that `model.formats.image` compiles."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..model.engine import EngineSpec, bits, node_stages
from ..model.formats.image import header_fields, zone_fields
from ..model.network import BIAS_SHIFT
from .cells import Cells, add_pairs
from .continuous.steps import STEP_PORTS, Steps
from .image import reader_signature
from .lib.parts import MakeRam, fires, follow, ram, register, state_machine
from .lib.streams import SCORE, aligned_layout, flow, result_layout
from .network import Decision, activate


def _bytes(row: Value) -> list[Value]:
    return [row[i : i + 8].as_signed() for i in range(0, len(row), 8)]


class Engine(wiring.Component):
    """Bit-exact with the model's layers, in either mode or in both.

    It multiplies one row of one node in every cycle, apart from one cycle before each zone and
    `depth` + 1 after each layer. A row passes through `model.engine.node_stages`.

    Ports:
        nodes: every layer's outputs. It cannot be stalled.
        image: the model's memories.
        threshold: if `tunable`, replaces the model's least margin, or the bias of each phrase.

    Ports for isolated words:
        i: a word's aligned frames. None is taken while a result waits.
        o: the best class, its margin, and whether the model accepts it.
        scores: the last layer's outputs. It cannot be stalled.
        frames: how many frames the model takes. It is zero until such a header has been read.

    Ports for continuous listening:
        rows, vector: the encoder's input and output, at each step.
        unit, zones: the word layer's.
        wait: the decision's. It is zero until such a header has been read.
        continuous: it has been read.
    """

    nodes: Any
    image: Any
    threshold: Signal
    i: stream.Interface
    o: stream.Interface
    scores: Any
    frames: Signal
    rows: stream.Interface
    vector: stream.Interface
    unit: stream.Interface
    zones: stream.Interface
    wait: Signal
    continuous: Signal

    def __init__(
        self, spec: EngineSpec, cells: Cells, tunable: bool = False, make_ram: MakeRam = ram
    ) -> None:
        self.spec, self.cells, self.tunable, self.make_ram = spec, cells, tunable, make_ram
        ports = {"nodes": Out(flow(signed(8))), "image": Out(reader_signature(spec))}
        if tunable:
            ports |= {"threshold": In(signed(16))}
        if spec.isolated:
            ports |= {
                "i": In(stream.Signature(aligned_layout(spec))),
                "o": Out(stream.Signature(result_layout(spec))),
                "scores": Out(flow(SCORE)),
                "frames": Out(range(spec.frames + 1)),
            }
        super().__init__(ports | (STEP_PORTS if spec.continuous else {}))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spec, image = self.spec, self.image
        read, write = self.make_ram(m, "activations", 8 * spec.lanes, spec.rows, granularity=8)

        # In a narrow engine, the table's read register is the only copy of the header, or of the
        # zone being run. A wide one is for a fast clock, at which a block RAM's output leaves
        # little of the cycle, so it runs from copies.
        header_layout, zone_layout = map(
            data.StructLayout, (header_fields(spec), zone_fields(spec))
        )
        header: Any = header_layout(image.zone[: header_layout.size])
        fetched: Any = zone_layout(image.zone[: zone_layout.size])
        wide = spec.beat > 1
        zone: Any = register(m, fetched, "zone") if wide else fetched
        steps = Steps(m, self, header, fetched.weights, zone) if spec.continuous else None
        isolated = Const(spec.isolated)
        if steps and spec.isolated:
            isolated = ~self.continuous

        row = Signal(bits(spec.rows), reset_less=True)
        node = Signal(bits(spec.nodes), reset_less=True)
        node_ends = Signal()
        zone_ends = Signal()
        running = Signal()
        layer_starts = Signal(reset_less=True)
        m.d.comb += node_ends.eq(running & (row == zone.last_row))
        m.d.comb += zone_ends.eq(node_ends & (node == zone.last_node))
        m.d.comb += read.addr.eq(row + steps.base if steps else row)
        m.d.comb += [image.seek_row.eq(fetched.weights), image.step.eq(running)]

        # Flags follow their row down the pipeline. A layer's own fields need not, since the
        # pipeline is emptied before the next layer's are fetched.
        stages = node_stages(spec.tree_levels)
        # In the two stages before the total, a node's bias is addressed and a row's sum is ready.
        *_, biasing, summed = stages[: stages.index("total")]
        valid = follow(m, running, "valid", stages, summed, reset=True)
        ends_node = follow(m, node_ends, "ends_node", stages, "output", reset=True)
        ends_zone = follow(m, zone_ends, "ends_zone", stages, biasing, reset=True)
        ends_row = follow(m, zone_ends & zone.new_row, "ends_row", stages, "output", reset=True)
        draining = Cat(ends_node[stage] for stage in stages[1:]).any()

        with state_machine(m, "engine") as fsm:
            with m.State("BOOT"):
                m.d.comb += image.rewind.eq(1)
                m.next = "TAKE"

            with m.State("TAKE"):
                m.d.sync += layer_starts.eq(1)
                if spec.isolated:
                    m.d.comb += self.i.ready.eq(1)
                    m.d.sync += self.frames.eq(header.frames)
                    with m.If(self.i.valid & self.i.payload.last):
                        m.d.comb += image.fetch.eq(1)
                        m.next = "SEEK"
                if steps:
                    steps.begin()

            with m.State("SEEK"):
                m.d.comb += image.seek.eq(isolated)
                m.d.sync += [row.eq(fetched.first_row), node.eq(0), layer_starts.eq(0)]
                m.next = "RUN"

            with m.State("RUN"):
                m.d.comb += running.eq(1)
                m.d.sync += row.eq(steps.next_row(row) if steps else row + 1)
                with m.If(node_ends):
                    m.d.sync += [row.eq(zone.first_row), node.eq(node + 1)]
                with m.If(zone_ends & zone.last_zone):
                    m.next = "DRAIN"
                with m.Elif(zone_ends & isolated):
                    m.d.comb += image.fetch.eq(1)
                    m.next = "SEEK"
                if steps:
                    steps.pause(node_ends & ~isolated, zone_ends)

            with m.State("DRAIN"), m.If(~draining):
                m.d.comb += image.fetch.eq(1)
                m.d.sync += layer_starts.eq(1)
                m.next = "SEEK"
                if spec.isolated:
                    with m.If(zone.last_layer):
                        m.d.comb += image.rewind.eq(1)
                        m.next = "RESULT"

            if spec.isolated:
                with m.State("RESULT"):
                    m.d.comb += self.o.valid.eq(1)
                    with m.If(self.o.ready):
                        m.next = "TAKE"
            if steps:
                steps.states(ends_node["output"], layer_starts)

        if spec.packed:
            m.d.comb += image.align.eq(fsm.ongoing("SEEK"))
        if len(spec.slot_widths) > 1:
            m.d.comb += image.slot.eq(zone.slot)

        # A node's bias is read as its rows reach the accumulator.
        with m.If(layer_starts | ((ends_zone[biasing] | ~isolated) & zone.tied)):
            m.d.sync += image.bias_index.eq(fetched.bias)
        with m.Elif(ends_node[biasing]):
            m.d.sync += image.bias_index.eq(image.bias_index + 1)

        # Holding the datapath still between words saves power, and time in simulation.
        taking = fsm.ongoing("TAKE")
        working = register(m, ~(taking | steps.filling if steps else taking), "working", reset=True)
        m.d.comb += read.en.eq(working)
        terms, done = self.cells.products(m, _bytes(read.data), _bytes(image.weights), working)
        total = Signal(signed(spec.sum_bits), reset_less=True)
        fresh = Signal(init=1)
        with m.If(working):
            for level in range(done, spec.tree_levels):
                terms = add_pairs(m, terms, f"sum_{level}")
            output = activate(m, total, zone.shift, zone.mode, spec.sigmoids)
        bias = image.bias
        if self.tunable and spec.continuous:
            bias = Mux(zone.tied & ~isolated, self.threshold, bias)
        with m.If(valid[summed]):
            m.d.sync += total.eq(Mux(fresh, bias << BIAS_SHIFT, total) + terms[0])
            m.d.sync += fresh.eq(ends_node[summed])
        m.d.comb += [self.nodes.valid.eq(ends_node["output"]), self.nodes.payload.eq(output)]

        if spec.isolated:
            rule = register(m, header, "header", enable=taking) if wide else header
            self._decide(m, rule, isolated & zone.last_layer, ends_row["output"])
        self._store(m, write, steps, taking, ~zone.last_layer, ends_row["output"])
        return m

    def _decide(self, m: Module, header: Any, scoring: Value, last: Value) -> None:
        m.submodules.decision = decision = Decision(self.spec.classes)
        least = self.threshold[:8] if self.tunable else header.margin
        m.d.comb += [
            self.scores.valid.eq(self.nodes.valid & scoring),
            self.scores.payload.value.eq(self.nodes.payload),
            self.scores.payload.last.eq(last),
            decision.i.valid.eq(self.scores.valid),
            decision.i.payload.eq(self.scores.payload),
            self.o.payload.label.eq(decision.label),
            self.o.payload.margin.eq(decision.margin),
            self.o.payload.accepted.eq(
                (decision.label <= header.last_word) & (decision.margin >= least)
            ),
        ]

    def _store(
        self, m: Module, write: Any, steps: Steps | None, taking: Value, hidden: Value, ends: Value
    ) -> None:
        """Writes inputs and hidden outputs. `ends` says that an output ends its row.

        A byte is written to its lane and to all later ones, so no row that is read holds anything
        unknown. A wide beat fills a row.
        """
        spec, byte, writes = self.spec, self.nodes.payload, self.nodes.valid & hidden
        place, history, again = write.addr, 0, Const(0)
        if steps:
            place, history, again = Signal(len(place), name="place"), steps.history, steps.sliding
            m.d.comb += write.addr.eq(place + steps.base)
            byte = Mux(steps.filling, steps.fill.payload.value, byte)
            ends = Mux(steps.filling, steps.fill.payload.last, ends)
            writes |= steps.fill.valid
            steps.cleared_to(place)
        row = byte.replicate(spec.lanes)
        if spec.isolated:
            values = self.i.payload.values
            row = Mux(taking, values.replicate(spec.lanes) if spec.beat == 1 else values, row)
            ends = Mux(taking, self.i.payload.end | (spec.beat > 1), ends)
            writes |= fires(self.i)
            again |= self.o.valid

        free = Signal(spec.lanes, init=(1 << spec.lanes) - 1)
        m.d.comb += write.data.eq(row)
        with m.If(writes):
            m.d.comb += write.en.eq(free)
            m.d.sync += free.eq(free << 1)
            with m.If(ends | ~Cat(0, free)[-2]):
                m.d.sync += [free.eq(free.init), place.eq(place + history + 1)]
        with m.If(again):
            m.d.sync += place.eq(0)
