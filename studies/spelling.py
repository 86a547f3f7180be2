"""How often a spelled name is found in a large directory. See docs/guide/spelling.md."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..audio.dataset import Clip, load_clips, read_dataset
from ..audio.recording import SAMPLE_RATE
from ..common.progress import Report
from ..model import Model
from ..model.lexicon import Lexicon
from .support import charts
from .support.experiment import Row, summarise
from .support.isolated import load_isolated
from .support.outputs import Output

TITLE = "Names spelled with pauses, and looked up among 10,000"
NOISES = {"digital silence": 0, "faint noise": 10}
PAUSE_SECONDS = (0.4, 0.8)
# Names are made of syllables. A part that is listed twice is drawn twice as often.
_ONSETS = "B B C D D F G H J K L L M M N N P R R S S T T V W Y Z BR CH CL GR QU SH ST TH TR"
_VOWELS = "A A A A E E E E I I I O O O U U Y EA EE IE OU"
_CODAS = "N N N R R R L L S S T D M CK LL NG RT X"
_ENDINGS = "SON MAN TON LEY ER S EZ SKI"


def make_names(count: int, rng: np.random.Generator) -> list[str]:
    """Different name-like strings of five to nine capital letters."""

    def part(choices: str, chance: float = 1) -> str:
        options = choices.split()
        return options[rng.integers(len(options))] if rng.random() < chance else ""

    names: dict[str, None] = {}
    while len(names) < count:
        syllables = range(rng.integers(1, 4))
        name = "".join(part(_ONSETS, 0.9) + part(_VOWELS) + part(_CODAS, 0.5) for _ in syllables)
        name += part(_ENDINGS, 0.4)
        if 5 <= len(name) <= 9:
            names[name] = None
    return list(names)


def spell_aloud(
    names: Sequence[str], clips: Sequence[Clip], noise: float, rng: np.random.Generator
) -> Iterator[NDArray[np.int16]]:
    """Each name as one speaker's letters, with pauses, and white noise of RMS `noise` throughout.

    A letter that the speaker never said is another speaker's, so that any name can be spelled.
    """
    takes: dict[tuple[str | None, str], list[NDArray[np.int16]]] = defaultdict(list)
    for clip, samples in zip(clips, load_clips(clips), strict=True):
        for speaker in {clip.speaker, None}:
            takes[speaker, clip.label.upper()].append(samples)
    if missing := sorted({letter for name in names for letter in name if not takes[None, letter]}):
        raise ValueError(f"the recordings lack the letters {', '.join(missing)}")
    speakers = list(dict.fromkeys(clip.speaker for clip in clips))

    def pause() -> NDArray[np.float64]:
        return np.zeros(round(rng.uniform(*PAUSE_SECONDS) * SAMPLE_RATE))

    for name in names:
        speaker, parts = speakers[rng.integers(len(speakers))], [pause()]
        for letter in name:
            choices = takes[speaker, letter] or takes[None, letter]
            parts += [choices[rng.integers(len(choices))].astype(np.float64), pause()]
        sound = np.concatenate(parts)
        yield np.rint(sound + rng.normal(0, noise, len(sound))).clip(-32768, 32767).astype(np.int16)


def measure(
    model: Model,
    clips: Sequence[Clip],
    *,
    trials: int = 500,
    entries: int = 10_000,
    noise: float = 10,
    seed: int = 0,
    report: Report | None = None,
) -> dict[str, float]:
    """Spell `trials` of the entries with the clips' letters, through the streaming path.

    The accuracies are shares of the trials: the entry came first, or in the first five, or had
    every letter right with no lexicon. The time is from samples to ranking, on the wall clock.
    """
    rng = np.random.default_rng(seed)
    names = make_names(entries, rng)
    lexicon = Lexicon(model, names)
    spelled = [names[index] for index in rng.choice(entries, trials, replace=False)]
    sounds = spell_aloud(spelled, clips, noise, rng)
    model.recognize(np.full(SAMPLE_RATE, 1, np.int16))  # loads the compiled front end
    outcomes, slowest = [], 0.0
    for done, (name, sound) in enumerate(zip(spelled, sounds, strict=True), 1):
        began = time.perf_counter()
        words = list(model.listen([sound]))
        ranked = [match.entry for match in lexicon.rank([word.scores for word in words])]
        slowest = max(slowest, time.perf_counter() - began)
        heard = "".join(word.label for word in words if word.label in model.words)
        outcomes.append((ranked[:1] == [name], name in ranked, heard.upper() == name))
        if report:
            report(f"Spelling, noise {noise:g}, seed {seed}", done, trials)
    first, top_five, as_heard = np.mean(outcomes, axis=0).tolist()
    return {
        "accuracy": first,
        "top_five_accuracy": top_five,
        "unaided_accuracy": as_heard,
        "longest_seconds": slowest,
    }


def run(
    data: Path | None,
    output: Path,
    *,
    quick: bool = False,
    seeds: int = 3,
    pattern: str | None = None,
    force: bool = False,
    report: Report | None = None,
) -> list[Row]:
    """Measure the bundled `letters` model. Each seed has its own lexicon, names and takes."""
    if data is None:
        raise ValueError("give --data with recordings of the letters A to Z")
    out = Output(output, force)
    out.check("spelling.png")
    model, clips = load_isolated("letters"), read_dataset(data, pattern).for_evaluation()
    trials, rows = 20 if quick else 500, []
    for pauses, noise in NOISES.items():
        runs = [
            measure(model, clips, trials=trials, noise=noise, seed=seed, report=report)
            for seed in range(seeds)
        ]
        longest = max(result.pop("longest_seconds") for result in runs)
        rows.append(
            {"pauses": pauses, "names": trials, **summarise(runs), "longest_seconds": longest}
        )
    with charts.panels(out / "spelling.png") as (axes,):
        charts.dots(axes, rows, "pauses", "accuracy")
    return rows
