"""The recordings that the benchmark is made from: for reporting, for choosing, or a sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...audio.dataset import recordings_in
from ...audio.recording import SAMPLE_RATE, read
from ...common.progress import Report, quiet
from ...training.corpus import Take, load_sounds

Samples = NDArray[np.int16]
PHRASES = ("alexa", "computer", "jarvis", "smart mirror", "snowboy", "view glass")
CHOOSING = ("computer", "view glass")
LEARNED, FIRST_TESTED = 5, 20  # places among a phrase's files, by name
SAMPLE_PIECE = 10 * SAMPLE_RATE  # the sample's talk is one file, and is cut up to stand for many


@dataclass(frozen=True)
class Material:
    """`learned` and `tested` have each phrase's files. The rest are folders or single files."""

    learned: Mapping[str, Sequence[Path]]
    tested: Mapping[str, Sequence[Path]]
    talk_path: Path
    music_path: Path
    noise_path: Path
    report: Report = quiet

    @property
    def phrases(self) -> tuple[str, ...]:
        return tuple(self.tested)

    @property
    def takes(self) -> list[Take]:
        files = ((phrase, file) for phrase, files in self.learned.items() for file in files)
        return [Take(read(file), phrase, source=str(file)) for phrase, file in files]

    @property
    def stream_paths(self) -> list[Path]:
        """Every file that the streams are made from."""
        backgrounds = map(_by_name, (self.talk_path, self.music_path, self.noise_path))
        return [path for paths in (*self.tested.values(), *backgrounds) for path in paths]

    @property
    def talk_count(self) -> int:
        """The length of `talk`. A directory's files are not decoded for this."""
        return len(_by_name(self.talk_path) if self.talk_path.is_dir() else self.talk)

    @property
    def music_count(self) -> int:
        return len(_by_name(self.music_path))

    @cached_property
    def talk(self) -> list[Samples]:
        if self.talk_path.is_dir():
            return load_sounds(_by_name(self.talk_path), self.report)
        whole = read(self.talk_path)
        return np.array_split(whole, max(len(whole) // SAMPLE_PIECE, 1))

    @cached_property
    def music(self) -> list[Samples]:
        return load_sounds(_by_name(self.music_path), self.report)

    @cached_property
    def noise(self) -> list[Samples]:
        """Without the miaowing, which is a voice."""
        return load_sounds(x for x in _by_name(self.noise_path) if "miaowing" not in x.name)


def _by_name(path: Path) -> list[Path]:
    return sorted(recordings_in(path))


def inside(folder: Path | None, option: str, name: str) -> Path:
    if folder is None or not (folder / name).exists():
        raise ValueError(f"the phrases study needs {option} with a folder that holds {name}")
    return folder / name


def sample(data: Path | None, report: Report = quiet) -> Material:
    learned, tested = (
        {x: _by_name(inside(data, "--data", f"sample/phrases/{split}/{x}")) for x in PHRASES}
        for split in ("train", "test")
    )
    others = ("sample/talk.opus", "sample/music.opus", "noise")
    talk, music, noise = (inside(data, "--data", name) for name in others)
    return Material(learned, tested, talk, music, noise, report)


def whole(
    data: Path | None, corpora: Path | None, choosing: bool, report: Report = quiet
) -> Material:
    """With `choosing`, nothing is used that the report uses, but for two of its phrases."""

    def large(name: str) -> Path:
        return inside(corpora, "--corpora", name)

    files = {x: _by_name(large(f"phrases/{x}")) for x in (CHOOSING if choosing else PHRASES)}
    if few := [phrase for phrase, found in files.items() if len(found) <= FIRST_TESTED]:
        raise ValueError(f"{large(f'phrases/{few[0]}')}: more than {FIRST_TESTED} takes are needed")
    learned = {phrase: found[:LEARNED] for phrase, found in files.items()}
    tested = {phrase: found[FIRST_TESTED:] for phrase, found in files.items()}
    if choosing:
        others = large("speech/validation"), large("music/train"), large("sounds/ambient")
    else:
        others = large("speech/test"), large("music/test"), inside(data, "--data", "noise")
    return Material(learned, tested, *others, report)
