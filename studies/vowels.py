"""A network against a pruned classification tree, on one spectral slice at a word's loudest."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from ..common.progress import Report
from ..model.bank import SAMPLE_RATE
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
from .support.outputs import Output

TITLE = "One spectral slice. A network's size is its weights, and a tree's its questions"
POINTS, BINS = 256, 64  # 62.5 Hz apart, up to 4 kHz
SHORT = 160  # samples in the plain DFT's window: 10 ms, which blurs most voices' harmonics
STRETCH = 800  # samples in which the pitch is sought
PERIODS = range(SAMPLE_RATE // 400, POINTS)
PEAKS = 6
STEADY = 10  # frames over which loudness is averaged
Real = NDArray[np.float64]


def _stretches(words: Words) -> Iterator[Real]:
    for take, frames, start in zip(words.takes, words.frames, words.starts, strict=True):
        level = ndimage.uniform_filter1d(frames.mean(axis=1), STEADY, mode="constant")
        centre = np.clip((start + level.argmax()) * FRONT.bank.hop, 0, len(take.samples))
        yield np.pad(take.samples - take.samples.mean(), STRETCH // 2)[centre : centre + STRETCH]


def _spectrum(samples: Real) -> Real:
    decibels = 10 * np.log10(np.abs(np.fft.rfft(samples, POINTS)[1 : BINS + 1]) ** 2 + 1)
    return decibels - decibels.mean()


def dft(stretch: Real) -> Real:
    return _spectrum(np.diff(stretch)[(STRETCH - SHORT) // 2 :][:SHORT] * np.hanning(SHORT))


def one_period(stretch: Real) -> Real:
    """From the last zero crossing before the period's largest swing."""
    likeness = signal.correlate(stretch, stretch)[STRETCH - 1 :]
    period = PERIODS[likeness[PERIODS.start : PERIODS.stop].argmax()]
    first = (STRETCH - period) // 2
    top = first + np.abs(stretch[first : first + period]).argmax()
    start = top - np.argmax(stretch[top : top - period : -1] * stretch[top] <= 0)
    return stretch[start : start + period + 1]


def peaks(spectrum: Real) -> Real:
    """The places and heights of the largest peaks, in order of frequency. Missing ones read 0."""
    found = signal.find_peaks(spectrum)[0]
    kept = np.sort(found[np.argsort(-spectrum[found])[:PEAKS]])
    return np.pad([kept, spectrum[kept]], ((0, 0), (0, PEAKS - len(kept)))).ravel()


def _networks(
    x: Real, y: Any, train: Mask, seed: int, quick: bool
) -> Iterator[tuple[Any, int, str]]:
    for hidden in (8,) if quick else (8, 16, 32):
        for decay in (1,) if quick else (0.3, 1, 3, 10):
            settings: Any = {
                "solver": "lbfgs",
                "alpha": decay,
                "max_iter": 150,
                "random_state": seed,
            }
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model = MLPClassifier((hidden,), "tanh", **settings).fit(x[train], y[train])
            yield model, sum(layer.size for layer in model.coefs_), f"{hidden} hidden"


def _trees(x: Real, y: Any, train: Mask, seed: int, quick: bool) -> Iterator[tuple[Any, int, str]]:
    for rule in ("gini", "entropy"):
        for cost in np.geomspace(0.05, 0.0005, 3 if quick else 9):
            model = DecisionTreeClassifier(criterion=rule, ccp_alpha=cost, random_state=seed)
            yield model.fit(x[train], y[train]), int(model.get_n_leaves()) - 1, rule


@study_of_words("vowels.png")
def run(words: Words, out: Output, report: Report) -> list[Row]:
    stretches = list(_stretches(words))
    synchronous = np.array([_spectrum(np.diff(one_period(x))) for x in stretches])
    tops = np.array([peaks(spectrum) for spectrum in synchronous])

    def components(train: Mask) -> list[Real]:
        turned = PCA(svd_solver="full").fit(synchronous[train]).transform(synchronous)
        return [turned[:, :count] for count in (10, 20)]

    plain = np.array([dft(x) for x in stretches])
    inputs = {
        "DFT": lambda _: [plain],
        "pitch-synchronous DFT": lambda _: [synchronous],
        "six peaks": lambda _: [tops],
        "principal components": components,
    }

    def entry(name: str, classifier: str) -> tuple[Row, Method]:
        def method(train: Mask, seed: int) -> Iterator[Fitted]:
            for raw in inputs[name](train):
                # Peaks mix units, so each has a scale of its own. Spectra keep their proportions.
                scale = raw[train].std(axis=0) if raw is tops else raw[train].std(axis=0).mean()
                x = (raw - raw[train].mean(axis=0)) / (scale + 1e-9)
                family = _networks if classifier == "network" else _trees
                for model, size, chosen in family(x, words.targets, train, seed, words.quick):
                    facts = {"inputs": x.shape[1], "size": size, "chosen": chosen}
                    yield Fitted(model.predict(x).__getitem__, facts)

        return {"input": name, "classifier": classifier}, method

    rows = tabulate(words, [entry(x, kind) for x in inputs for kind in ("network", "tree")], report)
    with charts.panels(out / "vowels.png", width=6) as (axes,):
        charts.dots(axes, rows, "input", "test_accuracy", "classifier")
    return rows
