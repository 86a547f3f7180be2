"""A set of files is replaced completely or not at all."""

import errno
import os
import resource
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from scalynet.common.files import replace_files, write_outputs

OLD = {"a": b"old a", "b": b"old b", "stale": b"old stale", "other": b"the user's"}
WRITTEN = {"a": b"new a", "added": b"new added", "b": b"new b" * 1000}
NEW = WRITTEN | {"other": OLD["other"]}
RENAME_COUNT = 6  # three backups and three new files


@pytest.fixture
def directory(tmp_path):
    for name, data in OLD.items():
        (tmp_path / name).write_bytes(data)
    return tmp_path


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


def replace_all(directory):
    stale = [directory / name for name in ("stale", "a", "absent")]
    replace_files({directory / name: data for name, data in WRITTEN.items()}, stale)


def hook_renames(monkeypatch, hook):
    """Call `hook` with the index of each rename, before that rename."""
    replace, indices = os.replace, iter(range(100))
    monkeypatch.setattr(os, "replace", lambda *paths: (hook(next(indices)), replace(*paths)))


def test_files_are_replaced_and_stale_files_deleted_from_any_thread(directory):
    ThreadPoolExecutor(1).submit(replace_all, directory).result()
    assert read_files(directory) == NEW


def test_a_file_size_limit_leaves_the_old_files(directory):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large") as raised:
            replace_all(directory)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.filename == str(directory / "b")
    assert read_files(directory) == OLD


@pytest.mark.parametrize("failing_index", range(RENAME_COUNT))
def test_a_failed_rename_is_rolled_back(directory, monkeypatch, failing_index):
    def fail_once(index):
        if index == failing_index:
            raise OSError(errno.ENOSPC, "No space left on device")

    hook_renames(monkeypatch, fail_once)
    with pytest.raises(OSError, match="No space"):
        replace_all(directory)
    assert read_files(directory) == OLD


def test_ctrl_c_is_delivered_after_the_commit(directory, monkeypatch):
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    hook_renames(monkeypatch, lambda _: signal.raise_signal(signal.SIGINT))
    try:
        with pytest.raises(KeyboardInterrupt):
            replace_all(directory)
    finally:
        assert signal.signal(signal.SIGINT, handler) is signal.default_int_handler
    assert read_files(directory) == NEW


def test_old_and_new_files_never_coexist(directory, monkeypatch):
    snapshots = []
    hook_renames(monkeypatch, lambda _: snapshots.append(read_files(directory)))
    replace_all(directory)
    assert len(snapshots) == RENAME_COUNT
    for files in snapshots:
        assert len({data[:3] for name, data in files.items() if name in (*WRITTEN, "stale")}) <= 1


def test_a_directory_is_never_replaced(directory):
    (directory / "added").mkdir()
    with pytest.raises(IsADirectoryError):
        replace_all(directory)
    assert read_files(directory) == OLD


def test_a_foreign_stale_file_is_kept_even_with_force(directory):
    stale = [directory / "stale", directory / "other"]
    write_outputs(
        {directory / "a": b"new a"},
        lambda path: path.read_bytes().startswith(b"old"),
        force=True,
        stale=stale,
    )
    assert read_files(directory) == {"a": b"new a", "b": OLD["b"], "other": OLD["other"]}
