"""From a sweep's rows to each kind's best shapes, and the saving at equal accuracy."""

import statistics
from collections import defaultdict

import numpy as np

from .support.charts import COLOURS, curves, panels
from .support.outputs import Output
from .support.rows import Row, Rows, spread

RIVAL = "fully connected"
LEVELS = 3
MEASURES = ("weights", "macs")
MAX_SIZE_STEP = 4  # interpolation between shapes whose sizes differ by a larger factor gets a note

Curves = dict[tuple[int, int], list[Row]]  # a frontier's runs by fold and seed, smallest first


def shapes(rows: Rows) -> list[Row]:
    """A row for each shape, over its folds and seeds."""
    runs = defaultdict(list)
    for row in rows:
        runs[row["spec"]].append(row)
    return [
        {key: group[0][key] for key in ("kind", "spec", *MEASURES)}
        | spread("validation_accuracy", [row["validation_accuracy"] for row in group])
        | spread("test_accuracy", [row["test_accuracy"] for row in group])
        | {"model": max(group, key=lambda row: row["validation_accuracy"])["model"]}
        for group in runs.values()
    ]


def frontier(rows: Rows, measure: str = "weights") -> list[Row]:
    """The shapes that beat every smaller one of their kind, on the validation speakers."""
    kept, best = [], defaultdict(lambda: -1.0)
    for row in sorted(
        shapes(rows), key=lambda x: (x["kind"], x[measure], -x["validation_accuracy"])
    ):
        if row["validation_accuracy"] > best[row["kind"]]:
            best[row["kind"]] = row["validation_accuracy"]
            kept.append(row)
    return kept


def _get_curves(rows: Rows, measure: str) -> dict[str, Curves]:
    """Each kind's frontier."""
    chosen = {row["spec"] for row in frontier(rows, measure)}
    by_kind: dict[str, Curves] = defaultdict(lambda: defaultdict(list))
    for row in sorted(rows, key=lambda row: (row["kind"], row[measure])):
        if row["spec"] in chosen:
            by_kind[row["kind"]][row["fold"], row["seed"]].append(dict(row))
    return dict(by_kind)


def _get_accuracy_range(*frontiers: Curves) -> tuple[float, float]:
    """The test accuracies that every curve covers. There are none unless low < high."""
    runs = [curve for by_run in frontiers for curve in by_run.values()]
    low = max(curve[0]["test_accuracy"] for curve in runs)
    return low, min(max(row["test_accuracy"] for row in curve) for curve in runs)


def _find_bracket(curve: Rows, level: float) -> Rows:
    """The points between which a curve first reaches `level`, or the one that is exactly there."""
    index = next(i for i, row in enumerate(curve) if row["test_accuracy"] >= level)
    is_exact = curve[index]["test_accuracy"] == level
    return curve[index if is_exact else max(index - 1, 0) : index + 1]


def _needed(curve: Rows, measure: str, level: float) -> float:
    """The size at which a curve first reaches `level`, interpolated on a logarithmic scale."""
    pair = _find_bracket(curve, level)
    sizes = np.log([row[measure] for row in pair])
    return float(np.exp(np.interp(level, [row["test_accuracy"] for row in pair], sizes)))


def _compute_saving(own: Curves, baseline: Curves, measure: str, level: float) -> Row:
    sizes = [[_needed(x[run], measure, level) for run in own] for x in (own, baseline)]
    ratios = np.divide(sizes[1], sizes[0]).tolist()
    own_size, baseline_size, ratio = map(statistics.geometric_mean, (*sizes, ratios))
    brackets = [_find_bracket(x[run], level) for x in (own, baseline) for run in own]
    return {
        "test_accuracy": level,
        "needs": round(own_size),
        "fully_connected_needs": round(baseline_size),
        "saving": ratio,
        "least": min(ratios) if len(ratios) > 1 else None,
        "most": max(ratios) if len(ratios) > 1 else None,
        "size_step": max(pair[-1][measure] / pair[0][measure] for pair in brackets),
    }


