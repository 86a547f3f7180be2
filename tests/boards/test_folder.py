"""A build replaces its own earlier files, and no others."""

import json
import os
import resource

import pytest
from board_bench import MODEL, OTHER
from scalynet.boards import folder
from scalynet.boards.build import build
from scalynet.boards.design import design, read_spec
from scalynet.model.formats.storage import encode

BOARDS = ("icebreaker", "ulx3s", "tangnano9k")
# A user's own file of each name, as much like ours as another design's would be.
THEIRS = [
    ("icebreaker", "design.json", b'{"engine": "mine"}'),
    ("icebreaker", "design.scaly", encode(OTHER)),
    ("icebreaker", "model.bin", bytes(range(256)) * 8),
    ("icebreaker", "nextpnr.log", b"Info: blinky"),
    ("icebreaker", "top.asc", b".comment from next-pnr\nblinky"),
    ("icebreaker", "top.bin", b"\xff\0\0\xff blinky"),
    ("icebreaker", "model.bin", design(OTHER, "icebreaker").container),
    ("ulx3s", "top.bit", b"\xff\0Part: LFE5U-25F blinky"),
    ("tangnano9k", "top.fs", b"1" * 200),
]


@pytest.fixture
def out(tools, tmp_path, monkeypatch):
    tools += [100] * 8
    monkeypatch.chdir(tmp_path)
    (tmp_path / "build").mkdir()
    return tmp_path / "build"


def contents(out):
    return {path.name: path.read_bytes() for path in out.iterdir()}


@pytest.mark.parametrize("before", ["nothing", "a build"])
@pytest.mark.parametrize(("board", "name", "data"), THEIRS, ids=[row[1] for row in THEIRS])
def test_a_users_file_is_kept_unless_forced(out, tools, before, board, name, data):
    if before != "nothing":
        build(MODEL, board, out)
    (out / name).write_bytes(data)
    found, runs = contents(out), len(tools)
    with pytest.raises(ValueError, match=f"{name}.*--force"):
        build(MODEL, board, out, clock_mhz=40)
    assert (contents(out), len(tools)) == (found, runs)
    build(MODEL, board, out, force=True)
    assert (out / name).read_bytes() != data


@pytest.mark.parametrize("board", BOARDS)
def test_files_without_digests_need_force_whatever_their_modification_times(out, board):
    build(MODEL, board, out)
    settings = json.loads((out / "design.json").read_bytes())
    del settings[folder.DIGESTS]
    (out / "design.json").write_text(json.dumps(settings))
    for path in out.iterdir():
        os.utime(path, (1e9, 1e9))
    assert read_spec(out).board == board
    with pytest.raises(ValueError, match=r"design\.scaly.*model\.bin.*top\..*--force"):
        build(OTHER, board, out)
    build(OTHER, board, out, force=True)
    assert (out / "design.scaly").read_bytes() == encode(OTHER)


def test_boards_can_take_turns_in_one_folder_and_other_files_stay(out):
    (out / "top.v").write_text("mine")
    for clock in (40, 50):
        for board in BOARDS:
            build(MODEL, board, out, clock_mhz=clock)
            design(OTHER, board).save(out)
            assert read_spec(out).board == board
    assert (out / "top.v").read_text() == "mine"


def test_a_stale_bitstream_is_deleted_and_a_copy_of_it_is_kept(out):
    bitstream = build(MODEL, "icebreaker", out).bitstream.read_bytes()
    (out / "top.bin.saved").write_bytes(bitstream)
    design(MODEL, "icebreaker").save(out)
    assert (out / "top.bin").read_bytes() == bitstream  # the design is the same
    build(MODEL, "ulx3s", out)
    assert {path.name for path in out.glob("top.*")} == {"top.bit", "top.bin.saved"}
    design(OTHER, "ulx3s").save(out)
    assert set(contents(out)) == {"design.json", "design.scaly", "model.bin", "top.bin.saved"}


def test_a_persisted_model_is_recorded_in_the_manifest(out):
    build(MODEL, "icebreaker", out)
    folder.write_flash(out, design(OTHER, "icebreaker").container, force=False)
    built = build(MODEL, "icebreaker", out)
    assert built.model.read_bytes() == design(MODEL, "icebreaker").container


def test_a_file_size_limit_leaves_the_earlier_build_whole(out):
    build(MODEL, "icebreaker", out)
    before, limits = contents(out), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))  # only top.bin is larger
    try:
        with pytest.raises(OSError, match=r"top\.bin"):
            build(OTHER, "icebreaker", out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(out) == before


@pytest.mark.parametrize(
    "command", [("build",), ("flash", "--dry-run"), ("flash", "--port", "sim://build")]
)
def test_each_command_takes_force(cli, out, command):
    (out / "model.bin").write_text("mine")
    status, _, error = cli(*command, "commands", "--board", "icebreaker")
    assert (status, contents(out)) == (2, {"model.bin": b"mine"})
    assert "--force" in error
    assert cli(*command, "commands", "--board", "icebreaker", "--force")[0] == 0
