"""Recordings of any ordinary format, rate and channel count, as 16 kHz mono samples."""

import io
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby
from pathlib import Path
from types import SimpleNamespace
from typing import BinaryIO, cast

import av
import numpy as np
from av.container import InputContainer
from av.error import FFmpegError, InvalidDataError  # pyright: ignore[reportMissingModuleSource]
from numpy.typing import NDArray

from ..common.files import write_atomically
from .files import NOT_A_RECORDING, describe_model_file, is_sequence

SAMPLE_RATE = 16_000
CHUNK_SECONDS = 4
RATES = range(1_000, 768_001)
_EXTENSIONS = "3gp aac aif aiff amr au caf flac m4a mka mp3 mp4 oga ogg opus w64 wav webm wma wv"
_DAMAGED = "the recording is damaged or cut short"
_OPTIONS = {
    # Searching a WAV's samples for some other coding would take most of a clip's time.
    "max_probe_packets": "1",
    # FFmpeg also knows playlists and scripts, which would open other files or the network.
    "protocol_whitelist": "file",
    "format_whitelist": "aac,aiff,amr,asf,au,caf,flac,matroska,mov,mp3,nistsphere,ogg,w64,wav,wv",
}

Floats = NDArray[np.float32]


def read(path: str | Path) -> NDArray[np.int16]:
    """A whole recording. It is empty only if the file lasts a millisecond or so."""
    whole = bytearray()  # grows in place, where joining the chunks would hold them twice
    for chunk in stream(path):
        whole += chunk.data
    return np.frombuffer(whole, np.int16)


def stream(path: str | Path) -> Iterator[NDArray[np.int16]]:
    """The samples that `read` gives, a few seconds at a time."""
    try:
        with _open(path) as container, open(path, "rb") as file:
            if file.read(4) == b"RIFX":  # FFmpeg would take its samples for little-endian
                raise ValueError("big-endian WAV cannot be read; save it as ordinary WAV or FLAC")
            if (rate := container.streams.audio[0].cctx.sample_rate) not in RATES:
                raise ValueError(f"a sample rate of {rate} Hz is outside {RATES[0]} to {RATES[-1]}")
            frames = _decode(container, file)
            if (first := next(frames, None)) is None:
                raise ValueError("the recording has no samples")
            yield from convert(chain([first], frames), CHUNK_SECONDS)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    except FFmpegError as error:
        raise ValueError(f"{path}: {_DAMAGED}") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _decode(container: InputContainer, file: BinaryIO) -> Iterator[av.AudioFrame]:
    """MP3 and AAC files do not say where their frames end, so padding or a tag may follow them."""
    if (kind := container.format.name) not in ("mp3", "aac"):
        yield from container.decode(audio=0)
        return
    # As a stream of unknown size, or FFmpeg would distrust the length in a padded MP3's header.
    file.seek(0)
    with av.open(cast(BinaryIO, SimpleNamespace(read=file.read)), "r", kind) as unsized:
        fault = None
        with suppress(InvalidDataError):  # from finding no further frame
            for packet in unsized.demux(unsized.streams.audio[0]):
                try:
                    frames = packet.decode()
                except FFmpegError as error:
                    fault = error
                    continue
                if fault and frames and packet.size:
                    raise ValueError(_DAMAGED) from fault
                yield from frames


def is_audio(path: Path) -> bool:
    """Named as a recording, so that a broken one is reported; or else a recording inside."""
    if path.suffix.lower()[1:] in _EXTENSIONS.split():
        return True
    try:
        _open(path).close()
    except (OSError, ValueError):
        return False
    return True


def _open(path: str | Path) -> InputContainer:
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("a folder, not a recording" if os.path.isdir(path) else "not a plain file")
    if is_sequence(Path(path)):
        raise ValueError(NOT_A_RECORDING)
    if not status.st_size:
        raise ValueError("the file is empty")
    if description := describe_model_file(Path(path)):
        raise ValueError(description)
    try:
        container = av.open(Path(path), container_options=_OPTIONS)
    except PermissionError:
        raise
    except FFmpegError as error:
        raise ValueError("not audio in a known format, or damaged or cut short") from error
    if not any(track.cctx for track in container.streams.audio[:1]):
        container.close()
        raise ValueError("the file has no audio in a known coding")
    return container


def convert(frames: Iterable[av.AudioFrame], seconds: float) -> Iterator[NDArray[np.int16]]:
    """16 kHz mono in chunks of `seconds`, rounded to nearest.

    Float samples may pass full scale, where clipping would cost accuracy and level costs none. So
    each chunk is turned down by as much as the loudest so far needs.
    """
    peak = 1.0
    for chunk in _resample(frames, round(seconds * SAMPLE_RATE)):
        channels = chunk.to_ndarray().astype(np.float32, copy=False).reshape(chunk.samples, -1)
        if not np.isfinite(loudest := float(np.abs(channels).max())):
            raise ValueError("some samples are NaN or infinite")
        peak = max(peak, loudest)
        yield np.rint(_mix(channels / peak) * 32768).clip(-32768, 32767).astype(np.int16)


def _resample(frames: Iterable[av.AudioFrame], size: int) -> Iterator[av.AudioFrame]:
    """A recorded broadcast may change its rate or channels, and a resampler takes only one kind."""
    for _, alike in groupby(frames, lambda x: (x.sample_rate, x.layout.name, x.format.name)):
        resampler = av.AudioResampler("flt", rate=SAMPLE_RATE, frame_size=size, threads=1)
        for frame in chain(alike, [None]):
            yield from resampler.resample(frame)


def _mix(channels: Floats) -> Floats:
    """The mean. A balanced microphone in a stereo socket gives a mirror image, which is undone."""
    if channels.shape[1] == 1:
        return channels[:, 0]
    swing = channels - channels.mean(axis=0)
    products = swing.T.astype(np.float64) @ swing
    mirrored = products[0] < -0.9 * np.sqrt(products[0, 0] * products.diagonal())
    return channels @ (np.where(mirrored, -1, 1) / len(mirrored)).astype(np.float32)


def write(path: str | Path, samples: NDArray[np.int16]) -> None:
    """Save 16 kHz samples as WAV or FLAC, by the extension."""
    kind = Path(path).suffix.lower()[1:]
    codec = {"wav": "pcm_s16le", "flac": "flac"}.get(kind)
    if codec is None:
        raise ValueError(f"{path}: recordings are written as .wav or .flac")
    if samples.dtype != np.int16 or samples.ndim != 1 or not len(samples):
        raise ValueError(f"{path}: a recording must be one or more int16 samples in a row")
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples)[None], "s16", "mono")
    frame.sample_rate = SAMPLE_RATE
    encoded = io.BytesIO()
    with av.open(encoded, "w", kind, container_options={"fflags": "bitexact"}) as container:
        track = container.add_stream(codec, SAMPLE_RATE, layout="mono")
        assert isinstance(track, av.AudioStream)
        container.mux(track.encode(frame) + track.encode(None))
    write_atomically(path, encoded.getvalue())
