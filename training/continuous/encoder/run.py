"""Trains an encoder from the corpora, and resumes after an interruption."""

import hashlib
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from ....common.progress import Report, quiet
from ....model.bank import Bank, mel_bank
from ..bundle import Bundle
from .calibrate import calibrate
from .dataset import LABELS_FILE, Corpus, load_dataset
from .export import export_bundle
from .fit import fit_encoder
from .prepare import prepare_dataset
from .recipe import Recipe
from .scenes import Scenes, SceneSettings, join_scenes, read_shard, write_shard

EXPORT_SHARDS = 3  # on which the integer encoder's statistics are measured


def _get_cache_path(directory: Path, kind: str, *inputs: object) -> Path:
    return directory / f"{kind}-{hashlib.sha256(str(inputs).encode()).hexdigest()[:12]}"


def iter_shards(
    dataset_directory: Path, settings: SceneSettings, indices: range
) -> Iterator[Scenes]:
    """Yield the shards at `indices`, which a process on each core writes ahead of their use."""
    directory = _get_cache_path(dataset_directory, "scenes", settings)
    directory.mkdir(exist_ok=True)
    write = partial(delayed(write_shard), dataset_directory, settings)
    jobs = (write(index, directory / f"{index}.npz") for index in indices)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="joblib")  # of the jobs that an interruption ends
        paths: Any = Parallel(n_jobs=-1, return_as="generator")(jobs)
        yield from map(read_shard, paths)


def train_encoder(
    corpora_directory: str | Path,
    commands_directory: str | Path,
    recipe: Recipe,
    work_directory: str | Path,
    report: Report = quiet,
) -> Bundle:
    """Return a calibrated encoder.

    `work_directory` keeps the aligned speech, the scenes and a checkpoint, so a second call with
    the same arguments resumes from them.
    """
    sources = Path(corpora_directory).resolve(), Path(commands_directory).resolve()
    directory, bank = _get_cache_path(Path(work_directory), "dataset", *sources), mel_bank()
    if not (directory / LABELS_FILE).exists():
        prepare_dataset(*sources, directory, report)
    read_shards = partial(iter_shards, directory, recipe.scenes)
    checkpoint = _get_cache_path(directory, "checkpoint", recipe)
    parameters = fit_encoder(recipe, read_shards, bank.bands, checkpoint, report).parameters

    # The audiobooks are the first utterances, and stand for ordinary speech.
    dataset = load_dataset(directory)
    book_count = np.count_nonzero(dataset.corpora == Corpus.LIBRISPEECH)
    frames = np.concatenate([Bank(bank).feed(dataset.speech[i]) for i in range(book_count)])
    scenes = join_scenes(list(read_shards(range(EXPORT_SHARDS))))
    bundle = export_bundle(recipe, parameters, bank, scenes, dataset.alignment[: len(frames)])
    return calibrate(bundle, bundle.vectors(frames), report)
