"""Connected speech by a network-HMM hybrid: frames at a step of trace length, or of time.

An integer network gives the posteriors of each word's states from a window of frames, and a Viterbi
search finds the words. Boundaries are used in training only, and there is no language model.
"""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..common.progress import Report, quiet
from ..model.errors import require_range
from ..model.shape import MAX_CLASSES, LayerSpec
from ..training.isolated.fit import Optimiser, fit
from ..training.isolated.quantise import quantise
from ..training.score import edit_distance
from ..training.spec import Shape
from .support import charts
from .support.experiment import FRONT, Row, summarise
from .support.outputs import Output
from .support.speakers import Parts, divide, tested_on
from .support.utterances import Utterance, load_utterances
from .support.warping import evenly

TITLE = "Connected speech. Errors are substitutions, deletions and insertions, per word spoken"
STATES = 5
VOCABULARY = (MAX_CLASSES - 1) // STATES  # the commonest words; any other is an error
SHAPE = Shape(13, (LayerSpec(width=32, zone=3, overlap=1, tied=True), LayerSpec(width=128)))
DRAWS = {False: 300_000, True: 16_000}  # by `quick`
OPTIMISER = Optimiser(rate=0.015, decay=0.03, smoothing=0.01, batch=256)
PENALTIES = (0, 2, 4, 6, 9, 12, 16, 22, 30)  # for starting a word, in nats
DIGITS = {*"0123456789", *"oh zero one two three four five six seven eight nine".split()}  # noqa: SIM905
# A string of one kind is decoded with only those words, as when a name or number is asked for.
KINDS: dict[str, Callable[[str], bool]] = {
    "letters": lambda word: len(word) == 1 and word.isalpha(),
    "digits": lambda word: word.lower() in DIGITS,
    "all": lambda word: True,
}
Indices = NDArray[np.int64]


