"""Whole cores, in which the front end is counted with each network."""

from collections.abc import Mapping
from dataclasses import replace

from ...model import AnyModel, ContinuousModel, SequenceModel
from ...model.bank import MAX_BANDS, MIN_BANDS
from ...model.network import random_network
from ...model.recogniser import random_model
from ...model.shape import NetworkSpec
from ..support.counts import stand_in
from .rivals import MEASURABLE

BASES = {True: "core from audio", False: "core from frames"}


def has_audio(subject: AnyModel | NetworkSpec, audio: bool | None) -> bool:
    """Unless `audio` says, a core has a filter bank if it can."""
    if isinstance(subject, NetworkSpec):
        possible = MIN_BANDS <= subject.features <= MAX_BANDS
        cause = f"a filter bank gives {MIN_BANDS} to {MAX_BANDS} features"
    else:
        possible, cause = not isinstance(subject, SequenceModel), "the model takes sequences"
    if audio and not possible:
        raise ValueError(f"{cause}, so this core cannot take audio: give --input frames")
    return possible if audio is None else audio


def models(
    subject: AnyModel | NetworkSpec,
    designs: Mapping[str, NetworkSpec | ContinuousModel],
    audio: bool,
) -> dict[str, AnyModel]:
    """Each design that Yosys can count, behind the subject's front end.

    A continuous model stands alone, since its rivals would need another front end.
    """
    if subject.weights > MEASURABLE:
        raise ValueError(f"--core counts up to {MEASURABLE:,} weights, not {subject.weights:,}")
    if isinstance(subject, ContinuousModel):
        return {subject.mode: subject}
    specs = {name: x for name, x in designs.items() if isinstance(x, NetworkSpec)}
    if isinstance(subject, NetworkSpec):
        subject = random_model(subject) if audio else stand_in(subject)
    own = subject.network
    return {
        name: replace(subject, network=own if spec is own.spec else random_network(spec))
        for name, spec in specs.items()
        if spec.weights <= MEASURABLE
    }
