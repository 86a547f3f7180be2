"""The three memories that hold a model: initialised, or written through a load port."""

from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..model.engine import EngineSpec, bits
from ..model.formats.image import Image, zone_bytes
from .cells import Cells
from .lib.parts import fires, ram, register, rom
from .lib.streams import IMAGE_BYTE
from .unpack import Unpacker

LOAD_PORTS = {"load": In(stream.Signature(IMAGE_BYTE)), "unload": In(1), "loaded": Out(1)}


def reader_signature(spec: EngineSpec) -> wiring.Signature:
    """The engine's side. Data follows its address by a cycle.

    `zone` is one row of the table until `fetch` asks for the next, or `rewind` for the header.
    Weights are read in order, from `seek_row` after a cycle of `seek`, or from 0 after `start`.
    Each `step` gives the next weight of every lane, unpacked to a byte. An engine with packed
    weights also pulses `align` before each zone, and holds that zone's `slot` while it steps.
    """
    return wiring.Signature(
        {
            "fetch": Out(1),
            "rewind": Out(1),
            "zone": In(8 * zone_bytes(spec)),
            "bias_index": Out(bits(spec.biases)),
            "bias": In(signed(16)),
            "seek": Out(1),
            "seek_row": Out(bits(spec.weight_rows)),
            "step": Out(1),
            "weights": In(8 * spec.lanes),
        }
        | ({"start": Out(1)} if spec.continuous else {})
        | ({"align": Out(1), "slot": Out(range(len(spec.slot_widths)))} if spec.packed else {})
    )


class ImageMemory(wiring.Component):
    """With no image, it takes `Image.to_bytes()` after reset or a pulse on `unload`.

    That takes a cycle a byte, during which its reader must be held in reset.

    Ports:
        reader: the engine's reads.
        load: the image's bytes, with `last` on the final one.
        unload: a pulse makes it expect a new image.
        loaded: the last byte has come.
    """

    reader: Any
    load: stream.Interface
    unload: Signal
    loaded: Signal

    def __init__(self, spec: EngineSpec, image: Image | None, cells: Cells) -> None:
        self.spec, self.image, self.cells = spec, image, cells
        super().__init__({"reader": In(reader_signature(spec))} | ({} if image else LOAD_PORTS))

    def _add_unpacker(self, m: Module) -> tuple[Signal, Signal]:
        """Returns the request for the next row of weights, and the input for that row's data."""
        reader = self.reader
        m.submodules.unpacker = unpacker = Unpacker(self.spec)
        m.d.comb += [
            unpacker.slot.eq(reader.slot),
            unpacker.step.eq(reader.step),
            unpacker.align.eq(reader.align),
            unpacker.rewind.eq(reader.rewind),
            reader.weights.eq(unpacker.weights),
        ]
        return unpacker.next_row, unpacker.row

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spec, reader = self.spec, self.reader
        # Loading counts the rows of all three memories with the weights' own address.
        loaded_rows = 0 if self.image else max(spec.zones, spec.biases)
        row = Signal(bits(max(spec.weight_rows, loaded_rows)))
        step = Signal()
        with m.If(reader.seek):
            m.d.sync += row.eq(reader.seek_row)
        with m.Elif(step):
            m.d.sync += row.eq(row + 1)
        if spec.continuous:
            with m.If(reader.start):
                m.d.sync += row.eq(0)
        next_row, row_data = reader.step, reader.weights
        if spec.packed:
            next_row, row_data = self._add_unpacker(m)
        m.d.comb += step.eq(next_row)
        weight_row = row[: bits(spec.weight_rows)]

        if self.image:
            layout = self.image.layout
            table = rom(m, "zones", 8 * zone_bytes(spec), self.image.table)
            biases = rom(m, "biases", signed(16), layout.biases.tolist())
            rows = [int.from_bytes(row.tobytes(), "little") for row in layout.weights]
            weights = rom(m, "weights", 8 * spec.lanes, rows)
            m.d.comb += [weights.addr.eq(weight_row), row_data.eq(weights.data)]
        else:
            table, table_write = ram(m, "zones", 8 * zone_bytes(spec), spec.zones, granularity=8)
            biases, bias_write = ram(m, "biases", 16, spec.biases, granularity=8)
            byte = self.load.payload.data
            weight_write = Signal(spec.lanes)
            read = self.cells.weight_memory(m, spec.weight_rows, weight_row, byte, weight_write)
            m.d.comb += row_data.eq(read)
            for port in (table_write, bias_write):
                m.d.comb += [port.addr.eq(row), port.data.eq(byte.replicate(len(port.en)))]

            # One bit of each is set: for the memory being filled, and for the byte of its row.
            regions = (
                (table_write.en, spec.zones),
                (bias_write.en, spec.biases),
                (weight_write, 0),
            )
            region = Signal(len(regions), init=1)
            lane = Signal(max(len(enables) for enables, _ in regions), init=1)
            m.d.comb += [self.loaded.eq(region == 0), self.load.ready.eq(~self.loaded)]
            with m.If(fires(self.load)):
                m.d.sync += lane.eq(lane << 1)
                for index, (enables, depth) in enumerate(regions):
                    with m.If(region[index]):
                        m.d.comb += enables.eq(lane)
                        with m.If(lane[len(enables) - 1]):
                            m.d.sync += lane.eq(1)
                            m.d.comb += step.eq(1)
                            if depth:
                                with m.If(row[: bits(depth)] == depth - 1):
                                    m.d.sync += [row.eq(0), region.eq(region << 1)]
                with m.If(self.load.payload.last):
                    m.d.sync += region.eq(0)
            with m.If(self.unload):
                m.d.sync += [row.eq(0), region.eq(1), lane.eq(1)]

        # The zone's row is read again in every cycle.
        zone = register(m, table.addr, "zone_row")
        m.d.comb += table.addr.eq(Mux(reader.rewind, 0, zone + reader.fetch))
        m.d.comb += biases.addr.eq(reader.bias_index)
        m.d.comb += [reader.zone.eq(table.data), reader.bias.eq(biases.data)]
        return m