@njit(cache=True, nogil=True)
def viterbi(scores: NDArray[np.float64], penalty: float) -> list[int]:
    """The best words for log likelihoods as (frames, states). Silence is the last state.

    A word runs from its first state to its last. A frame stays, moves on one, or skips one.
    """
    frames, silence = len(scores), scores.shape[1] - 1
    origins = np.zeros(scores.shape, np.int16)
    entered = np.zeros(scores.shape, np.bool_)
    best = np.full(silence + 1, -np.inf)
    best[silence], free = 0, silence
    for t in range(frames):
        last = best.copy()
        for state in range(silence + 1):
            origin = state
            for earlier in range(state - min(state % STATES, 2), state):
                origin = earlier if last[earlier] > last[origin] else origin
            total, entry = last[origin], last[free] - (0 if state == silence else penalty)
            if state % STATES == 0 and entry > total:
                origin, total, entered[t, state] = free, entry, state != silence
            origins[t, state], best[state] = origin, total + scores[t, state]
        free = silence
        for state in range(STATES - 1, silence, STATES):
            free = state if best[state] > best[free] else free
    words = []
    for t in range(frames - 1, -1, -1):
        if entered[t, free]:
            words.append(free // STATES)
        free = origins[t, free]
    return words[::-1]


def choose_frames(reach: Indices, step: float) -> Indices:
    """The frame at the middle of each `step` of a running total."""
    return np.searchsorted(reach, np.arange(min(step, reach[-1]) / 2, reach[-1], step))


def _levelled(string: Utterance) -> NDArray[np.int64]:
    frames = string.frames.astype(np.int64)
    return np.maximum(frames - frames.max() + FRONT.trace.depth, 0)


def _reach(string: Utterance, along: str) -> Indices:
    """Trace is the plain L1 length. On validation speakers a slack hurt, and a cap did not help."""
    frames = _levelled(string)
    steps = np.abs(np.diff(frames, axis=0, prepend=frames[:1])).sum(axis=1)
    return np.clip(steps, 1, None if along == "trace" else 1).cumsum()


def _states(string: Utterance, chosen: Indices, vocabulary: list[str]) -> Indices:
    """Each word's frames are divided evenly among its states. -1 marks a word with none."""
    states = np.full(len(chosen), len(vocabulary) * STATES)
    for word, (first, last) in zip(
        string.words, np.searchsorted(chosen, string.spans), strict=True
    ):
        known = word in vocabulary
        states[first:last] = (
            vocabulary.index(word) * STATES + evenly(STATES, last - first) if known else -1
        )
    return states


def _trial(
    strings: list[Utterance], parts: Parts, along: str, hop: int, seed: int, quick: bool
) -> dict[str, Row]:
    """Train at a mean of `hop` frames to a step, and give the results for each kind of string."""
    trained = np.flatnonzero(parts.train)
    common = Counter(word for i in trained for word in strings[i].words).most_common(VOCABULARY)
    vocabulary = [word for word, _ in common]
    reaches = [_reach(string, along) for string in strings]
    step = hop * sum(reaches[i][-1] for i in trained) / sum(len(reaches[i]) for i in trained)
    chosen = [choose_frames(reach, step) for reach in reaches]

    # All strings lie in one table, each less its mean spectrum, with its end frames repeated.
    side, pieces = SHAPE.frames // 2, []
    for string, at in zip(strings, chosen, strict=True):
        frames = _levelled(string)
        sounding = frames[frames.max(axis=1) > FRONT.trace.depth * 2 // 3]
        pieces.append(np.pad(frames[at] - sounding.mean(axis=0), ((side, side), (0, 0)), "edge"))
    table = np.rint(np.concatenate(pieces)).astype(np.int8)
    starts = np.cumsum([0, *map(len, pieces)])
    places = [start + np.arange(len(at)) for start, at in zip(starts, chosen, strict=False)]
    windows = np.lib.stride_tricks.sliding_window_view(table, SHAPE.frames, 0).transpose(0, 2, 1)
    targets = np.concatenate([_states(strings[i], chosen[i], vocabulary) for i in trained])
    known, targets = (
        np.concatenate([places[i] for i in trained])[targets >= 0],
        targets[targets >= 0],
    )

    spec = SHAPE.network(FRONT.bank.bands, len(vocabulary) * STATES + 1)
    # Silence is easy and plentiful, so it is drawn less. The priors are those of the draws.
    shares = np.cumsum(np.where(targets == spec.classes - 1, 0.2, 1))
    priors = np.bincount(targets, np.diff(shares, prepend=0), spec.classes) / shares[-1]
    priors = np.log(priors + OPTIMISER.smoothing / spec.classes)

    def draw(rng: np.random.Generator, count: int) -> tuple[Any, Indices]:
        at = np.searchsorted(shares, rng.uniform(0, shares[-1], count))
        return windows[known[at]], targets[at]

    real = fit(spec, draw, DRAWS[quick], seed=seed, optimiser=OPTIMISER)
    network, nats = quantise(real, draw(np.random.default_rng(seed), 1024)[0])
    # A frame's scores lack only a term that all states share, and so cannot change the best path.
    held = np.flatnonzero(parts.validation | parts.test)
    scores = {i: network.scores(windows[places[i]]) * nats - priors for i in held}

    results = {}
    for kind, fits in KINDS.items():
        allowed = np.r_[np.repeat([fits(word) for word in vocabulary], STATES), True]
        tuning, tested = (
            [i for i in np.flatnonzero(mask) if all(map(fits, strings[i].words))]
            for mask in (parts.validation, parts.test)
        )
        if tuning and tested:
            barred = {i: np.where(allowed, scores[i], -np.inf) for i in tuning + tested}
            tried = {x: _errors(strings, barred, tuning, vocabulary, x) for x in PENALTIES}
            penalty = min(tried, key=tried.__getitem__)
            seconds = sum(len(strings[i].frames) for i in tested) * FRONT.frame_seconds
            rate = sum(len(chosen[i]) for i in tested) / seconds
            results[kind] = {
                "frames_per_second": rate,
                "validation_errors": tried[penalty],
                "test_errors": _errors(strings, barred, tested, vocabulary, penalty),
                "test_words": sum(len(strings[i].words) for i in tested),
                "macs_per_second": round(rate * spec.macs),
            }
    return results


def _errors(
    strings: list[Utterance],
    scores: dict[Any, Any],
    some: list[Any],
    vocabulary: list[str],
    penalty: float,
) -> float:
    heard = {i: [vocabulary[k] for k in viterbi(scores[i], float(penalty))] for i in some}
    wrong = sum(edit_distance(strings[i].words, heard[i]) for i in some)
    return wrong / sum(len(strings[i].words) for i in some)


def run(
    data: Path | None,
    out: Path,
    *,
    quick: bool = False,
    seeds: int = 3,
    pattern: str | None = None,
    force: bool = False,
    report: Report = quiet,
) -> list[Row]:
    require_range("seeds", seeds, 1, 100)
    output = Output(out, force)
    output.check("connected.png")
    strings, source = load_utterances(data, quick, pattern, report)
    takes, splits = [x.take for x in strings], [x.split for x in strings]
    try:
        parts = [divide(takes, splits, seed)[0] for seed in range(seeds)]
    except ValueError as error:
        raise ValueError(f"{data}: {error}") from error
    tested = "; ".join(dict.fromkeys(tested_on(takes, one) for one in parts))
    settings = [
        (along, hop) for along in ("time", "trace") for hop in ((2, 4) if quick else (2, 4, 6))
    ]
    rows = []
    for done, (along, hop) in enumerate(settings):
        report("Training", done, len(settings))
        runs = [_trial(strings, one, along, hop, seed, quick) for seed, one in enumerate(parts)]
        for kind in KINDS:
            if found := [one[kind] for one in runs if kind in one]:
                about = {"seeds": len(found), "tested_on": tested, "data": source}
                rows.append({"strings": kind, "step_of": along} | summarise(found) | about)
    report("Training", len(settings), len(settings))
    groups = {kind: [row for row in rows if row["strings"] == kind] for kind in KINDS}
    groups = {kind: group for kind, group in groups.items() if group}
    with charts.panels(output / "connected.png", len(groups), width=3.8) as panels:
        for axes, kind in zip(panels, groups, strict=True):
            charts.curves(axes, groups[kind], "frames_per_second", "test_errors", "step_of")
            axes.set(title=f"Strings: {kind}", ylim=(0, None))
    return [row for group in groups.values() for row in group]
