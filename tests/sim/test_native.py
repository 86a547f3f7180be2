"""The native simulator against Amaranth's own, on random designs."""

import operator
import random

import pytest
from amaranth import Array, Cat, ClockDomain, Const, Module, Mux, Shape, Signal
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out
from blocks import run_block
from board_bench import simulate
from scalynet.sim.native import translate
from scalynet.sim.probe import SEND, steps

WIDTHS = (1, 1, 3, 8, 9, 17, 32, 33, 63, 64, 65, 150)
BITWISE = (operator.and_, operator.or_, operator.xor, operator.eq, operator.ne)
ORDERED = (operator.lt, operator.le, operator.gt, operator.ge)
ARITHMETIC = (operator.add, operator.sub, operator.mul)


class Tangle(wiring.Component):
    """Every kind of operator, statement and memory port. `o` shows all of its signals."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.registers, self.wires = (
            [Signal(Shape(n, rng.random() < 0.5), init=rng.getrandbits(n - 1)) for n in WIDTHS]
            for _ in range(2)
        )
        self.cells = memory.Memory(shape=96, depth=8, init=[rng.getrandbits(96) for _ in range(5)])
        self.write = self.cells.write_port(granularity=8)
        self.reads = self.cells.read_port(), self.cells.read_port(domain="comb")
        self.shown = Cat(*self.registers, *self.wires, *(port.data for port in self.reads))
        ports = {"i": In(stream.Signature(30)), "o": Out(stream.Signature(len(self.shown)))}
        super().__init__(ports)

    def part(self, value, most):
        low = self.rng.randrange(len(value))
        part = value[low : low + self.rng.randint(1, most)]
        return part.as_signed() if self.rng.random() < 0.5 else part

    def few_bits(self, count):
        return self.i.payload.rotate_left(self.rng.randrange(30))[:count] ^ self.value(0)[0]

    def value(self, depth=1):
        rng = self.rng
        if not depth:
            return rng.choice(self.sources)
        a, b = self.value(depth - 1), self.value(depth - 1)
        return rng.choice(
            [
                lambda: rng.choice(BITWISE)(a, b),
                lambda: rng.choice(ORDERED)(self.part(a, 63), self.part(b, 63)),
                lambda: rng.choice(ARITHMETIC)(self.part(a, 31), self.part(b, 31)),
                lambda: (a * b + a)[:64],
                lambda: rng.choice([~a, -self.part(a, 63), a.any(), a.all(), a.xor(), a.bool()]),
                lambda: Mux(self.few_bits(rng.randint(1, 2)), a, b),
                lambda: Cat(self.part(a, 90), Const(5, 3), b[-1].replicate(4), b[:4][::-1]),
                lambda: a >> self.few_bits(7),
                lambda: (a << self.few_bits(7))[:64],
                lambda: a.bit_select(self.few_bits(8), rng.choice(WIDTHS)),
                lambda: a.word_select(self.few_bits(3), rng.choice(WIDTHS)),
                lambda: Array([a, b, Const(-3)])[self.few_bits(2)] | 0,
                lambda: Array(rng.randrange(-999, 999) for _ in range(13))[self.few_bits(4)] | 0,
            ]
        )()

    def statements(self, m, domain, targets, depth):
        rng = self.rng
        for _ in range(3):
            kind, target = rng.randrange(4) if depth else 0, rng.choice(targets)
            if kind < 2:
                low = rng.randrange(len(target))
                whole = rng.random() < 0.7
                m.d[domain] += (target if whole else target[low : low + 40]).eq(self.value())
            elif kind == 2:
                # Few distinct conditions, so that branches are shared between statements.
                for arm in (
                    m.If(self.i.payload[rng.randrange(2)]),
                    m.Elif(self.value().as_unsigned()),
                    m.Else(),
                ):
                    with arm:
                        self.statements(m, domain, targets, depth - 1)
            else:
                with m.Switch(self.few_bits(3)):
                    for arm in (m.Case(1, 6), m.Case("--1"), m.Default()):
                        with arm:
                            self.statements(m, domain, targets, depth - 1)

    def elaborate(self, platform):
        m = Module()
        m.submodules.cells = self.cells
        self.sources = [self.i.payload, self.i.payload.replicate(3), *self.registers]
        for port in (self.write, *self.reads):
            m.d.comb += port.addr.eq(self.few_bits(3))
        self.sources += [port.data for port in self.reads]
        for wire in self.wires:
            self.statements(m, "comb", [wire], int(len(wire) < 9))
        m.d.comb += self.reads[0].en.eq(self.i.valid & self.few_bits(1))
        with m.If(self.i.valid):
            m.d.comb += [self.write.en.eq(self.few_bits(12)), self.write.data.eq(self.value())]
            self.sources.append(self.wires[2])
            for depth in (1, 2, 1):
                self.statements(m, "sync", self.registers, depth)
        m.d.comb += [self.i.ready.eq(1), self.o.valid.eq(self.i.valid)]
        m.d.comb += self.o.payload.eq(self.shown)
        return m


@pytest.mark.parametrize("seed", range(3))
def test_a_random_design_runs_as_in_amaranth(seed):
    rng = random.Random(seed)
    inputs, reference, wanted = [rng.getrandbits(30) for _ in range(200)], Tangle(seed), []

    async def bench(ctx):
        ctx.set(reference.i.valid, 1)
        for payload in inputs:
            ctx.set(reference.i.payload, payload)
            wanted.append(ctx.get(reference.o.payload))
            await ctx.tick()

    simulate(reference, bench)
    [recording] = run_block(Tangle(seed), [steps(SEND, inputs)], drain=1, name="native")
    assert [int.from_bytes(row.tobytes(), "little") for row in recording["o"].data] == wanted
    assert len(set(wanted)) > 150


class Table(wiring.Component):
    i: In(stream.Signature(3))
    o: Out(stream.Signature(8))

    def __init__(self, rows):
        self.rows = rows
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        m.d.comb += [self.i.ready.eq(1), self.o.valid.eq(self.i.valid)]
        m.d.comb += self.o.payload.eq(Array(self.rows)[self.i.payload])
        return m


def test_designs_in_one_process_keep_their_own_tables():
    for rows in (list(range(10, 18)), list(range(20, 28))):
        [recording] = run_block(Table(rows), [steps(SEND, range(8))], drain=1, name="native")
        assert recording["o"].data[:, 0].tolist() == rows


class Odd(wiring.Component):
    a: In(40)
    y: Out(80)

    def __init__(self, body):
        self.body = body
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        m.domains.other = ClockDomain()
        domain, value = self.body(self.a)
        m.d[domain] += self.y.eq(value)
        return m


@pytest.mark.parametrize(
    "body", [lambda a: ("sync", a * a), lambda a: ("sync", a // 3), lambda a: ("other", a)]
)
def test_what_it_cannot_run_is_refused(body):
    with pytest.raises(ValueError, match="the native simulator cannot run"):
        translate(Odd(body))
