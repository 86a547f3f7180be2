"""Data sets: which recordings there are, with their labels, speakers and splits."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..common.labels import RESERVED
from .clip import Clip, checked_split
from .files import SPLIT_NAMES, is_sequence, reject_model_file
from .layout import read_folder, recordings_in
from .loading import first_copies, load_clips
from .manifest import is_manifest, read_manifest
from .recording import is_audio

__all__ = ["Clip", "Dataset", "first_copies", "load_clips", "read_dataset", "recordings_in"]

MAX_LABELS = 4096
SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class Dataset:
    """`notes` says how it was read. `duplicates` has each group of identical clips that it met."""

    path: Path
    clips: tuple[Clip, ...]
    notes: tuple[str, ...] = ()
    duplicates: tuple[tuple[Clip, ...], ...] = ()

    @property
    def sequences(self) -> bool:
        """Whether its clips are feature sequences. They are never mixed with recordings."""
        return is_sequence(self.clips[0].path)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """In order, with any reserved labels last."""
        labels = {clip.label for clip in self.clips}
        return (*sorted(labels.difference(RESERVED)), *(x for x in RESERVED if x in labels))

    @cached_property
    def speakers(self) -> tuple[str, ...]:
        return tuple(sorted({clip.speaker for clip in self.clips if clip.speaker}))

    @cached_property
    def splits(self) -> tuple[str, ...]:
        present = {clip.split for clip in self.clips}
        return tuple(name for name in SPLITS if name in present)

    def split(self, name: str) -> list[Clip]:
        """The clips of one split, which may be none."""
        name = checked_split(name)
        return [clip for clip in self.clips if clip.split == name]

    def for_training(self) -> list[Clip]:
        """All but the test split. Those with `split == "validation"` are to be held out."""
        if clips := [clip for clip in self.clips if clip.split != "test"]:
            return clips
        raise ValueError(f"{self.path}: every recording is in the test split")

    def for_evaluation(self, split: str | None = None) -> list[Clip]:
        """The split named, or "all". By default the test split if there is one, and else all."""
        name = (split or ("test" if "test" in self.splits else "all")).lower()
        if name == "all":
            return list(self.clips)
        if clips := self.split(name):
            return clips
        if not self.splits and SPLIT_NAMES.get(self.path.stem.lower()) == SPLIT_NAMES[name]:
            return list(self.clips)
        raise ValueError(f"{self.path}: no {name} split; it has {', '.join(self.splits) or 'none'}")


def read_dataset(path: str | Path, pattern: str | None = None) -> Dataset:
    """Read a folder or a manifest, by the rules of docs/guide/data.md. No recording is decoded."""
    path = Path(path)
    reject_model_file(path)
    if path.is_dir():
        clips, notes = _read_folder(path, pattern)
    elif path.is_file() and is_audio(path):
        raise ValueError(f"{path}: one recording, where a folder or a CSV manifest is needed")
    elif pattern is not None and path.exists():
        raise ValueError(f"{path}: --pattern is for a folder, and this is a file")
    else:
        clips, notes = read_manifest(path)
    if not clips:
        raise ValueError(f"{path}: no rows below the header")
    labels = {clip.label for clip in clips}
    if len(labels) > MAX_LABELS:
        raise ValueError(f"{path}: {len(labels):,} labels, and the limit is {MAX_LABELS:,}")

    copies = _copies(clips)
    # A copy of a test clip is never trained on, and the test split stays as it was given.
    rank = {None: 0, "train": 0, "validation": 1, "test": 2}
    leaked: set[int] = set()
    for group in copies:
        highest = max(rank[clips[i].split] for i in group)
        leaked.update(i for i in group if rank[clips[i].split] < highest)
    duplicates = tuple(tuple(clips[i] for i in group) for group in copies)
    kept = tuple(clip for i, clip in enumerate(clips) if i not in leaked)
    notes += _duplicate_notes(duplicates, len(leaked)) + _remarks(kept)
    return Dataset(path, kept, tuple(notes), duplicates)


def _read_folder(path: Path, pattern: str | None) -> tuple[list[Clip], list[str]]:
    """A folder whose names give no labels may have been typed in place of its manifest."""
    manifests = [str(file) for file in sorted(path.glob("[!.]*.[cC][sS][vV]")) if is_manifest(file)]
    if pattern is not None or not manifests:
        return read_folder(path, pattern)
    advice = f"To use the manifest, give {' or '.join(manifests)}"
    try:
        clips, notes = read_folder(path, pattern)
    except ValueError as error:
        raise ValueError(f"{error}. {advice}") from error
    if len({clip.label for clip in clips}) < 2:
        raise ValueError(f"{path}: the names give only the label {clips[0].label!r}. {advice}")
    return clips, [*notes, f"{advice} as DATA."]


def _repeats(keys: Iterable[tuple[int, Hashable]]) -> list[list[int]]:
    groups = defaultdict(list)
    for index, key in keys:
        groups[key].append(index)
    return [group for group in groups.values() if len(group) > 1]


def _copies(clips: Sequence[Clip]) -> list[list[int]]:
    """Groups of clips that are the same part of files with the same bytes."""
    sizes = {path: _size(path) for path in {clip.path for clip in clips}}
    shared = Counter(sizes.values())
    contents = {
        path: _digest(path) if size and shared[size] > 1 else path for path, size in sizes.items()
    }
    return _repeats((i, (contents[c.path], c.start, c.end)) for i, c in enumerate(clips))


def _size(path: Path) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def _digest(path: Path) -> Hashable:
    try:
        with open(path, "rb", buffering=0) as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return path  # reported with all other unreadable files, if it is ever loaded


def _duplicate_notes(duplicates: Sequence[Sequence[Clip]], leaked: int) -> list[str]:
    notes = []
    if duplicates:
        a, b = duplicates[0][:2]
        notes.append(f"Groups of duplicates: {len(duplicates):,}, as {a.path} and {b.path}.")
    if leaked:
        notes.append(f"Copies left out, so that identical clips stay in one split: {leaked:,}.")
    if mixed := [group for group in duplicates if len({clip.label for clip in group}) > 1]:
        where = " and ".join({c.label: f"{c.path} ({c.label})" for c in mixed[0]}.values())
        notes.append(f"Groups of duplicates with different labels: {len(mixed):,}, as {where}.")
    return notes


def _remarks(clips: Sequence[Clip]) -> list[str]:
    notes = []
    labels = sorted({clip.label for clip in clips})
    for group in _repeats(enumerate(label.casefold() for label in labels)):
        spellings = " and ".join(repr(labels[i]) for i in group)
        notes.append(f"The labels {spellings} differ only in case, and are kept apart.")
    sizes = Counter(clip.split for clip in clips)
    if set(sizes) != {None}:
        counts = (f"{name or 'none'} {sizes[name]:,}" for name in (*SPLITS, None) if sizes[name])
        notes.append(f"Clips by split: {', '.join(counts)}.")
    tested = {clip.speaker for clip in clips if clip.split == "test" and clip.speaker}
    if heard := tested & {clip.speaker for clip in clips if clip.split != "test"}:
        notes.append(f"Test speakers who are also in another split: {len(heard)} of {len(tested)}.")
    if not any(clip.speaker for clip in clips):
        notes.append("Speakers are not known.")
    return notes
