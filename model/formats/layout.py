"""Where a model's weights and activations lie in a zone engine.

The engine knows nothing of layers, strides or padding. It writes activations one after another into
rows of `lanes` bytes, and for each node of each zone multiplies a run of those rows by a run of
weight rows. So a zone's weights are laid out as its inputs lie, and equal runs are stored once.

Weights of under 8 bits are packed: each byte of the weight memory holds its lane's weights for two
or four consecutive cycles, from the low bits up. Each zone's weights start in a new row.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..continuous.recogniser import ContinuousModel
from ..engine import MAX_LANES, MODES, EngineSpec, bits, get_slot_width, make_slot_mask
from ..errors import require_range
from ..network import MAX_WEIGHT_BITS, Network
from ..shape import Geometry
from .packing import pack_weights


@dataclass(frozen=True, eq=False)
class Layout:
    """A network on some number of lanes, before the table's field widths are known."""

    zones: list[dict[str, int]]
    biases: NDArray[np.int16]
    weights: NDArray[np.int8]  # (rows, lanes), packed
    busy_cycles: int  # in which the lanes multiply
    needs: EngineSpec


def _pack_rows(rows: NDArray[np.int8], slot_width: int) -> NDArray[np.int8]:
    """Rows of the weight memory, from one row of weights for each cycle."""
    return pack_weights(rows.T, slot_width).T.view(np.int8)


