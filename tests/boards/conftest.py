import json

import pytest
from scalynet.boards import build
from scalynet.boards.board import find, names
from scalynet.model.errors import CheckError

FAMILIES = [find(name).family for name in names()]
STARTS = {"top.bin": b"\xff\0\0\xff", "top.bit": b"\xff\0Part: LFE5U-25F", "top.fs": b"1" * 160}
NETLIST = {"modules": {"top": {"ports": {"clk": {"bits": [2]}}, "cells": {}, "netnames": {}}}}


def log(logic_cells):
    sizes = {"logic_cells": (logic_cells, 5280), "dsp": (8, 8), "bram": (2, 30)}
    return "".join(
        f"Info: {cell:>20}: {sizes[kind][0]:5}/ {sizes[kind][1]:5}    9%\n"
        for family in FAMILIES
        for kind, cells in family.resources.items()
        for cell in cells
    )


@pytest.fixture
def tools(monkeypatch, tmp_path):
    """Stand-ins for the tools. Each run of nextpnr takes the next outcome from the list.

    An outcome is the MHz that it reaches, None for a design that does not fit, or an interruption.
    """
    outcomes, netlist = [], tmp_path / "netlist"

    def synthesise(board, spec, report):
        netlist.mkdir(exist_ok=True)
        (netlist / "top.json").write_text(json.dumps(NETLIST))
        (netlist / board.family.constraints).touch()
        return netlist

    def run(command, folder, name):
        if name != "nextpnr":
            for file, start in STARTS.items():
                (folder / file).write_bytes(start + folder.name.encode())
            return
        if (outcome := outcomes.pop(0)) is KeyboardInterrupt:
            raise outcome
        (folder / "nextpnr.log").write_text(log(100 if outcome else 5300))
        if not outcome:
            raise CheckError("nextpnr failed")
        (folder / "routed.json").write_bytes((folder / "top.json").read_bytes())
        (folder / "top.asc").write_text(f".comment from next-pnr\n{folder.name}")
        (folder / "report.json").write_text(json.dumps({"fmax": {"clk": {"achieved": outcome}}}))

    monkeypatch.setenv("SCALYNET_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(build, "synthesise", synthesise)
    monkeypatch.setattr(build, "run", run)
    return outcomes
