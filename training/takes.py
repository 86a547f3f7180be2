"""Collects examples: prompts for each word, cuts it from a stream of audio, and saves it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import chain, count
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from ..audio import recording
from ..audio.files import folder_name
from ..common.labels import SILENCE, check_label, checked_label
from ..model.bank import SAMPLE_RATE
from ..model.endpoint import FIRST_ENDPOINT, Segment
from ..model.errors import CheckError
from ..model.frontend import FrontEnd, FrontEndSpec

Samples = NDArray[np.int16]
BEFORE = SAMPLE_RATE // 5  # kept before a word, so that training sees the room's own noise
CONTRAST = 16  # feature steps (12 dB) from a word's quietest frame to its loudest, at least
SHORTEST = 8  # frames within CONTRAST of the loudest; a click has fewer
TAIL_STEPS = 27  # 20 dB. So far below the take before, and so soon after it, is its tail
TAIL_SECONDS = 0.5
PAUSE = 0.6  # seconds of quiet that end a take of one word,
PHRASE_PAUSE = 1.5  # or of several
REACTION_SECONDS = 0.4  # speech that starts sooner after a prompt is not a response to it
LONGEST = 3.5  # seconds from a take's first sound to its last
HISTORY = 10 * SAMPLE_RATE  # the longest take, with its pause and a stray sound after it
STEP = SAMPLE_RATE // 50  # samples that are looked at together


def save_take(folder: Path, word: str, speaker: str, samples: Samples) -> Path:
    """Under the first number that is free, so no take is ever replaced."""
    own = folder / folder_name(word)
    own.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        paths = (own / f"{folder_name(speaker)}_nohash_{number}.wav" for number in count())
        path = next(path for path in paths if not path.exists())
        recording.write(path, samples)
    return path


def _count_words(label: str) -> int:
    """Chinese and Japanese have no spaces, so two of their characters count as a word."""
    wide_count = sum(unicodedata.east_asian_width(character) == "W" for character in label)
    return max(len(re.findall(r"[^\s_-]+", label)), wide_count // 2)


def _levels(segment: Segment) -> NDArray[np.int64]:
    return segment.frames.max(axis=1).astype(np.int64)


def _is_speech(segment: Segment) -> bool:
    levels = _levels(segment)
    return bool(np.ptp(levels) >= CONTRAST and np.sum(levels > levels.max() - CONTRAST) >= SHORTEST)


class _Listener:
    """Cuts takes from a stream, in which None marks lost samples. Times are in samples."""

    def __init__(self, chunks: Iterable[Samples | None], notify: Callable[[str], None]) -> None:
        # With a background, the endpointer would drop the later sounds of a long phrase.
        self._spec, self._notify = FrontEndSpec(endpoint=FIRST_ENDPOINT), notify
        self._front = FrontEnd(self._spec)
        self._front.feed(np.zeros(0, np.int16))  # compiled now, not after the first prompt
        self._steps: Iterator[list[Segment]] = self._listen(chunks)
        self._history, self._now, self._lost = np.zeros(0, np.int16), 0, -1
        self._free, self._last_peak = 0, 0  # where the take before ended, and its level
        self.fault: OSError | None = None  # what ended the stream

    def _listen(self, chunks: Iterable[Samples | None]) -> Iterator[list[Segment]]:
        """The segments that end in each step."""
        try:
            for chunk in chunks:
                if chunk is None:
                    self._lost = self._now
                    continue
                for at in range(0, len(chunk), STEP):
                    step = chunk[at : at + STEP]
                    self._history = np.concatenate([self._history[-HISTORY:], step])
                    self._now += len(step)
                    yield self._front.feed(step)
        except OSError as error:
            self.fault = error

    def _span(self, segment: Segment) -> tuple[int, int]:
        """Where its sound begins and ends, without the quiet frames around it."""
        endpoint, hop = self._spec.endpoint, self._spec.bank.hop
        begin = segment.start + endpoint.lead
        return begin * hop, (begin + len(segment.frames) - endpoint.wait) * hop

    def _sounding(self) -> bool:
        """Whether a segment has begun and not yet ended."""
        return bool(deepcopy(self._front).finish())

    def _opens_take(self, segment: Segment) -> bool:
        soon = segment.start * self._spec.bank.hop < self._free + TAIL_SECONDS * SAMPLE_RATE
        is_tail = soon and _levels(segment).max() < self._last_peak - TAIL_STEPS
        return _is_speech(segment) and not is_tail

    def _phrase(self, words: int) -> list[Segment]:
        """The segments up to the next long pause. There are none if the stream ends first."""
        heard: list[Segment] = []
        sounds = quiet = 0
        for found in self._steps:
            for segment in found:
                if heard or self._opens_take(segment):
                    heard.append(segment)
                    if _is_speech(segment):  # a ticking clock must not keep the take open
                        sounds, quiet = sounds + 1, self._span(segment)[1]
            if not heard:
                continue
            pause = PHRASE_PAUSE if words > 1 else PAUSE
            if self._now >= quiet + pause * SAMPLE_RATE and not self._sounding():
                return heard
            if found and quiet - self._span(heard[0])[0] > 2 * HISTORY:
                self._notify("There has been no pause for a long time. Is the room too noisy?")
        complete = sounds >= words or self._now >= quiet + PAUSE * SAMPLE_RATE
        return heard if complete and not self._sounding() else []

    def skip_continuation(self, label: str) -> bool:
        """Discard speech that resumes the last take of `label`, and return whether there was any.

        Call it directly after the next prompt. Speech that starts within REACTION_SECONDS, and is
        about as loud as that take, is its continuation. Any other audio is left for the next take.
        """
        deadline, hop = self._now + REACTION_SECONDS * SAMPLE_RATE, self._spec.bank.hop
        segments: list[Segment] = []
        for found in self._steps:
            segments += found
            if self._now >= deadline and (found or not self._sounding()):
                break
        self._steps = chain([segments], self._steps)
        for segment in filter(_is_speech, segments):
            loud_frames = np.flatnonzero(_levels(segment) >= self._last_peak - TAIL_STEPS)
            if len(loud_frames) and (segment.start + loud_frames[0]) * hop < deadline:
                self._phrase(_count_words(label))
                self._free = self._now - BEFORE
                return True
        return False

    def take(self, label: str) -> Samples | None:
        """The next whole phrase with the quiet around it, or None at the end of the stream."""
        hop, lead = self._spec.bank.hop, self._spec.endpoint.lead
        while heard := self._phrase(_count_words(label)):
            first = max(heard[0].start * hop - BEFORE, self._free)
            self._free = (heard[-1].start + len(heard[-1].frames) + lead) * hop
            self._last_peak = max(_levels(segment).max() for segment in heard)
            length = self._span([*filter(_is_speech, heard)][-1])[1] - self._span(heard[0])[0]
            origin = self._now - len(self._history)
            if self._lost >= first:
                self._notify("Some of that was lost on the way. Say it again.")
            elif length > LONGEST * SAMPLE_RATE or first < origin:
                self._notify(
                    f"That was longer than {LONGEST} s, or the room is too noisy. Say it again."
                )
            else:
                return self._history[first - origin : self._free - origin]
        return None


def record(
    chunks: Iterable[Samples | None],
    words: Sequence[str],
    folder: str | Path,
    *,
    takes: int = 5,
    speaker: str = "me",
    notify: Callable[[str], None] = lambda _: None,
) -> Iterator[tuple[str, Path]]:
    """Go round the words `takes` times, and give each word and its file as it is saved."""
    check_label(speaker)
    words = [checked_label(word) for word in words]
    if not words or SILENCE in words:
        raise ValueError(f"name the words to record; {SILENCE} needs no recordings")
    Path(folder).mkdir(parents=True, exist_ok=True)
    listener, total = _Listener(chunks, notify), takes * len(words)

    def prompt(index: int) -> None:
        notify(f"[{index + 1}/{total}] Say: {words[index % len(words)]}")

    if total > 0:
        prompt(0)
    for index in range(total):
        word = words[index % len(words)]
        while True:
            if (samples := listener.take(word)) is None:
                ended = f"the audio ended after {index} of {total} takes, which are kept"
                raise listener.fault or CheckError(ended)
            # Saved before the next prompt, so that an interruption there loses nothing.
            path = save_take(Path(folder), word, speaker, samples)
            if index + 1 == total:
                break
            prompt(index + 1)
            if _count_words(word) == 1 or not listener.skip_continuation(word):
                break
            path.unlink()
            notify(
                f"Speech resumed after a pause of more than {PHRASE_PAUSE} s, so {word!r} was not "
                "saved. Say it again with shorter pauses, and then wait for the next prompt."
            )
            prompt(index)
        yield word, path
