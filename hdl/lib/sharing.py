"""Memories that two blocks own in turn."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In

from ...model.engine import bits
from .parts import named, ram, register


def _create_ports(name: str, shape: Any, depth: int, granularity: int | None) -> tuple[Any, Any]:
    """A read port and a write port that are connected to no memory yet."""
    size = {"addr_width": bits(depth), "shape": shape}
    reader = memory.ReadPort.Signature(**size).create()
    writer = memory.WritePort.Signature(**size, granularity=granularity).create()
    return named(reader, f"{name}_read"), named(writer, f"{name}_write")


class SharedRams(wiring.Component):
    """Makes one memory of each pair that is asked of its `ram`. Neither owner's data outlasts a
    change of `second`. It must come after the owners among the submodules.

    Ports:
        second: each memory belongs to the second of its pair, and not the first.
    """

    second: Signal

    def __init__(self, pairs: Mapping[str, str]) -> None:
        self.pairs = pairs
        self._asked: dict[str, tuple[Any, Any, int]] = {}
        super().__init__({"second": In(1)})

    def ram(
        self, m: Module, name: str, shape: Any, depth: int, granularity: int | None = None
    ) -> tuple[Any, Any]:
        """As `parts.ram`, but a pair's write ports must have the same number of enables."""
        reader, writer = _create_ports(name, shape, depth, granularity)
        self._asked[name] = reader, writer, depth
        return reader, writer

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for pair in self.pairs.items():
            readers, writers, depths = zip(*(self._asked[name] for name in pair), strict=True)
            width = max(len(reader.data) for reader in readers)
            [enable_count] = {len(writer.en) for writer in writers}
            granularity = width // enable_count if enable_count > 1 else None
            read, write = ram(m, "_or_".join(pair), width, max(depths), granularity)
            m.d.comb += [reader.data.eq(read.data) for reader in readers]
            for port, owners, members in (
                (read, readers, ("addr", "en")),
                (write, writers, ("addr", "en", "data")),
            ):
                for member in members:
                    first, second = (getattr(owner, member) for owner in owners)
                    m.d.comb += getattr(port, member).eq(Mux(self.second, second, first))
        return m


class SharedHalves(SharedRams):
    """`SharedRams`, in which two more memories have their upper halves in common.

    `narrow` is a byte wide, and is the first of one of `pairs`, which then shares its lower half.
    `wide` has `lanes` bytes in a row, a power of two. Its owner has all of it while `second` is
    set. Otherwise the top bit of its address is ignored, so that it wraps within its lower half.
    """

    def __init__(self, pairs: Mapping[str, str], narrow: str, wide: str, lanes: int) -> None:
        self.narrow, self.wide, self.lanes = narrow, wide, lanes
        super().__init__({**pairs, f"{narrow}_upper": f"{wide}_upper"})

    def ram(
        self, m: Module, name: str, shape: Any, depth: int, granularity: int | None = None
    ) -> tuple[Any, Any]:
        if name not in (self.narrow, self.wide):
            return super().ram(m, name, shape, depth, granularity)
        read, write = _create_ports(f"{name}_whole", shape, depth, granularity)
        half, has_upper = 1 << (bits(depth) - 1), Const(1)
        if name == self.narrow:
            lower = super().ram(m, name, shape, half, granularity)
            upper = self._add_byte_ports(m, f"{name}_upper", half)
        else:
            lower = ram(m, name, shape, half, granularity)
            upper = super().ram(m, f"{name}_upper", shape, half, granularity)
            has_upper = self.second
        writes_upper = write.addr[-1] & has_upper
        for (reader, writer), selected in ((lower, ~writes_upper), (upper, writes_upper)):
            m.d.comb += [
                reader.addr.eq(read.addr[:-1]),
                reader.en.eq(read.en),
                writer.addr.eq(write.addr[:-1]),
                writer.data.eq(write.data),
                writer.en.eq(Mux(selected, write.en, 0)),
            ]
        reads_upper = register(m, read.addr[-1] & has_upper, f"{name}_reads_upper")
        m.d.comb += read.data.eq(Mux(reads_upper, upper[0].data, lower[0].data))
        return read, write

    def _add_byte_ports(self, m: Module, name: str, depth: int) -> tuple[Any, Any]:
        """Ports for `depth` bytes, in a shared memory with `lanes` bytes in a row.

        A read is invalid if any byte of its row is written in the same cycle.
        """
        read, write = _create_ports(f"{name}_byte", 8, max(depth, self.lanes), None)
        reader, writer = super().ram(m, name, 8 * self.lanes, -(-depth // self.lanes), 8)
        lane_bits = bits(self.lanes)
        read_lane: Value = register(m, read.addr[:lane_bits], f"{name}_lane")
        write_lanes = Cat(write.addr[:lane_bits] == lane for lane in range(self.lanes))
        m.d.comb += [
            reader.addr.eq(read.addr[lane_bits:]),
            reader.en.eq(read.en),
            read.data.eq(reader.data.word_select(read_lane, 8)),
            writer.addr.eq(write.addr[lane_bits:]),
            writer.data.eq(write.data.replicate(self.lanes)),
            writer.en.eq(Mux(write.en, write_lanes, 0)),
        ]
        return read, write
