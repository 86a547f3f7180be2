import subprocess
import sys
import time

import psutil
import pytest

# Workers, and a pool of threads whose tools have children of their own, as a compiler has.
PROGRAM = """
import subprocess, tempfile, time
from concurrent.futures import ThreadPoolExecutor
from joblib import Parallel, delayed
from scalynet.cli import main

def work(*_, **__):
    with tempfile.TemporaryDirectory(dir="."), ThreadPoolExecutor(1) as pool:
        for _ in range(3):
            pool.submit(subprocess.run, ["sh", "-c", "sleep 60; true"])
        jobs = [delayed(time.sleep)(seconds) for seconds in (0, 60, 60)]
        for _ in Parallel(2, batch_size=1, return_as="generator")(jobs):
            print("started", flush=True)

main.application = lambda: work
main.main([])
"""


def running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_sigterm_leaves_no_process_and_no_temporary_file(tmp_path):
    command = [sys.executable, "-c", PROGRAM]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as program:
        assert program.stdout.readline() == b"started\n"
        started = psutil.Process(program.pid).children(recursive=True)
        assert "sleep" in [process.name() for process in started] and len(started) >= 4
        program.terminate()
        program.communicate(timeout=30)  # until every process that has its output has ended
    deadline = time.monotonic() + 10
    while any(map(running, started)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert (program.returncode, list(filter(running, started))) == (143, [])
    assert list(tmp_path.iterdir()) == []
