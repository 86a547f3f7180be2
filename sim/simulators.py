"""The simulators, each as a function from a probe's program to its events."""

import ctypes
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..boards.tools import failure, require, run
from ..common.cache import cached
from ..common.progress import Report, quiet
from ..model.errors import CheckError
from .compiler import compile_cxxrtl, compile_native
from .probe import PATIENCE, Probe

SIMULATORS = ("native", "cxxrtl", "icarus", "verilator")
DRIVER = Path(__file__).with_name("probe.cc")
STUCK = f"the gateware took no input for {PATIENCE:,} cycles"


@dataclass(frozen=True)
class Run:
    """`stalls` is the percentage of cycles in which input is withheld and output refused."""

    program: NDArray[np.uint32]
    room: int  # for events; a block that makes more is cut off there
    stalls: int = 0
    seed: int = 0
    dump: Path | None = None  # for a VCD of all signals, from a simulator that `dumps`


Simulator = Callable[[Run], NDArray[np.uint32]]


def simulator(probe: Probe, name: str, dumps: bool = False, report: Report = quiet) -> Simulator:
    """Build the probe, or find it in the cache. Several threads may call the result at once.

    The native simulator keeps no signal that it does not need, so CXXRTL `dumps` in its place.
    """
    if name not in SIMULATORS:
        raise ValueError(f"the simulator must be one of {', '.join(SIMULATORS)}, not {name!r}")
    if name in ("icarus", "verilator"):
        return _cocotb(probe, name, dumps, report)
    if name == "cxxrtl" or dumps:
        return _compiled(probe, compile_cxxrtl(probe, DRIVER, dumps, report))
    return _compiled(probe, compile_native(probe, DRIVER, report))


def _compiled(probe: Probe, library: ctypes.CDLL) -> Simulator:
    native = library.run
    array = (np.ctypeslib.ndpointer(np.uint32, flags="C"), ctypes.c_int64)
    native.argtypes = (*array, *array, *[ctypes.c_uint32] * 4, ctypes.c_char_p)
    native.restype = ctypes.c_int64

    def simulate(job: Run) -> NDArray[np.uint32]:
        events = np.empty((job.room + 1, probe.event_words), np.uint32)
        settings = (probe.event_words, job.stalls, job.seed, PATIENCE, os.fsencode(job.dump or ""))
        count = native(job.program, len(job.program), events, job.room, *settings)
        if count < 0:
            raise CheckError(STUCK)
        return events[:count]

    return simulate


def _cocotb(probe: Probe, name: str, dumps: bool, report: Report) -> Simulator:
    from unittest.mock import patch

    import cocotb
    from amaranth.back import verilog
    from cocotb_tools.runner import get_runner

    program = "iverilog" if name == "icarus" else name
    path = require(program, f"install it with `conda install -c conda-forge {program}`")
    source = verilog.convert(probe, emit_src=False)
    if name == "icarus":
        # As SystemVerilog, cocotb's default, `always @*` blocks do not run at time 0.
        flags = ["-g2005"]
        if dumps:
            dump = 'initial begin $dumpfile("dump.vcd"); $dumpvars(0, top); end'
            source += f"module dump; {dump} endmodule\n"
            flags += ["-s", "dump"]
    else:
        flags = ["-O3", "-Wno-fatal", "-Wno-lint", "-Wno-style"]
    waves = name == "verilator" and dumps

    def make(folder: Path) -> None:
        report(f"Compiling for {name}", 0, 1)
        (folder / "top.v").write_text("`timescale 1ns / 1ps\n" + source, encoding="utf-8")
        try:
            get_runner(name).build(
                sources=[folder / "top.v"],
                hdl_toplevel="top",
                build_dir=folder,
                build_args=flags,
                waves=waves,
                log_file=folder / "build.log",
            )
        except RuntimeError as error:
            log = (folder / "build.log").read_text(encoding="utf-8")
            raise failure(f"the {name} build", log) from error
        report(f"Compiling for {name}", 1, 1)

    version = run([path, "-V"], Path.cwd(), program).splitlines()[0]
    tools = [path, version, cocotb.__file__, cocotb.__version__]
    build = cached(name, [source, *flags, str(waves), *tools], make)

    def simulate(job: Run) -> NDArray[np.uint32]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            np.savez(folder / "run.npz", program=job.program, stalls=job.stalls, seed=job.seed)
            runner = get_runner(name)
            with ExitStack() as stack:
                stack.enter_context(suppress(RuntimeError, SystemExit))  # a failed bench
                if dumps and name == "icarus":  # the runner itself offers only FST
                    stack.enter_context(patch.dict(os.environ, SIM_CMD_SUFFIX="-vcd"))
                runner.test(
                    test_module=f"{__package__}.bench",
                    hdl_toplevel="top",
                    hdl_toplevel_lang="verilog",
                    build_dir=build,
                    test_dir=folder,
                    waves=waves,
                    log_file=folder / "run.log",
                )
            if not (folder / "events.npy").exists():
                log = (folder / "run.log").read_text(encoding="utf-8")
                raise failure(f"the {name} bench", log)
            if job.dump:
                shutil.move(folder / "dump.vcd", job.dump)
            return np.load(folder / "events.npy")[: job.room]

    return simulate
