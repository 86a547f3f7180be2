"""Converts trained parameters to an integer encoder, and measures the statistics of its output."""

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....model.bank import BankSpec
from ....model.continuous.encoder import Encoder, Encoding, TapLayer
from ....model.continuous.normalise import UNIT, normalise
from ....model.network import BIAS_SHIFT, MAX_SHIFT, Layer, activate
from ..bundle import Bundle
from ..phonemes import ANY, PARTS, PAUSE, PHONEMES
from ..table import QUIET, STATE, hidden, unit
from .dataset import WORD_START, Alignment
from .network import Parameters, encode_rows, quantise_layers
from .recipe import Recipe
from .scenes import DELAY_STEPS, Scenes

RANGE_SCENES = 100  # on which each layer's shift is chosen
FINAL_PAUSE_FRAMES = 15  # a phoneme before a pause this long counts as the last of a phrase
VOCABULARY_SIZE, MAX_WORD_PHONEMES = 8000, 14


def _round_biases(biases: NDArray[np.floating], shift: int) -> NDArray[np.int16]:
    """`biases` are in units of the sum. Half an output step makes the shift round to nearest."""
    limits = np.iinfo(np.int16)
    scaled = np.rint((biases + (2**shift - 1) / 2) / 2**BIAS_SHIFT)
    return scaled.clip(limits.min, limits.max).astype(np.int16)


def build_encoder(recipe: Recipe, parameters: Parameters, rows: NDArray[np.int8]) -> Encoder:
    """Return the integer encoder. Each layer gets the shift with the least error on `rows`."""
    layers, x, input_step = list[TapLayer](), rows, 1.0
    for shape, (codes, step, biases) in zip(
        recipe.layers, quantise_layers(recipe, parameters), strict=True
    ):
        is_last, code_scale = len(layers) == len(recipe.layers) - 1, 1 << (8 - shape.weight_bits)
        matrix = np.rint(codes) * code_scale
        weights = matrix.T.reshape(1, shape.width, shape.kernel_size, -1).astype(np.int8, order="C")
        sum_step = input_step * float(step) / code_scale
        biases = np.asarray(biases)[None] / sum_step
        candidates = [
            TapLayer(Layer(weights, _round_biases(biases, n), n, shape.weight_bits), shape.dilation)
            for n in range(MAX_SHIFT + 1)
        ]
        products = candidates[0].zones(np.pad(x, ((candidates[0].history, 0), (0, 0)))) @ matrix
        expected = unit(np.maximum(products + biases, -np.inf if is_last else 0))
        activation = "linear" if is_last else "relu"
        outputs = [
            activate(products, c.layer.biases, c.layer.shift, activation) for c in candidates
        ]
        shift = int(
            np.argmin([np.square(unit(y.astype(float)) - expected).mean() for y in outputs])
        )
        layers.append(candidates[shift])
        x, input_step = outputs[shift], sum_step * 2**shift
    return Encoder(tuple(layers))


def _measure_language(alignment: Alignment) -> dict[str, Any]:
    """Return the bundle's `durations`, `words` and `shares`, from aligned read speech."""
    starts = alignment[alignment[:, 1] > 0]
    phonemes = (starts[:, 0] // PARTS).astype(np.uint8)
    phoneme_indices = np.cumsum(alignment[:, 1] > 0) - 1  # each frame's index in `phonemes`
    state_frames = np.bincount(
        phoneme_indices * PARTS + alignment[:, 0] % PARTS, minlength=PARTS * len(phonemes)
    )
    state_frames, is_final = state_frames.reshape(-1, PARTS), np.roll(phonemes == PAUSE, -1)
    is_final &= np.roll(state_frames[:, 0] >= FINAL_PAUSE_FRAMES, -1)
    durations = [
        [
            (x.sum(axis=0) + 3) / (len(x) + 1)
            for x in (
                state_frames[(phonemes == n) & (is_final == final)] for n in range(len(PHONEMES))
            )
        ]
        for final in (False, True)
    ]
    edges, text = np.flatnonzero(starts[:, 1] == WORD_START).tolist(), phonemes.tobytes()
    pronunciations = (text[start:end] for start, end in pairwise(edges))
    counts = Counter(
        x for x in pronunciations if min(x) > max(PAUSE, ANY) and len(x) <= MAX_WORD_PHONEMES
    )
    words, word_counts = zip(*counts.most_common(VOCABULARY_SIZE), strict=True)
    padded = b"".join(word.ljust(MAX_WORD_PHONEMES, bytes([PAUSE])) for word in words)
    return {
        "durations": np.array(durations),
        "words": np.frombuffer(padded, np.uint8).reshape(-1, MAX_WORD_PHONEMES),
        "shares": np.array(word_counts) / max(word_counts),
    }


def export_bundle(
    recipe: Recipe, parameters: Parameters, bank: BankSpec, scenes: Scenes, alignment: Alignment
) -> Bundle:
    """Return a bundle that is not yet calibrated. `alignment` is that of ordinary read speech."""
    encoder = build_encoder(recipe, parameters, np.concatenate(list(scenes.rows[:RANGE_SCENES])))
    embeddings = np.stack([normalise(Encoding(encoder).feed(x)) for x in scenes.rows]) / UNIT
    expected = encode_rows(recipe, parameters, scenes.rows[:RANGE_SCENES].swapaxes(0, 1))
    agreement = (unit(embeddings[:RANGE_SCENES]) * expected.swapaxes(0, 1)).sum(axis=2).mean()

    is_labelled = scenes.weights > 0
    embeddings, labels = embeddings[is_labelled], scenes.labels[is_labelled].astype(np.int32)
    inner = hidden(parameters["rows"], labels).astype(np.float64)
    projection = np.linalg.solve(inner.T @ inner + np.eye(inner.shape[1]), inner.T @ embeddings)
    residuals = (embeddings - inner @ projection)[labels[:, STATE] != QUIET]
    covariance = np.cov(residuals.T) + 1e-6 * np.eye(recipe.outputs)
    return Bundle(
        bank=bank,
        encoder=encoder,
        delay=DELAY_STEPS,
        rows=parameters["rows"],
        output=parameters["output"],
        voice=projection.astype(np.float32),
        spread=np.linalg.cholesky(covariance).T.astype(np.float32),
        sounds=np.zeros((0, recipe.outputs), np.float32),
        moves=np.zeros((3, 0), np.uint16),
        calibration=np.zeros(0, np.float32),
        notes={
            "batches": recipe.rounds * recipe.round_batches,
            "agreement_with_floats": round(float(agreement), 4),
        },
        **_measure_language(alignment),
    )
