"""How a model's phrases bear on each other: which are alike, and which start others."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from .bundle import Floats
from .paths import track
from .phrases import Source
from .spotter import Hearing
from .table import unit

CONTAINED = 0.83  # the score on another phrase, from which that one is taken to hold it
ALIKE = 0.91  # from which, both ways, the two are easily confused
CLOSE = 0.72  # from which one might peak before the other has been said to its end
LONG_WAIT = 5  # steps for which a peak stands, if some phrases are close


def compare(
    hearing: Hearing, sources: Sequence[Source]
) -> tuple[list[Source], list[tuple[Source, Source]], bool]:
    """The phrases that end inside another, the pairs that are too alike, and if any are close."""
    zones: dict[Source, Floats] = {x: unit(hearing.first_zones(x)) for x in sources}
    likeness, early = {}, []
    for one, other in permutations(sources, 2):
        if one.label == other.label:
            continue
        scores = track(zones[one], zones[other])
        likeness[one, other] = scores.max()
        ends_early = np.argmax(scores) < len(scores) - LONG_WAIT
        if scores.max() > CONTAINED and ends_early and one not in early:
            early.append(one)
    alike = {
        frozenset((one.label, other.label)): (one, other)
        for (one, other), score in likeness.items()
        if sources.index(one) < sources.index(other) and min(score, likeness[other, one]) > ALIKE
    }
    return early, list(alike.values()), any(score > CLOSE for score in likeness.values())
