"""Giurgiu's inputs for a perceptron, against the filter bank. All take the same frames in time."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, signal
from scipy.cluster import hierarchy
from sklearn.cluster import KMeans

from ..common.progress import Report
from ..model.bank import DB_PER_STEP, SAMPLE_RATE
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
from .support.networks import Inputs, fully_connected, trained
from .support.outputs import Output

TITLE = "Features for a fully connected network"
FRAMES = 16
RATE, WINDOW, ORDER = 8000, 200, 12  # the usual LPC analysis of telephone speech
CODEBOOKS = (16, 64)
Real = NDArray[np.float64]


def lpc_spectra(windows: Real, hertz: Real) -> Real:
    """The all-pole model's level in dB at each frequency, for each row of samples at RATE."""
    power = np.abs(np.fft.rfft(windows * np.hamming(WINDOW), 2 * WINDOW)) ** 2
    lags = np.fft.irfft(power)[:, : ORDER + 1]
    lags[:, 0] = lags[:, 0] * (1 + 1e-6) + 1  # so that silence and pure tones can be solved
    matrices = lags[:, linalg.toeplitz(np.arange(ORDER)).astype(int)]
    predictors = np.linalg.solve(matrices, lags[:, 1:, None])[..., 0]
    error = lags[:, 0] - (predictors * lags[:, 1:]).sum(axis=1)
    delays = np.exp(-2j * np.pi * np.arange(1, ORDER + 1)[:, None] * hertz / RATE)
    return 10 * np.log10(error[:, None] / np.abs(1 - predictors @ delays) ** 2)


def _spectra(words: Words) -> Inputs:
    """With as many points as the bank has bands, and levelled in the same steps."""
    hertz = np.geomspace(700 + 130, 700 + 3800, FRONT.bank.bands) - 700  # even in mels
    hop, spectra = FRONT.bank.hop * RATE // SAMPLE_RATE, []
    for take, start, picks in zip(words.takes, words.starts, words.picks(FRAMES), strict=True):
        sound = signal.resample_poly(take.samples - take.samples.mean(), RATE, SAMPLE_RATE)
        sound = np.pad(sound, 1)
        sound = np.r_[0, sound[1:] - 0.95 * sound[:-1]]
        places = (start + picks[:, None] + 1) * hop + np.arange(-WINDOW, 0)
        steps = lpc_spectra(sound.take(places, mode="clip"), hertz) / DB_PER_STEP
        spectra.append(np.maximum(steps - steps.max() + FRONT.trace.depth, 0))
    return np.rint(spectra).astype(np.int8)


def vector_quantise(spectra: Inputs, train: Mask, size: int, seed: int) -> tuple[Inputs, Inputs]:
    """Each frame as its code, and as that code's centroid.

    The codebook is ordered so that near codes have near spectra, or a code would be a poor input.
    """
    frames = spectra.reshape(-1, spectra.shape[2]).astype(np.float32)
    known = frames[train.repeat(spectra.shape[1])]
    size = min(size, len(np.unique(known[:: len(known) // 2000 + 1], axis=0)))
    book = KMeans(size, random_state=seed, max_iter=30).fit(known)
    centres = book.cluster_centers_
    codes = np.asarray(book.predict(frames)).reshape(spectra.shape[:2])
    order = np.zeros(1, int)
    if size > 1:
        order = hierarchy.leaves_list(hierarchy.linkage(centres, "average", optimal_ordering=True))
    return np.argsort(order)[codes, None].astype(np.int8), np.rint(centres[codes]).astype(np.int8)


@study_of_words("features.png")
def run(words: Words, out: Output, report: Report) -> list[Row]:
    bank, spectra = words.aligned(FRAMES), _spectra(words)
    books = [
        {size: vector_quantise(spectra, parts.train, size, seed) for size in CODEBOOKS}
        for seed, parts in enumerate(words.parts)
    ]
    # For each seed, the inputs to choose among.
    choices = {
        "filter bank": [{"": bank}] * words.seeds,
        "LPC spectra": [{"": spectra}] * words.seeds,
        "VQ-LPC centroids": [{str(n): book[n][1] for n in book} for book in books],
        "VQ-LPC codes": [{str(n): book[n][0] for n in book} for book in books],
    }

    def entry(name: str, hidden: int) -> tuple[Row, Method]:
        def method(train: Mask, seed: int) -> Iterator[Fitted]:
            shape = fully_connected(FRAMES, hidden)
            for size, x in choices[name][seed].items():
                yield trained(words, shape, x, train, seed, values=x[0].size, codebook=size)

        return {"features": name, "hidden_nodes": hidden}, method

    sizes = (4, 16) if words.quick else (2, 4, 8, 16, 32, 64)
    rows = tabulate(words, [entry(name, size) for name in choices for size in sizes], report)
    with charts.panels(out / "features.png", width=6) as (axes,):
        charts.curves(axes, rows, "hidden_nodes", "test_accuracy", "features", log=True)
        axes.set_xticks(sizes)
    return rows
