"""How many of a continuous model's phrases fit an engine, for the error when not all do."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..model import AnyModel, ContinuousModel
from ..model.engine import EngineSpec
from ..model.errors import CheckError
from ..model.formats.image import compile_image


def _truncate_phrases(model: ContinuousModel, phrase_count: int) -> ContinuousModel:
    spotters = tuple(
        replace(x, words=replace(x.words, phrases=x.words.phrases[:phrase_count]))
        for x in model.spotters
    )
    return replace(model, spotters=spotters, labels=model.labels[:phrase_count])


def count_fitting_phrases(model: ContinuousModel, engine: EngineSpec) -> int:
    """The length of the longest prefix of the phrases that fits, at any of the model's sizes."""

    def overflows(phrase_count: int) -> bool:
        try:
            compile_image(_truncate_phrases(model, phrase_count), engine)
        except CheckError:
            return True
        return False

    return bisect_left(range(1, len(model.labels) + 1), True, key=overflows)


@contextmanager
def explain_phrase_capacity(model: AnyModel, engine: EngineSpec) -> Iterator[None]:
    """Add to a CheckError how many phrases fit `engine`, if it cannot hold all of them."""
    try:
        yield
    except CheckError as error:
        if isinstance(model, ContinuousModel) and engine.continuous:
            count, total = count_fitting_phrases(model, engine), len(model.labels)
            if count < total:
                error.args = (f"{error}: the first {count} of its {total} phrases fit this board",)
        raise
