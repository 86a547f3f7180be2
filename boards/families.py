"""The FPGA families: how Yosys synthesises each, and what a board's build needs of its family."""

import json
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, ClassVar

from amaranth import Const, Instance, Module, Signal, Value
from amaranth.lib import io

from ..hdl.cells import Cells
from ..model.top import divisors
from .gowin_netlist import check_routed_netlist, rewrite_netlist
from .ice40_cells import SPRAM_ROWS, Ice40Cells
from .tools import yowasp


@dataclass(frozen=True)
class Synthesis:
    """What Yosys knows of a family.

    Attributes:
        command: its synthesis command.
        usual: the options with which a user would run it on an exported core.
        counting: the options with which cells are counted.
        cells: patterns of cell types, each with the count that one such cell adds to, and by how
            much.
        mapping: commands that follow the synthesis command, when cells are counted.
    """

    command: str
    cells: Mapping[str, tuple[str, int]]
    usual: str = ""
    counting: str = ""
    mapping: str = ""

    @property
    def usual_script(self) -> str:
        return f"{self.command} {self.usual}".strip()

    def counting_script(self, top: str) -> str:
        return f"{self.command} {self.counting} -top {top} -run :check; {self.mapping}"


# Counting turns wide multiplexers off, so that a LUT has four inputs, or six for Xilinx. Gowin's
# ALU takes the place of one LUT and the ECP5's CCU2C of two. The others' carries sit beside LUTs.
FAMILIES = {
    "ice40": Synthesis(
        "synth_ice40",
        usual="-dsp",
        counting="-dsp",
        cells={"SB_LUT4": ("luts", 1), "SB_DFF.*": ("flip_flops", 1), "SB_MAC16": ("dsp", 1)},
    ),
    "ecp5": Synthesis(
        "synth_ecp5",
        counting="-nowidelut",
        cells={
            "LUT4": ("luts", 1),
            "CCU2C": ("luts", 2),
            "TRELLIS_FF": ("flip_flops", 1),
            "MULT18X18D": ("dsp", 1),
        },
    ),
    "gowin": Synthesis(
        "synth_gowin",
        counting="-nowidelut -noiopads",
        cells={r"LUT\d|ALU": ("luts", 1), "DFF.*": ("flip_flops", 1), "MULT.*": ("dsp", 1)},
    ),
    "xilinx": Synthesis(
        "synth_xilinx",
        usual="-flatten",
        counting="-flatten -nowidelut -noiopad -noclkbuf",
        cells={
            r"LUT\d|INV|SRL.*": ("luts", 1),
            "FD.E": ("flip_flops", 1),
            "DSP48E1": ("dsp", 1),
        },
    ),
}
# Two-input gates, inverters and plain flip-flops, so that enables and resets become gates.
CMOS = Synthesis(
    "synth",
    counting="-noabc",
    mapping="dfflegalize -cell $_DFF_P_ 01; abc -g cmos2; opt_clean",
    cells={r"\$_(NAND|NOR|NOT)_": ("gates", 1), r"\$_DFF_P_": ("flip_flops", 1)},
)
COUNTED = FAMILIES | {"cmos": CMOS}


def counted_family(name: str) -> Synthesis:
    if name.lower() not in COUNTED:
        raise ValueError(f"the family must be one of {', '.join(COUNTED)}, not {name!r}")
    return COUNTED[name.lower()]


@dataclass(frozen=True)
class Plan:
    """A PLL's or an oscillator's output in hertz, and the parameters that give it."""

    clock: float
    parameters: Mapping[str, int]


def _input(m: Module, pad: Any) -> Value:
    m.submodules.oscillator = buffer = io.Buffer(io.Direction.Input, pad)
    return buffer.i


def _pll(m: Module, kind: str, plan: Plan, **ports: Any) -> None:
    parameters: dict[str, Any] = {f"p_{name}": value for name, value in plan.parameters.items()}
    m.submodules.pll = Instance(kind, **parameters, **ports)


