"""The classifiers that Bridle's survey weighs, all on the same filter bank and words."""

from ..common.progress import Report
from ..model.shape import LayerSpec
from ..training.spec import Shape
from .support import baselines, charts
from .support.experiment import Row, Words, study_of_words, tabulate
from .support.networks import network
from .support.outputs import Output

TITLE = "Classifiers. The first three are 8-bit integer networks, and the rest floating point"
SHAPES = {
    "scaly": (
        Shape(12, (LayerSpec(width=16, zone=2),)),
        Shape(16, (LayerSpec(width=48, zone=3, overlap=1),) * 2),
    ),
    "time-delay": (
        Shape(16, (LayerSpec(width=24, zone=3, overlap=1, tied=True),)),
        Shape(16, (LayerSpec(width=48, zone=3, overlap=1, tied=True),) * 2),
    ),
    "fully connected": (
        Shape(8, (LayerSpec(width=48),)),
        Shape(12, (LayerSpec(width=128),) * 2),
    ),
}


@study_of_words("classifiers.png")
def run(words: Words, out: Output, report: Report) -> list[Row]:
    methods = {
        name: network(words, *x[: 1 if words.quick else None]) for name, x in SHAPES.items()
    } | {
        "recurrent": baselines.recurrent(words),
        "radial basis": baselines.radial_basis(words),
        "LVQ": baselines.vector_quantisation(words),
        "DTW templates": baselines.templates(words),
        "HMM": baselines.markov(words),
    }
    rows = tabulate(words, [({"classifier": name}, methods[name]) for name in methods], report)
    with charts.panels(out / "classifiers.png", 2) as (left, right):
        charts.curves(left, rows, "weights", "test_accuracy", "classifier", log=True)
        charts.curves(right, rows, "operations", "test_accuracy", "classifier", log=True)
        left.legend().remove()
        right.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return rows
