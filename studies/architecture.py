"""The thesis's search over scaly shapes, with fully connected rivals, and narrower weights."""

from collections.abc import Iterator

from ..common.progress import Report
from ..training.isolated.fit import FloatNetwork
from ..training.spec import Shape
from .support import charts
from .support.experiment import (
    FRONT,
    Fitted,
    Mask,
    Method,
    Row,
    Words,
    study_of_words,
    tabulate,
)
from .support.networks import fitted, fully_connected, integer, scaly
from .support.outputs import Output

TITLE = "Network shapes. Each row changes one thing in 35 frames, zone 2, overlap 1"
FRAMES = (5, 10, 15, 20, 25, 30, 35, 45, 55)
ZONES = ((2, 1), (2, 0), (3, 2), (3, 1), (5, 4), (5, 2), (7, 6), (7, 0))


def hidden_zones(count: int) -> Shape:
    """Each zone of two input frames feeds `count` hidden frames, overlapped by `count` - 1.

    Seen from a hidden frame that is one wider zone, which is cut short at the word's ends.
    """
    return scaly(zone=count + 1, overlap=count, padding=count - 1)


@study_of_words("architecture.png")
def run(words: Words, out: Output, report: Report) -> list[Row]:
    inputs = {frames: words.aligned(frames) for frames in ((10, 35) if words.quick else FRAMES)}
    networks: dict[tuple[Shape, int], FloatNetwork] = {}  # the thesis's shape is in every series

    def entry(varied: str, value: object, shape: Shape, bits: int = 8) -> tuple[Row, Method]:
        def method(train: Mask, seed: int) -> Iterator[Fitted]:
            x = inputs[shape.frames]
            if (shape, seed) not in networks:
                networks[shape, seed] = fitted(words, shape, x, train, seed)
            yield integer(networks[shape, seed], x, train, bits)

        return {"varied": varied, "value": value}, method

    thesis, node = (
        shape.network(FRONT.bank.bands, len(words.labels))
        for shape in (scaly(), fully_connected(35, 1))
    )
    rivals = {"same weights": max(round(thesis.weights / node.weights), 1)}
    if not words.quick:
        rivals["same hidden nodes"] = thesis.layers[0].zones * thesis.hidden[0].width
    entries = [
        *(entry("input frames", frames, scaly(frames)) for frames in inputs),
        *(
            entry("zone and overlap", f"zone {zone}, overlap {overlap}", scaly(35, zone, overlap))
            for zone, overlap in ZONES[: 2 if words.quick else None]
        ),
        *(entry("hidden zones", h, hidden_zones(h)) for h in range(1, 3 if words.quick else 7)),
        *(entry("fully connected", name, fully_connected(35, n)) for name, n in rivals.items()),
        *(entry("weight bits", n, scaly(), n) for n in ((2, 8) if words.quick else range(2, 9))),
    ]
    rows = tabulate(words, entries, report, training=True)

    with charts.panels(out / "architecture.png", 2, 2) as panels:
        for axes, varied in zip(
            panels, ("input frames", "hidden zones", "weight bits"), strict=False
        ):
            both = [
                {varied: row["value"], "part": part}
                | {f"accuracy{x}": row[f"{part}_accuracy{x}"] for x in ("", "_sd")}
                for part in ("test", "training")
                for row in rows
                if row["varied"] == varied
            ]
            charts.curves(axes, both, varied, "accuracy", "part")
        shown = [x for x in rows if isinstance(x["value"], str)]
        named = [x | {"name": f"{x['value']} ({x['weights']:,})"} for x in shown]
        charts.dots(panels[3], named, "name", "test_accuracy", "varied")
        panels[3].set_ylabel("shape (weights)")
    return rows
