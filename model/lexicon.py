"""Looks up a spelled name: ranks a lexicon's entries from the scores of each letter heard.

An entry's score is that of its best alignment with what was heard, as a log likelihood ratio. A
letter may be matched or missed, and a sound may be extra. See docs/guide/spelling.md.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from .listening import Word
from .recogniser import Model

MAX_ENTRY_LENGTH = 200
MAX_HEARD = 400
PAUSE = 3.0  # seconds between letters that start a new name, in a live stream
SCORE_STEP = 1 / 8  # the logit of one step of a score, for a model whose notes do not give it
# Letters that Unicode does not take apart into a base and an accent.
_PLAIN = {"æ": "ae", "œ": "oe", "þ": "th"} | dict(zip("øłđðħı", "olddhi", strict=True))


@dataclass(frozen=True, kw_only=True)
class Penalties:
    missed: float = 5.0  # for a letter that was not heard, in nats
    extra: float = 5.0  # for a sound that is no letter of the entry
    doubt: float = 0.02  # the chance that a letter's scores say nothing about it


@dataclass(frozen=True)
class Match:
    """`probability` is the entry's share among all, given that one of them was spelled."""

    entry: str
    probability: float


class Lexicon:
    """Entries as a model's letters spell them. Case, accents and other signs are not spoken.

    `left_out` has the entries in which the model knows no letter.
    """

    def __init__(
        self, model: Model, entries: Iterable[str], penalties: Penalties | None = None
    ) -> None:
        self.penalties = penalties or Penalties()
        self._letters = len(model.words)
        self._step = model.notes.get("score_step", SCORE_STEP)
        if not isinstance(self._step, int | float) or not 0 < self._step < 1000:
            raise ValueError(f"the model's score_step is not usable: {self._step!r:.60}")
        classes = {word.casefold(): i for i, word in enumerate(model.words) if len(word) == 1}
        if len(classes) < 2:
            raise ValueError("a lexicon needs a model whose labels are letters, such as `letters`")

        @cache
        def spell(character: str) -> list[int]:
            if character in classes:
                return [classes[character]]
            parts = unicodedata.normalize("NFKD", character).casefold()
            return [classes[c] for part in parts for c in _PLAIN.get(part, part) if c in classes]

        self.entries: list[str] = []
        self.left_out: list[str] = []
        by_length: dict[int, list[list[int]]] = defaultdict(list)
        for entry in dict.fromkeys(entries):
            if len(entry) > MAX_ENTRY_LENGTH:
                raise ValueError(
                    f"the entry {entry[:30]!r}... is longer than the limit of {MAX_ENTRY_LENGTH} "
                    "characters; put one entry on each line"
                )
            folded = unicodedata.normalize("NFC", entry.casefold())
            if spelling := [letter for character in folded for letter in spell(character)]:
                by_length[len(spelling)].append([len(self.entries), *spelling])
                self.entries.append(entry)
            else:
                self.left_out.append(entry)
        if not self.entries:
            raise ValueError("no entry can be spelled with the model's letters")
        # Entries of one length are aligned together: a row of their numbers, then a row a letter.
        self._groups = [np.array(group).T.copy() for group in by_length.values()]

    def rank(self, scores: Sequence[NDArray[np.int8]], count: int = 5) -> list[Match]:
        """The best entries, given `Word.scores` of every classification, accepted or not.

        There are none if nothing that was heard is a letter. Equal entries keep their order.
        """
        if len(scores) > MAX_HEARD:
            raise ValueError(f"more than {MAX_HEARD} sounds, which is too many for one name")
        if not any(row.argmax() < self._letters for row in scores):
            return []
        matched, extra = self._evidence(np.array(scores, np.float64))
        totals = np.empty(len(self.entries))
        for group in self._groups:
            totals[group[0]] = _align(group[1:], matched, extra, self.penalties.missed)
        shares = np.exp(totals - totals.max())
        shares /= shares.sum()
        best = np.argsort(-totals, kind="stable")[:count]
        return [Match(self.entries[i], float(shares[i])) for i in best]

    def follow(self, words: Iterable[Word], count: int = 5) -> Iterator[tuple[Word, list[Match]]]:
        """For a live stream: each letter, with the ranking of the name so far."""
        name: list[Word] = []
        for word in words:
            if name and (word.start - name[-1].end > PAUSE or len(name) == MAX_HEARD):
                name = []
            # Other sounds are left out, or steady noise would keep a name open for ever.
            if word.index < self._letters:
                name.append(word)
                yield word, self.rank([heard.scores for heard in name], count)

    def _evidence(
        self, scores: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """What each sound adds as each letter, and as an extra sound."""
        chances = np.exp((scores - scores.max(axis=1, keepdims=True)) * self._step)
        chances /= chances.sum(axis=1, keepdims=True)
        letters, other = chances[:, : self._letters], chances[:, self._letters :].sum(axis=1)
        # A letter that was taken for noise is still likelier as its best letters than as the rest.
        letters = (letters + 1e-300) / (letters + 1e-300).sum(axis=1, keepdims=True)
        doubt = self.penalties.doubt
        matched = np.log((1 - doubt) * self._letters * letters + doubt)
        return matched, np.log(np.exp(-self.penalties.extra) + other)


def _align(
    spellings: NDArray[np.int64],
    matched: NDArray[np.float64],
    extra: NDArray[np.float64],
    missed: float,
) -> NDArray[np.float64]:
    """The best alignment's score for each column of (letters, entries)."""
    # best[j] is the score of the first j letters with j * missed added, so that missing is free.
    best = np.zeros((len(spellings) + 1, spellings.shape[1]))
    for as_letter, as_extra in zip(matched + missed, extra, strict=True):
        onward = best[:-1] + as_letter[spellings]
        best += as_extra
        np.maximum(best[1:], onward, out=best[1:])
        np.maximum.accumulate(best, out=best)
    return best[-1] - missed * len(spellings)
