"""A wake word and a command in one breath, from a simulated board's microphone to its pin.

`python tests/wake_trials.py PHRASES [TRIALS]`, where PHRASES is the folder of Picovoice's wake word
benchmark. The model learns from the first five takes of each phrase. Trials start at the 21st.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scalynet.audio.recording import read
from scalynet.boards.design import design
from scalynet.boards.link import Link
from scalynet.model import load
from scalynet.model.bank import SAMPLE_RATE
from scalynet.sim.board import SimulatedBoard, slowed

WAKE, COMMAND = "computer", "smart mirror"
GAPS_MS = (0, 100, 200)
TRIM_DB, NOISE_DB = 25, 40  # below a take's loudest window
WINDOW = 512
TARGET = 0.85


def train(takes):
    with tempfile.TemporaryDirectory() as scratch:
        data, model = Path(scratch, "takes"), Path(scratch, "model.scaly")
        for label, paths in takes.items():
            (data / label).mkdir(parents=True)
            for path in paths[:5]:
                shutil.copy(path, data / label)
        command = [sys.executable, "-m", "scalynet.cli", "train", data, "-o", model]
        subprocess.run(command, check=True, stdout=sys.stderr)
        return load(model)


def trimmed(path):
    """From the first window within TRIM_DB of the loudest to the last, and that loudest's level."""
    take = read(path).astype(float)
    windows = take[: len(take) // WINDOW * WINDOW].reshape(-1, WINDOW)
    levels = windows.std(axis=1)
    loud = np.flatnonzero(levels >= levels.max() * 10 ** (-TRIM_DB / 20))
    return windows[loud[0] : loud[-1] + 1].ravel(), levels.max()


def spliced(paths, gap_ms, rng):
    (wake, command), levels = zip(*map(trimmed, paths), strict=True)
    quiet, gap = np.zeros(SAMPLE_RATE), np.zeros(gap_ms * SAMPLE_RATE // 1000)
    sound = np.concatenate([quiet, wake, gap, command, quiet[: SAMPLE_RATE // 2]])
    sound += rng.normal(0, min(levels) * 10 ** (-NOISE_DB / 20), len(sound))
    return sound.clip(-32768, 32767).astype(np.int16)


def moves_the_pin(chosen, sound):
    board = SimulatedBoard(slowed(chosen.spec), chosen.container)
    board.play(sound)
    list(Link(board).results())
    return [pins for _, pins in board.action_changes()] == [1]


def main(phrases, trials=40):
    takes = {label: sorted(Path(phrases, label).iterdir()) for label in (WAKE, COMMAND)}
    options = {"mic": "inmp441", "wake": [WAKE], "actions": [f"{COMMAND}=P1B1:on"]}
    chosen, rng = design(train(takes), "icebreaker", **options), np.random.default_rng(0)
    pairs = list(zip(takes[WAKE][20:], takes[COMMAND][20:], strict=False))[: int(trials)]
    shares = []
    for gap in GAPS_MS:
        moved = sum(moves_the_pin(chosen, spliced(pair, gap, rng)) for pair in pairs)
        shares.append(moved / len(pairs))
        print(f"{gap} ms apart: the pin moved in {moved} of {len(pairs)} trials", flush=True)
    return min(shares) < TARGET


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
