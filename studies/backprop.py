"""The thesis's training settings for its scaly network, and then what it only proposed."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..common.progress import Report
from .support import charts
from .support.experiment import (
    FRONT,
    Fitted,
    Mask,
    Method,
    Row,
    Words,
    study_of_words,
    tabulate,
)
from .support.networks import scaly, spec_for, trained
from .support.outputs import Output
from .support.perceptron import SIGMOIDS, Perceptron

TITLE = (
    "Plain back-propagation. Each row changes one thing in: 0 to 1, rate 0.01, targets 0.01/0.99"
)
RATES = (0.005, 0.008, 0.01)
MARGINS = (0, 0.01, 0.1)  # of the targets from the ends of the sigmoid's range, as a share of it
LIMITS = (0.25, 0.5, 1)
EPOCHS = {False: 200, True: 20}  # by `quick`
CHECKS = 10  # the validation speakers choose among this many moments to stop


@study_of_words("backprop.png")
def run(words: Words, out: Output, report: Report) -> list[Row]:
    aligned = words.aligned(scaly().frames)
    spec = spec_for(words, scaly(), aligned)
    raw = aligned.reshape(len(aligned), -1) / np.float32(FRONT.trace.depth)
    right = np.eye(spec.classes, dtype=np.float32)[words.targets]

    def plain(
        sigmoid: str = "0 to 1",
        rate: float = 0.01,
        margin: float = 0.01,
        scaled: bool = False,
        limits: Sequence[float] = (1e9,),
    ) -> Method:
        middle, reach, _ = SIGMOIDS[sigmoid]
        wanted = middle + reach * (2 * right - 1) * np.float32(1 - 2 * margin)

        def method(train: Mask, seed: int) -> Iterator[Fitted]:
            x = raw
            if scaled:  # to mean 0 and variance 1/3
                x = (raw - raw[train].mean(axis=0)) / np.sqrt(3 * raw[train].var(axis=0) + 1e-6)
            x = x.astype(np.float32)
            for limit in limits:
                learner, epochs = (
                    Perceptron.random(spec, seed, sigmoid),
                    EPOCHS[words.quick] // CHECKS,
                )
                for check in range(1, CHECKS + 1):
                    learner.learn(x[train], wanted[train], rate, epochs, limit)
                    named = learner.outputs(x).argmax(axis=1)
                    facts = {"weights": spec.weights, "epochs": check * epochs}
                    facts |= {"limit": f"±{limit}" if len(limits) > 1 else ""}
                    yield Fitted(named.__getitem__, facts)

        return method

    series = {
        "the thesis's choice": {"": plain()},
        "sigmoid": {name: plain(sigmoid=name) for name in list(SIGMOIDS)[1:]},
        "rate": {str(rate): plain(rate=rate) for rate in RATES[:-1]},
        "targets": {f"{x}/{1 - x}": plain(margin=x) for x in MARGINS if x != 0.01},
        "proposed": {
            "scaled inputs": plain(scaled=True),
            "weight limiting": plain(limits=LIMITS),
            "both": plain(scaled=True, limits=LIMITS),
            "scalynet's trainer": lambda train, seed: [
                trained(words, scaly(), aligned, train, seed)
            ],
        },
    }
    entries = [({"varied": x, "value": y}, series[x][y]) for x in series for y in series[x]]
    rows = tabulate(words, entries, report, training=True)
    with charts.panels(out / "backprop.png", width=7) as (axes,):
        both = [
            {"name": f"{row['varied']}: {row['value']}".strip(": "), "part": part}
            | {f"accuracy{x}": row[f"{part}_accuracy{x}"] for x in ("", "_sd")}
            for part in ("test", "training")
            for row in rows
        ]
        charts.dots(axes, both, "name", "accuracy", "part")
    return rows
