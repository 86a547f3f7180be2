from dataclasses import replace

import numpy as np
import pytest
from board_bench import PACKED_LARGE
from scalynet.model import load
from scalynet.model.continuous.encoder import Encoder, TapLayer
from scalynet.model.continuous.recogniser import Spotter, random_continuous
from scalynet.model.continuous.words import Phrase, WordLayer
from scalynet.model.engine import ALL_SLOTS, EngineSpec, merge_engines
from scalynet.model.errors import CheckError
from scalynet.model.formats.image import (
    compile_image,
    count_weight_bytes,
    fitting_engine,
    zone_bytes,
    zone_fields,
)
from scalynet.model.formats.layout import lay_out
from scalynet.model.network import Layer
from shapes import seeded_model, small_bank


@pytest.mark.parametrize(("name", "lanes"), [("commands", 8), ("commands-fast", 24)])
def test_lanes_do_useful_work_in_most_cycles(name, lanes):
    model = load(name)
    image = compile_image(model, fitting_engine(model, lanes))
    assert model.network.spec.macs / (lanes * image.network_cycles) >= 0.85
    assert image.result_cycles <= 16000


@pytest.mark.parametrize("name", ["commands", "letters-thesis"])
def test_no_absent_connection_is_stored_or_multiplied(name):
    network = load(name).network
    layout = lay_out(network, 1)
    assert layout.busy_cycles == network.spec.macs
    if not any(layer.padding for layer in network.spec.hidden):
        assert layout.weights.size == network.spec.weights


def test_a_model_that_does_not_fit_says_by_how_much():
    model = load("commands")
    needs = fitting_engine(model)
    with pytest.raises(CheckError, match=r"weight rows: \d+ needed, \d+ available, 3 over"):
        compile_image(model, replace(needs, weight_rows=needs.weight_rows - 3))
    with pytest.raises(CheckError, match="sigmoid"):
        compile_image(load("letters-thesis"), EngineSpec(sigmoids=False))


LARGE = [(72, 1, 1), *((72, 3, gap) for gap in (1, 1, 2, 2, 2, 2)), (48, 1, 1)]


def test_the_large_encoder_fits_the_memories_of_an_up5k():
    engine = EngineSpec(biases=768, phrase_zones=512)
    image = compile_image(random_continuous(LARGE, [29] * 4 + [28] * 8), engine)
    needs = image.layout.needs
    assert (needs.phrase_zones, needs.rows, needs.biases, needs.weight_rows) == (
        340,
        256,
        564,
        15000,
    )
    assert zone_bytes(engine) == zone_bytes(EngineSpec(biases=768)) == 8


def test_the_first_size_that_fits_is_used():
    model = load("lamp")
    large, small = map(fitting_engine, model.sizes)
    assert [compile_image(model, engine).size for engine in (large, small)] == [0, 1]
    assert compile_image(model, small).model.spotter is model.spotters[1]
    with pytest.raises(
        CheckError, match=r"fit \(phrase zones: \d+ needed, \d+ available, 1 over\)"
    ):
        compile_image(model, replace(small, phrase_zones=small.phrase_zones - 1))


def test_an_engine_without_the_mode_is_refused():
    with pytest.raises(CheckError, match="is continuous, and the engine was built without"):
        compile_image(load("lamp"), EngineSpec())
    with pytest.raises(CheckError, match="is isolated, and the engine was built without"):
        compile_image(load("commands"), EngineSpec(frames=0, phrase_zones=1))


def test_the_bytes_of_a_continuous_image():
    model = random_continuous([(2, 2, 3)], [2], bank=small_bank())
    layer = Layer(np.arange(64, dtype=np.int8).reshape(1, 2, 2, 16), np.int16([[1, -2]]), 9)
    words = WordLayer((Phrase(weights=np.int8([[5, 6], [7, -8]]), bias=-3),), 7)
    model = replace(model, spotters=(Spotter(Encoder((TapLayer(layer, 3),)), words),))
    image = compile_image(model, fitting_engine(model)).to_bytes()
    table, biases, weights = image[:12], image[12:18], image[18:]
    assert table.hex(" ", 4) == "33000000 70131849 8801d047"
    assert biases.hex(" ", 2) == "0100 feff fdff"
    rows = np.frombuffer(weights, np.int8).reshape(-1, 8)
    assert rows[:8, 0].tolist() == [16, 0, 24, 8, 48, 32, 56, 40]
    assert rows[8:].tolist() == [[5, 6, 0, 0, 0, 0, 0, 0], [7, -8, 0, 0, 0, 0, 0, 0]]


def test_the_bytes_of_a_packed_image():
    first = Layer(np.int8([64, -64] * 8).reshape(1, 1, 1, 16), np.int16([[1]]), 9, weight_bits=2)
    second = Layer(np.int8([32, -32, 96]).reshape(1, 1, 3, 1), np.int16([[2]]), 9, weight_bits=3)
    words = WordLayer((Phrase(weights=np.int8([[-5]]), bias=-3),), 7)
    spotter = Spotter(Encoder((TapLayer(first), TapLayer(second))), words)
    model = replace(random_continuous([(1, 1, 1)], [1], bank=small_bank()), spotters=(spotter,))
    image = compile_image(model, fitting_engine(model, lanes=2))
    assert image.to_bytes()[-14:].hex(" ", 2) == "0200 fdff 55ff 55ff e600 0200 fb00"
    slot_offset = sum(zone_fields(image.engine).values()) - 2
    assert [row >> slot_offset for row in image.table[1:]] == [0, 1, 2]


def test_packing_saves_memory_and_changes_no_cycle_count():
    packed = random_continuous(PACKED_LARGE, [10])
    unpacked = random_continuous([shape[:3] for shape in PACKED_LARGE], [10])
    assert [count_weight_bytes(x) - 10 * 48 for x in (packed, unpacked)] == [96_768, 179_712]
    assert (
        len({compile_image(x, fitting_engine(x)).network_cycles for x in (packed, unpacked)}) == 1
    )


def test_a_missing_slot_width_is_named():
    four, two = (random_continuous([(4, 1, 1, bits)], [2]) for bits in (3, 2))
    with pytest.raises(CheckError, match="2-bit weights: the engine was built without"):
        compile_image(two, fitting_engine(four))
    assert merge_engines(map(fitting_engine, (four, two))).slot_mask == ALL_SLOTS


def test_an_isolated_model_has_half_of_a_shared_ring():
    model = seeded_model(3)
    needs = fitting_engine(model)
    engine = replace(needs, phrase_zones=1, shared_ring=True)
    with pytest.raises(CheckError, match=f"rows: {needs.rows} needed, {needs.rows // 2} available"):
        compile_image(model, engine)
    compile_image(model, replace(engine, rows=2 * needs.rows))


@pytest.mark.parametrize(
    "settings",
    [
        {"slot_mask": 0},
        {"slot_mask": 9},
        {"shared_ring": True},
        {"shared_ring": True, "phrase_zones": 1, "lanes": 6},
    ],
)
def test_an_invalid_engine_is_rejected(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        EngineSpec(**settings)
