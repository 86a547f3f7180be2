"""Running the pip-installed FPGA tools and others."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from ..model.errors import CheckError


def yowasp(tool: str) -> list[str]:
    """The command for a YoWASP tool, such as "yosys". It needs nothing on the PATH.

    These tools do not see the system's temporary folder, so give them relative paths.
    """
    for entry in metadata.entry_points(group="console_scripts", name=f"yowasp-{tool}"):
        return [sys.executable, "-c", f"import {entry.module} as tool; tool.{entry.attr}()"]
    raise ValueError(f'{tool} is missing: in scalynet\'s folder, run pip install ".[boards]"')


def require(program: str, remedy: str) -> str:
    """The path of a program that pip does not install."""
    if path := shutil.which(program):
        return path
    raise ValueError(f"{program} is missing: {remedy}")


def failure(name: str, output: str) -> CheckError:
    return CheckError("\n".join([f"{name} failed:", *output.splitlines()[-20:]]))


def run(command: Sequence[str | Path], folder: Path, name: str) -> str:
    """Run a tool in `folder`, and give its output. If it fails, raise its last lines."""
    done = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if done.returncode:
        raise failure(name, done.stdout)
    return done.stdout


def yosys(script: str, folder: Path) -> str:
    """Run Yosys commands in `folder`, and give the log."""
    (folder / "script.ys").write_text(script, encoding="utf-8")
    return run([*yowasp("yosys"), "script.ys"], folder, "Yosys")
