"""The multipliers and the weight memory. A board subclasses `Cells` to use its chip's own."""

from amaranth import Module, Value, signed
from amaranth.lib import memory

from .lib.parts import named, register


def add_pairs(m: Module, terms: list[Value], name: str) -> list[Value]:
    """One registered level of an adder tree."""
    pairs = [terms[i : i + 2] for i in range(0, len(terms), 2)]
    return [register(m, sum(pair[1:], pair[0]), f"{name}_{i}") for i, pair in enumerate(pairs)]


class Cells:
    """Plain arithmetic and memory, for synthesis to infer."""

    def multiply_add(
        self, m: Module, name: str, a: Value, b: Value, c: Value, enable: Value, late: bool = False
    ) -> Value:
        """The low 32 bits of a * b + c, two enabled cycles on. `a` and `b` fit 16 signed bits.

        With `late`, c comes one cycle after a and b, so that one result can feed the next.
        """
        with m.If(enable):
            product = register(m, a, f"{name}_a") * register(m, b, f"{name}_b")
            addend = c if late else register(m, c, f"{name}_c")
            return register(m, product + addend, name, shape=signed(32))

    def products(
        self, m: Module, inputs: list[Value], weights: list[Value], enable: Value
    ) -> tuple[list[Value], int]:
        """Terms that add up to the dot product of signed bytes, and the tree levels done so far.

        They take two enabled cycles, and one more for each level.
        """
        terms = []
        with m.If(enable):
            for lane, (x, w) in enumerate(zip(inputs, weights, strict=True)):
                product = register(m, x, f"input_{lane}") * register(m, w, f"weight_{lane}")
                terms.append(register(m, product, f"product_{lane}"))
        return terms, 0

    def weight_memory(
        self, m: Module, rows: int, address: Value, byte: Value, write: Value
    ) -> Value:
        """One port, a byte wide for each bit of `write`. Gives the row addressed a cycle before.

        What it gives after a write is not used.
        """
        lanes = len(write)
        cells = memory.Memory(shape=8 * lanes, depth=max(rows, 2), init=[])
        m.submodules.weights = cells
        reader = named(cells.read_port(), "weights_read")
        writer = named(cells.write_port(granularity=8), "weights_write")
        m.d.comb += [
            reader.addr.eq(address),
            reader.en.eq(~write.any()),
            writer.addr.eq(address),
            writer.data.eq(byte.replicate(lanes)),
            writer.en.eq(write),
        ]
        return reader.data
