"""The benchmark's rows, and its clocks."""

import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ...audio.recording import SAMPLE_RATE, read
from ...boards.tools import run
from ...common.progress import Report
from ...sim.inputs import DEMO
from ..support.rows import Row

T = TypeVar("T")
REAL_TIME = "× real time per core"
PROGRAM = f"from {__name__.rsplit('.', 3)[0]}.cli.main import main; main()"
# A process's peak memory starts at its parent's, so a small process stands between the two.
_METER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
if status := subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode:
    sys.exit(status)
wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print("\\n" + json.dumps([wall, used.ru_utime + used.ru_stime, peak / 1e6]))
"""


@dataclass(frozen=True)
class Bench:
    """What each part of the benchmark gets. `folder` is for scratch files."""

    data: Path | None
    folder: Path
    quick: bool
    report: Report

    def corpus(self, name: str) -> Path:
        if self.data is None or not (self.data / name).exists():
            raise ValueError(f"needs --data with a folder that holds {name}")
        return self.data / name


@dataclass(frozen=True)
class Cost:
    """Seconds, with the CPU's counted over every thread and finished child."""

    wall: float
    cpu: float
    megabytes: float | None = None  # the peak of the largest process


def speech(seconds: float) -> NDArray[np.int16]:
    """The demo's words, one after another with no long pause."""
    return np.resize(read(DEMO), round(seconds * SAMPLE_RATE))


def _cpu() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def time_call(call: Callable[[], T]) -> tuple[T, Cost]:
    wall, cpu = time.perf_counter(), _cpu()
    result = call()
    return result, Cost(time.perf_counter() - wall, _cpu() - cpu)


def time_process(command: Sequence[str], name: str) -> Cost:
    """Raises CheckError if it fails."""
    printed = run([sys.executable, "-c", _METER, *command], Path.cwd(), name)
    return Cost(*json.loads(printed.splitlines()[-1]))


def time_command(*arguments: object) -> Cost:
    """Run `scalynet` in a process of its own."""
    command = [sys.executable, "-c", PROGRAM, *map(str, arguments)]
    return time_process(command, f"scalynet {arguments[0]}")


def typical(bench: Bench, measure: Callable[[], Cost]) -> Cost:
    """The median of several runs, after one that fills the caches."""
    costs = [measure() for _ in range(2 if bench.quick else 6)][1:]
    return sorted(costs, key=lambda cost: cost.wall)[len(costs) // 2]


def row(
    figure: str,
    value: float | None,
    unit: str,
    *,
    most: float | None = None,
    least: float | None = None,
    cost: Cost | None = None,
    note: str = "",
) -> Row:
    """A figure, with any target. Its margin over that is 1 or more if the target is met."""
    target = margin = None
    if most and value:
        target, margin = f"at most {most:,g}", most / value
    if least and value is not None:
        target, margin = f"at least {least:,g}", value / least
    return {
        "figure": figure,
        "value": value,
        "unit": unit,
        "target": target,
        "met": None if margin is None else margin >= 1,
        "margin": margin,
        "wall_seconds": cost and cost.wall,
        "cpu_seconds": cost and cost.cpu,
        "note": note,
    }
