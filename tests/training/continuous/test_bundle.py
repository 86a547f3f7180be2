"""The encoder file. encoder-version-1.npz is in a released format, and must always open."""

import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scalynet.model.continuous.encoder import Encoder, TapLayer
from scalynet.model.network import Layer
from scalynet.training.continuous.bundle import read_bundle

VERSION_1 = Path(__file__).with_name("encoder-version-1.npz")


def read_arrays(data):
    return dict(np.load(io.BytesIO(data)))


def test_version_1_gives_the_same_vectors():
    bundle = read_bundle(VERSION_1)
    frames = (np.arange(18 * 24).reshape(18, 24) * 37 % 256).astype(np.uint8)
    expected = [[-91, 88], [-123, -32], [-70, 105], [-118, 48], [-125, -25], [-126, -17]]
    assert (bundle.vectors(frames) * 128).tolist() == expected
    assert (bundle.delay, bundle.notes, bundle.encoder.weight_bits) == (4, {"size": "tiny"}, (8, 8))


def test_an_unpacked_encoder_is_written_as_version_1():
    actual = read_arrays(read_bundle(VERSION_1).to_bytes())
    np.testing.assert_equal(actual, read_arrays(VERSION_1.read_bytes()))


def test_a_packed_encoder_is_written_as_version_2(tmp_path):
    weights = np.tile(np.int8([16, -112, 0, -16]), 24).reshape(1, 1, 1, 96)
    first = Layer(weights, np.int16([[-2]]), 5, weight_bits=4)
    second = Layer(np.int8([[[[-127]]]]), np.int16([[300]]), 6)
    encoder = Encoder((TapLayer(first), TapLayer(second)))
    data = replace(read_bundle(VERSION_1), encoder=encoder).to_bytes()
    arrays = read_arrays(data)
    header = json.loads(str(arrays["header"]))
    assert (header["version"], header["weight_bits"]) == (2, [4, 8])
    assert arrays["weights"].tobytes() == bytes.fromhex("91f0" * 24 + "feff 81 2c01")
    (path := tmp_path / "encoder.npz").write_bytes(data)
    np.testing.assert_equal(
        [vars(x.layer) for x in read_bundle(path).encoder.layers], [vars(first), vars(second)]
    )


def test_a_newer_version_is_rejected(tmp_path):
    arrays = read_arrays(VERSION_1.read_bytes())
    header = json.dumps(json.loads(str(arrays["header"])) | {"version": 3})
    np.savez(path := tmp_path / "encoder.npz", **arrays | {"header": header})
    with pytest.raises(ValueError, match="not an encoder"):
        read_bundle(path)
