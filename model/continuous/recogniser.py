"""A model that listens all the time: encoder, word layer, matcher and decision."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..bank import SAMPLE_RATE, Bank, BankSpec, mel_bank
from ..errors import require_range
from ..frontend import FrontEndSpec
from ..listening import Recogniser, Word
from ..network import random_layer
from .decide import MAX_WAIT, NEAR, Decider, Peak
from .encoder import Encoder, Encoding, TapLayer, Vectors
from .normalise import Normaliser
from .stack import ROW_FRAMES, STEP_FRAMES, Stacker
from .words import Phrase, WordLayer

LEAD_STEPS = 20  # for the encoder to fill, and a pause to be heard
TAIL_STEPS = 32  # for the encoder to catch up, a pause to be heard, and a near miss to stand
MAX_SPOTTERS = 4
ONLY_ISOLATED = "needs a model of isolated words: train one with --mode isolated"


@dataclass(frozen=True, eq=False)
class Spotter:
    """An encoder, and a word layer that was made for it."""

    encoder: Encoder
    words: WordLayer

    def __post_init__(self) -> None:
        if self.words.width != self.encoder.width:
            raise ValueError("the word layer needs one weight for each value of the encoder")

    @property
    def weights(self) -> int:
        """Each is used once in a step."""
        return self.encoder.weights + self.words.zones * self.words.width


@dataclass(frozen=True, kw_only=True, eq=False)
class ContinuousModel(Recogniser):
    """A word's margin is its score, which is its lead over its threshold. A rejected one came near.

    The first of `spotters` is the one that runs. The others hear the same phrases with fewer
    weights, for a board that cannot hold it. `wait` is the decision's.

    `labels` is `words`, then a word again for each further class that is another reading of it.
    """

    mode: ClassVar[str] = "continuous"
    least_margin: ClassVar[int] = NEAR + 1
    allows_repeated_labels: ClassVar[bool] = True
    bank: BankSpec
    spotters: tuple[Spotter, ...]
    labels: tuple[str, ...]
    wait: int
    notes: Mapping[str, Any] = field(default_factory=dict)
    margin: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        require_range("wait", self.wait, 1, MAX_WAIT)
        require_range("the number of spotters", len(self.spotters), 1, MAX_SPOTTERS)
        for spotter in self.spotters:
            self._check_labels(len(spotter.words.phrases))
            if spotter.encoder.layers[0].in_width != ROW_FRAMES * self.bank.bands:
                raise ValueError(f"the encoder needs {ROW_FRAMES} inputs for each band")
        if set(self.words) != set(self.labels):
            raise ValueError("a continuous model has no reserved labels")

    @property
    def spotter(self) -> Spotter:
        return self.spotters[0]

    @property
    def weights(self) -> int:
        return self.spotter.weights

    @property
    def weight_bits(self) -> tuple[int, ...]:
        """Of each layer of each spotter's encoder, in order. A word layer has 8 bits."""
        return tuple(bits for spotter in self.spotters for bits in spotter.encoder.weight_bits)

    @property
    def macs(self) -> int:
        """For each step."""
        return self.spotter.weights

    @property
    def sizes(self) -> list[Self]:
        """This model, and each smaller one that it holds."""
        return [replace(self, spotters=self.spotters[i:]) for i in range(len(self.spotters))]

    @property
    def front_end(self) -> FrontEndSpec:
        """Only its filter bank is used. A full build has the rest for the other mode."""
        return FrontEndSpec(bank=self.bank)

    @property
    def step_seconds(self) -> float:
        return STEP_FRAMES * self.bank.hop / SAMPLE_RATE

    @property
    def lead_in(self) -> int:
        return LEAD_STEPS * STEP_FRAMES * self.bank.hop

    def stages(
        self, manual: bool = False
    ) -> tuple["Rows", Encoding, Normaliser, WordLayer, Decider, "Namer"]:
        if manual:
            raise ValueError(f"push-to-talk {ONLY_ISOLATED}")
        encoder, words = self.spotter.encoder, self.spotter.words
        decider = Decider(words.lengths, self.wait)
        return Rows(self.bank), Encoding(encoder), Normaliser(), words, decider, Namer(self)

    def _keener(self, amount: float) -> Self:
        spotters = (replace(x, words=x.words.keener(amount)) for x in self.spotters)
        return replace(self, spotters=tuple(spotters))

    def word(self, step: int, scores: NDArray[np.int8]) -> Word:
        """The word of a peak. Its times are estimates, from how long the phrase usually lasts."""
        index = int(scores.argmax())
        phrase, margin = self.spotter.words.phrases[index], int(scores[index])
        start, end = (
            max(step + 1 - x, 0) * self.step_seconds for x in (phrase.before, phrase.after)
        )
        return Word(self.labels[index], index, margin, margin >= 0, start, end, scores)


def tail(bank: BankSpec, last_sample: int) -> NDArray[np.int16]:
    """What follows a recording: its last sample, held."""
    return np.full(TAIL_STEPS * STEP_FRAMES * bank.hop, last_sample, np.int16)


class Rows:
    """The first stage: the filter bank and the stacker."""

    def __init__(self, spec: BankSpec) -> None:
        self.bank, self.stacker = Bank(spec), Stacker(spec.bands)
        self._last = 0

    def feed(self, samples: NDArray[np.int16]) -> Vectors:
        rows = self.stacker.feed(self.bank.feed(samples))
        if len(samples):
            self._last = int(samples[-1])
        return rows

    def finish(self) -> Vectors:
        return self.feed(tail(self.bank.spec, self._last))


@dataclass(frozen=True)
class Namer:
    """The last stage: peaks as words."""

    model: ContinuousModel

    def feed(self, peaks: Iterable[Peak]) -> list[Word]:
        return [self.model.word(peak.step, peak.scores) for peak in peaks]


def random_continuous(
    layers: Iterable[Sequence[int]],
    lengths: Iterable[int],
    seed: int = 0,
    bank: BankSpec | None = None,
) -> ContinuousModel:
    """An untrained model, from each layer's (width, taps, gap) and each phrase's zones.

    A layer given as (width, taps, gap, weight_bits) is packed.
    """
    rng, bank = np.random.default_rng(seed), bank or mel_bank()
    made, in_width = [], ROW_FRAMES * bank.bands
    for width, taps, gap, *weight_bits in layers:
        made.append(TapLayer(random_layer(rng, (1, width, taps, in_width), *weight_bits), gap))
        in_width = width
    phrases = tuple(
        Phrase(weights=rng.integers(-127, 128, (zones, in_width), np.int8), bias=-50, reach=200)
        for zones in lengths
    )
    spotter = Spotter(Encoder(tuple(made)), WordLayer(phrases, 7))
    labels = tuple(f"phrase{index}" for index in range(len(phrases)))
    return ContinuousModel(bank=bank, spotters=(spotter,), labels=labels, wait=3)
