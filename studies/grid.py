"""Grid files: the shapes that a sweep trains, and how hard. See docs/results/sweeps.md."""

import itertools
import math
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from ..audio.text import read_text
from ..model.errors import require_range
from ..model.shape import MAX_LAYERS, LayerSpec
from ..training.spec import MAX_BYTES, Shape, parse_shape
from ..training.spec import _settings as settings

GRIDS = Path(__file__).with_name("grids")
MAX_SHAPES = 1000
DRAWS = 200_000


@dataclass(frozen=True)
class Grid:
    """Each shape is fitted to `draws` inputs, drawn from about `copies` copies of each take."""

    shapes: tuple[Shape, ...]
    draws: int = DRAWS
    copies: int = 3

    def __post_init__(self) -> None:
        require_range("the number of shapes", len(self.shapes), 1, MAX_SHAPES)
        require_range("draws", self.draws, 256, 1_000_000_000)
        require_range("copies", self.copies, 1, 1000)


def _shapes(table: Mapping[str, Any]) -> Iterator[Shape]:
    """Every combination of the table's lists."""
    known = ("frames", "depth", *(field.name for field in fields(LayerSpec)))
    given = settings(table, known, "frames")
    lists = {key: value if isinstance(value, list) else [value] for key, value in given.items()}
    if empty := [key for key, values in lists.items() if not values]:
        raise ValueError(f"the list for {empty[0]} is empty")
    if (count := math.prod(map(len, lists.values()))) > MAX_SHAPES:
        raise ValueError(f"{count:,} shapes, and the limit is {MAX_SHAPES:,}")
    for values in itertools.product(*lists.values()):
        layer = dict(zip(lists, values, strict=True))
        where = ", ".join(f"{key} = {x!r:.20}" for key, x in layer.items())
        frames, depth = layer.pop("frames"), layer.pop("depth", 1)
        try:
            require_range("depth", depth, 0, MAX_LAYERS - 1)
            yield parse_shape({"frames": frames, "layer": [layer] * depth})
        except ValueError as error:
            raise ValueError(f"with {where}: {error}") from error


def parse_grid(table: Mapping[str, Any]) -> Grid:
    """From `{"draws": 100_000, "network": [{"frames": [8, 16], "width": 32}]}`."""
    given = settings(table, ("draws", "copies", "network"), "network")
    networks = given.pop("network")
    if not isinstance(networks, list) or not all(isinstance(one, dict) for one in networks):
        raise ValueError("start each network with [[network]], in double brackets")
    shapes: dict[Shape, None] = {}
    for number, network in enumerate(networks, 1):
        try:
            shapes |= dict.fromkeys(_shapes(network))
        except ValueError as error:
            raise ValueError(f"network {number}: {error}") from error
        if len(shapes) > MAX_SHAPES:
            raise ValueError(f"more shapes than the limit of {MAX_SHAPES:,}")
    return Grid(tuple(shapes), **given)


def read_grid(name: str | Path) -> Grid:
    """Open a grid file or, if there is no such file, the bundled grid of that name."""
    path, bundled = Path(name), sorted(path.stem for path in GRIDS.glob("*.toml"))
    if not path.is_file() and str(name).lower() in bundled:
        path = GRIDS / f"{str(name).lower()}.toml"
    if not path.exists():
        raise ValueError(f"{name}: no such file or bundled grid ({', '.join(bundled)})")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{name}: larger than the limit of {MAX_BYTES >> 10} KiB for a grid")
    text = read_text(path)
    try:
        return parse_grid(tomllib.loads("\n".join(text.splitlines())))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"{name}: not valid TOML: {error}") from error
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def describe(shape: Shape) -> str:
    """As `16 frames; 2 x (width 24, zone 3, overlap 1, tied)`. Defaults are left out."""
    parts = [f"{shape.frames} frames"]
    for layer, repeats in itertools.groupby(shape.hidden):
        words = (key if x is True else f"{key} {x}" for key, x in _changed(layer).items())
        parts.append(f"{len(list(repeats))} x ({', '.join(words)})")
    return "; ".join(parts)


def spec_file(shape: Shape) -> str:
    """The shape as `train --spec` takes it."""
    lines = [f"frames = {shape.frames}"]
    for layer in shape.hidden:
        lines += [
            "",
            "[[layer]]",
            *(f"{key} = {x!r}".lower() for key, x in _changed(layer).items()),
        ]
    return "\n".join(lines) + "\n"


def _changed(layer: LayerSpec) -> dict[str, Any]:
    values = ((field, getattr(layer, field.name)) for field in fields(layer))
    return {field.name: value for field, value in values if value != field.default}
