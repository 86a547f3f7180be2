"""The classifiers of Bridle's survey that zone layers cannot express. Software only.

`weights` counts every number that is learned, less biases, and `operations` the multiply-adds or
differences for a word of mean length. Both are calculated.
"""

import logging
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from hmmlearn.hmm import GaussianHMM
from numpy.typing import NDArray
from scipy import fft, ndimage
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics.pairwise import euclidean_distances

from .experiment import Fitted, Mask, Method, Words
from .networks import DRAWS
from .warping import distances, evenly

Real = NDArray[Any]
FRAMES, CEPSTRA, BATCH = 12, 13, 64
_ADAM = optax.chain(optax.clip_by_global_norm(1), optax.scale_by_adam())


def cepstra(frames: Real) -> Real:
    """Liftered, so that level and tilt do not outweigh the formants in a distance."""
    turned = np.asarray(fft.dct(frames.astype(np.float64), norm="ortho"))[..., :CEPSTRA]
    return turned * np.sqrt(np.arange(1, CEPSTRA + 1)) / 100


def _centres(x: Real, count: int, seed: int) -> Real:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # equal words
        return KMeans(min(count, len(x)), random_state=seed, max_iter=20).fit(x).cluster_centers_


def prototypes(x: Real, y: Real, each: int, seed: int) -> tuple[Real, Real]:
    """Up to `each` k-means centres for every class, and their classes."""
    found = [_centres(x[y == k].reshape((y == k).sum(), -1), each, seed) for k in np.unique(y)]
    return np.concatenate(found), np.unique(y).repeat([len(centres) for centres in found])


@partial(jax.jit, static_argnums=0)
def _step(loss: Callable[..., Any], values: Any, state: Any, rate: float, *batch: Any) -> Any:
    moves, state = _ADAM.update(jax.grad(loss)(values, *batch), state)
    return jax.tree.map(lambda value, move: value - rate * move, values, moves), state


