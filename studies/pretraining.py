"""Layer-wise belief-network pre-training, against back-propagation from random weights.

Pre-training also makes weights larger, so plain back-propagation may choose the size of its random
start, and is shown with the usual small start as well.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from sklearn.neural_network import BernoulliRBM

from ..common.progress import Report
from ..model.shape import LayerSpec, NetworkSpec
from ..training.spec import Shape
from .support import charts
from .support.experiment import (
    FRONT,
    Fitted,
    Mask,
    Row,
    Words,
    measure,
    study_of_words,
    summarise,
)
from .support.outputs import Output
from .support.perceptron import Floats, Perceptron

TITLE = "Epochs of back-propagation until the mean squared error is 0.01"
GOAL = 0.01
XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.float32)
XOR_STARTS = 10  # for each seed
XOR_TUNING = 40  # other starts, which choose the settings; fewer would miss the rare dead ends
FRAMES, HIDDEN = 12, (48, 24)
# A start is the size of the random weights, and the rate and epochs of any pre-training.
Start = tuple[float, float, int]


def begin(spec: NetworkSpec, inputs: Floats, start: Start, seed: int) -> Perceptron:
    """Each hidden layer learns the one below as a restricted Boltzmann machine, with no labels."""
    size, rate, epochs = start
    network = Perceptron.random(spec, seed, size=size)
    for layer in list(network.layers)[:-1] if epochs else ():
        settings = {"learning_rate": rate, "n_iter": epochs, "random_state": seed}
        machine = BernoulliRBM(len(layer), batch_size=min(len(inputs), 20), **settings)
        inputs = machine.fit_transform(np.random.default_rng(seed).permutation(inputs))
        layer[:] = np.c_[machine.components_, machine.intercept_hidden_]
    return network


def converge(network: Perceptron, inputs: Floats, wanted: Floats, rate: float, most: int) -> int:
    """The first epoch whose patterns are seen with an error of GOAL or less, or `most` + 1."""
    errors = (np.mean((network.learn(inputs, wanted, rate) - wanted) ** 2) for _ in range(most))
    return next((epoch for epoch, error in enumerate(errors, 1) if error <= GOAL), most + 1)


def _describe(start: Start, rate: float) -> str:
    size, pre_rate, epochs = start
    return f"rate {rate}, " + (
        f"{epochs} epochs before at {pre_rate}" if epochs else f"size {size}"
    )


def _xor(starts: list[Start], seeds: int, quick: bool) -> Row:
    spec = NetworkSpec(frames=1, features=2, hidden=(LayerSpec(width=4),), classes=2)
    wanted = np.eye(2, dtype=np.float32)[[0, 1, 1, 0]]
    most, count, tuning = (1000, 2, 2) if quick else (2000, XOR_STARTS, XOR_TUNING)

    def epochs(start: Start, rate: float, first: int, count: int) -> list[int]:
        networks = (begin(spec, XOR, start, seed) for seed in range(first, first + count))
        return [converge(network, XOR, wanted, rate, most) for network in networks]

    settings = itertools.product(starts, (4,) if quick else (4, 8, 16))
    start, rate = min(settings, key=lambda x: np.mean(epochs(*x, 10_000, tuning)))
    found = epochs(start, rate, 0, count * seeds)
    row = summarise([{"epochs": float(min(n, most))} for n in found])
    failed = sum(n > most for n in found)
    return row | {"unfinished": f"{failed} of {len(found)}", "chosen": _describe(start, rate)}


def _speech(words: Words, starts: list[Start]) -> Row:
    x = words.aligned(FRAMES).reshape(len(words.takes), -1) / np.float32(FRONT.trace.depth)
    x = x.astype(np.float32)
    hidden = tuple(LayerSpec(width=width) for width in HIDDEN)
    spec = Shape(FRAMES, hidden).network(FRONT.bank.bands, len(words.labels))
    wanted, most = np.eye(spec.classes, dtype=np.float32)[words.targets], 200
    failed = []

    def method(train: Mask, seed: int) -> Iterator[Fitted]:
        """The settings that converge soonest, which the training words alone decide."""
        runs, limit = [], most
        rates = (0.2,) if words.quick else (0.2, 0.4, 0.8, 1.6)
        for start, rate in itertools.product(starts, rates):
            network = begin(spec, x[train], start, seed)
            epochs = converge(network, x[train], wanted[train], rate, limit)
            runs.append((epochs, _describe(start, rate), network))
            limit = min(limit, epochs)
        epochs, chosen, network = min(runs, key=lambda run: run[0])
        failed.append(epochs > most)
        facts = {"epochs": float(min(epochs, most)), "chosen": chosen}
        yield Fitted(network.outputs(x).argmax(axis=1).__getitem__, facts)

    return measure(words, method) | {"unfinished": f"{sum(failed)} of {len(failed)}"}


@study_of_words("pretraining.png")
def run(words: Words, out: Output, report: Report) -> list[Row]:
    small, tuned = [(1, 0, 0)], [(size, 0, 0) for size in (1, 2, 4, 8)]
    before = {
        "XOR": [(1, x, 200) for x in (0.3, 1, 3, 10)],
        "words": [(1, x, 10) for x in (0.01, 0.03, 0.1)],
    }
    rows = []
    for task, pretrained in before.items():
        starts = {"small random": small, "random, size tuned": tuned, "pre-trained": pretrained}
        for name, choices in starts.items():
            tried: list[Start] = [*choices[-2:]] if words.quick else [*choices]
            found = (
                _xor(tried, words.seeds, words.quick) if task == "XOR" else _speech(words, tried)
            )
            rows.append({"task": task, "start": name} | found | words.about)
            report("Training", len(rows), len(before) * len(starts))
    with charts.panels(out / "pretraining.png", 2) as panels:
        for axes, task in zip(panels, before, strict=True):
            charts.dots(axes, [row for row in rows if row["task"] == task], "start", "epochs")
            axes.set(title=task, xlim=(0, None))
    return rows
