"""Misses against false accepts."""

from matplotlib.ticker import PercentFormatter

from ..support.charts import COLOURS, MARKERS, panels
from ..support.outputs import Output
from ..support.rows import Rows
from .streams import CONDITIONS

SHARES = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


def plot(rows: Rows, groups: dict[str, str], file: Output) -> None:
    """A row of panels for each group of phrases, under its title, with one for each condition."""
    rows = [row for row in rows if row["rate"]]
    lines = list(dict.fromkeys((row["recogniser"], row["learned"]) for row in rows))
    rates, keys = sorted({row["rate"] for row in rows}), {}
    with panels(file, len(CONDITIONS), len(groups), width=2.9) as charts:
        cells = ((group, condition) for group in groups for condition in CONDITIONS)
        for axes, (group, condition) in zip(charts, cells, strict=True):
            shown = [x for x in rows if x["phrases"] == group]
            for i, line in enumerate(lines):
                if points := [x for x in shown if (x["recogniser"], x["learned"]) == line]:
                    (keys[", ".join(line)],) = axes.plot(
                        [x["rate"] for x in points],
                        [1 - x[f"{condition}_caught"] for x in points],
                        color=COLOURS[i],
                        marker=MARKERS[i],
                        markersize=4,
                        clip_on=False,
                    )
            axes.set(title=f"{groups[group]}: {condition}", xscale="log")
            axes.set_yscale("symlog", linthresh=0.01, linscale=0.3)
            axes.set_xticks(rates, [f"{rate:g}" for rate in rates])
            axes.set(yticks=SHARES, ylim=(0, 1))
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            axes.minorticks_off()
        figure = charts[0].figure
        figure.supxlabel("false accepts an hour allowed to each phrase", size=9)
        figure.supylabel("takes missed", size=9)
        figure.legend(keys.values(), keys.keys(), loc="outside upper center", ncols=4)
