from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ..display import Json, ModelName, print_json, print_table, tally
from ..results import confusion

if TYPE_CHECKING:
    from ...model import ContinuousModel, SequenceModel
    from ...model.recogniser import IsolatedModel

# The notes that training stores, in the order shown. Any other follows, under its own name.
TITLES = {
    "clips": "Recordings",
    "clips_without_speech": "Recordings with no speech",
    "clips_not_whole": "Recordings left out as split or too long",
    "speakers": "Speakers",
    "first_speakers": "Among them",
    "unheard_speakers": "Speakers that training never heard",
    "accuracy": "Accuracy, with no margin",
    "accepted": "Words accepted",
    "wrongly_accepted": "Recordings wrongly accepted",
    "rejected": "Other sounds rejected",
    "confusions": "Confused",
    "then_trained_on": "Trained on these afterwards",
    "alone": "Heard only between pauses",
    "alike": "Too alike",
    "thresholds": "Thresholds, as cosines",
    "score_step": "One step of a score, in logits",
}
SHARES = ("accuracy", "accepted", "wrongly_accepted", "rejected")


def command(name: ModelName, as_json: Json = False) -> None:
    """Show a model's layers, labels and size."""
    from ...audio.text import printable
    from ...model import ContinuousModel, SequenceModel, load
    from ...model.engine import DEFAULT_LANES
    from ...model.formats.image import count_weight_bytes

    model = load(name)
    facts, lines = _continuous(model) if isinstance(model, ContinuousModel) else _isolated(model)
    facts["weight_bytes"] = count_weight_bytes(model)
    memory = f"{facts['weight_bytes']:,} bytes of an engine with {DEFAULT_LANES} lanes"
    lines.insert(1, f"The weights fill {memory}.")
    sequences = isinstance(model, SequenceModel)
    if sequences:
        facts |= _scaling(model)
        most = f"Of more than {model.trace.capacity:,} frames, that many are kept, evenly spread."
        lines.append(f"It takes sequences of {model.columns}. {most}")
    if as_json:
        sizes = {"weights": model.weights, "macs": model.macs, "margin": model.margin}
        bands = None if sequences else model.front_end.bank.bands
        notes = {"sequences": sequences, "bands": bands, "notes": dict(model.notes)}
        print_json({"mode": model.mode, "labels": model.labels, **sizes, **facts, **notes})
        return

    print(f"{printable(name)}: {model.mode} mode, with a {facts['kind']} network")
    print(f"Labels: {', '.join(model.labels)}", *lines, sep="\n")
    layers = facts["layers"]
    rows = ([number, *map(_cell, layer.values())] for number, layer in enumerate(layers, 1))
    print_table(["layer", *layers[0]], rows)
    if sequences:
        rows = ([number, *x.values()] for number, x in enumerate(facts["scaling"], 1))
        print_table(["feature", "name", "centre", "gain"], rows)
        print("A byte is floor((value - centre) * gain + 128.5), kept within 0 to 255.")
    for line in _notes(model.notes):
        print(printable(line.replace("Recordings", "Sequences") if sequences else line))


def _scaling(model: "SequenceModel") -> dict[str, Any]:
    rows = [dict(zip(("name", "centre", "gain"), x, strict=True)) for x in model.scaling.features]
    return {"features": len(rows), "capacity": model.trace.capacity, "scaling": rows}


def _isolated(model: "IsolatedModel") -> tuple[dict[str, Any], list[str]]:
    spec = model.network.spec
    layers = [
        {
            "input": [placed.in_frames, placed.in_width],
            "zone": placed.zone,
            "overlap": placed.layer.overlap,
            "padding": placed.layer.padding,
            "output": [placed.zones, placed.layer.width],
            "tied": placed.layer.tied,
            "activation": placed.layer.activation,
            "bits": weight_bits,
            "weights": placed.weights,
            "macs": placed.macs,
        }
        for placed, weight_bits in zip(spec.layers, model.weight_bits, strict=True)
    ]
    return {"kind": spec.kind, "frames": spec.frames, "layers": layers}, [
        f"{spec.weights:,} weights, {spec.macs:,} MACs a word",
        f"A word is accepted if its score leads by {model.margin} or more.",
    ]


def _continuous(model: "ContinuousModel") -> tuple[dict[str, Any], list[str]]:
    """Inputs and outputs are in steps: the encoder's layers give one each, for ever."""
    from ...model.continuous.stack import STEP_FRAMES

    encoder, words = model.spotter.encoder, model.spotter.words
    shapes = [
        ([x.history + 1, x.in_width], x.taps, x.history, [1, x.width], True, activation)
        for x, activation in zip(encoder.layers, encoder.activations, strict=True)
    ]
    shapes.append(([1, words.width], 1, 0, [words.zones, 1], False, "linear"))
    layers = []
    widths = (*encoder.weight_bits, words.layer.weight_bits)
    for (source, zone, overlap, output, tied, activation), bits in zip(shapes, widths, strict=True):
        size = zone * source[1] * output[0] * output[1]
        layer = {"input": source, "zone": zone, "overlap": overlap, "padding": 0, "output": output}
        layer |= {"tied": tied, "activation": activation, "bits": bits}
        layers.append(layer | {"weights": size, "macs": size})
    zones = dict.fromkeys(model.words, 0)
    for label, phrase in zip(model.labels, words.phrases, strict=True):
        zones[label] += phrase.zones
    sizes = [spotter.weights for spotter in model.spotters]
    facts = {"kind": "time-delay and scaly", "frames": encoder.span * STEP_FRAMES, "layers": layers}
    return facts | {"zones": zones, "sizes": sizes}, [
        f"{model.weights:,} weights, each used once every {model.step_seconds * 1000:g} ms",
        *(
            f"For a smaller board it also holds a network of {size:,} weights."
            for size in sizes[1:]
        ),
        f"Zones: {', '.join(f'{label} {count}' for label, count in zones.items())}",
    ]


def _notes(notes: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    """A line for each note that has a value, with groups of notes last."""
    keys = [key for key in dict.fromkeys([*TITLES, *notes]) if key in notes]
    for key in sorted(keys, key=lambda key: isinstance(notes[key], dict)):
        note, title = notes[key], indent + TITLES.get(key, key.replace("_", " ").capitalize())
        if key == "counts":  # the shares say the same
            continue
        if isinstance(note, dict):
            yield f"{title}:"
            yield from _notes(note, indent + "  ")
        elif key in SHARES and isinstance(note, float):
            yield f"{title}: {_share(key, note, notes)}"
        elif key == "rejected" and note is None:
            yield f"{title}: not tested"
        elif note not in (None, []):
            yield f"{title}: {_note(note)}"


def _share(key: str, share: float, notes: Mapping[str, Any]) -> str:
    """As a count, where the notes tell how many clips it is a share of."""
    clips, counts = notes.get("clips"), notes.get("counts")
    words = counts.get("words") if isinstance(counts, dict) else None
    words = clips if notes.get("rejected") is None else words
    others = clips - words if isinstance(clips, int) and isinstance(words, int) else None
    total = {"accepted": words, "rejected": others}.get(key, clips)
    if isinstance(total, int) and 0 <= share <= 1:
        return tally(round(share * total), total)
    return f"{share:.1%}"


def _note(value: object) -> str:
    from ...audio.text import listed

    match value:
        case [str(truth), str(answer), int(count)]:
            return confusion(truth, answer, count)
        case list():
            return listed([_note(item) for item in value])
        case float():
            return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return _cell(value)


def _cell(value: object) -> str:
    match value:
        case [frames, width]:
            return f"{frames} x {width}"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
    return str(value)