def savings(rows: Rows) -> list[Row]:
    """How many times larger a fully connected network is, at equal test accuracy.

    The levels span what both kinds' frontiers cover in every fold and seed, so nothing is
    extrapolated. Each fold and seed gives a ratio of its own; `least` and `most` are their range,
    or None if there is only one. `size_step` is the largest ratio of two sizes that were
    interpolated between.
    """
    found = []
    for measure in MEASURES:
        by_kind = _get_curves(rows, measure)
        if not (baseline := by_kind.pop(RIVAL, None)):
            continue
        for kind, own in by_kind.items():
            low, high = _get_accuracy_range(own, baseline)
            for level in np.linspace(low, high, LEVELS).tolist() if low < high else ():
                saving = _compute_saving(own, baseline, measure, level)
                found.append({"kind": kind, "measure": measure} | saving)
    return found


def _explain_missing_saving(frontiers: dict[str, Curves]) -> str:
    """Why these two kinds' frontiers have no common range of test accuracy."""
    extents = {}
    for kind, by_run in frontiers.items():
        if all(len(curve) == 1 for curve in by_run.values()):
            return f"the {kind} frontier has only one shape, and interpolation needs two"
        accuracies = [row["test_accuracy"] for curve in by_run.values() for row in curve]
        extents[kind] = min(accuracies), max(accuracies)
    lows, highs = zip(*extents.values(), strict=True)
    if max(lows) > min(highs):
        ranges = (f"{kind} {low:.1%} to {high:.1%}" for kind, (low, high) in extents.items())
        return f"the frontiers' test accuracies do not overlap ({', '.join(ranges)})"
    return "there is no range of test accuracy over which both frontiers rise in every run"


def explain_savings(rows: Rows) -> list[str]:
    """Sentences that say why a kind has no saving, and which savings are uncertain."""
    kinds = sorted({row["kind"] for row in rows})
    if RIVAL not in kinds:
        return [f"No saving is given: the grid has no {RIVAL} shape to compare with."]
    if kinds == [RIVAL]:
        return [f"No saving is given: the grid has only {RIVAL} shapes."]
    found, notes = savings(rows), []
    for kind in (kind for kind in kinds if kind != RIVAL):
        own_savings = [row for row in found if row["kind"] == kind]
        measures_by_reason = defaultdict(list)
        for measure in MEASURES:
            if all(row["measure"] != measure for row in own_savings):
                by_kind = _get_curves(rows, measure)
                reason = _explain_missing_saving({name: by_kind[name] for name in (kind, RIVAL)})
                measures_by_reason[reason].append(measure)
        for reason, measures in measures_by_reason.items():
            notes.append(f"No saving in {' or '.join(measures)} is given for {kind}: {reason}.")
        if (step := max((row["size_step"] for row in own_savings), default=1)) > MAX_SIZE_STEP:
            notes.append(
                f"The {kind} savings are rough: they are interpolated between shapes that are far "
                f"apart, up to {step:.1f} times in size. Add shapes between them."
            )
    if any(row["least"] is None for row in found):
        notes.append("Each shape was trained once, so the savings have no range.")
    return notes


def plot(rows: Rows, file: Output) -> None:
    """Every shape as a faint dot, and a line through each kind's frontier."""
    every = shapes(rows)
    with panels(file, len(MEASURES)) as charts:
        for axes, measure in zip(charts, MEASURES, strict=True):
            for colour, kind in zip(COLOURS, sorted({x["kind"] for x in every}), strict=False):
                points = [(x[measure], x["test_accuracy"]) for x in every if x["kind"] == kind]
                axes.scatter(*np.transpose(points), s=10, color=colour, alpha=0.3, linewidths=0)
            curves(axes, frontier(rows, measure), measure, "test_accuracy", "kind", log=True)
        charts[1].set_xlabel("MACs a word")
