import pytest
from scalynet.model.formats.image import compile_image, fitting_engine
from scalynet.model.recogniser import random_model
from scalynet.model.shape import LayerSpec
from scalynet.training.spec import MAX_BYTES, Shape, preset, preset_names, read_shape

CLEAN = 'frames = 20\n\n[[layer]]\nzone = 4\noverlap = 2\nwidth = 8\nactivation = "tanh"\n'


def read(tmp_path, text):
    (path := tmp_path / "shape.toml").write_bytes(text.encode())
    return read_shape(path)


@pytest.mark.parametrize(
    "text",
    [CLEAN, "\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.upper(), f"# mine\n\n{CLEAN}\n\n"],
)
def test_a_spec_reads_the_same_however_it_was_saved(tmp_path, text):
    layer = LayerSpec(zone=4, overlap=2, width=8, activation="tanh")
    assert read(tmp_path, text) == Shape(20, (layer,))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("zone = 4", "zone = 21", "zone of 21 frames, but gets 20"),
        ("overlap = 2", "overlap = 4", "layer 1: overlap"),
        ("width = 8", "width = 0", "layer 1: width"),
        ("width = 8", "width = 8.5", "whole number"),
        ("width = 8", "widht = 8", "did you mean width"),
        ("width = 8", "", "width is missing"),
        ("width = 8", "width = 8\nWidth = 9", "twice"),
        ("width = 8", 'width = 8\ntied = "no"', "true or false"),
        ("tanh", "softmax", "activation must be"),
        ("[[layer]]", "[layer]", "double brackets"),
        ("frames = 20", "frames = 1000", "frames must be"),
        ("frames = 20", "frames 20", "not valid TOML"),
        (CLEAN, "", "frames is missing"),
        pytest.param(CLEAN, "#" * (MAX_BYTES + 1), "limit", id="too large"),
    ],
)
def test_a_bad_spec_is_refused_with_its_file_and_cause(tmp_path, old, new, cause):
    with pytest.raises(ValueError, match=f"shape.toml: .*{cause}"):
        read(tmp_path, CLEAN.replace(old, new))


def image(name, lanes):
    model = random_model(preset(name).network(24, 12))
    return model.network.spec, compile_image(model, fitting_engine(model, lanes))


def test_the_presets_are_what_their_names_say():
    assert preset_names() == ["accurate", "fast", "thesis"]
    spec, compiled = image("accurate", 8)
    assert spec.macs <= 115_000
    assert compiled.result_cycles <= 16_000
    spec, compiled = image("fast", 24)
    assert spec.kind == "scaly"
    assert spec.macs / 24 / compiled.network_cycles >= 0.85
    thesis = preset("Thesis")
    [layer] = thesis.hidden
    assert (thesis.frames, layer.zone, layer.overlap, layer.tied) == (35, 2, 1, False)
    assert layer.activation == "sigmoid"
