"""scalynet as users install it: outside the checkout, from a wheel and from git."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, cwd, **options):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_make_shows_the_checkout_to_tools_that_only_read_the_path(tmp_path):
    for name in ("Makefile", "pyproject.toml", *(x.parent.name for x in ROOT.glob("*/py.typed"))):
        (tmp_path / name).symlink_to(ROOT / name)
    run(sys.executable, "-m", "venv", "--without-pip", ".venv", cwd=tmp_path)
    run("make", ".venv/links", cwd=tmp_path)
    code = "import sys; print(*sys.path, sep='\\n')"
    path = run(tmp_path / ".venv/bin/python", "-Ic", code, cwd=tmp_path).splitlines()
    found = {
        x.parent.resolve() for folder in path for x in Path(folder).glob("scalynet/*/py.typed")
    }
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    folders = project["tool"]["setuptools"]["package-dir"].values()
    assert found == {(ROOT / folder).resolve() for folder in folders}


@pytest.mark.slow
def test_a_wheel_from_git_holds_every_file_and_runs(tmp_path):
    pip = (sys.executable, "-m", "pip")
    run(*pip, "wheel", "--no-deps", f"git+{ROOT.as_uri()}", cwd=tmp_path)
    run(*pip, "install", "--no-deps", "--target", "site", *tmp_path.glob("*.whl"), cwd=tmp_path)
    package = tmp_path / "site" / "scalynet"
    folders = [path.name for path in package.iterdir()]
    tracked = run("git", "ls-tree", "-r", "--name-only", "HEAD", *folders, cwd=ROOT).splitlines()
    assert len(folders) == 9
    assert [name for name in tracked if not (package / name).exists()] == []

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(package.parent)}
        return run(sys.executable, *arguments, cwd=tmp_path, env=environment)

    def scalynet(*arguments):
        return json.loads(python("-m", "scalynet.cli", *arguments, "--json"))

    assert str(package) in python("-c", "import scalynet.model as m; print(m.__file__)")
    assert scalynet("demo")["words"] >= 4
    assert (tmp_path / scalynet("verilog", "commands-fast", "-o", "core")["testbench"]).exists()
    board = ("--board", "icebreaker", "--mic", "inmp441", "--minimal")
    assert (tmp_path / scalynet("build", "commands", *board, "-o", "out")["bitstream"]).exists()
