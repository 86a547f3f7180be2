"""The worst block RAM that the gateware must work with."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib.memory import Memory
from scalynet.hdl.lib.parts import register


class Plain(Memory):
    elaborate = Memory.elaborate


def _forgetful(memory, asleep):
    m = Module()
    m.submodules.cells = cells = Plain(shape=memory.shape, depth=memory.depth, init=memory.init)
    junk = Signal(7, init=1, reset_less=True)
    m.d.sync += junk.eq(Cat(junk[5] ^ junk[6], junk))
    age = Signal(range(asleep + 1), reset_less=True)
    m.d.sync += age.eq(age + (age != asleep))
    for outer in memory.write_ports:
        port = cells.write_port(granularity=outer.signature.granularity)
        m.d.comb += [port.addr.eq(outer.addr), port.data.eq(outer.data), port.en.eq(outer.en)]
    for outer in memory.read_ports:
        port = cells.read_port()
        meets = Cat(w.en.any() & (w.addr == outer.addr) for w in memory.write_ports).any()
        sound = register(m, outer.en & ~meets, "sound")
        value = Mux(sound, port.data, junk.replicate(len(Value.cast(port.data)) // 7 + 1))
        m.d.comb += [port.addr.eq(outer.addr), outer.data.eq(Mux(age == asleep, value, 0))]
    return m


def use_forgetful_rams(monkeypatch, asleep=0):
    """Every memory now reads junk while disabled, and from a row that is being written.

    For `asleep` cycles after power-on, it reads zero.
    """
    monkeypatch.setattr(Memory, "elaborate", lambda memory, _: _forgetful(memory, asleep))
