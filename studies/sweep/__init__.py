"""Train and count many shapes. See docs/results/sweeps.md."""

import hashlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any, cast

from joblib import Parallel, cpu_count, delayed

from ...audio.dataset import read_dataset
from ...audio.sequences import read_sequence
from ...boards.families import counted_family
from ...common.files import Ours, check_outputs, head, is_model_file, write_output
from ...common.progress import Report, quiet
from ...model.errors import require_range
from ...model.formats.storage import MAGIC, encode, load
from ...model.frontend import FrontEndSpec
from ...model.recogniser import IsolatedModel
from ...training.augment.distort import Conditions
from ...training.corpus import check_output
from ...training.isolated.batches import Variation
from ...training.sequences import batches
from ...training.spec import Shape
from ..grid import Grid, describe, spec_file
from ..support import counts
from ..support.outputs import Output
from ..support.remembering import data_digest, versions
from ..support.rows import Row
from .prepared_data import Prepared, class_labels, prepare
from .runs import OPTIMISER, trials

MAX_REPEATS = 100
CONNECT_SECONDS = 10


@contextmanager
def _cluster(address: str | None) -> Iterator[Any]:
    """A Dask client, if there is an address."""
    if address is None:
        yield None
        return
    from distributed import Client

    try:
        if not address.strip():
            raise ValueError("the address is empty")
        client = Client(address.strip(), timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ValueError(f"no Dask scheduler at {address!r}: {error}") from error
    with client:
        yield client


def _finished(path: Path) -> IsolatedModel | None:
    try:
        model = load(path)
    except ValueError:  # missing, or damaged and so trained again
        return None
    return model if isinstance(model, IsolatedModel) else None


def _a_model(path: Path) -> bool:
    """Also one that is cut short, however early."""
    return is_model_file(path) or MAGIC.startswith(head(path).rstrip(bytes(range(32))))


def _holds(text: bytes) -> Ours:
    """A spec file that has been edited is the user's."""
    return lambda path: head(path) == text


def _row(model: IsolatedModel, path: Path, copies: int, family: str | None) -> Row:
    spec, results = model.network.spec, model.notes["sweep"]
    cost = counts.count(spec, family=family) if family else counts.calculate(spec)
    first = ("fold", "seed", "validation_accuracy", "test_accuracy")
    return {
        "kind": spec.kind,
        "spec": describe(Shape(spec.frames, spec.hidden)),
        **{key: results[key] for key in first},
        "macs": spec.macs,
        **asdict(cost),
        "family": family,
        "model": str(path),
        **dict(sorted(results.items())),
        "copies": copies,
        **versions(),
    }


def sweep(
    grid: Grid,
    data: str | Path,
    out: str | Path,
    *,
    words: Sequence[str] | None = None,
    pattern: str | None = None,
    seeds: int = 3,
    folds: int = 1,
    family: str | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    force: bool = False,
    notify: Callable[[str], None] = warnings.warn,
    report: Report = quiet,
) -> list[Row]:
    """A row for each shape, fold and seed, also written to `out`/sweep.csv.

    A run's model is named after all that decides it, so one that is already in `out` is not trained
    again. With a `family`, counts come from Yosys and simulation; without, they are calculated.
    """
    require_range("seeds", seeds, 1, MAX_REPEATS)
    require_range("folds", folds, 1, MAX_REPEATS)
    if family is not None:
        counted_family(family)
    output = Output(Path(out), force)
    output.check("sweep.csv")
    dataset, front, table = read_dataset(data, pattern), FrontEndSpec(), output / "sweep.csv"
    labels = class_labels(dataset, words)
    check_output(table.path, [dataset.path])
    features, variation = front.bank.bands, (Conditions(), Variation())
    if dataset.sequences:
        features, variation = read_sequence(dataset.clips[0].path).shape[1], (batches.Variation(),)
    recipe = OPTIMISER, *variation, metadata.version("scalynet")
    digest = data_digest(dataset, labels, front, recipe, grid.draws, grid.copies, folds)
    stems = {}
    for shape in grid.shapes:
        try:
            spec = shape.network(features, len(labels))
        except ValueError as error:
            raise ValueError(f"{describe(shape)}: {error}") from error
        key = hashlib.sha256(f"{digest}{shape}".encode()).hexdigest()[:10]
        stems[shape] = Path(out, "models", f"{spec.kind.replace(' ', '-')}-{spec.weights}-{key}")
    paths = {
        (shape, fold, seed): Path(f"{stem}-fold{fold}-seed{seed}.scaly")
        for shape, stem in stems.items()
        for fold in range(folds)
        for seed in range(seeds)
    }
    row = partial(_row, copies=1 if dataset.sequences else grid.copies, family=family)
    rows = {run: row(model, path) for run, path in paths.items() if (model := _finished(path))}
    # The seeds of a shape are one job, since they share a compilation.
    left: dict[tuple[Shape, int], list[int]] = {}
    for shape, fold, seed in (run for run in paths if run not in rows):
        left.setdefault((shape, fold), []).append(seed)
    check_outputs((path for run, path in paths.items() if run not in rows), _a_model, force)
    specs = {shape: (f"{stems[shape]}.toml", spec_file(shape).encode()) for shape, _ in left}
    for path, text in specs.values():
        check_outputs([path], _holds(text), force)

    with _cluster(dask if left else None) as client:
        if left:
            prepared = prepare(
                dataset,
                words=words,
                copies=grid.copies,
                folds=folds,
                front=front,
                notify=notify,
                report=report,
            )
            report("Training", len(rows), len(paths))
            for model in _train(prepared, left, grid.draws, jobs, client):
                spec, results = model.network.spec, model.notes["sweep"]
                shape = Shape(spec.frames, spec.hidden)
                run = shape, results["fold"], results["seed"]
                path, text = specs[shape]
                write_output(path, text, _holds(text), force)
                write_output(paths[run], encode(model), _a_model, force)
                rows[run] = row(model, paths[run])
                table.write_table([rows[run] for run in paths if run in rows])
                report("Training", len(rows), len(paths))
    ordered = [rows[run] for run in paths]
    table.write_table(ordered)
    return ordered


def _train(
    prepared: Prepared,
    left: dict[tuple[Shape, int], list[int]],
    draws: int,
    jobs: int | None,
    client: Any,
) -> Iterator[Any]:
    """Models come back to this process, so workers need neither the data nor the output folder."""
    runs = [(shape, seeds, draws, fold) for (shape, fold), seeds in left.items()]
    if client:  # joblib's Dask backend would run the jobs here, on a cluster of one thread
        from distributed import as_completed

        shared = client.scatter(prepared, hash=False)
        futures = [client.submit(trials, shared, *run, pure=False) for run in runs]
        done = (cast(Any, future).result() for future in as_completed(futures))
    else:
        count = min(jobs or cpu_count(), len(runs))
        work = Parallel(count, batch_size=cast(str, 1), return_as="generator_unordered")
        done = work(delayed(trials)(prepared, *run) for run in runs)
    for models in done:
        yield from cast(list, models)
