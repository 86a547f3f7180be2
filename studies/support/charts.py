"""The plots of the sweeps and of the papers' experiments."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, PercentFormatter

from ...common.pictures import save_picture
from .outputs import Output
from .rows import Rows

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
MARKERS = "os^Dv<>P"
_STYLE: Any = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.formatter.use_mathtext": False,
    "grid.color": "#e5e5e5",
    "legend.frameon": False,
}


@contextmanager
def panels(
    file: Output, columns: int = 1, rows: int = 1, width: float = 4.8
) -> Iterator[list[Axes]]:
    """Yield the axes, and then save the picture."""
    with mpl.rc_context(_STYLE):
        figure = Figure(figsize=(width * columns, 3.6 * rows), layout="constrained")
        yield list(figure.subplots(rows, columns, squeeze=False).flat)
        save_picture(figure, file.path, file.force, dpi=110)


def _values(rows: Rows, key: str) -> tuple[list[float], list[float]]:
    return [row[key] for row in rows], [row.get(f"{key}_sd") or 0 for row in rows]


def _name(axis: Any, key: str) -> None:
    axis.set_label_text(key.replace("_", " "))
    if key.endswith(("accuracy", "errors")):
        axis.set_major_formatter(PercentFormatter(1))


def _groups(rows: Rows, by: str | None) -> Iterator[tuple[int, Any, Rows]]:
    names = dict.fromkeys(row[by] if by else None for row in rows)
    for i, name in enumerate(names):
        yield i % len(COLOURS), name, [row for row in rows if not by or row[by] == name]


def curves(
    axes: Axes, rows: Rows, x: str, y: str, by: str | None = None, log: bool = False
) -> None:
    """A line for each value of `by`, with bars of one standard deviation."""
    for i, name, group in _groups(rows, by):
        look: Any = {"color": COLOURS[i], "marker": MARKERS[i], "markersize": 4, "capsize": 2}
        axes.errorbar([row[x] for row in group], *_values(group, y), label=name, **look)
    if log:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.xaxis.set_minor_formatter("")
    _name(axes.xaxis, x)
    _name(axes.yaxis, y)
    if by:
        axes.legend()


def dots(axes: Axes, rows: Rows, name: str, value: str, by: str | None = None) -> None:
    """A line of the chart for each `name`, with a dot for each value of `by`."""
    names = list(dict.fromkeys(row[name] for row in rows))
    groups = list(_groups(rows, by))
    for i, label, group in groups:
        places = [names.index(row[name]) + 0.16 * (i - (len(groups) - 1) / 2) for row in group]
        means, spreads = _values(group, value)
        look: Any = {"color": COLOURS[i], "fmt": MARKERS[i], "markersize": 4, "capsize": 2}
        axes.errorbar(means, places, xerr=spreads, label=label, **look)
    axes.set_yticks(range(len(names)), [str(x) for x in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    _name(axes.xaxis, value)
    if by:
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
