"""Reads and aligns the corpora, and writes them as a dataset directory."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ....common.progress import Report, quiet
from ....model.bank import Bank, mel_bank
from ..pronounce import dictionary
from . import corpora
from .align import align_utterances
from .dataset import Samples, write_labels, write_recordings


def prepare_dataset(
    corpora_directory: Path, commands_directory: Path, directory: Path, report: Report = quiet
) -> None:
    """Fill `directory` with the files that `load_dataset` reads."""
    utterances = corpora.list_utterances(corpora_directory, commands_directory)
    bank, frames = mel_bank(), []

    def iter_speech() -> Iterator[Samples]:
        for utterance in utterances:
            samples = corpora.read_speech(utterance.path)
            frames.append(Bank(bank).feed(samples))
            report("Reading speech", len(frames), len(utterances))
            yield samples

    directory.mkdir(parents=True, exist_ok=True)
    write_recordings(directory, "rooms", corpora.read_rooms(corpora_directory))
    write_recordings(directory, "noises", corpora.read_noises(corpora_directory))
    write_recordings(directory, "speech", iter_speech())
    alignments = align_utterances([x.words for x in utterances], frames, dictionary(), report)
    write_labels(directory, np.concatenate(alignments), (x.corpus for x in utterances))
