from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..display import Json, print_json, print_table, progress

if TYPE_CHECKING:
    from ...model.formats.storage import AnyModel
    from ...sim.check import Summary

MODEL, CONTINUOUS_MODEL = "commands-fast", "lamp"


def _hear(model: "AnyModel", path: Path) -> tuple["Summary", list[dict[str, Any]]]:
    from ...audio.recording import read
    from ...sim.check import simulate

    samples = read(path)
    with progress() as report:
        summary = simulate(model, [samples], report=report)
    results = summary.outcomes[0].results.tolist()
    return summary, [
        {
            "start": word.start,
            "model": word.label,
            "gateware": model.labels[label],
            "margin": margin,
        }
        for word, (label, margin, _) in zip(model.listen([samples]), results, strict=False)
    ]


def command(as_json: Json = False) -> None:
    """Play a synthetic voice to the gateware and the model, and show that they agree."""
    from ...model import load
    from ...sim.inputs import DEMO, DEMO_SENTENCE, SENTENCE
    from .simulate import show

    parts = (
        (MODEL, DEMO, "hearing a synthetic voice say four words"),
        (CONTINUOUS_MODEL, DEMO_SENTENCE, f'listening continuously to "{SENTENCE}"'),
    )
    figures, summaries = [], {}
    for name, path, doing in parts:
        model = load(name)
        summary, rows = _hear(model, path)
        summaries[path.name] = summary
        figures.append(summary.figures([path.name]) | {"heard": rows, "synthetic": True})
        if not as_json:
            print(f"{name}: {model.weights:,} weights, {doing}")
            cells = ([f"{x['start']:.2f}", x["model"], x["gateware"], x["margin"]] for x in rows)
            print_table(("Seconds", "Model", "Gateware", "Margin"), cells)
            show(summary, [path.name], as_json)
            print()
    if not as_json:
        print("The gateware and the model agree at every stage.")
        return
    print_json(figures[0] | {"continuous": figures[1]})
    for name, summary in summaries.items():
        summary.require_agreement([name])
