"""`--action` and `--wake`, as typed, to the rules that a board keeps with its model."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from ..model import AnyModel
from ..model.formats.container import Effect, Rule
from .board import Board

EFFECTS = ("on", "off", "toggle", "pulse")


def _choose(kind: str, typed: str, known: Sequence[str]) -> int:
    """Letter case matters only where it tells two apart."""
    typed = unicodedata.normalize("NFC", typed)
    exact = [i for i, name in enumerate(known) if name == typed]
    loose = [i for i, name in enumerate(known) if name.casefold() == typed.strip().casefold()]
    if len(found := exact or loose) != 1:
        raise ValueError(f"no {kind} {typed!r}: use {', '.join(known)}")
    return found[0]


def rules(
    model: AnyModel, board: Board, actions: Sequence[str] = (), wake: Sequence[str] = ()
) -> list[Rule]:
    """Each action is WORD=PIN:EFFECT. Wake rules come first, so a wake word can act as well."""
    if wake and not actions:
        raise ValueError("--wake needs at least one --action to hold back")
    found = [Rule(_choose("word", word, model.words), Effect.WAKE) for word in wake]
    for action in actions:
        word, _, target = action.rpartition("=")
        pin, _, effect = target.partition(":")
        if not (word and pin and effect):
            raise ValueError(f"an action is WORD=PIN:{'|'.join(EFFECTS)}, not {action!r}")
        rule = Rule(
            _choose("word", word, model.words),
            Effect[EFFECTS[_choose("effect", effect, EFFECTS)].upper()],
            _choose(f"{board.name} action pin", pin, list(board.actions)),
            needs_wake=bool(wake),
        )
        if any((r.label, r.pin) == (rule.label, rule.pin) for r in found[len(wake) :]):
            raise ValueError(f"{action!r}: that word already acts on that pin")
        found.append(rule)
    # Each reading of an ambiguous phrase is a class, and needs the phrase's rules.
    return [
        replace(rule, label=index)
        for rule in found
        for index, label in enumerate(model.labels)
        if label == model.words[rule.label]
    ]
