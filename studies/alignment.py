"""Ways to bring a word to a fixed number of frames, in front of the same scaly network.

An operation is a difference or product of two features, or one step of a search. They are
calculated from the words' lengths.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..common.progress import Report
from ..model.trace import picks
from .support import charts
from .support.experiment import (
    FRONT,
    Fitted,
    Mask,
    Method,
    Row,
    Words,
    study_of_words,
    summarise,
    tabulate,
)
from .support.networks import Inputs, scaly, trained
from .support.outputs import Output
from .support.warping import Real, distances, evenly, warp

TITLE = "Time alignment"
E_SET = frozenset("BCDEGPTVZ")
UNCAPPED = replace(FRONT.trace, slack=0, cap=511)  # the usual formula, which limits no step


def cluster(word: Real, count: int) -> tuple[Real, Real]:
    """The centroids of the best `count` contiguous segments, and the least distortion for 1 to
    `count` segments, as a share of that for one. A word that is too short repeats centroids.
    """
    length, most = len(word), min(count, len(word))
    sums = np.pad(word.cumsum(axis=0), ((1, 0), (0, 0)))
    squares, dot = np.r_[0, (word**2).sum(axis=1).cumsum()], sums @ sums.T
    sizes = np.arange(length + 1) - np.arange(length + 1)[:, None]
    centres = dot.diagonal() + dot.diagonal()[:, None] - 2 * dot
    # cost[i, j] is the squared error of frames i to j - 1 about their mean.
    cost = np.where(sizes > 0, squares - squares[:, None] - centres / np.maximum(sizes, 1), np.inf)
    best, cuts, distortion = cost[0], [], np.zeros(count)
    distortion[0] = 1
    for segments in range(1, most):
        totals = best[:, None] + cost
        best = totals.min(axis=0)
        cuts.append(totals.argmin(axis=0))
        distortion[segments] = max(best[-1], 0) / max(cost[0, -1], 1e-9)
    edges = [length]
    for cut in reversed(cuts):
        edges.insert(0, cut[edges[0]])
    edges = np.array([0, *edges])
    centroids = np.diff(sums[edges], axis=0) / np.diff(edges)[:, None]
    return centroids[evenly(most, count)], distortion


def _entries(words: Words, name: str, count: int) -> list[tuple[Row, Method]]:
    real = [word.astype(np.float64) for word in words.levelled()]
    lengths, bands = np.array([len(word) for word in real]), real[0].shape[1]
    linear = np.stack([word[evenly(len(word), count)] for word in real])
    trace, short = words.aligned(count), lengths < count
    uncapped = np.stack(
        [x[picks(UNCAPPED, word, count)] for x, word in zip(real, words.frames, strict=True)]
    )

    def one_reference(train: Mask) -> Sequence[Real]:
        mean = linear[train].mean(axis=0)
        return [warp(word, mean) for word in real]

    def nearest_reference(train: Mask) -> Sequence[Real]:
        classes = np.unique(words.targets[train])
        means = [linear[train & (words.targets == k)].mean(axis=0) for k in classes]
        nearest = distances(real, means).argmin(axis=1)
        return [warp(word, means[k]) for word, k in zip(real, nearest, strict=True)]

    clustered = [cluster(word, count)[0] for word in real]
    walk, table = lengths * (bands + 1) + count, lengths * count * (bands + 1)
    ways: dict[str, tuple[Callable[[Mask], object], object]] = {
        "linear": (lambda _: linear, count),
        "DTW, one reference": (one_reference, table),
        "DTW, nearest word": (nearest_reference, table * len(words.labels)),
        "trace": (lambda _: trace, walk),
        "trace, no cap": (lambda _: uncapped, walk),
        "trace, even stretching": (
            lambda _: np.where(short[:, None, None], linear, uncapped),
            np.where(short, count, walk),
        ),
        "clustering": (
            lambda _: clustered,
            lengths * (lengths + 1) / 2 * (bands + np.minimum(lengths, count)),
        ),
    }

    def method(align: Callable[[Mask], object], operations: object) -> Method:
        def fit(train: Mask, seed: int) -> Iterator[Fitted]:
            inputs: Inputs = np.rint(np.asarray(align(train))).astype(np.int8)
            cost = round(float(np.mean(np.asarray(operations))))
            yield trained(words, scaly(count), inputs, train, seed, operations=cost)

        return fit

    return [({"words": name, "frames": count, "method": x}, method(*ways[x])) for x in ways]


@study_of_words("alignment.png", "alignment-distortion.csv")
def run(words: Words, out: Output, report: Report) -> list[Row]:
    sets = {"all": words}
    if 1 < len(rhyming := [x for x in words.labels if x.upper() in E_SET]) < len(words.labels):
        with contextlib.suppress(ValueError):  # too few of them to divide
            sets["E-set"] = words.only(rhyming)
    rows = []
    for name, chosen in sets.items():
        entries = [
            x for n in ((12,) if words.quick else (8, 35)) for x in _entries(chosen, name, n)
        ]
        rows += tabulate(chosen, entries, report)

    shares = np.array([cluster(word.astype(np.float64), 35)[1] for word in words.levelled()])
    curve = [
        {"segments": m} | summarise([{"distortion": share} for share in column.tolist()])
        for m, column in enumerate(shares.T, 1)
    ]
    (out / "alignment-distortion.csv").write_table(curve)
    with charts.panels(out / "alignment.png", len(sets) + 1, width=4.2) as (*left, last):
        for axes, name in zip(left, sets, strict=True):
            shown = [x | {"n": f"{x['frames']} frames"} for x in rows if x["words"] == name]
            charts.dots(axes, shown, "method", "test_accuracy", "n")
            axes.set_xlabel(f"test accuracy, {'all words' if name == 'all' else name}")
        charts.curves(last, curve, "segments", "distortion")
        last.set_ylabel("clustering distortion, against one segment's")
    return rows
