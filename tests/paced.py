"""Plays audio to a core as a microphone would, with no regard for `ready`."""

import numpy as np
from amaranth import Module, Signal
from amaranth.lib import wiring
from scalynet.hdl.core import Core
from scalynet.hdl.lib.parts import count
from scalynet.hdl.lib.streams import flow
from scalynet.sim.check import Outcome, gateware_stages, model_stages, sample_steps, taps, with_tail
from scalynet.sim.probe import RESET, WAIT, Probe, steps
from scalynet.sim.simulators import Run, simulator
from scalynet.sim.stages import compare


class Paced(wiring.Component):
    """A core behind a source that cannot wait: a sample every `period` cycles."""

    def __init__(self, core, period, manual=False):
        self.core, self.period, self.dropped = core, period, flow(1).create()
        self.manual = manual
        super().__init__({name: core.signature.members[name] for name in "io"})

    def elaborate(self, platform):
        m = Module()
        m.submodules.core = core = self.core
        wiring.connect(m, core.o, wiring.flipped(self.o))
        m.d.comb += core.manual.eq(self.manual)
        count(m, phase := Signal(range(self.period)), self.period)
        m.d.comb += self.i.ready.eq(phase == 0)
        with m.If(core.i.ready):
            m.d.sync += core.i.valid.eq(0)
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += [core.i.valid.eq(1), core.i.payload.eq(self.i.payload)]
            m.d.comb += self.dropped.valid.eq(core.i.valid & ~core.i.ready)
        return m


def paced(model, samples, period=None, manual=False):
    """The comparison with the model, and the samples dropped. By default, at the lowest clock."""
    core = Core.for_model(model)
    block = Paced(core, period or core.image.sample_period, manual)
    probe = Probe(block, taps(core) | {"dropped": block.dropped})
    talked, samples = len(samples) if manual else None, with_tail(model, samples)
    drain = steps(WAIT, 2 * core.image.result_cycles)
    program = np.r_[steps(RESET), sample_steps(samples, talked or 0), drain]
    expected = model_stages(model, samples, talked)
    room = 2 * (len(program) + sum(stage.size for stage in expected.values()))
    [recording] = probe.recordings(simulator(probe, "native")(Run(program, room)))
    actual = gateware_stages(model, core.spec, recording)
    compared = compare(expected, actual)
    return Outcome(*compared, actual["results"], 0, 0), len(recording["dropped"].cycles)
