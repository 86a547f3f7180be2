"""Running what an export holds."""

import subprocess


def bench(files, *flags):
    program = files.testbench.with_name("bench")
    subprocess.run(["iverilog", "-o", program, *flags, files.testbench, *files.sources], check=True)
    return subprocess.run(["vvp", program], capture_output=True, text=True)


def lint(source, *flags):
    command = ["verilator", "--lint-only", "-Wall", "--language", "1364-2005", *flags, source]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
