"""Generated speech, so that a study can be tried with no recordings."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.signal.windows import tukey

from ...audio.recording import SAMPLE_RATE, write
from ...audio.text import write_csv
from ...training.augment.distort import to_samples

# A word glides between the vowels that spell it. These are their first three formants, in hertz.
FORMANTS = {"a": (730, 1090, 2440), "i": (270, 2290, 3010), "u": (300, 870, 2240)}
LABELS = ("aai", "aau", "iia", "uui")
BANDWIDTH = 120


def say(label: str, pitch: float, size: float, rng: np.random.Generator) -> NDArray[np.int16]:
    """A word between two pauses, by a voice whose formants are `size` times the usual."""
    time = np.linspace(0, 1, round(rng.uniform(0.25, 0.5) * SAMPLE_RATE))
    pitches = pitch * rng.uniform(0.95, 1.05) * (1.05 - 0.1 * time)
    orders = np.arange(1, 3800 // pitch)[:, None]
    marks = np.linspace(0, 1, len(label))
    tracks = np.array([FORMANTS[vowel] for vowel in label]).T * size * rng.normal(1, 0.03, (3, 1))
    gaps = (orders * pitches - np.interp(time, marks, track) for track in tracks)
    gains = sum(1 / (1 + (gap / BANDWIDTH) ** 2) / n for n, gap in enumerate(gaps, 1))
    phase = 2 * np.pi * np.cumsum(pitches) / SAMPLE_RATE
    voice = (gains * np.cos(orders * phase)).sum(axis=0) * tukey(len(time), 0.3)
    sound = np.pad(voice * rng.uniform(4000, 12000) / np.abs(voice).max(), SAMPLE_RATE // 4)
    return to_samples((sound + rng.normal(0, 10, len(sound))).astype(np.float32))


def words(folder: Path, speakers: int = 8, takes: int = 3) -> Path:
    """Write the recordings, and give their manifest. The last two speakers are the test split."""
    rng, rows = np.random.default_rng(0), []
    folder.mkdir(parents=True, exist_ok=True)
    for speaker in range(speakers):
        pitch, size = rng.uniform(100, 220), rng.uniform(0.92, 1.12)
        split = "test" if speaker >= speakers - 2 else "train"
        for label in LABELS:
            for take in range(takes):
                name = f"{label}_voice{speaker}_{take}.wav"
                write(folder / name, say(label, pitch, size, rng))
                who = {"speaker": f"voice{speaker}", "split": split}
                rows.append({"path": name, "label": label, **who})
    write_csv(folder / "words.csv", rows)
    return folder / "words.csv"
