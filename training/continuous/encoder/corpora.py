"""Lists and reads the encoder's training corpora. docs/guide/encoder.md gives their layout."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ....audio.dataset import recordings_in
from ....audio.recording import SAMPLE_RATE, read
from ...augment.distort import BLOCK, room_response, to_samples
from .dataset import Corpus, Samples

PEAK_AMPLITUDE = 20_000
# A few speakers have thousands of clips. For COMMANDS, the limit is for each word.
MAX_CLIPS = {Corpus.COMMON_VOICE: 100, Corpus.VCTK: 120, Corpus.COMMANDS: 300}
VCTK_COMMON_SENTENCES = 24  # the first ones, which every speaker reads
SPEECH_RANGE_DB = 28  # a block this far below the loudest is not an end of the speech
PADDING_BLOCKS = 22  # kept on each side of the speech
MAX_NOISE_SECONDS = 100  # of one recording
DEMAND_STRIDE = 7  # one clip in this many gives its noise
REQUIRED_DIRECTORIES = (
    *("speech/train", "speechocean762", "common-voice", "vctk", "vctk-noisy"),
    *("sounds", "music/train", "rooms"),
)


@dataclass(frozen=True)
class Utterance:
    """A recording and its transcript. `group` is the speaker or word that MAX_CLIPS limits."""

    path: Path
    words: tuple[str, ...]
    corpus: Corpus
    group: str = ""


def _split_words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+(?:'\w+)*", text.lower().replace("’", "'")))


def _read_lines(path: Path) -> list[str]:
    return path.read_text("utf-8").splitlines()


def _list_librispeech(directory: Path) -> Iterator[Utterance]:
    for transcript in sorted(directory.rglob("*.trans.txt")):
        for name, text in (line.split(" ", 1) for line in _read_lines(transcript)):
            if (path := transcript.with_name(f"{name}.flac")).exists():
                yield Utterance(path, _split_words(text), Corpus.LIBRISPEECH)


def _list_speechocean(directory: Path) -> Iterator[Utterance]:
    for split in ("train", "test"):
        paths, texts = (
            dict(line.split(maxsplit=1) for line in _read_lines(directory / split / table))
            for table in ("wav.scp", "text")
        )
        for name, text in texts.items():
            yield Utterance(directory / paths[name], _split_words(text), Corpus.SPEECHOCEAN)


def _list_common_voice(directory: Path) -> Iterator[Utterance]:
    for table in sorted(directory.rglob("validated.tsv")):
        for row in csv.DictReader(_read_lines(table), delimiter="\t", quoting=csv.QUOTE_NONE):
            if (path := table.parent / "clips" / row["path"]).exists():
                words = _split_words(row["sentence"])
                yield Utterance(path, words, Corpus.COMMON_VOICE, row["client_id"])


def _list_vctk(directory: Path) -> Iterator[Utterance]:
    paths = {path.name: path for path in sorted(directory.rglob("*.wav"))}
    for table in sorted(directory.glob("transcripts/*.txt")):
        for name, speaker, text in (line.split("|") for line in _read_lines(table)):
            path = paths.get(Path(name).name)
            if path and int(path.stem.rpartition("_")[2]) > VCTK_COMMON_SENTENCES:
                yield Utterance(path, _split_words(text), Corpus.VCTK, speaker)


def _list_commands(directory: Path) -> Iterator[Utterance]:
    paths = [path for path in recordings_in(directory) if not path.parent.name.startswith("_")]
    for index in np.random.default_rng(0).permutation(len(paths)):  # for many speakers
        word = paths[index].parent.name
        yield Utterance(paths[index], (word,), Corpus.COMMANDS, word)


def _limit_groups(utterances: Iterable[Utterance]) -> Iterator[Utterance]:
    counts = Counter[tuple[Corpus, str]]()
    for utterance in utterances:
        counts[key := (utterance.corpus, utterance.group)] += 1
        if counts[key] <= MAX_CLIPS.get(utterance.corpus, np.inf):
            yield utterance


def list_utterances(directory: Path, commands_directory: Path) -> list[Utterance]:
    """Return the utterances in the order of `Corpus`. A missing directory raises OSError."""
    for path in (*(directory / name for name in REQUIRED_DIRECTORIES), commands_directory):
        path.stat()
    if not (books := list(_list_librispeech(directory / "speech/train"))):
        raise ValueError(f"{directory / 'speech/train'}: no transcripts were found")
    others = [
        *_list_speechocean(directory / "speechocean762"),
        *_list_common_voice(directory / "common-voice"),
        *_list_vctk(directory / "vctk"),
        *_list_commands(commands_directory),
    ]
    return list(_limit_groups(books + others))


def _normalise_peak(samples: NDArray[np.number]) -> Samples:
    waveform = samples.astype(np.float32)
    return to_samples(waveform * np.float32(PEAK_AMPLITUDE / (np.abs(waveform).max() + 1e-9)))


def read_speech(path: Path) -> Samples:
    """Return a whole number of 10 ms blocks at PEAK_AMPLITUDE, without long silence at the ends."""
    samples = read(path)
    blocks = np.resize(samples, (max(len(samples) // BLOCK, 1), BLOCK))
    power = blocks.astype(np.float32).var(axis=1)
    first, last = np.flatnonzero(power >= power.max() * 10 ** (-SPEECH_RANGE_DB / 10))[[0, -1]]
    return _normalise_peak(blocks[max(first - PADDING_BLOCKS, 0) : last + PADDING_BLOCKS].ravel())


def read_noises(directory: Path) -> Iterator[Samples]:
    """Yield sounds and music, then DEMAND's noise as the difference of noisy and clean VCTK."""
    for path in (*recordings_in(directory / "sounds"), *recordings_in(directory / "music/train")):
        samples = np.trim_zeros(read(path)[: MAX_NOISE_SECONDS * SAMPLE_RATE])
        if len(samples) >= SAMPLE_RATE // 2:
            yield _normalise_peak(samples)
    for path in recordings_in(directory / "vctk-noisy")[::DEMAND_STRIDE]:
        yield _normalise_peak(read(path).astype(np.int32) - read(directory / "vctk/2" / path.name))


def read_rooms(directory: Path) -> Iterator[Samples]:
    """Yield each impulse response from its direct sound on."""
    for path in recordings_in(directory / "rooms"):
        yield _normalise_peak(room_response(read(path)))
