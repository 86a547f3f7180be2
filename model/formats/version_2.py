"""Version 2 of the model file, which holds a continuous model."""

from typing import Any

from ..bank import BankSpec
from ..continuous.encoder import Encoder, TapLayer
from ..continuous.recogniser import ContinuousModel, Spotter
from ..continuous.stack import ROW_FRAMES
from ..continuous.words import Phrase, WordLayer
from .fields import BANK, Arrays, layer_bytes, settings_in, table_of

PHRASE = ("bias", "reach", "before", "after")


def write_encoder(encoder: Encoder) -> tuple[list[dict[str, int]], bytes]:
    tables = [
        {"width": x.width, "taps": x.taps, "gap": x.gap, "shift": x.layer.shift}
        for x in encoder.layers
    ]
    return tables, b"".join(layer_bytes(x.layer) for x in encoder.layers)


def read_encoder(tables: list[dict[str, int]], arrays: Arrays, bands: int) -> Encoder:
    layers, in_width = [], ROW_FRAMES * bands
    for table in tables:
        layer = arrays.layer((1, table["width"], table["taps"], in_width), table["shift"])
        layers.append(TapLayer(layer, table["gap"]))
        in_width = table["width"]
    return Encoder(tuple(layers))


def write(model: ContinuousModel) -> tuple[dict[str, Any], bytes]:
    spotters, arrays = [], b""
    for spotter in model.spotters:
        encoder, weights = write_encoder(spotter.encoder)
        phrases = spotter.words.phrases
        spotters.append(
            {
                "encoder": encoder,
                "shift": spotter.words.shift,
                "phrases": [table_of(x, PHRASE) | {"zones": x.zones} for x in phrases],
            }
        )
        arrays += weights + b"".join(phrase.weights.tobytes() for phrase in phrases)
    header = {
        "bank": table_of(model.bank, BANK),
        "spotters": spotters,
        "labels": model.labels,
        "wait": model.wait,
        "notes": dict(model.notes),
    }
    return header, arrays


def read(header: dict[str, Any], arrays: Arrays) -> ContinuousModel:
    bank, spotters = BankSpec(**settings_in(header["bank"], BANK)), []
    for table in header["spotters"]:
        encoder = read_encoder(table["encoder"], arrays, bank.bands)
        phrases = tuple(
            Phrase(weights=arrays.take("i1", (x["zones"], encoder.width)), **settings_in(x, PHRASE))
            for x in table["phrases"]
        )
        spotters.append(Spotter(encoder, WordLayer(phrases, table["shift"])))
    return ContinuousModel(
        bank=bank,
        spotters=tuple(spotters),
        labels=tuple(header["labels"]),
        wait=header["wait"],
        notes=dict(header["notes"]),
    )
