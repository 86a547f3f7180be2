"""The `scalynet` program: finds the commands, and turns errors into one line and a status."""

import atexit
import gc
import importlib
import io
import pkgutil
import sys
import warnings
from typing import Annotated

import typer

from ..audio.text import printable
from ..common.processes import ending_on_sigterm
from . import commands

# The extra that installs each optional library.
EXTRAS = {
    "amaranth_boards": "boards",
    "anyascii": "train",
    "apycula": "boards",
    "cocotb": "cocotb",
    "cocotb_tools": "cocotb",
    "da4ml": "peers",
    "dask": "dask",
    "distributed": "dask",
    "dtaidistance": "studies",
    "hmmlearn": "studies",
    "jax": "train",
    "matplotlib": "plot",
    "optax": "train",
    "pocketsphinx": "peers",
    "pvporcupine": "peers",
    "pymicro_wakeword": "peers",
    "scipy": "train",
    "serial": "boards",
    "sklearn": "studies",
    "sounddevice": "live",
    "unicode_rbnf": "train",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"scalynet {version('scalynet')}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Type or record a few words, get an FPGA that recognises them."""


def application() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_program)
    for module in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{module.name}").command
        app.command(module.name)(command)
    return app


def _explain(error: Exception) -> tuple[str, int]:
    """The message and exit status for an error that is not a fault of ours."""
    from ..model.errors import CheckError

    match error:
        case CheckError():
            return str(error), 1
        case ModuleNotFoundError(name=str(name)):
            extra = EXTRAS.get(name.partition(".")[0], "all")
            return f'{name} is missing: in scalynet\'s folder, run pip install ".[{extra}]"', 2
        case OSError(filename=name, strerror=cause) if name and cause:
            return f"{printable(name)}: {cause}", 2
        case OSError() | ValueError():
            return str(error), 2
    raise error


def _collect_seldom() -> None:
    """Libraries make many objects that last. Searching those for garbage would take 0.3 s."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # the process is ours
        _collect_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label may be outside the output's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with ending_on_sigterm():
            application()(arguments, prog_name="scalynet")
    except Exception as error:
        message, status = _explain(error)
        warnings.simplefilter("ignore")  # Amaranth would list the blocks that were never built
        lines = f"scalynet: {message}".replace("\r\n", "\n").expandtabs().split("\n")
        print(*map(printable, lines), sep="\n", file=sys.stderr)
        sys.exit(status)