class Family(ABC):
    """`resources` names nextpnr's counts of logic cells, multipliers and block RAMs."""

    synthesis: str
    constraints: str
    bitstream: str
    resources: ClassVar[Mapping[str, tuple[str, ...]]]
    pull_up: Mapping[str, Any]
    pull_down: Mapping[str, Any]
    standard: Mapping[str, Any] = {"IO_TYPE": "LVCMOS33"}
    weakest: Mapping[str, Any] = {"DRIVE": 4}
    kept: tuple[str, ...] = ()  # nextpnr's files that a build's folder gets too
    cells: Cells = Cells()
    weight_rows: int | None = None  # if a memory of fixed size holds them
    raw_bitstream = False  # it is a copy of the flash, so the model can follow it in one file
    own_flash = False  # the bitstream is kept in the chip, and not in the model's flash
    tolerance = 0.0  # of the clock, if that is the chip's own and not a crystal's

    def plan(self, oscillator: float, clock: float) -> Plan:
        """The slowest setting from `clock` up. A crystal's must give the sample and baud rates."""
        usable = (p for p in self.plans(oscillator) if self.tolerance or divisors(p.clock))
        plans = (plan for plan in usable if plan.clock >= clock)
        if best := min(plans, key=lambda plan: plan.clock, default=None):
            return best
        raise ValueError(f"the clock has no usable setting from {clock / 1e6:g} MHz up")

    @abstractmethod
    def plans(self, oscillator: float) -> Iterator[Plan]: ...

    @abstractmethod
    def pll(
        self, m: Module, platform: Any, plan: Plan, pad: Any, clock: Signal, lock: Signal
    ) -> None: ...

    @abstractmethod
    def place(self, platform: Any) -> list[str]:
        """The nextpnr command, without the arguments that all families share."""

    @abstractmethod
    def pack(self, platform: Any) -> list[str]: ...

    def prepare_netlist(self, netlist: bytes) -> bytes:
        """Convert Yosys's JSON `netlist` to the one that nextpnr reads."""
        return netlist

    def check_routing(self, directory: Path) -> None:  # noqa: B027
        """Raise CheckError if nextpnr's output in `directory` must not become a bitstream."""

    def flash_clock(self, m: Module, flash: Any, clock: Value, enable: Value) -> None:
        m.submodules.flash_clock = buffer = io.Buffer(io.Direction.Output, flash.clk)
        m.d.comb += [buffer.o.eq(clock), buffer.oe.eq(enable)]


class Ice40(Family):
    """The UP5K, with its oscillator on the PLL's own pad."""

    synthesis = f"{FAMILIES['ice40'].command} -abc9 -device u"
    constraints, bitstream = "top.pcf", "top.bin"
    resources: ClassVar = {
        "logic_cells": ("ICESTORM_LC",),
        "dsp": ("ICESTORM_DSP",),
        "bram": ("ICESTORM_RAM",),
    }
    standard, pull_up, pull_down = {"IO_STANDARD": "SB_LVCMOS"}, {"PULLUP": 1}, {}
    weakest: Mapping[str, Any] = {}
    kept = ("top.asc",)  # for icetime
    cells, weight_rows, raw_bitstream = Ice40Cells(), SPRAM_ROWS, True

    def plans(self, oscillator: float) -> Iterator[Plan]:
        for r, f, q in product(range(16), range(128), range(1, 7)):
            compared = oscillator / (r + 1)
            if 10e6 <= compared <= 133e6 and 533e6 <= compared * (f + 1) <= 1066e6:
                band = 1 + sum(compared >= edge * 1e6 for edge in (17, 26, 44, 66, 101))
                settings = {"DIVR": r, "DIVF": f, "DIVQ": q, "FILTER_RANGE": band}
                yield Plan(compared * (f + 1) / 2**q, settings)

    def pll(
        self, m: Module, platform: Any, plan: Plan, pad: Any, clock: Signal, lock: Signal
    ) -> None:
        ports = {"i_PACKAGEPIN": pad.io, "o_PLLOUTGLOBAL": clock, "o_LOCK": lock}
        _pll(m, "SB_PLL40_PAD", plan, p_FEEDBACK_PATH="SIMPLE", i_RESETB=1, i_BYPASS=0, **ports)

    def place(self, platform: Any) -> list[str]:
        files = ["--pcf", self.constraints, "--asc", "top.asc"]
        return [*yowasp("nextpnr-ice40"), "--up5k", "--package", platform.package.lower(), *files]

    def pack(self, platform: Any) -> list[str]:
        return [*yowasp("icepack"), "top.asc", self.bitstream]


class Ice40Internal(Ice40):
    """The UP5K on its own 48 MHz oscillator, which is divided and needs no PLL."""

    tolerance = 0.1  # with the junction between 0 and 85 °C

    def plans(self, oscillator: float) -> Iterator[Plan]:
        return (Plan(48e6 / 2**halvings, {"halvings": halvings}) for halvings in range(4))

    def pll(
        self, m: Module, platform: Any, plan: Plan, pad: Any, clock: Signal, lock: Signal
    ) -> None:
        """The oscillator takes 100 µs to settle."""
        ports: dict[str, Any] = {"i_CLKHFPU": 1, "i_CLKHFEN": 1, "o_CLKHF": clock}
        ports["p_CLKHF_DIV"] = f"0b{plan.parameters['halvings']:02b}"
        m.submodules.oscillator = Instance("SB_HFOSC", **ports)
        age = Signal(round(100e-6 * plan.clock * (1 + self.tolerance)).bit_length() + 1)
        m.d.comb += lock.eq(age[-1])
        with m.If(~lock):
            m.d.sync += age.eq(age + 1)


