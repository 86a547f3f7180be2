"""The one way that files are written: whole or not at all, and never over someone else's."""

import errno
import os
import re
import secrets
import signal
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

# Tells, from its content, whether a file is this kind of output of this or an earlier release.
Ours = Callable[[Path], bool]
HEAD_BYTES = 4096


def head(path: Path) -> bytes:
    """The start of a file, which is where most kinds of output can be recognised."""
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def is_model_file(path: Path) -> bool:
    """Check the magic number and the 32-bit version after it, which no text file has."""
    return re.match(rb"scalynet.\0\0\0", head(path), re.DOTALL) is not None


def check_outputs(paths: Iterable[str | Path], ours: Ours, force: bool = False) -> None:
    """Refuse now what `write_outputs` would refuse, so that no long work is wasted.

    An empty file may be replaced, since nothing is lost with it.
    """
    foreign = []
    for path in map(Path, paths):
        if path.is_dir():
            raise ValueError(f"{path}: a folder, where a file's name is needed")
        if path.exists() and not path.is_file():
            raise ValueError(f"{path}: not an ordinary file")
        if path.exists() and not force and path.stat().st_size and not ours(path):
            foreign.append(str(path))
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        with _attribute_errors_to(path):
            tempfile.TemporaryFile(dir=folder).close()
    if foreign:
        raise ValueError(
            f"{', '.join(foreign)}: already there, and not an earlier output of this kind; "
            "choose another name, or give --force to replace it"
        )


def write_outputs(
    files: Mapping[Path, bytes], ours: Ours, force: bool = False, stale: Iterable[Path] = ()
) -> None:
    """Write all of `files` or none, and delete the `stale` paths that `ours` recognises.

    `force` allows overwriting a foreign file. It never deletes a foreign `stale` path.
    """
    check_outputs(files, ours, force)
    replace_files(files, [path for path in stale if path.is_file() and ours(path)])


def write_output(path: str | Path, data: bytes, ours: Ours, force: bool = False) -> None:
    write_outputs({Path(path): data}, ours, force)


def write_atomically(path: str | Path, data: bytes) -> None:
    """Replace a file, whoever wrote it. An interruption leaves the earlier one intact."""
    replace_files({Path(path): data})


def replace_files(files: Mapping[Path, bytes], stale: Iterable[Path] = ()) -> None:
    """Write `files` and delete the other `stale` paths as one transaction, whoever wrote them.

    All data is staged in temporary files first, so a full disk or a file size limit changes
    nothing. The commit only renames, defers termination signals, and rolls back on an error.
    """
    deleted = [path for path in dict.fromkeys(stale) if path not in files]
    staged = {path: _make_temporary_path(path, "partial") for path in files}
    with ExitStack() as cleanup:
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            cleanup.callback(staged[path].unlink, missing_ok=True)
            with _attribute_errors_to(path):
                staged[path].write_bytes(data)
        with _defer_signals():
            _commit_files(staged, deleted)


def _commit_files(staged: Mapping[Path, Path], deleted: list[Path]) -> None:
    """Rename each temporary file in `staged` to its key, and delete the paths in `deleted`.

    Every old file is moved to a backup before any new one appears, so not even SIGKILL leaves
    a mix. The first key is the last to go and the first to appear, which suits a manifest.
    """
    targets = [*staged, *deleted]
    is_single_rename = len(targets) == 1 and not deleted  # atomic, so it needs no backup
    existing = [] if is_single_rename else list(filter(os.path.lexists, reversed(targets)))
    backups = {path: _make_temporary_path(path, "backup") for path in existing}
    with ExitStack() as rollback:
        for path, backup in backups.items():
            if path.is_dir():
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
            with _attribute_errors_to(path):
                os.replace(path, backup)
            rollback.callback(os.replace, backup, path)
        for path, temporary in staged.items():
            with _attribute_errors_to(path):
                os.replace(temporary, path)
            rollback.callback(path.unlink)
        rollback.pop_all()
    for backup in backups.values():
        backup.unlink()


def _make_temporary_path(path: Path, suffix: str) -> Path:
    return path.with_name(f".{secrets.token_hex(8)}.{suffix}")


@contextmanager
def _attribute_errors_to(path: Path) -> Iterator[None]:
    """Make an OSError name `path` instead of a temporary file."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


@contextmanager
def _defer_signals() -> Iterator[None]:
    """Deliver SIGINT and SIGTERM after the block. Only the main thread can set handlers."""
    with ExitStack() as pending, ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():
            for number in filter(_has_python_handler, (signal.SIGINT, signal.SIGTERM)):
                previous = signal.signal(
                    number, lambda received, _: pending.callback(signal.raise_signal, received)
                )
                handlers.callback(signal.signal, number, previous)
        yield


def _has_python_handler(number: int) -> bool:
    """A handler that was installed from C cannot be restored."""
    return signal.getsignal(number) is not None
