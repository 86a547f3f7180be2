"""The rewrites keep a netlist's function, and `build` refuses what they should have removed."""

import json
from copy import deepcopy

import pytest
from board_bench import MODEL
from scalynet.boards import build, families
from scalynet.boards.gowin_netlist import check_routed_netlist, rewrite_netlist
from scalynet.boards.tools import run, yosys
from scalynet.model.errors import CheckError

SOURCE = """
module top(input clk, input [5:0] a, b, input c, output reg [5:0] sum, delayed, output reg x, y);
    reg carry;
    always @(posedge clk) begin
        carry <= ~c;
        sum <= a + b + carry;
        delayed <= sum;
        x <= a[0] & ~b[1];
        if (c) y <= a[2] ? b[3] : ~b[4];
    end
endmodule
"""
GOWIN = families.Gowin()


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """Holds the synthesised original.json and its rewritten.json."""
    path = tmp_path_factory.mktemp("gowin")
    (path / "top.v").write_text(SOURCE)
    yosys(f"read_verilog top.v; {GOWIN.synthesis} -noiopads -top top -json original.json", path)
    (path / "rewritten.json").write_bytes(
        GOWIN.prepare_netlist((path / "original.json").read_bytes())
    )
    return path


@pytest.mark.slow
def test_the_rewritten_netlist_is_equivalent(directory):
    steps = [
        f"read_json {name}.json; delete =A:blackbox =A:whitebox; rename top {name}"
        for name in ("original", "rewritten")
    ]
    steps += ["read_verilog -overwrite +/gowin/cells_sim.v"]
    steps += ["miter -equiv -make_assert original rewritten miter", "hierarchy -top miter"]
    steps += ["proc", "flatten -wb", "sat -seq 5 -set-init-zero -prove-asserts -verify miter"]
    assert "SUCCESS" in yosys("; ".join(steps), directory)


@pytest.mark.slow
def test_nextpnr_packs_a_carry_in_from_logic_only_without_the_rewrites(directory):
    chosen = build.design(MODEL, "tangnano9k")
    (directory / GOWIN.constraints).touch()
    command = [*GOWIN.place(chosen.board.platform()), "--pack-only", "--json", "portless.json"]

    def pack_and_check(name):
        netlist = json.loads((directory / name).read_bytes())
        netlist["modules"]["top"]["ports"] = {}  # nextpnr needs a pin for each port
        (directory / "portless.json").write_text(json.dumps(netlist))
        run(command, directory, "nextpnr")
        GOWIN.check_routing(directory)

    with pytest.raises(CheckError, match="carry-in from logic"):
        pack_and_check("original.json")
    pack_and_check("rewritten.json")


def make_cell(kind, parameters=None, **nets):
    directions = {port: "output" if port in ("F", "Q", "COUT") else "input" for port in nets}
    return {
        "type": kind,
        "parameters": parameters or {},
        "port_directions": directions,
        "connections": {port: [net] for port, net in nets.items()},
    }


def make_netlist(**cells):
    return {"modules": {"top": {"ports": {}, "netnames": {}, "cells": deepcopy(cells)}}}


def test_only_chained_and_constant_carries_are_left_alone():
    netlist = make_netlist(
        constant=make_cell("ALU", CIN="1", COUT=2),
        chained=make_cell("ALU", CIN=2, COUT=3),
        forked=make_cell("ALU", CIN=3),
        register=make_cell("DFF", D=3, Q=4),
        logic=make_cell("ALU", CIN=4),
    )
    rewrite_netlist(netlist)
    cells = netlist["modules"]["top"]["cells"]
    assert {x for x in cells if x.endswith("_carry")} == {"forked_carry", "logic_carry"}
    [carry] = cells["logic"]["connections"]["CIN"]
    expected = make_cell("ALU", I0=4, I1=4, I3="1", CIN="0", COUT=carry)
    assert cells["logic_carry"]["connections"] == expected["connections"]


def test_each_flip_flop_gets_its_own_lut4():
    netlist = make_netlist(
        lut=make_cell("LUT2", {"INIT": "0010"}, I0=2, I1=3, F=4),
        first=make_cell("DFF", D=4, Q=2),
        second=make_cell("DFFE", D=4, Q=3),
    )
    rewrite_netlist(netlist)
    cells = netlist["modules"]["top"]["cells"]
    tables = {name: x["parameters"]["INIT"] for name, x in cells.items() if x["type"] == "LUT4"}
    assert tables == {"lut": "0010001000100010", "second_buffer": "1111111100000000"}
    assert cells["second"]["connections"]["D"] == cells["second_buffer"]["connections"]["F"]


@pytest.mark.parametrize(
    "cells", [{"small": make_cell("LUT3")}, {"x_passthrough_lut$": make_cell("LUT4", I3=2)}]
)
def test_an_untimed_lut_is_refused(cells):
    with pytest.raises(CheckError, match="a LUT that nextpnr does not time"):
        check_routed_netlist(make_netlist(**cells))


def test_a_carry_in_from_logic_fails_the_build(cli, tools, tmp_path, monkeypatch):
    routed = make_netlist(head=make_cell("ALU", {"CIN_NETTYPE": "LOGIC"}))
    # The mock of nextpnr copies its input to routed.json.
    monkeypatch.setattr(families.Gowin, "prepare_netlist", lambda *_: json.dumps(routed).encode())
    tools += [100]
    status, _, error = cli("build", "commands", "--board", "tangnano9k", "-o", tmp_path / "out")
    assert status == 1
    assert "carry-in from logic" in error
    assert not (tmp_path / "out").exists()
