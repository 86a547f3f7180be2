"""Who is trained on, who chooses the settings, and who is tested."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...audio.dataset import first_copies
from ...training.corpus import Take, hold_out

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Parts:
    """Three masks over the takes. No take is in two, and some may be in none."""

    train: Mask
    validation: Mask
    test: Mask


def _speakers(takes: Sequence[Take], mask: Mask) -> set[str]:
    return {take.speaker for take, on in zip(takes, mask, strict=True) if on and take.speaker}


def _spare(takes: Sequence[Take], pool: Mask, given: Mask, seed: int) -> Mask:
    """The given split if its speakers are its own, or if there are no others. Else draw one."""
    heard = _speakers(takes, given) & _speakers(takes, pool & ~given)
    if given.any() and not (heard and len(_speakers(takes, pool)) > 1):
        return given
    spared = np.zeros(len(takes), bool)
    spared[pool] = hold_out([takes[i] for i in np.flatnonzero(pool).tolist()], seed)
    return spared


def _folds(takes: Sequence[Take], pool: Mask, folds: int) -> list[Mask]:
    """Deal out the speakers or, if there are not several, each word's recordings."""
    places = np.flatnonzero(pool).tolist()
    firsts = [places[i] for i in first_copies(takes[i].samples for i in places)]
    several = len(_speakers(takes, pool)) > 1
    keys = [
        (takes[i].speaker, -1) if several and takes[i].speaker else (takes[i].label, i)
        for i in firsts
    ]
    groups = {key: number for number, key in enumerate(sorted(set(keys)))}
    if len(groups) < folds:
        unit = "speakers" if several else "recordings"
        raise ValueError(f"{folds} folds need as many {unit}, and {len(groups)} are not tested on")
    dealt = np.full(len(takes), -1)
    dealt[places] = [groups[key] % folds for key in keys]
    return [dealt == fold for fold in range(folds)]


def divide(
    takes: Sequence[Take], splits: Sequence[str | None], seed: int = 0, folds: int = 1
) -> list[Parts]:
    """The parts of each fold. All share one test part, and none trains on the data's test split."""
    testing, validating = (np.array([x == name for x in splits]) for name in ("test", "validation"))
    if testing.all():
        raise ValueError("every recording is in the test split")
    test = _spare(takes, np.ones(len(takes), bool), testing, seed)
    pool = ~test & ~testing
    held = (
        _folds(takes, pool, folds) if folds > 1 else [_spare(takes, pool, pool & validating, seed)]
    )
    parts = [Parts(pool & ~validation, validation, test) for validation in held]
    if not all(one.train.any() and one.validation.any() and one.test.any() for one in parts):
        raise ValueError("too few recordings to train, validate and test: give 4 or more a word")
    return parts


def tested_on(takes: Sequence[Take], parts: Parts) -> str:
    speakers = _speakers(takes, parts.test)
    heard = speakers & _speakers(takes, parts.train | parts.validation)
    voices = f"{len(speakers)} unseen speaker{'s' * (len(speakers) > 1)}"
    if heard or not speakers:
        voices = "speakers heard in training" if heard else "speakers who are not known"
    return f"{parts.test.sum():,} clips of {voices}"
