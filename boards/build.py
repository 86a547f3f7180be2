"""Synthesis, place and route, and the checks that a bitstream must pass."""

import hashlib
import json
import re
import shutil
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from amaranth.build.res import ResourceError

from ..common.cache import cached
from ..common.progress import Report, quiet
from ..hdl.lib.parts import TRUST_RAMS
from ..model import AnyModel
from ..model.errors import CheckError
from ..model.formats.image import compile_image
from ..model.top import TopSpec
from .board import Board
from .capacity import explain_phrase_capacity
from .design import Design, design, require_microphone
from .folder import FLASH, LOG, MODEL, check_folder, naming_old_files
from .pads import Pads
from .tools import run, yosys

SEEDS = 8
NEAR_MISS = 0.9  # of the clock; placing again seldom gains more
# The sigmoids' table would take a block RAM, which these chips run out of long before logic.
TABLES_IN_LOGIC = 'setattr -set rom_style "logic" t:$mem_v2 r:WR_PORTS=0 %i'
SYNTHESIS = "Synthesising (about a minute more on Yosys's first run)"
PLACING = "Placing and routing"


@dataclass(frozen=True)
class Build:
    """`model` goes into the flash at `model_address`, unless the bitstream's file holds it too.

    For a continuous model, the cycles are those of one step, and `size` counts from its largest.
    The clock and the sample rate may be off by `clock_tolerance`, as a fraction of them.
    """

    bitstream: Path
    model: Path
    model_address: int
    board: str
    logic_cells: int
    dsp: int
    bram: int
    lanes: int
    clock_mhz: float
    clock_tolerance: float
    fmax_mhz: float
    sample_rate: float
    network_cycles: int
    result_cycles: int
    mode: str
    size: int


def _versions() -> list[str]:
    tools = (d for d in metadata.distributions() if d.name.startswith(("yowasp", "apycula")))
    return sorted(f"{tool.name} {tool.version}" for tool in tools)


def synthesise(board: Board, spec: TopSpec, report: Report = quiet) -> Path:
    """A cached folder with the netlist, `top.json`, and its constraints."""
    try:
        files = board.platform().prepare(Pads(board, spec), emit_src=False).files
    except ResourceError as error:  # such as a pin with two jobs
        raise ValueError(f"{board.name}: {error}") from error
    sources = {name: str(files[name]) for name in ("top.il", board.family.constraints)}
    steps = ("read_rtlil top.il", TRUST_RAMS, TABLES_IN_LOGIC, board.family.synthesis)
    script = f"{'; '.join(steps)} -top top -json top.json"

    def make(folder: Path) -> None:
        report(SYNTHESIS, 0, 1)
        for name, text in sources.items():
            (folder / name).write_text(text, encoding="utf-8")
        (folder / "yosys.log").write_text(yosys(script, folder), encoding="utf-8")
        report(SYNTHESIS, 1, 1)

    return cached("synthesis", [*sources.values(), script, *_versions()], make)


def usage(log: str) -> dict[str, tuple[int, int]]:
    """How many of each kind of cell nextpnr needs, and how many the chip has."""
    rows = re.findall(r"^Info:\s+(\w+):\s+(\d+)/\s*(\d+)\s+\d+%", log, re.MULTILINE)
    return {name: (int(used), int(room)) for name, used, room in rows}


def _require_fit(log: str) -> None:
    over = [
        f"{name}: {used} needed, {room} available, {used - room} over"
        for name, (used, room) in usage(log).items()
        if used > room
    ]
    if over:
        raise CheckError(f"the design does not fit ({'; '.join(over)})")


def check_fit(chosen: Design, report: Report = quiet) -> None:
    """Raise CheckError if the chip is too small for `chosen`, without placing or routing it.

    A board's standard engine is known to fit, so only an enlarged one is synthesised.
    """
    if not chosen.is_enlarged:
        return
    board, family = chosen.board, chosen.board.family
    netlist = synthesise(board, chosen.spec, report)
    command = [*family.place(board.platform()), "--json", "top.json", "--log", LOG, "--pack-only"]

    def make(directory: Path) -> None:
        (directory / "top.json").write_bytes(_read_netlist(board, netlist))
        shutil.copy(netlist / family.constraints, directory)
        try:
            run(command, directory, "nextpnr")
        except CheckError:  # after it has counted the cells, it may fail to write unplaced ones
            if not usage(_read_log(directory)):
                raise

    with explain_phrase_capacity(chosen.model, board.engine):
        _require_fit(_read_log(cached("packing", [netlist.name, *command[1:]], make)))


def _read_netlist(board: Board, directory: Path) -> bytes:
    return board.family.prepare_netlist((directory / "top.json").read_bytes())


