"""Training scenes: speech mixed with a background as waveforms, through the integer front end.

Scenes are stored in shards. A shard depends only on its index, so any process can make any shard.
"""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....model.bank import Bank, mel_bank
from ....model.continuous.stack import MEAN_BITS, STEP_FRAMES, stack
from ...augment import noise
from ...augment.channel import (
    ChannelSettings,
    apply_room,
    apply_signal_chain,
    to_gain,
)
from ...augment.distort import BLOCK
from ...augment.noise import Sound
from ...augment.time_scale import resample
from ..phonemes import ANY, PARTS
from ..table import QUIET, STATE
from .dataset import Dataset, load_dataset, write_arrays
from .labels import label_frames
from .speech import SpeechSampler, SpeechSettings

DELAY_STEPS = 5  # from a sound to the embedding that describes it
SCENE_STEPS = 192
SCENE_FRAMES = SCENE_STEPS * STEP_FRAMES
WARM_UP_STEPS = 14  # without a loss while the histories fill, unless the scene starts at reset
GENERATED_NOISES = 200


@dataclass(frozen=True, kw_only=True)
class SceneSettings:
    """A pair is the range of a uniform draw. Levels in dB are relative to the speech."""

    shard_scenes: int = 512
    speech: SpeechSettings = field(default_factory=SpeechSettings)
    channel: ChannelSettings = field(default_factory=ChannelSettings)
    talker_probability: float = 0.22
    talker_db: tuple[float, float] = (-26, -10)
    noise_probability: float = 0.62  # of a scene without a talker
    noise_db: tuple[float, float] = (-22, -4)
    floor_probability: float = 0.88  # of faint noise in any other scene; the rest has none
    floor_db: tuple[float, float] = (-55, -22)
    noise_kind_probabilities: tuple[float, float, float] = (0.52, 0.40, 0.08)  # see `_draw_noise`
    noise_pitch_deviation: float = 0.2
    babble_talkers: tuple[int, int] = (4, 8)
    reset_probability: float = 0.1
    pause_weight: float = 0.3  # of the loss, in the middle of a pause


class Scenes(NamedTuple):
    """Each array is (scenes, SCENE_STEPS, ...). `weights` scales each step's loss."""

    rows: NDArray[np.int8]
    labels: NDArray[np.uint8]
    weights: NDArray[np.float16]


class SceneSampler:
    """Draws scenes from a dataset."""

    def __init__(self, dataset: Dataset, settings: SceneSettings) -> None:
        self.settings, self.bank = settings, mel_bank()
        self.speech = SpeechSampler(dataset, settings.speech)
        rooms = (dataset.rooms[i].astype(np.float32) for i in range(len(dataset.rooms)))
        self.rooms = [response / np.abs(response).max() for response in rooms]
        self.recorded = [dataset.noises[i] for i in range(len(dataset.noises))]
        # Long recordings are drawn more often, but not in proportion.
        weights = np.sqrt(np.diff(dataset.noises.offsets))
        self.recorded_probabilities = weights / weights.sum()
        rng = np.random.default_rng(1)
        self.generated = [noise.generate(rng) for _ in range(GENERATED_NOISES)]

    def _draw_noise(self, rng: np.random.Generator) -> Sound:
        """Return recorded noise, generated noise or multi-talker babble."""
        kind = rng.choice(
            ("recorded", "generated", "babble"), p=self.settings.noise_kind_probabilities
        )
        if kind == "babble":
            count = rng.integers(*self.settings.babble_talkers)
            return np.sum([self.speech.draw_track(rng, SCENE_FRAMES)[0] for _ in range(count)], 0)
        if kind == "recorded":
            source = self.recorded[rng.choice(len(self.recorded), p=self.recorded_probabilities)]
        else:
            source = self.generated[rng.integers(len(self.generated))]
        ratio, length = rng.lognormal(0, self.settings.noise_pitch_deviation), SCENE_FRAMES * BLOCK
        source_length, start = round(length * ratio) + BLOCK, rng.integers(len(source))
        looped = np.resize(
            np.r_[source[start:][:source_length], source[:start][:source_length]], source_length
        )
        return resample(looped.astype(np.float32), 1, ratio, length)

    def _add_background(self, rng: np.random.Generator, sound: Sound, has_talker: bool) -> Sound:
        settings, sources = self.settings, []
        if has_talker:
            sources.append((self.speech.draw_track(rng, SCENE_FRAMES)[0], settings.talker_db))
        if not has_talker and rng.random() < settings.noise_probability:
            sources.append((self._draw_noise(rng), settings.noise_db))
        elif rng.random() < settings.floor_probability:
            sources.append((self._draw_noise(rng), settings.floor_db))
        for source, level_db in sources:
            source = apply_room(rng, source, self.rooms, settings.channel)
            sound += source * to_gain(rng.uniform(*level_db))
        return sound

    def draw_scene(self, rng: np.random.Generator) -> Scenes:
        """Return one scene, in which a step's label is the sound of DELAY_STEPS earlier."""
        settings = self.settings
        sound, alignment = self.speech.draw_track(rng, SCENE_FRAMES)
        has_talker = rng.random() < settings.talker_probability
        sound = apply_room(rng, sound, self.rooms, settings.channel)
        sound = self._add_background(rng, sound, has_talker)
        frames = Bank(self.bank).feed(apply_signal_chain(rng, sound, settings.channel))

        # The running means start at reset, after the background alone, or after more of the same.
        starts_at_reset = rng.random() < settings.reset_probability
        means = (np.quantile(frames, 0.1, axis=0), frames.mean(axis=0))[rng.integers(2)]
        sums = (means * (not starts_at_reset) * (1 << MEAN_BITS)).astype(np.int32)

        labels = np.roll(label_frames(rng, alignment)[1::STEP_FRAMES], DELAY_STEPS, axis=0)
        weights = (labels[:, STATE] // PARTS != ANY).astype(np.float16)
        # In a pause, nothing shows that the talker in the background is not the main one.
        weights[labels[:, STATE] == QUIET] = 0 if has_talker else settings.pause_weight
        weights[: DELAY_STEPS if starts_at_reset else WARM_UP_STEPS] = 0
        return Scenes(stack(frames, sums)[None], labels.astype(np.uint8)[None], weights[None])


@cache
def _get_sampler(dataset_directory: Path, settings: SceneSettings) -> SceneSampler:
    return SceneSampler(load_dataset(dataset_directory), settings)


def join_scenes(parts: list[Scenes]) -> Scenes:
    return Scenes(*map(np.concatenate, zip(*parts, strict=True)))


def write_shard(dataset_directory: Path, settings: SceneSettings, index: int, path: Path) -> Path:
    """Write shard `index` to `path` unless that exists, and return `path`."""
    if not path.exists():
        sampler, rng = _get_sampler(dataset_directory, settings), np.random.default_rng([5, index])
        scenes = [sampler.draw_scene(rng) for _ in range(settings.shard_scenes)]
        write_arrays(path, *join_scenes(scenes))
    return path


def read_shard(path: Path) -> Scenes:
    with np.load(path) as arrays:
        return Scenes(*arrays.values())
