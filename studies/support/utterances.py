"""Utterances, which are strings of words with no pauses, for the study of connected speech."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...audio.dataset import Clip, first_copies
from ...audio.recording import SAMPLE_RATE, read
from ...common.labels import SILENCE
from ...common.progress import Report
from ...model.bank import Bank
from ...training.corpus import Take, load_takes
from ...training.isolated.examples import Frames
from .experiment import FRONT, find_word, open_data, sample, source

MOST_WORDS = {False: 7000, True: 500}  # by `quick`
LONGEST = 30  # words; a recording with more is a session, and no string
JOINED = 4
# Unlisted speech is within LOUD of the peak for over STRAY frames, at least SLOP from any word.
LOUD, STRAY, SLOP = 14, 12, 5


@dataclass(frozen=True, eq=False)
class Utterance:
    """`spans` has each word's first frame, and the frame after its last."""

    take: Take
    split: str | None
    frames: Frames
    words: list[str]
    spans: NDArray[np.int64]


def _string(samples: NDArray[np.int16], clips: Sequence[Clip], spans: object) -> Utterance:
    frames = Bank(FRONT.bank).feed(np.pad(samples, (0, FRONT.bank.hop), "edge"))
    take, places = Take(samples, "string", clips[0].speaker), np.rint(np.array(spans)).astype(int)
    return Utterance(take, clips[0].split, frames, [clip.label for clip in clips], places)


def _whole(clips: list[Clip]) -> Utterance | None:
    """The recording as it is, if these rows are one speaker's and list all of its speech."""
    alike = len({(clip.speaker, clip.split) for clip in clips}) == 1
    if not (alike and len(clips) <= LONGEST and all(clip.bounded for clip in clips)):
        return None
    clips = sorted(clips, key=lambda clip: clip.start or 0)
    seconds = np.array([(clip.start, clip.end) for clip in clips])
    string = _string(read(clips[0].path), clips, seconds * SAMPLE_RATE / FRONT.bank.hop)
    level, time = string.frames.max(axis=1).astype(int), np.arange(len(string.frames))[:, None]
    listed = ((time >= string.spans[:, 0] - SLOP) & (time < string.spans[:, 1] + SLOP)).any(axis=1)
    if string.spans.max() > len(level) + 1:
        return None
    return None if (level[~listed] > level[listed].max() - LOUD).sum() > STRAY else string


def _joined(clips: list[Clip], report: Report) -> Iterator[Utterance]:
    """One speaker's words, end to end in a random order."""
    takes, hop = load_takes(clips, report), FRONT.bank.hop
    groups = defaultdict(list)
    for i in np.random.default_rng(0).permutation(
        np.unique(first_copies(x.samples for x in takes))
    ):
        groups[clips[i].speaker, clips[i].split].append(i)
    for group in groups.values():
        for some in (group[at : at + JOINED] for at in range(0, len(group), JOINED)):
            spans, offset = [], 0
            for i in some:
                (frames, start), length = find_word(takes[i]), len(takes[i].samples) / hop
                spans.append(offset + np.clip([start, start + len(frames)], 0, length))
                offset += length
            samples = np.concatenate([takes[i].samples for i in some])
            yield _string(samples, [clips[i] for i in some], spans)


def load_utterances(
    data: Path | None, quick: bool, pattern: str | None, report: Report
) -> tuple[list[Utterance], str]:
    """The strings, and where they came from."""
    with tempfile.TemporaryDirectory() as scratch:
        files, groups = defaultdict(list), defaultdict(list)
        spoken = [x for x in open_data(data, scratch, quick, pattern).clips if x.label != SILENCE]
        for clip in spoken:
            files[clip.path].append(clip)
        for clips in files.values():
            for part in [clips] if len(clips) <= LONGEST else ([clip] for clip in clips):
                groups[part[0].split].append((part, part is clips))
        parts = sum(map(len, groups.values()))
        chosen = sample(groups, MOST_WORDS[quick] * parts // max(len(spoken), 1))
        strings, loose = [], []
        for done, (clips, all_of_it) in enumerate(chosen, 1):
            if all_of_it and (string := _whole(clips)):
                strings.append(string)
            else:
                loose += clips
            report("Finding strings", done, len(chosen))
        whole = len(strings)
        strings += _joined(loose, report) if loose else []
    name = source(data, sum(len(clips) for clips, _ in chosen), len(spoken), "words")
    return strings, f"{name}; {whole:,} whole recordings, {len(strings) - whole:,} joined strings"
