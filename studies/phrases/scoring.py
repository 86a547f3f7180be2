"""From what a recogniser reported in each stream, to the benchmark's figures."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from ...training.score import share
from ..support.rows import Row
from .streams import CONDITIONS, MUSIC, SPEECH, Script

Detection = tuple[str, float, float]  # the phrase, the time of the report in seconds, and a score
Heard = Sequence[tuple[Script, Sequence[Detection]]]


def hours(scripts: Iterable[Script], condition: str = SPEECH) -> float:
    return sum(float(x.edges[-1]) for x in scripts if x.condition == condition) / 3600


def false_scores(heard: Heard, phrases: Collection[str], condition: str = SPEECH) -> list[float]:
    """The score of each report of these phrases in speech or in music."""
    reports = (x for script, found in heard if script.condition == condition for x in found)
    return [score for phrase, _, score in reports if phrase in phrases]


def false_rate(heard: Heard, phrases: Collection[str]) -> float:
    return len(false_scores(heard, phrases)) / hours(script for script, _ in heard)


def above(heard: Heard, thresholds: dict[str, float]) -> Heard:
    return [(script, [x for x in found if x[2] > thresholds[x[0]]]) for script, found in heard]


def at_rate(heard: Heard, phrases: Sequence[str], rate: float) -> Heard:
    """With the lowest threshold that gives each phrase at most `rate` false accepts an hour."""
    allowed = int(rate * hours(script for script, _ in heard))
    ranked = {x: sorted(false_scores(heard, [x]), reverse=True)[allowed:] for x in phrases}
    return above(heard, {x: scores[0] if scores else -np.inf for x, scores in ranked.items()})


def delays(script: Script, found: Sequence[Detection]) -> list[float | None]:
    """For each take, the seconds from its end to its first report, or None if it was missed."""
    times = sorted((time for phrase, time, _ in found if phrase == script.phrase), reverse=True)
    pieces = np.searchsorted(script.edges[1:-1], times).tolist()
    first = dict(zip(pieces, times, strict=True))
    return [first[i] - end if i in first else None for i, end in enumerate(script.ends.tolist())]


def figures(heard: Heard, phrases: Collection[str]) -> Row:
    """Only these phrases' takes and reports count. The delay is that of the quiet takes."""
    takes: dict[str, list[float | None]] = {condition: [] for condition in CONDITIONS}
    for script, found in heard:
        if script.phrase in phrases:
            takes[script.condition] += delays(script, found)
    waits = [x for x in takes["quiet"] if x is not None]
    return {
        "takes": len(takes["quiet"]),
        **{f"{name}_caught": share(x is not None for x in takes[name]) for name in CONDITIONS},
        "false_an_hour": false_rate(heard, phrases),
        "false_in_music": len(false_scores(heard, phrases, MUSIC)),
        "delay_ms": round(1000 * float(np.median(waits))) if waits else None,
    }
