"""Version 5 of the model file, which packs the weights."""

import hashlib
import json
import struct
from dataclasses import replace

import numpy as np
import pytest
from scalynet.model.continuous.encoder import Encoder, TapLayer
from scalynet.model.continuous.recogniser import Spotter, random_continuous
from scalynet.model.continuous.words import Phrase, WordLayer
from scalynet.model.endpoint import FIRST_ENDPOINT
from scalynet.model.formats import storage
from scalynet.model.network import Layer, random_network
from shapes import seeded_model, seeded_sequence_model, small_bank

HEADER = (
    b'{"bank": {"damping": [192, 384, 768, 1472], "hop": 16, "smoothing": 7, '
    b'"trim": [70, 70, 72, 91], "tuning": [13, 508, 3962, 12441]}, '
    b'"base_version": 2, "labels": ["phrase0"], "notes": {}, '
    b'"spotters": [{"encoder": [{"gap": 1, "shift": 5, "taps": 1, "width": 1}, '
    b'{"gap": 2, "shift": 6, "taps": 3, "width": 1}], '
    b'"phrases": [{"after": 0, "before": 0, "bias": -9, "reach": 0, "zones": 2}], "shift": 7}], '
    b'"wait": 3, "weight_bits": [2, 3]}'
)
ARRAYS = bytes.fromhex("31 0c 00 55 feff  f9 00 2c01  81 05")


def make_file(header=HEADER, arrays=ARRAYS, version=5):
    body = b"scalynet" + struct.pack("<II", version, len(header)) + header + arrays
    return body + hashlib.sha256(body).digest()


def make_pinned_model():
    codes = np.int8([1, 0, -1, 0, 0, -1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1])
    first = Layer(codes.reshape(1, 1, 1, 16) * 64, np.int16([[-2]]), 5, weight_bits=2)
    second = Layer(np.int8([32, -32, 96]).reshape(1, 1, 3, 1), np.int16([[300]]), 6, weight_bits=3)
    words = WordLayer((Phrase(weights=np.int8([[-127], [5]]), bias=-9),), 7)
    spotter = Spotter(Encoder((TapLayer(first), TapLayer(second, 2))), words)
    return replace(random_continuous([(1, 1, 1)], [2], bank=small_bank()), spotters=(spotter,))


def test_the_bytes_are_pinned():
    assert storage.encode(make_pinned_model()) == make_file()
    layers = storage.decode(make_file()).spotter.encoder.layers
    assert layers[1].layer.weights.ravel().tolist() == [32, -32, 96]
    assert [x.layer.weight_bits for x in layers] == [2, 3]


def assert_layers_equal(actual, expected):
    for a, b in zip(actual, expected, strict=True):
        np.testing.assert_equal(vars(a), vars(b))


@pytest.mark.parametrize("weight_bits", range(2, 8))
def test_a_continuous_model_round_trips_with_only_its_second_size_packed(weight_bits):
    large = random_continuous([(9, 1, 1)], [3, 2])
    small = random_continuous([(5, 1, 1), (7, 3, 2, weight_bits), (3, 1, 1)], [3, 2])
    model = storage.decode(storage.encode(replace(large, spotters=(large.spotter, small.spotter))))
    assert model.weight_bits == (8, 8, weight_bits, 8)
    assert_layers_equal(*([x.layer for x in m.spotters[-1].encoder.layers] for m in (model, small)))


@pytest.mark.parametrize("base_version", [1, 3, 4])
def test_an_isolated_model_round_trips(base_version):
    model = seeded_sequence_model(3, 5) if base_version == 3 else seeded_model(3)
    if base_version == 1:
        endpoint = replace(FIRST_ENDPOINT, lead=3, wait=5, trial=9, longest=24)
        model = replace(model, front_end=replace(model.front_end, endpoint=endpoint))
    spec = model.network.spec
    model = replace(model, network=random_network(spec, 0, [3, 8, 2, 5][: len(spec.layers)]))
    data = storage.encode(model)
    assert data[8] == 5
    assert b'"base_version": %d' % base_version in data
    assert_layers_equal(storage.decode(data).network.layers, model.network.layers)


@pytest.mark.parametrize(
    ("changes", "arrays", "message"),
    [
        ({"weight_bits": [2]}, ARRAYS, "weight_bits must be"),
        ({"weight_bits": [2, 9]}, ARRAYS, "weight_bits must be"),
        ({"weight_bits": [2, 3, 4]}, ARRAYS, "a field too many"),
        ({"weight_bits": 2}, ARRAYS, "malformed"),
        ({"base_version": 5}, ARRAYS, "base_version must be"),
        ({}, ARRAYS.replace(b"\xf9\x00", b"\xf9\x02"), "padding bits"),
        ({}, ARRAYS.replace(b"\xf9\x00", b"\xfc\x00"), "from -96 to 96"),
    ],
)
def test_a_malformed_file_is_rejected(changes, arrays, message):
    with pytest.raises(ValueError, match=message):
        storage.decode(make_file(json.dumps(json.loads(HEADER) | changes).encode(), arrays))


@pytest.mark.parametrize(
    ("weight_bits", "weight", "message"),
    [
        (4, 8, "multiples of 16"),
        (7, -3, "multiples of 2"),
        (4, -128, "from -112 to 112"),
        (2, -128, "from -64 to 64"),
        (1, 0, "from 2 to 8"),
        (9, 0, "from 2 to 8"),
    ],
)
def test_a_weight_outside_the_lattice_is_rejected(weight_bits, weight, message):
    with pytest.raises(ValueError, match=message):
        TapLayer(Layer(np.int8([[[[0, weight]]]]), np.int16([[0]]), 0, weight_bits))
