import hashlib
import json
import struct
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scalynet.model import load, save
from scalynet.model.engine import EngineSpec
from scalynet.model.formats import storage
from scalynet.model.formats.image import compile_image, fitting_engine
from shapes import bursts, seeded_model

MODEL = seeded_model(3)
DATA = storage.encode(MODEL)
LENGTH = struct.unpack_from("<I", DATA, 12)[0]


def sealed(header, arrays=DATA[16 + LENGTH : -32], version=1):
    """A file whose checksum is right, whatever it holds."""
    text = json.dumps(header).encode()
    body = b"scalynet" + struct.pack("<II", version, len(text)) + text + arrays
    return body + hashlib.sha256(body).digest()


def header():
    return json.loads(DATA[16 : 16 + LENGTH])


@pytest.mark.parametrize("seed", range(20))
def test_a_saved_model_reloads_equal(seed, tmp_path):
    model = seeded_model(seed)
    labels = ('=да "x"', *model.labels[1:])
    model = replace(model, labels=labels, margin=seed, notes={"a": [1, "é"]})
    save(model, tmp_path / "m.scaly")
    again = load(tmp_path / "m.scaly")
    for name in ("front_end", "labels", "margin", "notes"):
        assert getattr(again, name) == getattr(model, name)
    assert again.network.spec == model.network.spec
    for a, b in zip(again.network.layers, model.network.layers, strict=True):
        np.testing.assert_equal((a.weights, a.biases, a.shift), (b.weights, b.biases, b.shift))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a scalynet model"),
        (b"RIFF" * 30, "not a scalynet model"),
        (DATA[:-1], "cut short"),
        (DATA + b"\0", "corrupt"),
        (sealed(header(), version=99), "format 99 is newer"),
        (sealed(header(), arrays=b""), "malformed"),
        (sealed(header(), arrays=DATA[16 + LENGTH :]), "data follows"),
        (sealed([]), "malformed"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_named_in_one_line(data, cause, tmp_path, cli):
    (path := tmp_path / "bad.scaly").write_bytes(data)
    status, _, error = cli("info", path)
    assert (status, error.count("\n")) == (2, 1)
    assert str(path) in error
    assert cause in error


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "big.scaly").open("wb") as file:
        file.write(DATA)
        file.truncate(1 << 32)
    with pytest.raises(ValueError, match="limit of 64 MiB"):
        load(path)


@given(st.integers(0, len(DATA) - 1), st.integers(1, 255))
def test_any_changed_byte_is_noticed(place, flip):
    with pytest.raises(ValueError, match=r"not a scalynet|newer|corrupt"):
        storage.decode(DATA[:place] + bytes([DATA[place] ^ flip]) + DATA[place + 1 :])


def places(value):
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in items:
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


JUNK = st.sampled_from([None, True, [], {}, [1], "", "ab", 0.5, 1e999, 2**70, "\ud800"])


@settings(max_examples=400)
@given(st.integers(0, len(list(places(header()))) - 1), JUNK | st.integers(-2, 300) | st.just(...))
def test_any_header_is_refused_or_gives_a_model_that_runs(place, junk):
    changed = header()
    parent, key = list(places(changed))[place]
    if junk is ...:
        del parent[key]
    else:
        parent[key] = junk
    model = None
    with suppress(ValueError):
        model = storage.decode(sealed(changed))
    if model:
        assert junk is not ..., "a missing field took today's default"
        assert {word.label for word in model.listen([bursts(0, 16, 2)])} <= set(model.labels)
        compile_image(model, fitting_engine(model))


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    save(MODEL, path := tmp_path / "m.scaly")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("os.replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save(seeded_model(4), path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [DATA]


def test_text_that_starts_with_the_magic_number_is_not_replaced(tmp_path):
    (path := tmp_path / "notes.txt").write_text("scalynet train --say hello")
    with pytest.raises((OSError, ValueError), match="already there"):
        save(MODEL, path)
    assert path.read_text() == "scalynet train --say hello"


def test_bundled_models_share_a_front_end_and_fit_the_smallest_board():
    names = ["commands", "commands-fast", "digits", "letters", "letters-thesis"]
    assert storage.bundled_names() == sorted([*names, "lamp"])
    models = [load(name) for name in names]
    assert len({model.front_end.fingerprint for model in models}) == 1
    for model in models:
        compile_image(model, EngineSpec())
