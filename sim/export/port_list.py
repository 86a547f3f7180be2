"""Rewrites a module's header, whose ports Yosys lists in no particular order."""

import re
from collections.abc import Mapping

_PORT = r"^  (input|output|inout)(?: signed)?(?: \[\S+\])? (\w+);\n  ((?:wire|reg) .*);\n"
CLOCK_AND_RESET = {"clk": "The only clock", "rst": "Synchronous, active high"}


def order_ports(module: str, meanings: Mapping[str, str]) -> str:
    """Declare one port per line, with its entry in `meanings` as a comment.

    The clock and the reset come first, then the keys of `meanings`, then the rest by name.
    """
    declarations = {name: f"{flow} {net}" for flow, name, net in re.findall(_PORT, module, re.M)}
    order = dict.fromkeys([*CLOCK_AND_RESET, *meanings, *sorted(declarations)])
    names = [name for name in order if name in declarations]
    lines = [
        f"  {declarations[name]}{',' * (name != names[-1])}"
        + (f"  // {meanings[name]}" if meanings.get(name) else "")
        for name in names
    ]
    header, body = re.sub(_PORT, "", module, flags=re.M).split(");\n", 1)
    return "\n".join([header.partition("(")[0] + "(", *lines, ");", body])


def avoid_name_collision(module: str, name: str) -> str:
    """Rename any net of the top module `name` that is also called `name`, as Verilator requires.

    A port cannot be renamed, so that collision raises ValueError.
    """
    declaration = rf"(?: signed)?(?: \[\S+\])? {name}\b"
    if re.search(rf"^  (?:input|output|inout){declaration}", module, re.M):
        raise ValueError(f"the name cannot be {name!r}, which is a port of the top module")
    if not re.search(rf"^  (?:wire|reg|function){declaration}", module, re.M):
        return module
    return re.sub(rf"(?<!module )(?<![\w.'$]){name}\b", f"{name}_net", module)
