"""Folders that are slow to make, kept between runs."""

import hashlib
import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("SCALYNET_CACHE") or user_cache_path("scalynet")).absolute()


def _entry(kind: str, inputs: Sequence[str]) -> Path:
    digest = hashlib.sha256("\0".join(inputs).encode(errors="surrogatepass")).hexdigest()[:24]
    (cache_folder() / kind).mkdir(parents=True, exist_ok=True)
    return cache_folder() / kind / digest


def locked(folder: Path) -> FileLock:
    """A lock for a user's folder. Its file is in the cache, so nothing is left in that folder."""
    return FileLock(_entry("locks", [str(folder.resolve())]))


def cached(kind: str, inputs: Sequence[str], make: Callable[[Path], object]) -> Path:
    """A folder that `make` has filled, once, for these inputs.

    The inputs must hold all that the result depends on. A folder counts only when it is whole,
    and a second process waits for the first.
    """
    folder = _entry(kind, inputs)
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "whole").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            (folder / "whole").touch()
    return folder