class Ecp5(Family):
    synthesis, constraints, bitstream = FAMILIES["ecp5"].command, "top.lpf", "top.bit"
    resources: ClassVar = {
        "logic_cells": ("TRELLIS_COMB",),
        "dsp": ("MULT18X18D",),
        "bram": ("DP16KD",),
    }
    pull_up, pull_down = {"PULLMODE": "UP"}, {"PULLMODE": "DOWN"}

    def plans(self, oscillator: float) -> Iterator[Plan]:
        """One output closes the loop at the oscillator's rate, and another is the clock."""
        for up, down in product(range(1, 129), repeat=2):
            if 400e6 <= oscillator * up <= 800e6:
                settings = {"CLKOP_DIV": up, "CLKOP_CPHASE": up - 1}
                settings |= {"CLKOS_DIV": down, "CLKOS_CPHASE": down - 1}
                yield Plan(oscillator * up / down, settings)

    def pll(
        self, m: Module, platform: Any, plan: Plan, pad: Any, clock: Signal, lock: Signal
    ) -> None:
        feedback = Signal()
        loop = {"p_CLKI_DIV": 1, "p_CLKFB_DIV": 1, "p_FEEDBK_PATH": "CLKOP", "i_CLKFB": feedback}
        analogue = {
            "ICP_CURRENT": 12,
            "LPF_RESISTOR": 8,
            "MFG_ENABLE_FILTEROPAMP": 1,
            "MFG_GMCREF_SEL": 2,
        }
        ports: dict[str, Any] = {f"a_{name}": str(value) for name, value in analogue.items()}
        ports |= {
            "p_CLKOP_ENABLE": "ENABLED",
            "p_CLKOS_ENABLE": "ENABLED",
            "i_RST": 0,
            "i_STDBY": 0,
        }
        ports |= {"i_CLKI": _input(m, pad), "o_CLKOP": feedback, "o_CLKOS": clock, "o_LOCK": lock}
        _pll(m, "EHXPLLL", plan, **loop, **ports)

    def place(self, platform: Any) -> list[str]:
        size = platform.device.removeprefix("LFE5U-").replace("F", "k")
        chip = [f"--{size}", "--package", f"CA{platform.package.replace('BG', 'BGA')}"]
        files = ["--lpf", self.constraints, "--textcfg", "top.config"]
        return [*yowasp("nextpnr-ecp5"), *chip, "--speed", platform.speed, *files]

    def pack(self, platform: Any) -> list[str]:
        return [*yowasp("ecppack"), "--compress", "top.config", self.bitstream]

    def flash_clock(self, m: Module, flash: Any, clock: Value, enable: Value) -> None:
        m.submodules.flash_clock = Instance("USRMCLK", i_USRMCLKI=clock, i_USRMCLKTS=~enable)


class Gowin(Family):
    """The GW1N series."""

    synthesis = f"{FAMILIES['gowin'].command} -nowidelut"
    constraints, bitstream = "top.cst", "top.fs"
    resources: ClassVar = {
        "logic_cells": ("LUT4",),
        "dsp": ("MULT9X9", "MULT18X18", "MULT36X36"),
        "bram": ("BSRAM",),
    }
    pull_up, pull_down = {"PULL_MODE": "UP"}, {"PULL_MODE": "DOWN"}
    own_flash = True

    def plans(self, oscillator: float) -> Iterator[Plan]:
        for down, up, output in product(range(1, 65), range(1, 65), (32, 16, 8, 4, 2)):
            clock = oscillator * up / down
            if oscillator / down >= 3e6 and 400e6 < clock * output < 1200e6:
                yield Plan(clock, {"IDIV_SEL": down - 1, "FBDIV_SEL": up - 1, "ODIV_SEL": output})

    def pll(
        self, m: Module, platform: Any, plan: Plan, pad: Any, clock: Signal, lock: Signal
    ) -> None:
        idle = {"RESET": 1, "RESET_P": 1, "CLKFB": 1, "FBDSEL": 6, "IDSEL": 6, "ODSEL": 6}
        idle |= {"PSDA": 4, "DUTYDA": 4, "FDLY": 4}
        ports: dict[str, Any] = {f"i_{name}": Const(0, width) for name, width in idle.items()}
        ports |= {
            "p_FCLKIN": f"{platform.default_clk_frequency / 1e6:g}",
            "p_DEVICE": platform.family,
        }
        _pll(m, "rPLL", plan, i_CLKIN=_input(m, pad), o_CLKOUT=clock, o_LOCK=lock, **ports)

    def prepare_netlist(self, netlist: bytes) -> bytes:
        rewrite_netlist(parsed := json.loads(netlist))
        return json.dumps(parsed).encode()

    def check_routing(self, directory: Path) -> None:
        check_routed_netlist(json.loads((directory / "routed.json").read_bytes()))

    def _database(self, platform: Any) -> str:
        return f"GW1N-{platform.size}{platform.subseries_f}"

    def place(self, platform: Any) -> list[str]:
        chip = ["--device", platform.part, "--vopt", f"family={self._database(platform)}"]
        files = ["--vopt", f"cst={self.constraints}", "--write", "routed.json"]
        return [*yowasp("nextpnr-himbaechel-gowin"), *chip, *files]

    def pack(self, platform: Any) -> list[str]:
        options = ["-d", self._database(platform), "--mspi_as_gpio", "-o", self.bitstream]
        return [sys.executable, "-m", "apycula.gowin_pack", *options, "routed.json"]
