"""A recording as other equipment would have saved it, read back as any file is."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from scipy import signal

from ...audio.recording import SAMPLE_RATE, read
from ...training.augment.distort import to_samples

Samples = NDArray[np.int16]
BIT_RATE = 64_000
PAUSE = 2 * SAMPLE_RATE + 77  # no whole number of frames, so a word falls on other boundaries


def _saved(samples: Samples, suffix: str, codec: str, rate: int, channels: int = 1) -> Samples:
    sound = signal.resample_poly(samples / 32768, rate, SAMPLE_RATE).astype(np.float32)
    layout = "mono" if channels == 1 else "stereo"
    frame = av.AudioFrame.from_ndarray(np.repeat(sound, channels)[None], "flt", layout)
    frame.sample_rate, frame.pts = rate, 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"clip.{suffix}")
        with av.open(str(path), "w") as output:
            track = output.add_stream(codec, rate, layout=layout, bit_rate=BIT_RATE)
            assert isinstance(track, av.AudioStream)
            output.mux(track.encode(frame) + track.encode(None))
        return read(path)


def between_pauses(samples: Samples, noise: float, pause: int = PAUSE) -> Samples:
    """With `pause` samples of white noise, whose RMS is `noise`, before and after."""
    before, after = np.random.default_rng(0).normal(0, noise, (2, pause))
    return to_samples(np.concatenate([before, samples, after], dtype=np.float32))


CHANNELS: dict[str, Callable[[Samples], Samples]] = {
    "-30 dB gain": lambda x: to_samples(x * np.float32(10 ** (-30 / 20))),
    "10% DC offset": lambda x: to_samples(x + np.float32(3277)),
    "MP3": partial(_saved, suffix="mp3", codec="libmp3lame", rate=44_100),
    "M4A": partial(_saved, suffix="m4a", codec="aac", rate=44_100),
    "8 kHz": partial(_saved, suffix="wav", codec="pcm_s16le", rate=8000),
    "44.1 kHz stereo 24-bit": partial(
        _saved, suffix="wav", codec="pcm_s24le", rate=44_100, channels=2
    ),
    "48 kHz float": partial(_saved, suffix="wav", codec="pcm_f32le", rate=48_000),
    "digital silence added": partial(between_pauses, noise=0),
    "faint hiss added": partial(between_pauses, noise=3),
}
