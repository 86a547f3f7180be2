"""A build's folder: which of its files are ours, and writing them together.

`build` is also where Amaranth puts its own top.bin and top.bit, so each file is judged by itself.
Bitstreams have no room for a signature, so a file is ours only if the manifest has its digest.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..common.cache import locked
from ..common.files import Ours, check_outputs, write_outputs
from ..model.errors import CheckError

SETTINGS, MODEL, FLASH, LOG = "design.json", "design.scaly", "model.bin", "nextpnr.log"
DIGESTS = "sha256"  # the key under which SETTINGS lists the files that were written beside it
OUTPUT_NAMES = (MODEL, FLASH, LOG, "top.asc", "top.bin", "top.bit", "top.fs")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _settings(folder: Path) -> dict[str, Any]:
    """What an earlier build recorded, if there was one."""
    with suppress(OSError, ValueError):
        found = json.loads((folder / SETTINGS).read_bytes())
        if isinstance(found, dict) and {"engine", "flash_address", "push_to_talk"} <= set(found):
            return found
    return {}


def _ours(folder: Path) -> Ours:
    settings = _settings(folder)

    def ours(path: Path) -> bool:
        if path.name == SETTINGS:
            return bool(settings)
        return _digest(path.read_bytes()) in settings.get(DIGESTS, ())

    return ours


def _read_own_files(directory: Path) -> dict[str, bytes]:
    """The earlier build's files, without the manifest. A copy under another name is the user's."""
    ours = _ours(directory)
    paths = (directory / name for name in OUTPUT_NAMES)
    return {path.name: path.read_bytes() for path in paths if path.is_file() and ours(path)}


def _write_build(
    directory: Path,
    settings: Mapping[str, Any],
    files: Mapping[str, bytes],
    earlier: Mapping[str, bytes],
    force: bool,
) -> None:
    """Replace the `earlier` files with `files` and their manifest, in one transaction."""
    manifest = {**settings, DIGESTS: sorted(set(map(_digest, files.values())))}
    named = {SETTINGS: json.dumps(manifest, indent=2).encode(), **files}
    outputs = {directory / name: data for name, data in named.items()}
    write_outputs(outputs, _ours(directory), force, [directory / name for name in earlier])


def check_folder(folder: Path, names: Iterable[str], force: bool) -> None:
    """Refuse now what `write_folder` would refuse."""
    with locked(folder):
        check_outputs([folder / name for name in (SETTINGS, *names)], _ours(folder), force)


def write_folder(
    folder: Path, settings: Mapping[str, Any], files: Mapping[str, bytes], force: bool
) -> None:
    """Replace the earlier build. Its other files stay only if it is of the very same design."""
    with locked(folder):
        earlier, recorded = _read_own_files(folder), _settings(folder)
        is_same = settings.items() <= recorded.items() and files.items() <= earlier.items()
        _write_build(folder, settings, {**earlier, **files} if is_same else files, earlier, force)


def write_flash(folder: Path, packed: bytes, force: bool) -> None:
    """Give the simulated board in this folder another model."""
    with locked(folder):
        earlier = _read_own_files(folder)
        _write_build(folder, _settings(folder), earlier | {FLASH: packed}, earlier, force)


@contextmanager
def naming_old_files(folder: Path, *errors: type[Exception]) -> Iterator[None]:
    """Make a failed check, or one of `errors`, say so if it leaves an earlier build in place."""
    try:
        yield
    except (CheckError, *errors) as error:
        if _settings(folder):
            error.args = (f"{error}\nThe files in {folder} are old: they are an earlier build's.",)
        raise