def _offsets(placed: Geometry, lanes: int, group: int) -> NDArray[np.int64]:
    """Where each input frame starts, when every `group` frames start a new row."""
    frame = np.arange(placed.in_frames)
    pitch = -(-group * placed.in_width // lanes) * lanes
    return frame // group * pitch + frame % group * placed.in_width


def _runs(placed: Geometry, lanes: int, group: int) -> NDArray[np.int64]:
    """Each zone's first and last row, as (zones, 2)."""
    ends = np.clip(placed.taps[:, [0, -1]], 0, placed.in_frames - 1)
    return (_offsets(placed, lanes, group)[ends] + [0, placed.in_width - 1]) // lanes


def _best_group(placed: Geometry, lanes: int) -> int:
    """The grouping that takes fewest cycles. Smaller ones let tied zones share more weights."""
    groups = sorted({1, placed.stride, placed.in_frames})
    return min(groups, key=lambda group: np.diff(_runs(placed, lanes, group)).sum())


def lay_out(network: Network, lanes: int) -> Layout:
    require_range("lanes", lanes, 1, MAX_LANES)
    spec = network.spec
    groups = [1, *(_best_group(placed, lanes) for placed in spec.layers[1:]), 1]
    zones: list[dict[str, int]] = []
    stored: dict[bytes, int] = {}
    sizes: list[int] = []  # rows of each layer's input
    weight_rows = bias = busy = 0
    for index, (placed, layer) in enumerate(zip(spec.layers, network.layers, strict=True)):
        offsets, width = _offsets(placed, lanes, groups[index]), placed.layer.width
        slot_width = get_slot_width(layer.weight_bits)
        for zone, (first, last) in enumerate(_runs(placed, lanes, groups[index]).tolist()):
            present = placed.present[zone]
            places = offsets[placed.taps[zone, present], None] + np.arange(placed.in_width)
            block = np.zeros((width, (last + 1 - first) * lanes), np.int8)
            own = layer.weights[0 if placed.layer.tied else zone]
            block[:, places - first * lanes] = own[:, present]
            packed = _pack_rows(block.reshape(-1, lanes), slot_width)
            address = stored.setdefault(packed.tobytes(), weight_rows)
            weight_rows = max(weight_rows, address + len(packed))
            busy += block.size // lanes
            last_zone = zone == placed.zones - 1
            zones.append(
                {
                    "first_row": sum(sizes) + first,
                    "last_row": sum(sizes) + last,
                    "last_node": width - 1,
                    "weights": address,
                    "new_row": last_zone or (zone + 1) % groups[index + 1] == 0,
                    "last_zone": last_zone,
                    "bias": bias,
                    "tied": placed.layer.tied,
                    "shift": layer.shift,
                    "mode": MODES.index(placed.layer.activation.removeprefix("scaled_")),
                    "last_layer": index == len(spec.hidden),
                    "slot": slot_width,
                }
            )
        sizes.append(-(-(int(offsets[-1]) + placed.in_width) // lanes))
        bias += layer.biases.size
    needs = EngineSpec(
        lanes=lanes,
        features=spec.features,
        frames=spec.frames,
        classes=spec.classes,
        zones=1 + len(zones),
        nodes=max(placed.layer.width for placed in spec.layers),
        rows=1 << bits(max(a + b for a, b in zip(sizes, [*sizes[1:], 0], strict=True))),
        biases=bias,
        weight_rows=weight_rows,
        sigmoids=any(zone["mode"] > MODES.index("relu") for zone in zones),
        slot_mask=make_slot_mask(network.weight_bits),
    )
    biases = np.concatenate([layer.biases.ravel() for layer in network.layers])
    weights = np.frombuffer(b"".join(stored), np.int8).reshape(-1, lanes)
    return Layout(zones, biases, weights, busy, needs)


def _rows(width: int, lanes: int) -> int:
    return -(-width // lanes)


def _in_lanes(weights: NDArray[np.int8], lanes: int) -> NDArray[np.int8]:
    """(nodes, taps, inputs) as they are read: a row's taps, newest first, then the next row's."""
    nodes, taps, width = weights.shape
    padded = np.pad(weights[:, ::-1], ((0, 0), (0, 0), (0, -width % lanes)))
    return padded.reshape(nodes, taps, -1, lanes).swapaxes(1, 2).reshape(-1, lanes)


def lay_out_continuous(model: ContinuousModel, lanes: int) -> Layout:
    """One step: a row of the table for each layer of the encoder, then one for each phrase.

    The whole ring slides up by a row after each step. So each row of a layer's input is followed by
    its own history, and nothing is ever copied. The normalised vector lies after the last input.
    Weights are read straight through.
    """
    require_range("lanes", lanes, 1, MAX_LANES)
    encoder, words = model.spotter.encoder, model.spotter.words
    layers = encoder.layers
    zones: list[dict[str, int]] = []
    row = bias = 0
    for layer, activation, after in zip(
        layers, encoder.activations, (*layers[1:], None), strict=True
    ):
        first, row = row, row + _rows(layer.in_width, lanes) * (layer.history + 1)
        zones.append(
            {
                "first_row": first,
                "last_row": row - 1,
                "last_node": layer.width - 1,
                "last_tap": layer.taps - 1,
                "skip": layer.gap - 1,
                "history": after.history if after else 0,
                "new_row": True,
                "last_zone": True,
                "bias": bias,
                "shift": layer.layer.shift,
                "mode": MODES.index(activation),
                "last_layer": after is None,
                "slot": get_slot_width(layer.layer.weight_bits),
            }
        )
        bias += layer.width
    vector = _rows(words.width, lanes)
    zones += [
        {
            "first_row": row,
            "last_row": row + vector - 1,
            "last_node": phrase.zones - 1,
            "last_zone": number == len(words.phrases) - 1,
            "bias": bias + number,
            "tied": True,
            "shift": words.shift,
            "mode": MODES.index("linear"),
            "last_layer": True,
            "slot": MAX_WEIGHT_BITS,
        }
        for number, phrase in enumerate(words.phrases)
    ]
    # A first layer with no history has done with its input, so the vector may wrap round onto it.
    spent = 0 if layers[0].history else _rows(layers[0].in_width, lanes)
    parts = [*(x.layer for x in layers), words.layer]
    runs = [(_in_lanes(x.weights[0], lanes), get_slot_width(x.weight_bits)) for x in parts]
    weights = np.concatenate([_pack_rows(*run) for run in runs])
    shared = np.array([phrase.bias for phrase in words.phrases], np.int16)
    biases = np.concatenate([*(x.layer.biases[0] for x in layers), shared])
    needs = EngineSpec(
        lanes=lanes,
        features=model.bank.bands,
        frames=0,
        classes=len(words.phrases),
        zones=1 + len(zones),
        nodes=1 + max(zone["last_node"] for zone in zones),
        rows=1 << bits(max(row + max(vector - spent, 0), vector)),
        biases=len(biases),
        weight_rows=len(weights),
        sigmoids=False,
        phrase_zones=words.zones,
        slot_mask=make_slot_mask(part.weight_bits for part in parts),
    )
    return Layout(zones, biases, weights, sum(len(rows) for rows, _ in runs), needs)
