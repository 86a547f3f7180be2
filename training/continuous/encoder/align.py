"""Forced alignment: labels each 10 ms frame of a transcribed utterance with a phoneme state.

Training has a flat start. Phonemes are spread evenly over each utterance, a frame classifier is
fitted to that, and the Viterbi path through its scores gives the next alignment. The first
classifiers are Gaussian, and the last are small networks.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ....common.progress import Report, quiet
from ....model.shape import LayerSpec, NetworkSpec
from ...isolated.fit import FloatNetwork, Optimiser, fit
from ..phonemes import ANY, PARTS, PAUSE, PHONEMES
from .dataset import PHONEME_START, WORD_START, Alignment

STATES = PARTS * len(PHONEMES)
CONTEXT = np.array([-7, -4, -2, 0, 2, 4, 7])  # the frames that a classifier sees
GAUSSIAN_CONTEXT = slice(2, 5)  # of CONTEXT
GAUSSIAN_ROUNDS, NETWORK_ROUNDS, UTTERANCES_PER_ROUND = 14, 4, 5000
NETWORK_SAMPLES = 3_000_000
LOUD_RANGE = 32  # feature steps below an utterance's peak, within which a frame is speech
UNKNOWN_COST, PAUSE_COST = 3.0, 3.0  # in nats: for each frame of an unknown word; for each pause

Frames = NDArray[np.uint8]
Scorer = Callable[[NDArray[np.int8]], NDArray[np.float32]]


def _build_chain(words: Sequence[str], dictionary: Mapping[str, Sequence[int]]) -> Alignment:
    """Return the states of `words` in order. A pause is one state, which may be skipped."""
    chain = [(PARTS * PAUSE, WORD_START)]
    for word in words:
        for index, phoneme in enumerate(dictionary.get(word) or [ANY] * (len(word) // 2 + 1)):
            starts = (PHONEME_START if index else WORD_START, 0, 0)
            chain += [(PARTS * phoneme + part, starts[part]) for part in range(PARTS)]
        chain.append(chain[0])
    return np.array(chain, np.uint8)


@njit(cache=True, nogil=True, fastmath=True)
def _find_best_path(scores: NDArray[np.float32], states: Alignment) -> NDArray[np.int64]:
    """Return the index into `states` at each frame of `scores`."""
    count = len(states)
    pause = states == PARTS * PAUSE
    best = np.full(count + 2, -1e9, np.float32)  # best[2 + s] ends in state s
    best[1] = 0
    before = best.copy()
    skips = np.full(count, -1e9, np.float32)
    skips[1:][pause[:-1]] = PAUSE_COST
    moves = np.empty((len(scores), count), np.uint8)
    for t in range(len(scores)):
        best, before = before, best
        best[1] = -1e9
        for s in range(count):
            stay, step, skip = before[s + 2], before[s + 1], before[s] + skips[s]
            top = max(stay, step, skip)
            moves[t, s] = 0 if top == stay else 1 if top == step else 2
            best[s + 2] = top + scores[t, states[s]]
    path, s = np.empty(len(scores), np.int64), count - 1 - (best[-2] > best[-1])
    for t in range(len(scores) - 1, -1, -1):
        path[t] = s
        s = max(s - np.int64(moves[t, s]), 0)
    return path


def _align_uniformly(frames: Frames, chain: Alignment) -> NDArray[np.int64]:
    level = frames.max(axis=1)
    loud = level > level.max() - LOUD_RANGE
    speech_states = np.flatnonzero(chain[:, 0] != PARTS * PAUSE)
    return np.where(
        loud, speech_states[(np.cumsum(loud) - 1) * len(speech_states) // loud.sum()], 0
    )


def _stack_context(frames: Frames) -> NDArray[np.int8]:
    """Return each frame with its CONTEXT, less the mean spectrum of the louder frames."""
    level = frames.max(axis=1)
    mean_spectrum = frames[level > level.max() - LOUD_RANGE].mean(axis=0).astype(np.int16)
    centred = np.clip(frames - mean_spectrum, -48, 127).astype(np.int8)
    return centred[np.clip(np.arange(len(frames))[:, None] + CONTEXT, 0, len(frames) - 1)]


def _fit_gaussian(inputs: NDArray[np.int8], states: Alignment) -> Scorer:
    """Fit one mean for each state, and one covariance for all states."""

    def flatten(x: NDArray[np.int8]) -> NDArray[np.float32]:
        return x[:, GAUSSIAN_CONTEXT].reshape(len(x), -1).astype(np.float32)

    x, one_hot = flatten(inputs), np.eye(STATES, dtype=np.float32)[states]
    means = (one_hot.T @ x + x.mean(axis=0)) / (one_hot.sum(axis=0)[:, None] + 1)
    residuals = x - means[states]
    weights = np.linalg.solve(residuals.T @ residuals / len(x), means.T)
    biases = -0.5 * (means * weights.T).sum(axis=1)
    return lambda x: flatten(x) @ weights + biases


def _fit_network(
    inputs: NDArray[np.int8], states: Alignment, start: FloatNetwork | None
) -> tuple[Scorer, FloatNetwork]:
    def draw(rng: np.random.Generator, count: int) -> Any:
        chosen = rng.integers(len(inputs), size=count)
        return inputs[chosen], states[chosen]

    hidden = (LayerSpec(width=160), LayerSpec(width=128))
    spec = NetworkSpec(frames=len(CONTEXT), features=inputs.shape[2], hidden=hidden, classes=STATES)
    optimiser = Optimiser(batch=4096, smoothing=0.01, rate=0.03)
    network = fit(spec, draw, NETWORK_SAMPLES, optimiser=optimiser, start=start)
    priors = np.log(np.bincount(states, minlength=STATES) + 1000, dtype=np.float32)
    return lambda x: network.scores(x) - np.float32(0.7) * priors, network


def _realign(scorer: Scorer, inputs: NDArray[np.int8], chain: Alignment) -> NDArray[np.int64]:
    scores = scorer(inputs)
    scores[:, PARTS * ANY : PARTS * (ANY + 1)] = scores.max(axis=1, keepdims=True) - UNKNOWN_COST
    return _find_best_path(scores, np.ascontiguousarray(chain[:, 0]))


def align_utterances(
    transcripts: Sequence[Sequence[str]],
    frames: Sequence[Frames],
    dictionary: Mapping[str, Sequence[int]],
    report: Report = quiet,
) -> list[Alignment]:
    """Return each utterance's alignment, with the shape (frames, 2)."""
    rng = np.random.default_rng(0)
    chains = [_build_chain(words, dictionary) for words in transcripts]
    short_indices = np.flatnonzero([len(x) < 500 for x in frames])  # a flat start suits these
    scorer, network, rounds = None, None, GAUSSIAN_ROUNDS + NETWORK_ROUNDS
    for index in range(rounds):
        pool = short_indices if index < GAUSSIAN_ROUNDS - 2 else np.arange(len(frames))
        chosen = rng.permutation(pool)[
            : UTTERANCES_PER_ROUND // (2 if index < GAUSSIAN_ROUNDS else 1)
        ]
        inputs = [_stack_context(frames[i]) for i in chosen]
        states = []
        for i, x in zip(chosen, inputs, strict=True):
            path = (
                _realign(scorer, x, chains[i]) if scorer else _align_uniformly(frames[i], chains[i])
            )
            states.append(chains[i][path, 0])
        examples = np.concatenate(inputs), np.concatenate(states)
        if index < GAUSSIAN_ROUNDS:
            scorer = _fit_gaussian(*examples)
        else:
            scorer, network = _fit_network(*examples, network)
        report("Training the aligner", index + 1, rounds)
    assert scorer
    alignments = []
    for index, (x, chain) in enumerate(zip(frames, chains, strict=True), 1):
        path = _realign(scorer, _stack_context(x), chain)
        alignments.append(chain[path])
        alignments[-1][1:, 1] *= np.diff(path) > 0
        report("Aligning", index, len(frames))
    return alignments
