"""A design of your own around the core: "yes" lights a lamp, and "stop" puts it out.

`python lamp.py > lamp.v` writes it as Verilog.
"""

from amaranth import Module, Signal, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from scalynet.hdl.core import Core
from scalynet.model import load
from scalynet.sim.export.verilog import convert_design


class Lamp(wiring.Component):
    samples: stream.Interface
    light: Signal

    def __init__(self) -> None:
        super().__init__({"samples": In(stream.Signature(signed(16))), "light": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        model = load("commands-fast")
        m.submodules.core = core = Core.for_model(model, lanes=4)
        m.d.comb += [
            core.i.payload.sample.eq(self.samples.payload),
            core.i.valid.eq(self.samples.valid),
            self.samples.ready.eq(core.i.ready),
            core.o.ready.eq(1),
        ]
        with m.If(core.o.valid & core.o.payload.accepted), m.Switch(core.o.payload.label):
            with m.Case(model.labels.index("yes")):
                m.d.sync += self.light.eq(1)
            with m.Case(model.labels.index("stop")):
                m.d.sync += self.light.eq(0)
        return m


if __name__ == "__main__":
    print(convert_design(Lamp(), name="lamp"))
