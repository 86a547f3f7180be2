"""A model's components against fully connected networks. See docs/results/components.md."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import cache
from typing import TYPE_CHECKING, Any

from ...boards.families import counted_family
from ...common.progress import Report, quiet
from ...model import AnyModel, ContinuousModel
from ...model.continuous.recogniser import ONLY_ISOLATED
from ...model.engine import DEFAULT_LANES, MAX_LANES
from ...model.errors import require_range
from ...model.parallel import plan
from ...model.shape import NetworkSpec
from ..support import counts
from ..support.counts import Counts
from ..support.remembering import versions
from ..support.rows import Row
from . import cores, stretch
from .rivals import MEASURABLE, dense_weights, hidden_nodes, same_nodes, same_weights, with_nodes

if TYPE_CHECKING:
    from .accuracy import Trainer

RIVAL = "fully connected"
SAME_NODES = f"{RIVAL}, same hidden nodes"
SAME_WEIGHTS = f"{RIVAL}, same weights"
LANES, LATENCY, PARALLEL = "equal lanes", "equal latency", "zone-parallel"
COUNTING = "Counting (about a minute more on Yosys's first run)"

Design = NetworkSpec | ContinuousModel


def _designs(spec: NetworkSpec, trainer: "Trainer | None") -> dict[str, NetworkSpec | None]:
    """The model's shape, then its rivals'. One that is past the generator's limits is None."""
    designs: dict[str, NetworkSpec | None] = {spec.kind: spec}
    if spec.kind != RIVAL:
        designs |= {SAME_NODES: same_nodes(spec), SAME_WEIGHTS: same_weights(spec)}
    if trainer:
        from .accuracy import same_accuracy

        others = [x for x in designs.values() if x and x.kind == RIVAL and x.weights <= MEASURABLE]
        rival, matched = same_accuracy(spec, trainer, others)
        designs[f"{RIVAL}, {'same accuracy' if matched else 'most accurate tried'}"] = rival
    return designs


def equal_latency(specs: Sequence[Design], lanes: int) -> list[int]:
    """The fewest lanes with which each network meets a deadline that all of them can.

    That is the first one's time on `lanes`, or a slower one's on a lane for each feature. More
    lanes would stand idle in its first layer, and so count against it unfairly.
    """

    @cache
    def cycles(spec: Design, lanes: int) -> int:
        return counts.network_cycles(spec, lanes)

    def fewest(spec: Design) -> int:

        possible = range(-(-spec.macs // deadline), MAX_LANES + 1)
        return next(n for n in possible if cycles(spec, n) <= deadline)

    most = min(ends(specs[0]).features, MAX_LANES)
    deadline = max([cycles(specs[0], lanes), *(cycles(spec, most) for spec in specs[1:])])
    return [fewest(spec) for spec in specs]


def ends(design: AnyModel | NetworkSpec) -> NetworkSpec:
    """A shape with the design's inputs and outputs. Unless that is continuous, it is its own."""
    if isinstance(design, ContinuousModel):
        return stretch.frame(design)
    return design if isinstance(design, NetworkSpec) else design.network.spec


def _layers(frames: int, widths: Sequence[int], unit: str = "frames") -> str:
    return f"{frames} {unit}, nodes {' + '.join(map(str, widths)) or 'none'}"


def _described(design: Design) -> str:
    if isinstance(design, ContinuousModel):
        return _layers(stretch.steps(design), stretch.step_nodes(design), "steps")
    return _layers(design.frames, hidden_nodes(design))


def compare(
    model: AnyModel | NetworkSpec,
    *,
    family: str = "ice40",
    lanes: int = DEFAULT_LANES,
    parallel: bool = False,
    core: bool = False,
    audio: bool | None = None,
    trainer: "Trainer | None" = None,
    report: Report = quiet,
) -> list[Row]:
    """A row for each design on each basis. The model, or the shape, comes first in each.

    A `trainer` adds accuracies and a rival that is as accurate on the validation clips.
    `parallel` adds the zone-parallel design, against the same hidden nodes on the same MACs.
    `core` adds whole cores. They start at `audio` or else at frames, and at audio if they can.
    """
    counted_family(family)
    require_range("lanes", lanes, 1, MAX_LANES)
    spec, audio = ends(model), cores.has_audio(model, audio)
    designs: Mapping[str, Design | None]
    if isinstance(model, ContinuousModel):
        if parallel or trainer:
            raise ValueError(f"{'--parallel' if parallel else '--data'} {ONLY_ISOLATED}")
        widths = stretch.stretch_nodes(model)
        unrolled = with_nodes(spec, widths, model.spotter.encoder.activations)
        designs = {
            model.mode: model,
            SAME_NODES: unrolled,
            SAME_WEIGHTS: stretch.same_weights(model),
        }
    else:
        designs, widths = _designs(spec, trainer), hidden_nodes(spec)
    built = {name: one for name, one in designs.items() if one}
    jobs: list[tuple[str, str, Any]] = [(LANES, name, lanes) for name in designs]
    if len(built) > 1:
        fewest = equal_latency(list(built.values()), lanes)
        jobs += [(LATENCY, name, n) for name, n in zip(built, fewest, strict=True)]
    if parallel:
        macs = [stage.macs for stage in plan(spec)[:-1]]
        jobs += [(PARALLEL, name, macs) for name in (spec.kind, SAME_NODES) if name in built]
    whole = cores.models(model, built, audio) if core else {}
    jobs += [(cores.BASES[audio], name, lanes) for name in whole]

    rows = []
    for basis, name, size in jobs:
        report(COUNTING, len(rows), len(jobs))
        one, row = designs[name], {"basis": basis, "design": name}
        row["layers"] = _described(one) if one else _layers(spec.frames, widths)
        if one is None:
            row |= dict.fromkeys(counts.columns(family))
            row |= {"weights": dense_weights(spec, widths), "measured": False}
        elif basis in cores.BASES.values():
            row |= asdict(counts.count_core(whole[name], size, family, audio))
        else:
            # The subject is counted at its own weight widths, and the other designs at 8 bits.
            row |= asdict(_count(model if one is spec else one, basis, size, family))
        if trainer and isinstance(one, NetworkSpec) and one.weights <= MEASURABLE:
            row |= trainer.accuracies(one)
        rows.append(row | {"family": family.lower()} | versions())
    report(COUNTING, len(rows), len(jobs))
    return rows


def _count(design: AnyModel | NetworkSpec, basis: str, size: Any, family: str) -> Counts:
    if isinstance(design, ContinuousModel):
        return counts.count_continuous(design, size, family)
    ways: tuple[Callable[..., Counts], ...] = counts.count, counts.calculate
    if basis == PARALLEL:
        ways = counts.count_parallel, counts.calculate_parallel
    if design.weights <= MEASURABLE:
        return ways[0](design, size, family)
    return counts.for_family(family, **asdict(ways[1](design, size)))
