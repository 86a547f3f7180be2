"""Bounded model checking and k-induction of a block, with Yosys's own SAT solver."""

import re

from amaranth import Cat, Module, Signal, Value
from amaranth.back import rtlil
from scalynet.boards.tools import yosys


class Harness:
    """`inputs` are free in every cycle. `assumes`, `asserts` and `covers` are named conditions."""

    def __init__(self, block):
        self.block, self.m = block, Module()
        self.m.submodules.block = self.inside = block.elaborate(None)
        self.inputs, self.assumes, self.asserts, self.covers = [], {}, {}, {}

    def stands(self, port, name):
        """An offer that was refused a cycle ago is still there, unchanged."""
        payload = Value.cast(port.payload)
        refused, before = Signal(name=f"{name}_refused"), Signal.like(payload, name=f"{name}_was")
        self.m.d.sync += [refused.eq(port.valid & ~port.ready), before.eq(payload)]
        return refused, ~refused | (port.valid & (payload == before))

    def stream_rules(self):
        i, o = self.block.i, self.block.o
        self.inputs += [i.valid, Value.cast(i.payload), o.ready]
        self.assumes["input_stands"] = self.stands(i, "i")[1]
        refused, self.asserts["output_stands"] = self.stands(o, "o")
        self.covers["taken_after_a_stall"] = refused & o.ready
        ever_ready = Signal()
        self.m.d.sync += ever_ready.eq(ever_ready | o.ready)
        self.covers["valid_does_not_wait_for_ready"] = o.valid & ~ever_ready & ~o.ready

    def _run_sat(self, directory, goals, commands):
        """Give Yosys's log for `commands`. The signals `goals` and `assumed` are outputs."""
        outputs = []
        for name, condition in (goals | {"assumed": Cat(1, *self.assumes.values()).all()}).items():
            outputs.append(Signal(name=name))
            self.m.d.comb += outputs[-1].eq(condition)
        (directory / "top.il").write_text(rtlil.convert(self.m, ports=[*self.inputs, *outputs]))
        script = "read_rtlil top.il; proc; flatten; memory; opt -full; dffunmap\n"
        script += "".join(f"sat -set-init-zero -set assumed 1 {x}\n" for x in commands)
        return yosys(script, directory)

    def prove(self, folder, cycles):
        """Check each assertion for the first `cycles` cycles, and reach each cover in them."""
        goals = self.asserts | {name: ~cover for name, cover in self.covers.items()}
        commands = [f"-seq {cycles} -set rst 0 -prove {name} 1" for name in goals]
        log = self._run_sat(folder, goals, commands)
        verdicts = re.findall(r"SAT proof finished - .*: (SUCCESS|FAIL)!", log)
        for name, verdict in zip(goals, verdicts, strict=True):
            assert (verdict == "SUCCESS") == (name in self.asserts), name

    def prove_by_induction(self, directory, max_depth):
        """Prove that all assertions hold in every cycle, with a reset allowed in any cycle."""
        proofs = " ".join(f"-prove {name} 1 -show {name}" for name in self.asserts)
        log = self._run_sat(
            directory, self.asserts, [f"-tempinduct -maxsteps {max_depth} {proofs}"]
        )
        violated = sorted(set(re.findall(r"^ +\d+ \\(\w+) +0 ", log, re.M)))
        assert "model found for base case" not in log, f"a counterexample violates {violated}"
        assert "Induction step proven: SUCCESS!" in log, f"not inductive at {max_depth}: {violated}"