def _read_log(directory: Path) -> str:
    """nextpnr's log, which is empty if nextpnr did not start."""
    return (directory / LOG).read_text(encoding="utf-8") if (directory / LOG).exists() else ""


def _fmax(folder: Path) -> float:
    clocks = json.loads((folder / "report.json").read_bytes())["fmax"]
    return min(clock["achieved"] for clock in clocks.values())


def _route(board: Board, spec: TopSpec, netlist: Path, report: Report) -> Path:
    """A cached folder with a bitstream that met timing, at the fastest that its clock may run."""
    platform, family = board.platform(), board.family
    mhz = spec.clock * (1 + family.tolerance) / 1e6
    shared = ["--json", "top.json", "--report", "report.json", "--log", LOG, "--quiet"]
    place = [*family.place(platform), *shared, "--freq", str(mhz), "--timing-allow-fail"]
    pack = family.pack(platform)
    prepared = _read_netlist(board, netlist)

    def make(folder: Path) -> None:
        (folder / "top.json").write_bytes(prepared)
        shutil.copy(netlist / family.constraints, folder)
        best = 0.0
        for seed in range(1, SEEDS + 1):
            report(PLACING, seed - 1, seed)
            try:
                run([*place, "--seed", str(seed)], folder, "nextpnr")
            except CheckError:
                _require_fit(_read_log(folder))
                raise
            best = max(best, _fmax(folder))
            report(PLACING, seed, seed)
            if not NEAR_MISS * mhz <= best < mhz:
                break
        if best < mhz:
            cause = f"{mhz:.2f} MHz needed, {best:.2f} reached, {mhz - best:.2f} short"
            raise CheckError(f"timing is not met ({cause}); the paths are in {folder / LOG}")
        family.check_routing(folder)
        run(pack, folder, "packing the bitstream")

    inputs = [netlist.name, hashlib.sha256(prepared).hexdigest(), *place[1:], *pack[1:]]
    return cached("bitstreams", inputs, make)


def _bitstream(chosen: Design, routed: Path) -> bytes:
    family, address = chosen.board.family, chosen.spec.flash_address
    bitstream = (routed / family.bitstream).read_bytes()
    if not family.own_flash and len(bitstream) > address:
        raise ValueError(f"the bitstream reaches past flash address {address:#x}")
    if family.raw_bitstream:
        return bitstream.ljust(address, b"\xff") + chosen.container
    return bitstream


def build_design(
    chosen: Design, folder: str | Path, report: Report = quiet, force: bool = False
) -> tuple[Build, bytes]:
    """The build and its bitstream, which another build may by now have replaced in `folder`.

    Nothing in `folder` is touched until there is a bitstream that meets timing.
    """
    board, spec, folder = chosen.board, chosen.spec, Path(folder)
    kept = (LOG, *board.family.kept)
    check_folder(folder, (MODEL, FLASH, *kept, board.family.bitstream), force)
    with naming_old_files(folder, ValueError), explain_phrase_capacity(chosen.model, board.engine):
        routed = _route(board, spec, synthesise(board, spec, report), report)
        bitstream = _bitstream(chosen, routed)
    files = {name: (routed / name).read_bytes() for name in kept}
    chosen.save(folder, force, files | {board.family.bitstream: bitstream})
    return _figures(chosen, routed, folder), bitstream


def _figures(chosen: Design, routed: Path, folder: Path) -> Build:
    board, spec = chosen.board, chosen.spec
    used = usage(_read_log(routed))
    counts = {
        name: sum(used[cell][0] for cell in cells) for name, cells in board.family.resources.items()
    }
    image = compile_image(chosen.model, spec.engine)
    return Build(
        bitstream=folder / board.family.bitstream,
        model=folder / FLASH,
        model_address=spec.flash_address,
        board=board.name,
        lanes=spec.engine.lanes,
        clock_mhz=round(spec.clock / 1e6, 3),
        clock_tolerance=board.family.tolerance,
        fmax_mhz=round(_fmax(routed), 2),
        sample_rate=round(spec.sample_rate, 1),
        network_cycles=image.network_cycles,
        result_cycles=image.result_cycles,
        mode=chosen.model.mode,
        size=image.size,
        **counts,
    )


def build(
    model: AnyModel,
    board: str | Board,
    folder: str | Path,
    report: Report = quiet,
    *,
    force: bool = False,
    **options: Any,
) -> Build:
    """A bitstream, with the options of `design`. Raises CheckError on a missed clock or no fit."""
    require_microphone(options.get("mic"), options.get("actions"))
    with naming_old_files(Path(folder)):
        chosen = design(model, board, **options)
    return build_design(chosen, folder, report, force)[0]