def _descend(
    loss: Any, values: Any, rate: float, draws: int, seed: int, x: Real, y: Real, *more: Any
) -> Any:
    """Adam, at a rate that falls to 0 along a line."""
    rng, state = np.random.default_rng(seed), _ADAM.init(values)
    for now in np.linspace(rate, 0, draws // BATCH).tolist():
        at = rng.integers(len(x), size=BATCH)
        values, state = _step(loss, values, state, now, x[at], y[at], *more)
    return values


@jax.jit
def _gru(values: Any, x: Any) -> jax.Array:
    (inward, around, outward), (biases, offsets) = values

    def frame(state: jax.Array, drive: jax.Array) -> tuple[jax.Array, None]:
        (a, b, c), (d, e, f) = jnp.split(drive, 3, axis=1), jnp.split(state @ around, 3, axis=1)
        keep = jax.nn.sigmoid(a + d + 1)
        return keep * state + (1 - keep) * jnp.tanh(c + jax.nn.sigmoid(b + e) * f), None

    drives = x.transpose(1, 0, 2) @ inward + biases
    return jax.lax.scan(frame, jnp.zeros((len(x), len(around))), drives)[0] @ outward + offsets


def _gru_loss(values: Any, x: Any, y: Any) -> jax.Array:
    logits = _gru(values, x)
    wanted = optax.smooth_labels(jax.nn.one_hot(y, logits.shape[1]), 0.05)
    return optax.softmax_cross_entropy(logits, wanted).mean()


def recurrent(words: Words) -> Method:
    """Gated recurrent units, which name the word from their last state."""
    raw, classes = cepstra(words.aligned(FRAMES)), len(words.labels)

    def method(train: Mask, seed: int) -> Iterator[Fitted]:
        centred = raw - raw[train].mean(axis=(0, 1))
        x, rng = (
            (centred / (centred[train].std() + 1e-9)).astype(np.float32),
            np.random.default_rng(seed),
        )
        for nodes in (16,) if words.quick else (32, 64):
            shapes = (CEPSTRA, 3 * nodes), (nodes, 3 * nodes), (nodes, classes)
            weights = [rng.normal(0, size[0] ** -0.5, size).astype(np.float32) for size in shapes]
            values = weights, [np.zeros(size, np.float32) for size in (3 * nodes, classes)]
            draws = DRAWS[words.quick]
            values = _descend(_gru_loss, values, 0.02, draws, seed, x[train], words.targets[train])
            count = sum(layer.size for layer in weights)
            operations = FRAMES * (count - weights[2].size) + weights[2].size
            facts = {"weights": count, "operations": operations, "chosen": f"{nodes} units"}
            yield Fitted(np.asarray(_gru(values, x)).argmax(axis=1).__getitem__, facts)

    return method


def radial_basis(words: Words) -> Method:
    """Gaussians at k-means centres, and an output layer by least squares."""
    x = cepstra(words.aligned(FRAMES)).reshape(len(words.takes), -1)

    def method(train: Mask, seed: int) -> Iterator[Fitted]:
        for total in (32,) if words.quick else (200, 800):
            each = max(total // len(words.labels), 1)
            centres, _ = prototypes(x[train], words.targets[train], each, seed)
            squares = euclidean_distances(x, centres, squared=True)
            count = len(centres) * (x.shape[1] + len(words.labels))
            for sharpness in (1, 2, 4):
                hidden = np.exp(-sharpness * squares / (squares[train].mean() + 1e-9))
                model = RidgeClassifier(1e-3).fit(hidden[train], words.targets[train])
                facts = {"weights": count, "operations": count, "chosen": f"{each} a word"}
                yield Fitted(np.asarray(model.predict(hidden)).__getitem__, facts)

    return method


def _lvq_loss(centres: Any, x: Any, y: Any, owners: Any) -> jax.Array:
    squares = (x**2).sum(axis=1, keepdims=True) - 2 * x @ centres.T + (centres**2).sum(axis=1)
    own = y[:, None] == owners
    near, rival = (jnp.where(side, squares, 1e9).min(axis=1) for side in (own, ~own))
    return jax.nn.sigmoid(10 * (near - rival) / (near + rival + 1e-6)).mean()


def vector_quantisation(words: Words) -> Method:
    """Generalised LVQ: the nearest right prototype is drawn in, and the nearest wrong one out."""
    x = cepstra(words.aligned(FRAMES)).reshape(len(words.takes), -1).astype(np.float32)

    def method(train: Mask, seed: int) -> Iterator[Fitted]:
        known, draws = (x[train], words.targets[train]), DRAWS[words.quick]
        for each in (2,) if words.quick else (1, 4):
            start, owners = prototypes(*known, each, seed)
            for rate in (0.002, 0.01):
                centres = np.asarray(_descend(_lvq_loss, start, rate, draws, seed, *known, owners))
                named = owners[euclidean_distances(x, centres).argmin(axis=1)]
                facts = {
                    "weights": start.size,
                    "operations": start.size,
                    "chosen": f"{each} a word",
                }
                yield Fitted(named.__getitem__, facts)

    return method


def templates(words: Words) -> Method:
    """The nearest template by DTW. Templates are k-means centres of words made equally long."""
    whole = [cepstra(word) for word in words.levelled()]
    halved = [np.ascontiguousarray(word[::2]) for word in whole]
    mean = np.mean([len(word) for word in halved])
    even = np.stack([word[evenly(len(word), round(mean))] for word in whole])

    def fitted(train: Mask, each: int, seed: int) -> Fitted:
        centres, owners = prototypes(even[train], words.targets[train], each, seed)
        references = list(centres.reshape(len(centres), -1, CEPSTRA))

        def name(mask: Mask) -> Real:
            asked = [halved[i] for i in np.flatnonzero(mask)]
            return owners[distances(asked, references).argmin(axis=1)]

        operations = round(centres.size * mean)
        return Fitted(
            name, {"weights": centres.size, "operations": operations, "chosen": f"{each} a word"}
        )

    sizes = sorted(
        {max(n // len(words.labels), 1) for n in ((16,) if words.quick else (60, 220, 840))}
    )
    return lambda train, seed: (fitted(train, each, seed) for each in sizes)


def _markov(examples: list[Real], states: int, floor: Real) -> GaussianHMM:
    """Left to right, from an even division of each word, then by Baum-Welch."""
    frames = np.concatenate(examples)
    places = np.concatenate([evenly(states, len(word)) for word in examples])
    shares = [frames[places == state] if state in places else frames for state in range(states)]
    # The priors count as a few frames, and keep a state that few frames visit from collapsing.
    priors: Any = {"covars_prior": 4 * floor, "covars_weight": 5, "means_weight": 1e-3}
    model = GaussianHMM(states, n_iter=3, init_params="", params="mc", **priors)
    model.startprob_ = np.eye(states)[0]
    model.transmat_ = 0.7 * np.eye(states) + 0.3 * np.eye(states)[[*range(1, states), -1]]
    model.means_ = np.array([share.mean(axis=0) for share in shares])
    model.covars_ = np.array([share.var(axis=0) + floor / 10 for share in shares])
    return model.fit(frames, [len(word) for word in examples])


def markov(words: Words) -> Method:
    """An HMM for each word, with a diagonal Gaussian a state, on cepstra and their slopes."""
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)  # it warns of words with few frames
    whole = [cepstra(word) for word in words.levelled()]
    slopes = [ndimage.correlate1d(x, [-2, -1, 0, 1, 2], axis=0, mode="nearest") for x in whole]
    frames = [np.hstack(pair) for pair in zip(whole, slopes, strict=True)]
    mean = np.mean([len(word) for word in frames])

    def fitted(train: Mask, states: int) -> Fitted:
        classes = np.unique(words.targets[train])
        floor = np.concatenate([frames[i] for i in np.flatnonzero(train)]).var(axis=0) / 2 + 1e-6
        groups = (np.flatnonzero(train & (words.targets == k)) for k in classes)
        models = [_markov([frames[i] for i in group], states, floor) for group in groups]

        def name(mask: Mask) -> Real:
            asked = [frames[i] for i in np.flatnonzero(mask)]
            return classes[np.argmax([[model.score(x) for x in asked] for model in models], axis=0)]

        count = len(models) * states * 2 * len(floor)
        return Fitted(
            name,
            {"weights": count, "operations": round(count * mean), "chosen": f"{states} states"},
        )

    return lambda train, seed: (fitted(train, n) for n in ((3,) if words.quick else (6, 12)))
