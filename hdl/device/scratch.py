"""One block RAM that the reporter and the actions share, since the UP5K has no other left."""

from typing import Any

from amaranth import Cat, Module, Mux
from amaranth.hdl import Assert
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..lib.parts import ram

SCRATCH_BYTES = 256  # for each user
# `read_data` follows `read_address` by a cycle, while `read` is set.
SCRATCH = wiring.Signature(
    {
        "read": Out(1),
        "read_address": Out(range(SCRATCH_BYTES)),
        "read_data": In(8),
        "write_address": Out(range(SCRATCH_BYTES)),
        "write_data": Out(8),
        "write": Out(1),
    }
)


def share(m: Module, usual: Any, other: Any, checked: bool) -> None:
    """The two must never read at once, nor write at once. With `checked`, that is asserted."""
    if checked:
        m.d.sync += Assert(~(usual.read & other.read), "both users read the scratch RAM")
        m.d.sync += Assert(~(usual.write & other.write), "both users write the scratch RAM")
    read, write = ram(m, "scratch", 8, 2 * SCRATCH_BYTES)
    writer = Mux(other.write, other.write_address, usual.write_address)
    m.d.comb += [
        read.addr.eq(Cat(Mux(other.read, other.read_address, usual.read_address), other.read)),
        usual.read_data.eq(read.data),
        other.read_data.eq(read.data),
        write.addr.eq(Cat(writer, other.write)),
        write.data.eq(Mux(other.write, other.write_data, usual.write_data)),
        write.en.eq(usual.write | other.write),
    ]
