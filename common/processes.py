"""Ending the program on SIGTERM together with every process that it started."""

import atexit
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

TERMINATED = 128 + signal.SIGTERM  # the exit status, as a shell gives it
PATIENCE = 5.0  # seconds for the program to clean up
_sweeping = threading.Lock()


def end_descendants(kill: bool = False) -> None:
    """They are all stopped first, so that none can start another and leave it an orphan."""
    stopped: set[psutil.Process] = set()
    with _sweeping:
        while found := set(psutil.Process().children(recursive=True)) - stopped:
            stopped |= found
            for process in found:
                with suppress(psutil.Error):
                    process.suspend()
        for process in stopped:
            with suppress(psutil.Error):
                process.kill() if kill else process.terminate()
                process.resume()


def _keep_ending() -> None:
    """While the program unwinds, its pools may start their next tool or replace a worker."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        time.sleep(0.1)
        end_descendants()
    end_descendants(kill=True)
    os._exit(TERMINATED)


def _terminate(*_: object) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)  # children would inherit SIG_IGN
    end_descendants()
    atexit.register(end_descendants)
    threading.Thread(target=_keep_ending, daemon=True).start()
    raise SystemExit(TERMINATED)


@contextmanager
def ending_on_sigterm() -> Iterator[None]:
    """SIGTERM ends all descendants and raises SystemExit, so that temporary files are removed."""
    if threading.current_thread() is not threading.main_thread():  # only it may take signals
        yield
        return
    before = signal.signal(signal.SIGTERM, _terminate)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGTERM) is _terminate:
            signal.signal(signal.SIGTERM, before)
