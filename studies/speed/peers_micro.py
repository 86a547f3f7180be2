"""microWakeWord, the fastest software here that listens continuously, on the same audio."""

import sys
from importlib import metadata

from ...audio.recording import SAMPLE_RATE, write
from .rows import REAL_TIME, Bench, Row, row, speech, time_call, time_process, typical


def measure(bench: Bench) -> list[Row]:
    import pymicro_wakeword as micro

    name, seconds = f"pymicro-wakeword {metadata.version('pymicro-wakeword')}", 600
    seconds //= 60 if bench.quick else 1
    model, front = (
        micro.MicroWakeWord.from_builtin(micro.Model.ALEXA),
        micro.MicroWakeWordFeatures(),
    )
    chunks = [x.tobytes() for x in speech(seconds).reshape(-1, SAMPLE_RATE)]
    frames = (frame for chunk in chunks for frame in front.process_streaming(chunk))
    _, cost = time_call(lambda: [model.process_streaming(frame) for frame in frames])
    write(clip := bench.folder / "clip.wav", speech(1))
    command = [sys.executable, "-m", "pymicro_wakeword", "--model", "alexa", str(clip)]
    start = typical(bench, lambda: time_process(command, name))
    return [
        row(f"{name}, one phrase", seconds / cost.cpu, REAL_TIME, cost=cost, note=f"{seconds} s"),
        row(f"{name} on one clip", start.wall, "s", cost=start),
    ]
