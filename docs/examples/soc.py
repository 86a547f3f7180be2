"""A LiteX SoC around the core, in which a RISC-V program loads a model and hears a recording.

`python soc.py core speech.wav` builds it in `soc/` and runs it in Verilator. `core` is a folder
from `scalynet verilog MODEL --bus wishbone`, and the program is soc.c.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from litex.build.generic_platform import Pins, Subsignal
from litex.build.io import CRG
from litex.build.sim import SimPlatform
from litex.soc.integration import export
from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect import wishbone
from migen import ClockSignal, Instance, ResetSignal, Signal
from scalynet.audio.recording import read

BASE, RAM_BYTES = 0x9000_0000, 1 << 21
UART = {"source_valid": 1, "source_ready": 1, "source_data": 8}
UART |= {"sink_valid": 1, "sink_ready": 1, "sink_data": 8}
BENCH = """`timescale 1ns / 1ps
module bench;
  reg clk = 0, done = 0;
  initial while (!done) #5 clk = !clk;
  wire valid;
  wire [7:0] data;
  soc soc (.sys_clk(clk), .serial_source_valid(valid), .serial_source_data(data),
           .serial_source_ready(1'b1), .serial_sink_valid(1'b0));
  always @(posedge clk) if (valid) if (data == 0) done <= 1; else $write("%c", data);
endmodule
"""


def add_scalynet(soc: SoCCore, source: Path) -> None:
    """All that an SoC of your own needs."""
    bus = wishbone.Interface(data_width=32, address_width=32, addressing="word")
    soc.bus.add_slave("scalynet", bus, SoCRegion(origin=BASE, size=64, cached=False))
    soc.irq.add("scalynet")
    irq = Signal()
    soc.comb += soc.cpu.interrupt[soc.irq.locs["scalynet"]].eq(irq)
    soc.platform.add_source(str(source))
    soc.specials += Instance(
        "scalynet",
        i_clk=ClockSignal(),
        i_rst=ResetSignal(),
        i_wb_cyc_i=bus.cyc,
        i_wb_stb_i=bus.stb,
        i_wb_we_i=bus.we,
        i_wb_adr_i=bus.adr[:4],
        i_wb_sel_i=bus.sel,
        i_wb_dat_i=bus.dat_w,
        o_wb_dat_o=bus.dat_r,
        o_wb_ack_o=bus.ack,
        o_irq=irq,
    )


def write_headers(soc: SoCCore, directory: Path) -> None:
    """The C headers that LiteX's `Builder` writes for an SoC with a BIOS."""
    headers = {
        "soc.h": export.get_soc_header(soc.constants),
        "mem.h": export.get_mem_header(soc.mem_regions),
        "csr.h": export.get_csr_header(soc.csr_regions, soc.constants, with_access_functions=False),
    }
    directory.mkdir(exist_ok=True)
    for name, text in headers.items():
        (directory / name).write_text(text)


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), cwd="soc", stdout=sys.stderr, check=True)


def main(core: Path, recording: Path) -> None:
    serial = ("serial", 0, *(Subsignal(name, Pins(width)) for name, width in UART.items()))
    platform = SimPlatform("SIM", [("sys_clk", 0, Pins(1)), serial])
    soc = SoCCore(
        platform,
        clk_freq=100e6,
        cpu_type="picorv32",
        cpu_variant="minimal",
        cpu_reset_address=SoCCore.mem_map["sram"],  # the program starts there, with no BIOS
        integrated_sram_size=RAM_BYTES,
        uart_name="sim",
        with_timer=False,
    )
    soc.crg = CRG(platform.request("sys_clk"))
    add_scalynet(soc, core / "scalynet.v")
    soc.finalize()

    # The core must hear a pause before a word, and after it.
    Path("soc").mkdir(exist_ok=True)
    samples = np.pad(read(recording), (9600, 16000), "edge")
    Path("soc/recording.inc").write_text(",".join(map(str, samples)))
    write_headers(soc, Path("soc/generated"))
    start = soc.bus.regions["sram"].origin
    flags = ["-march=rv32i", "-mabi=ilp32", "-O2", "-ffreestanding", "-nostdlib", "-oprogram.elf"]
    flags += [f"-Wl,-N,--no-relax,--no-warn-rwx-segments,--section-start=.init={start:#x}"]
    flags += ["-Wall", "-Werror"]
    run("riscv64-unknown-elf-gcc", *flags, "-I.", "-I", core, Path(__file__).with_suffix(".c"))
    run("riscv64-unknown-elf-objcopy", "-O", "binary", "program.elf", "program.bin")
    program = Path("soc/program.bin").read_bytes()
    if len(program) > RAM_BYTES - 1024:
        sys.exit("The recording is too long for the SoC's memory.")
    soc.sram.mem.init = np.frombuffer(program + bytes(-len(program) % 4), "<u4").tolist()

    verilog = platform.get_verilog(soc.get_fragment(), name="soc", regular_comb=False)
    files = {"soc.v": verilog.main_source, "bench.v": BENCH} | verilog.data_files
    for name, text in files.items():
        Path("soc", name).write_text(text)
    sources = ["bench.v", "soc.v", *(source[0] for source in platform.sources)]
    quiet = ["-Wno-fatal", "-Wno-lint", "-Wno-style", "-Wno-COMBDLY", "-Wno-INITIALDLY"]
    run("verilator", "--binary", "--top-module", "bench", *quiet, *sources)
    subprocess.run(["obj_dir/Vbench", "+verilator+quiet"], cwd="soc", check=True)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
