"""Rewrites of a Gowin netlist, in Yosys's JSON, that avoid the bugs of nextpnr 0.11.1.

Each keeps the logic function. None is needed by a nextpnr that has its commits 6030081a (the
carry-in), e677d5c3 (LUT1 to LUT3) and 737496b6 (pass-through LUTs).
"""

from collections import Counter
from itertools import count
from typing import Any

from ..model.errors import CheckError

Net = int | str  # a net's number, or the constant "0" or "1"
Cell = dict[str, Any]
LUT_INPUTS = ("I0", "I1", "I2", "I3")
LUT_TYPES = ("LUT1", "LUT2", "LUT3", "LUT4")
LUT_ENTRY_COUNT = 1 << len(LUT_INPUTS)
PASS_I3 = "1" * 8 + "0" * 8  # the INIT of F = I3, which is the fastest input
ADD_SUBTRACT = f"{2:032b}"  # the ALU_MODE that adds while I3 is high


class _Module:
    """The top module, with the connectivity that it had before any rewrite."""

    def __init__(self, netlist: dict[str, Any]) -> None:
        module = netlist["modules"]["top"]
        self.cells: dict[str, Cell] = module["cells"]
        self.drivers: dict[Net, tuple[str, str]] = {}
        self.fanouts = Counter[Net](net for x in module["ports"].values() for net in x["bits"])
        for cell in self.cells.values():
            for port, nets in cell["connections"].items():
                if cell["port_directions"][port] == "output":
                    self.drivers |= dict.fromkeys(nets, (cell["type"], port))
                else:
                    self.fanouts.update(nets)
        named = (net for x in module["netnames"].values() for net in x["bits"])
        used = (net for net in (*named, *self.drivers, *self.fanouts) if isinstance(net, int))
        self._free_nets = count(max(used) + 1)

    def find_cells(self, *prefixes: str) -> list[tuple[str, Cell]]:
        return [(name, x) for name, x in self.cells.items() if x["type"].startswith(prefixes)]

    def get_driver_type(self, net: Net) -> str | None:
        return self.drivers[net][0] if net in self.drivers else None

    def is_constant(self, net: Net) -> bool:
        return isinstance(net, str) or self.get_driver_type(net) in ("GND", "VCC")

    def add_cell(
        self, name: str, kind: str, parameters: dict[str, str], inputs: dict[str, Net], output: str
    ) -> Net:
        """Return the new net that its port `output` drives."""
        net = next(self._free_nets)
        self.cells[name] = {
            "type": kind,
            "parameters": parameters,
            "attributes": {},
            "port_directions": dict.fromkeys(inputs, "input") | {output: "output"},
            "connections": {port: [x] for port, x in (inputs | {output: net}).items()},
        }
        return net


def _generate_carries(module: _Module) -> None:
    """Start each carry chain from a constant: the carry out of x + x + 0 is x.

    nextpnr's own adapter for a carry-in from logic ORs in the carry of the neighbouring chain.
    It uses that adapter unless CIN is constant or is the only load of another ALU's COUT.
    """
    for name, cell in module.find_cells("ALU"):
        [carry] = cell["connections"]["CIN"]
        is_chained = module.drivers.get(carry) == ("ALU", "COUT") and module.fanouts[carry] == 1
        if not (is_chained or module.is_constant(carry)):
            inputs: dict[str, Net] = {"I0": carry, "I1": carry, "I3": "1", "CIN": "0"}
            parameters = {"ALU_MODE": ADD_SUBTRACT}
            generated = module.add_cell(f"{name}_carry", "ALU", parameters, inputs, "COUT")
            cell["connections"]["CIN"] = [generated]


def _widen_luts(module: _Module) -> None:
    """nextpnr has timing arcs for LUT4 only, and ignores every path through a smaller LUT."""
    for _, cell in module.find_cells(*LUT_TYPES):
        entry_count = 2 << LUT_TYPES.index(cell["type"])
        table = cell["parameters"]["INIT"].zfill(entry_count)[-entry_count:]
        cell["type"] = "LUT4"
        cell["parameters"]["INIT"] = table * (LUT_ENTRY_COUNT // entry_count)
        for port in LUT_INPUTS:
            cell["port_directions"][port] = "input"
            cell["connections"].setdefault(port, ["0"])


def _buffer_flip_flops(module: _Module) -> None:
    """Give each flip-flop a LUT of its own, which nextpnr places in the same slice.

    A flip-flop's D comes only from its slice's LUT or ALU. nextpnr fills a vacant LUT with a
    pass-through after placement, and then ignores every path that ends there.
    """
    paired: set[Net] = set()
    for name, cell in module.find_cells("DFF"):
        [data] = cell["connections"]["D"]
        if module.get_driver_type(data) in LUT_TYPES and data not in paired:
            paired.add(data)
        elif not module.is_constant(data):
            inputs: dict[str, Net] = dict.fromkeys(LUT_INPUTS, "0") | {"I3": data}
            buffered = module.add_cell(f"{name}_buffer", "LUT4", {"INIT": PASS_I3}, inputs, "F")
            cell["connections"]["D"] = [buffered]


def rewrite_netlist(netlist: dict[str, Any]) -> None:
    """Modify `netlist` in place, so that nextpnr packs it correctly and times all its LUTs."""
    module = _Module(netlist)
    _generate_carries(module)
    _widen_luts(module)
    _buffer_flip_flops(module)


def check_routed_netlist(netlist: dict[str, Any]) -> None:
    """Raise CheckError if nextpnr's output has a carry-in from logic, or an untimed LUT."""
    cells: dict[str, Cell] = netlist["modules"]["top"]["cells"]
    defects = {
        "a carry-in from logic, which nextpnr can pack wrongly": [
            name for name, x in cells.items() if x["parameters"].get("CIN_NETTYPE") == "LOGIC"
        ],
        "a LUT that nextpnr does not time": [
            name for name, x in cells.items() if _is_untimed_lut(name, x)
        ],
    }
    for defect, names in defects.items():
        if names:
            raise CheckError(f"the routed design has {defect} ({len(names)}, as in {names[0]})")


def _is_untimed_lut(name: str, cell: Cell) -> bool:
    """A pass-through with no input is a constant, so no path ends there."""
    is_pass_through = "_passthrough_lut$" in name and bool(cell["connections"].get("I3"))
    return is_pass_through or cell["type"] in LUT_TYPES[:-1]
