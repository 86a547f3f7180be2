"""A board's results as words."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..model import AnyModel, ContinuousModel, Word
from ..model.bank import SAMPLE_RATE
from ..model.continuous.decide import NEAR_WAIT
from ..model.continuous.recogniser import tail
from ..model.continuous.stack import STEP_FRAMES
from ..model.formats import storage
from ..model.formats.image import compile_image
from ..model.formats.protocol import Mode
from .link import Link, Result
from .status import sensitivity_of


@dataclass(frozen=True, eq=False)
class BoardWord(Word):
    """`ignored`: the board skipped this accepted word's actions, as the wake window was closed."""

    ignored: bool


def _nearby() -> Iterator[AnyModel]:
    here = Path()
    for name in [*storage.bundled_names(), *here.glob("*.scaly"), *here.glob("*/*.scaly")]:
        with suppress(OSError, ValueError):
            yield storage.load_for_sound(name)


def find_model(checksum: int) -> AnyModel | None:
    """The model that has this checksum at some sensitivity, among those bundled and those in or
    just below this folder."""
    plain = (model for model in _nearby() if storage.checksum(model) == checksum)
    tuned = (model for model in _nearby() if sensitivity_of(model, checksum) is not None)
    return next(chain(plain, tuned), None)


def model_of(link: Link, checksum: int) -> AnyModel:
    if model := find_model(checksum):
        return model
    raise ValueError(f"{link.name}: the board's model {checksum:08x} is not here: name its file")


def as_word(model: AnyModel, result: Result) -> Word:
    """The board tells only when an isolated word ended, so `start` is `end` too."""
    hop = model.front_end.bank.hop
    if isinstance(model, ContinuousModel):
        waited = model.wait if result.accepted else NEAR_WAIT
        step = result.samples // (STEP_FRAMES * hop) - 1 - waited
        best = np.full(len(model.labels), -128, np.int8)  # a minimal build sends no scores
        best.view(np.uint8)[result.label] = result.margin
        return replace(model.word(step, best), accepted=result.accepted, scores=result.scores)
    end = max(result.samples // hop - model.front_end.endpoint.lead, 0) * hop / SAMPLE_RATE
    label = model.labels[result.label]
    return Word(label, result.label, result.margin, result.accepted, end, end, result.scores)


def words(
    link: Link, results: Iterable[Result], model: AnyModel | None = None
) -> Iterator[BoardWord]:
    """Each classification. The board may have the model at another sensitivity."""
    checksum, running = None, None
    for result in results:
        model = model or model_of(link, result.model)
        if running is None or result.model != checksum:
            if sensitivity_of(model, checksum := result.model) is None:
                raise link.wrong_model(checksum, model)
            running = compile_image(model, link.status.engine).model if link.status else model
        if result.label < len(model.labels):
            yield BoardWord(**vars(as_word(running, result)), ignored=result.ignored)
        else:
            link.faults += 1


def ending(model: AnyModel, last_sample: int, sent: int) -> NDArray[np.int16]:
    """What follows an even number of samples: the model's tail, and time for the board to finish.

    A word or a step is done within a frame, and the line is under twice as fast as speech. A
    continuous model is given all but the last two samples of one more step.
    """
    bank = model.front_end.bank
    if isinstance(model, ContinuousModel):
        step = STEP_FRAMES * bank.hop
        count = len(tail(bank, last_sample)) + step - 1 - sent % step
    else:
        count = len(model.front_end.tail(last_sample)) + 4 * bank.hop
    return np.full(count // 2 * 2, last_sample, np.int16)


def host_results(
    link: Link, model: AnyModel, chunks: Iterable[NDArray[np.int16]], live: bool = False
) -> Iterator[Result]:
    """The results for audio from the host, in place of the board's own microphone.

    Only `live` audio waits for the button of a board that was built for push-to-talk.
    """
    sound = filter(len, chunks)
    first = list(islice(sound, 1))  # a microphone may take longer to open than the board waits
    other_gate = not live and link.identify().push_to_talk
    link.restart(Mode.HOST_AUDIO | (Mode.OTHER_GATE if other_gate else 0))
    spare, last, sent = np.zeros(0, np.int16), 0, 0
    for chunk in chain(first, sound):
        samples, last = np.concatenate([spare, chunk]), int(chunk[-1])
        pairs, spare = np.split(samples, [len(samples) // 2 * 2])
        link.play(pairs)
        sent += len(pairs)
        yield from link.pending()
    link.play(np.concatenate([spare, spare, ending(model, last, sent + 2 * len(spare))]))
    link.settle()
    yield from link.pending()
