"""Takes and typed phrases to a continuous model. See docs/guide/training.md."""

import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.labels import RESERVED, SILENCE, UNKNOWN, check_label
from ...common.progress import Report, quiet
from ...model.bank import Bank
from ...model.continuous.recogniser import ContinuousModel
from ...model.shape import MAX_CLASSES
from ..corpus import Take, check_effort, choose_words, hold_out
from ..score import score, validation_notes
from .bundle import Bundle, bundled
from .hearing import Frames, Spoken
from .likeness import LONG_WAIT, compare
from .phrases import Source, add_readings, is_short, make_copies, typed, usable
from .spotter import FALSE_ACCEPTS, Hearing, learn
from .zones import Pauses

WAIT = 1  # step for which a peak stands


def _model(
    bundles: Sequence[Bundle],
    typed_sources: Sequence[Source],
    labels: Sequence[str],
    takes: Sequence[tuple[Take, Spoken]],
    held_out: Collection[Spoken],
    sounds: tuple[list[Frames], list[Frames]],
    seed: int,
    effort: float,
    traced: bool,
    report: Report,
) -> tuple[ContinuousModel, ContinuousModel]:
    """The model of all `takes`, and the one to validate: its largest size, without `held_out`."""
    named = {label: Source(label) for label in (*labels, UNKNOWN)}
    for take, spoken in takes:
        named.get(take.label, named[UNKNOWN]).takes.append(spoken)
    (*sources, unknown), (noises, negatives) = named.values(), sounds
    sources = add_readings(sources, typed_sources)
    for source in sources:
        source.pauses = Pauses(*[is_short(bundles[0], source)] * 2)
    unknown.pauses = Pauses(True, True)
    make_copies([*sources, unknown], noises, seed, effort, report)
    spotters, validation_spotters, notes, wait = [], [], {}, WAIT
    for bundle in bundles:
        hearing = Hearing(bundle, sources, unknown, negatives, seed, report)
        if not spotters:
            early, alike, close = compare(hearing, sources)
            for source in early:
                source.pauses = replace(source.pauses, after=True)
            wait = LONG_WAIT if close else WAIT
            notes["alone"] = list({x.label: None for x in sources if x.pauses.before})
            notes["need_a_pause_after"] = list(
                {x.label: None for x in early if not x.pauses.before}
            )
            notes["alike"] = [[one.label, other.label] for one, other in alike]
            if held_out:
                subset = hearing.exclude_takes(held_out)
                validation_spotters.append(learn(subset, sources, effort, traced, report)[0])
        spotter, thresholds = learn(hearing, sources, effort, traced, report)
        spotters.append(spotter)
        notes.setdefault("thresholds", [round(x, 3) for x in thresholds])
    bank, labels = bundles[0].bank, [source.label for source in sources]
    model = ContinuousModel(
        bank=bank, spotters=tuple(spotters), labels=tuple(labels), wait=wait, notes=notes
    )
    return model, replace(model, spotters=tuple(validation_spotters or spotters))


def train(
    takes: Sequence[Take] = (),
    *,
    say: Sequence[str] = (),
    validation: Sequence[Take] = (),
    words: Sequence[str] | None = None,
    noise: Sequence[NDArray[np.int16]] = (),
    negatives: Sequence[NDArray[np.int16]] = (),
    bundles: Sequence[Bundle] | None = None,
    seed: int = 0,
    effort: float = 1,
    traced: bool = False,
    report: Report = quiet,
    notify: Callable[[str], None] = warnings.warn,
) -> ContinuousModel:
    """A model of the takes' labels and the texts of `say`. A label may have both.

    Takes outside `words`, and `negatives`, are other speech to fit against. Without `validation`,
    some takes are held out to give `notes["validation"]`, and the model is then made from them all.
    `bundles` are the encoders, largest first. `notify` is told of each take that is left out.
    With `traced`, phrases are cut into zones by trace segmentation, for comparison.
    """
    check_effort(effort)
    if isinstance(say, str):
        raise ValueError("say takes a list of phrases, not one text")
    bundles, pronounced = bundles or bundled(), list[str]()
    sources = typed(bundles[0], say, pronounced.append)
    labels = list(dict.fromkeys(source.label for source in sources))
    if not labels or words or any(take.label not in RESERVED for take in takes):
        labels = list(dict.fromkeys([*choose_words((x.label for x in takes), words), *labels]))
    if len(labels) > MAX_CLASSES:
        raise ValueError(f"{len(labels):,} phrases, and the limit is {MAX_CLASSES}")
    for label in labels:
        check_label(label)

    def frames(recordings: Sequence[NDArray[np.int16]]) -> list[Frames]:
        heard = (Bank(bundles[0].bank).feed(samples) for samples in recordings)
        return [x for x in heard if len(x) > 3 and x.any()]

    sounds = frames([*noise, *(x.samples for x in takes if x.label == SILENCE)]), frames(negatives)
    kept = usable(bundles[0], [x for x in takes if x.label != SILENCE], labels, notify, report)

    def known(group: Sequence[Take]) -> list[Take]:
        return [x if x.label in (*labels, SILENCE) else replace(x, label=UNKNOWN) for x in group]

    used = known([take for take, _ in kept])
    notes: dict[str, Any] = {"validation": None}
    spared = np.zeros(len(used), bool) if validation else hold_out(used, seed)
    held_out = {kept[i][1] for i in np.flatnonzero(spared)}
    model, validation_model = _model(
        bundles, sources, labels, kept, held_out, sounds, seed, effort, traced, report
    )
    if held := known(validation) or [used[i] for i in np.flatnonzero(spared)]:
        rest = [kept[i] for i in np.flatnonzero(~spared)]
        result = score(validation_model, held, report)
        notes["validation"] = validation_notes(result, held, [take for take, _ in rest])
        notes["validation"]["then_trained_on"] = not validation
    notes |= {"clips": len(takes), "pronounced": pronounced, "seed": seed, "effort": effort}
    notes["estimated_false_accepts_an_hour"] = FALSE_ACCEPTS * min(len(labels) / 2, 1)
    return replace(model, notes={**model.notes, **notes})
