"""`simulate --port`: a board's results against the model's."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..boards.link import Link, Result
from ..boards.listen import as_word, ending
from ..common.progress import Report, quiet
from ..model import AnyModel, Word
from ..model.bank import SAMPLE_RATE
from ..model.errors import CheckError
from ..model.formats.image import compile_image
from ..model.formats.protocol import Mode
from .check import Outcome, Summary, model_stages
from .protocol_sim import register
from .stages import Stages, compare

ATTEMPTS = 3


def _stages(words: Sequence[Word]) -> Stages:
    rows = [(word.index, word.margin, word.accepted) for word in words]
    scores = np.array([word.scores for word in words], int)
    return {"scores": scores, "results": np.array(rows, int).reshape(-1, 3)}


def _play(link: Link, samples: NDArray[np.int16], talked: int, mode: Mode) -> list[Result]:
    """A fault on the line is no mismatch, so the recording is then sent again."""
    for _ in range(ATTEMPTS):
        before = link.restart(mode)
        faults = link.faults
        link.play(samples[:talked], talk=True)
        link.play(samples[talked:])
        after, results = link.identify(), list(link.pending())
        if after.samples == len(samples) % (1 << 32) and link.faults == faults:
            return results
        if lost := (after.overruns - before.overruns) % (1 << 16):
            raise CheckError(f"{link.name}: the board dropped {lost} samples")
    raise CheckError(f"{link.name}: the line lost data {ATTEMPTS} times: try another cable")


def simulate_port(
    model: AnyModel,
    recordings: Sequence[NDArray[np.int16]],
    port: str | Link | None = None,
    *,
    manual: Sequence[bool] | None = None,
    report: Report = quiet,
) -> Summary:
    """As `check.simulate`, for the two stages that a board shows: scores and results.

    The board must hold this model, and its action pins stay still. Cycles are calculated.
    """
    register()
    with port if isinstance(port, Link) else Link(port) as link:
        status = link.require(model)
        image = compile_image(model, status.engine)
        summary = Summary(status.engine.lanes, sum(map(len, recordings)) / SAMPLE_RATE)
        for samples, gated in zip(recordings, manual or [False] * len(recordings), strict=True):
            talked, last = len(samples) + len(samples) % 2, int(samples[-1]) if len(samples) else 0
            samples = np.concatenate(
                [samples, samples[-1:][: len(samples) % 2], ending(model, last, talked)]
            )
            expected = model_stages(image.model, samples, talked if gated else None)
            mode = Mode.HOST_AUDIO | Mode.NO_ACTIONS
            mode |= Mode.OTHER_GATE if gated != status.push_to_talk else 0
            actual = _stages([as_word(model, x) for x in _play(link, samples, talked, mode)])
            counts = compare({stage: expected[stage] for stage in actual}, actual)
            cycles = image.network_cycles, image.result_cycles
            summary.outcomes.append(Outcome(*counts, actual["results"], *cycles))
            report("Comparing", len(summary.outcomes), len(recordings))
    return summary
