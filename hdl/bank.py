"""The filter bank: one resonator a cycle, then leaky sums and logarithms."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..model.bank import COEFFICIENT_BITS, ENERGY_BITS, FRACTION_BITS, STATE_BITS, BankSpec
from .cells import Cells
from .lib.parts import count, fires, follow, lookup, ram, register
from .lib.streams import FEATURE, SAMPLE

STATE = signed(STATE_BITS)
BAND_SAMPLE = data.StructLayout({"value": STATE, "talk": 1})
# What a resonator, and then a band's energy, has become in each cycle of its pipeline.
RESONATOR_STAGES = ("address", "read", "integrated", "damped", "tuned", "output")
ENERGY_STAGES = ("input", "change", "summed", "nibble", "logarithm", "output")


def _negated(m: Module, name: str, table: Sequence[int], band: Value) -> Value:
    value = Signal(signed(16), name=name)
    m.d.comb += value.eq(lookup([-entry & 0xFFFF for entry in table], band))
    return value


class Resonators(wiring.Component):
    """Each band's output for each sample: 2 * bands cycles a sample, in RESONATOR_STAGES.

    The first sample is the offset, so it leaves every state at zero. Forcing that clears the RAMs.

    Ports:
        i: samples.
        o: for each sample, every band's output, lowest band first.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, spec: BankSpec, cells: Cells) -> None:
        self.spec, self.cells = spec, cells
        ports = {"i": In(stream.Signature(SAMPLE)), "o": Out(stream.Signature(BAND_SAMPLE))}
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        slots, split = 2 * self.spec.bands, COEFFICIENT_BITS
        u_read, u_write = ram(m, "u_states", STATE, slots)
        v_read, v_write = ram(m, "v_states", STATE, slots)

        go = Signal()
        busy = Signal()
        begun = Signal()
        slot = Signal(range(slots))  # a band's first resonator, then its second
        clearing = Signal(reset_less=True)
        talk = Signal(reset_less=True)
        # A carry chain only adds, so what will be subtracted is kept inverted.
        not_offset = Signal(signed(16), reset_less=True)
        x = Signal(signed(17), reset_less=True)

        m.d.comb += go.eq(~self.o.valid | self.o.ready)
        m.d.comb += self.i.ready.eq(go & (~busy | (slot == slots - 1)))
        with m.If(self.i.ready):
            m.d.sync += busy.eq(self.i.valid)
        with m.If(fires(self.i)):
            sample = self.i.payload.sample
            m.d.sync += [x.eq(sample + not_offset + 1), talk.eq(self.i.payload.talk)]
            m.d.sync += [begun.eq(1), clearing.eq(~begun)]
            with m.If(~begun):
                m.d.sync += not_offset.eq(~sample)

        with m.If(go):
            with m.If(busy):
                count(m, slot, slots)
            valid = follow(m, busy, "valid", RESONATOR_STAGES, "output", reset=True)
            at = follow(m, slot, "slot", RESONATOR_STAGES, "integrated")
            at["output"] = Signal.like(slot, name="slot_at_output")  # cheaper to count again
            with m.If(valid["output"]):
                count(m, at["output"], slots)
            clear = follow(m, clearing, "clear", RESONATOR_STAGES, "tuned")
            between = ~valid["output"] | (at["output"] == slots - 1)  # one sample and the next
            talked = register(m, talk, "talk_at_output", enable=between)
            source = Mux(slot[0], v_read.data, x << FRACTION_BITS)
            not_input = register(m, ~source, "not_input", shape=STATE)
            u = register(m, Mux(clear["read"], 0, u_read.data + v_read.data), "u", shape=STATE)

        # Each product is made in two halves. Only the low half has bits to round away.
        error = Signal(STATE)
        m.d.comb += error.eq(v_read.data + not_input + 1)
        q = _negated(m, "minus_q", self.spec.damping, at["read"][1:])
        k = _negated(m, "minus_k", self.spec.tuning, at["integrated"][1:])
        multiply_add = self.cells.multiply_add
        low = multiply_add(m, "q_low", error[:split], q, Const(1 << (split - 1)), go)
        high = multiply_add(m, "q_high", error[split:].as_signed(), q, v_read.data, go)
        low = multiply_add(m, "k_low", u[:split], k, low, go, late=True)
        high = multiply_add(m, "k_high", u[split:].as_signed(), k, high, go, late=True)
        joined = Mux(clear["tuned"], 0, high + low.shift_right(split))
        v = register(m, joined, "v", enable=go, shape=STATE)

        for reader in (u_read, v_read):  # a stall reads the same states again
            m.d.comb += reader.addr.eq(Mux(go, slot, at["read"]))
        for writer, value, stage in ((u_write, u, "integrated"), (v_write, v, "output")):
            m.d.comb += [writer.addr.eq(at[stage]), writer.data.eq(value)]
            m.d.comb += writer.en.eq(valid[stage])
        m.d.comb += self.o.valid.eq(valid["output"] & at["output"][0])
        m.d.comb += [self.o.payload.value.eq(v), self.o.payload.talk.eq(talked)]
        return m


