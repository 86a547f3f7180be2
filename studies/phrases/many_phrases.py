"""The many-phrase measure: the miss rate of hundreds of typed phrases, for comparing encoders.

Each phrase is a run of whole words that occurs once in a corpus of read speech. It is detected if
its score in the utterance that contains it exceeds its threshold, which the other utterances set.
So the measure needs neither an alignment nor a calibrated encoder.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...audio.recording import SAMPLE_RATE, read
from ...common.progress import Report, quiet
from ...model.bank import Bank, BankSpec
from ...model.continuous.stack import STEP_FRAMES
from ...training.continuous.bundle import Bundle
from ...training.continuous.paths import track
from ...training.continuous.pronounce import dictionary
from ...training.continuous.zones import Pauses, from_text
from ...training.corpus import load_sounds
from ..support.remembering import code
from ..support.rows import Row
from .frame_cache import Arrays, cache_arrays, compute_cache_key
from .material import inside
from .streams import add_noise, generator

MIN_PHONEMES, MAX_PHONEMES = 6, 12
PHRASE_COUNT = 640
FALSE_ACCEPTS_PER_HOUR = 1.5  # for each phrase
CONDITIONS = ("clean", "noise")


@dataclass(frozen=True)
class WordRun:
    utterance_index: int
    phonemes: tuple[int, ...]


def read_transcripts(directory: Path) -> dict[Path, list[str]]:
    """The lower-case words of each recording, in LibriSpeech's layout."""
    transcripts = {
        transcript.with_name(f"{name}.flac"): words
        for transcript in sorted(directory.rglob("*.trans.txt"))
        for name, *words in map(str.split, transcript.read_text("utf-8").lower().splitlines())
    }
    return {path: words for path, words in transcripts.items() if path.exists()}


def _list_runs(words: Sequence[bytes]) -> Iterator[bytes]:
    """Runs of MIN_PHONEMES to MAX_PHONEMES. An empty word is one that the dictionary lacks."""
    for start in range(len(words)):
        run = b""
        for word in words[start:]:
            run += word
            if not word or len(run) > MAX_PHONEMES:
                break
            if len(run) >= MIN_PHONEMES:
                yield run


def select_runs(transcripts: Sequence[Sequence[str]], run_count: int) -> list[WordRun]:
    """At most one run from each utterance, whose phonemes occur nowhere else in `transcripts`."""
    lexicon, rng, separator = dictionary(), generator("word runs"), b"\xff"
    utterances = [[bytes(lexicon.get(word, ())) for word in words] for words in transcripts]
    corpus = separator.join(b"".join(word or separator for word in words) for words in utterances)
    runs = []
    for index in rng.permutation(len(utterances)).tolist():
        candidates = list(_list_runs(utterances[index]))
        shuffled = (candidates[i] for i in rng.permutation(len(candidates)))
        if run := next((x for x in shuffled if corpus.count(x) == 1), None):
            runs.append(WordRun(index, tuple(run)))
        if len(runs) == run_count:
            break
    return runs


def _load_frames(
    paths: Sequence[Path], noise_paths: Sequence[Path], bank: BankSpec, report: Report
) -> Arrays:
    """Each condition's frames, concatenated, and the `step_counts` of the utterances."""

    def compute_frames() -> Arrays:
        noises, rng = load_sounds(noise_paths), generator("many phrases")
        frames: dict[str, list[NDArray[np.uint8]]] = {condition: [] for condition in CONDITIONS}
        for done, path in enumerate(paths, 1):
            clean = read(path)
            versions = clean, add_noise(rng, clean, noises)
            for condition, samples in zip(CONDITIONS, versions, strict=True):
                output = Bank(bank).feed(samples)
                frames[condition].append(output[: len(output) - len(output) % STEP_FRAMES])
            report("Reading speech", done, len(paths))
        step_counts = np.array([len(x) // STEP_FRAMES for x in frames["clean"]])
        return {"step_counts": step_counts} | {x: np.concatenate(frames[x]) for x in CONDITIONS}

    cache_key = compute_cache_key(bank, [*paths, *noise_paths])
    return cache_arrays([cache_key, code("studies/phrases/many_phrases")], compute_frames)


def is_missed(utterance_scores: NDArray[np.float32], index: int, false_accept_count: int) -> bool:
    """Whether more than `false_accept_count` other utterances score as high as that at `index`."""
    return int(np.sum(utterance_scores >= utterance_scores[index])) - 1 > false_accept_count


def measure_miss_rates(
    bundle: Bundle, corpora: Path | None, phrase_count: int = PHRASE_COUNT, report: Report = quiet
) -> Row:
    """The fractions `clean_missed` and `noise_missed`, on `speech/validation` in `corpora`.

    Of `bundle` it uses only `bank`, `encoder`, `delay`, `rows`, `voice` and `durations`.
    """
    speech_directory = inside(corpora, "--corpora", "speech/validation")
    noise_paths = [
        inside(corpora, "--corpora", f"orders/noise/{x}.wav") for x in ("cafe", "kitchen")
    ]
    transcripts = read_transcripts(speech_directory)
    if not (runs := select_runs(list(transcripts.values()), phrase_count)):
        raise ValueError(f"{speech_directory}: no transcript has a unique run of dictionary words")
    frames = _load_frames(list(transcripts), noise_paths, bundle.bank, report)
    edges = np.r_[0, frames["step_counts"].cumsum()]
    hours = float(edges[-1]) * STEP_FRAMES * bundle.bank.hop / SAMPLE_RATE / 3600
    false_accept_count = round(FALSE_ACCEPTS_PER_HOUR * hours)
    templates = [from_text(bundle, [run.phonemes], Pauses()) for run in runs]
    row: Row = {"weights": bundle.encoder.weights, "takes": len(runs)}
    for condition in CONDITIONS:
        vectors, misses = bundle.vectors(frames[condition])[bundle.delay :], []
        for run, zones in zip(runs, templates, strict=True):
            utterance_scores = np.maximum.reduceat(track(zones, vectors), edges[:-1])
            misses.append(is_missed(utterance_scores, run.utterance_index, false_accept_count))
            report(f"Scoring many phrases, {condition}", len(misses), len(runs))
        row[f"{condition}_missed"] = float(np.mean(misses))
    return row | {"false_an_hour": false_accept_count / hours}
