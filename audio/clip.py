"""One labelled example."""

from dataclasses import dataclass
from pathlib import Path

from .files import SPLIT_NAMES

MAX_CLIP_SECONDS = 120


@dataclass(frozen=True, slots=True)
class Clip:
    """A recording, or the part of it from `start` to `end` seconds."""

    path: Path
    label: str
    speaker: str | None = None
    split: str | None = None
    start: float | None = None
    end: float | None = None

    @property
    def bounded(self) -> bool:
        """The word's boundaries are given, as with push-to-talk."""
        return self.start is not None and self.end is not None

    @property
    def place(self) -> str:
        """Where it is, for messages."""
        return f"{self.path} at {self.start:g} s" if self.bounded else str(self.path)


def checked_split(name: str) -> str:
    if name.lower() not in SPLIT_NAMES:
        raise ValueError(f"the split must be train, validation or test, not {name!r:.60}")
    return SPLIT_NAMES[name.lower()]