class Energies(wiring.Component):
    """Band samples to frames of features. An input takes two cycles, in ENERGY_STAGES.

    Ports:
        i: for each sample, every band's output.
        o: for each `hop` samples, every band's feature.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, spec: BankSpec) -> None:
        self.spec = spec
        ports = {"i": In(stream.Signature(BAND_SAMPLE)), "o": Out(stream.Signature(FEATURE))}
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spec = self.spec
        read, write = ram(m, "sums", ENERGY_BITS, spec.bands)
        go = Signal()
        adding = Signal()
        clearing = Signal(init=1)
        band = Signal(range(spec.bands))
        out_band = Signal(range(spec.bands))
        phase = Signal(range(spec.hop))
        taken_band = Signal.like(band, reset_less=True)

        m.d.comb += go.eq(~self.o.valid | self.o.ready)
        m.d.comb += self.i.ready.eq(go & ~adding)
        m.d.comb += read.addr.eq(Mux(adding & ~go, taken_band, band))  # a stall reads it again
        with m.If(go):
            m.d.sync += adding.eq(fires(self.i))
            value = self.i.payload.value
            kept = value[spec.dropped_bits : -1]
            not_magnitude = Cat(kept ^ (~value[-1]).replicate(len(kept)), 1).as_signed()
            less_leak = ~(read.data[spec.smoothing :] + not_magnitude)
            change = register(m, less_leak, "change", shape=signed(len(kept) + 1))
            energy = register(m, Mux(clearing, 0, read.data + change), "energy", shape=ENERGY_BITS)
            written = register(m, adding, "written", reset=True)
            frame_ends = adding & (phase == spec.hop - 1)
            ends = follow(m, frame_ends, "valid", ENERGY_STAGES[1:], "output", reset=True)
            talked = follow(m, self.i.payload.talk, "talk", ENERGY_STAGES, "output")
            logarithm = self._logarithm(m, energy)
            trimmed = logarithm - lookup(spec.trim, out_band)
            feature = register(m, Mux(trimmed[-1], 0, trimmed[:8]), "feature")
            with m.If(ends["logarithm"]):
                count(m, out_band, spec.bands)

        # `band` moves on as an input is taken, so that the next sum is read while this one is made.
        with m.If(fires(self.i)):
            count(m, band, spec.bands)
            m.d.sync += taken_band.eq(band)
        with m.If(go & adding & (band == 0)):
            m.d.sync += clearing.eq(0)
            count(m, phase, spec.hop)
        m.d.comb += [write.addr.eq(taken_band), write.data.eq(energy), write.en.eq(written)]
        m.d.comb += self.o.valid.eq(ends["output"])
        m.d.comb += [self.o.payload.value.eq(feature), self.o.payload.talk.eq(talked["output"])]
        return m

    def _logarithm(self, m: Module, energy: Signal) -> Value:
        """Two cycles: find the highest nibble with a one in it, then the one."""
        nibble = Signal(3, reset_less=True)
        window = Signal(7, reset_less=True)
        m.d.sync += [nibble.eq(0), window.eq(0)]
        for n in range(max(min(self.spec.trim) // 32, 1), 8):  # lower ones are trimmed to zero
            with m.If(energy[4 * n : 4 * n + 4].any()):
                m.d.sync += [nibble.eq(n), window.eq(energy[4 * n - 3 : 4 * n + 4])]
        logarithm = Signal(8, reset_less=True)
        m.d.sync += logarithm.eq(Cat(window[:3], Const(0, 2), nibble))
        for n in range(1, 4):
            with m.If(window[n + 3]):
                m.d.sync += logarithm.eq(Cat(window[n : n + 3], Const(n, 2), nibble))
        return logarithm


class Bank(wiring.Component):
    """Bit-exact `model.bank.Bank`. A sample takes 2 * bands cycles, and longer if `o` stalls.

    Ports:
        i: signed 16-bit samples, each with the state of the talk button.
        o: a frame of unsigned 8-bit features for each `hop` samples, with the last one's button.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, spec: BankSpec, cells: Cells | None = None) -> None:
        self.resonators, self.energies = Resonators(spec, cells or Cells()), Energies(spec)
        super().__init__({"i": In(stream.Signature(SAMPLE)), "o": Out(stream.Signature(FEATURE))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.resonators, m.submodules.energies = self.resonators, self.energies
        wiring.connect(m, wiring.flipped(self.i), self.resonators.i)
        wiring.connect(m, self.resonators.o, self.energies.i)
        wiring.connect(m, self.energies.o, wiring.flipped(self.o))
        return m
