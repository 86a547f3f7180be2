"""Plants one fault at a time in a copy of hdl/, and checks that the tests catch it.

`make faults` runs all of them. `python tests/faults.py endpoint: bus:` runs those whose names
contain one of the arguments.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]
FAULTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
QUICK_MARKERS = "not slow and not real_data and not extended"
TESTS_FAILED = 1  # pytest's exit status; any other nonzero status means that the tests never ran
# Tracebacks and assertion diffs of long arrays can take longer than the test itself.
PYTEST = [sys.executable, "-m", "pytest", "-qx", "-rf", "--tb=no", "--assert=plain"]
PYTEST += ["-p", "no:cacheprovider"]


def find_failing_test(tests, fault=None):
    """The ID of the first test that fails with `fault` planted, or None if all of `tests` pass.

    A slow test runs only if it is named by its ID. An error outside a test raises RuntimeError.
    """
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(ROOT / "hdl", Path(scratch, "scalynet", "hdl"))
        if fault:
            path = copy / fault["file"]
            source = path.read_text("utf-8")
            if (count := source.count(fault["right"])) != 1:
                raise RuntimeError(f"{fault['file']} has {count} matches of {fault['right']!r}")
            path.write_text(source.replace(fault["right"], fault["wrong"]), "utf-8")
        markers = "" if all("::" in test for test in tests) else QUICK_MARKERS
        paths = os.pathsep.join(filter(None, [scratch, os.environ.get("PYTHONPATH")]))
        process = subprocess.run(
            [*PYTEST, "-m", markers, "--basetemp", Path(scratch, "pytest"), *tests],
            cwd=ROOT,
            env=os.environ | {"PYTHONPATH": paths},
            capture_output=True,
            text=True,
        )
    if process.returncode == 0:
        return None
    failure = re.search(r"^FAILED (.+?)(?: - .*)?$", process.stdout, re.M)
    if process.returncode != TESTS_FAILED or not failure:
        raise RuntimeError(f"pytest could not run {tests}: {process.stdout}{process.stderr}")
    return failure[1]


def select_faults(patterns):
    """The faults whose names contain one of `patterns`. With no patterns, all faults."""
    if unmatched := [x for x in patterns if not any(x in name for name in FAULTS)]:
        raise ValueError(f"no fault's name contains {unmatched[0]!r}")
    return {name: x for name, x in FAULTS.items() if any(p in name for p in patterns or [""])}


def run_fault(name):
    """Print the outcome, and return the ID of the test that caught the fault, if any."""
    try:
        test = find_failing_test([FAULTS[name]["tests"]], FAULTS[name])
    except RuntimeError as error:
        print(f"ERROR   {name}: {error}", flush=True)
        return None
    print(f"caught  {name}  ({test})" if test else f"MISSED  {name}", flush=True)
    return test


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="substrings of the faults' names")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="faults to run at once")
    arguments = parser.parse_args()
    try:
        faults = select_faults(arguments.patterns)
    except ValueError as error:
        parser.error(str(error))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        failing_tests = list(filter(None, pool.map(run_fault, faults)))
    # Only the tests that caught a fault need a control run.
    if failing_tests and (test := find_failing_test(sorted(set(failing_tests)))):
        sys.exit(f"{test} also fails with no fault planted")
    print(f"{len(failing_tests)} of {len(faults)} faults caught")
    sys.exit(len(failing_tests) < len(faults))


if __name__ == "__main__":
    main()
