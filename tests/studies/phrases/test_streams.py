from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scalynet.audio.recording import write
from scalynet.model.bank import mel_bank
from scalynet.studies.phrases import material, streams
from scalynet.studies.phrases.frame_cache import CachedStream, compute_cache_key, compute_rows
from scalynet.studies.phrases.streams import AFTER, BEFORE, level, spoken, trial
from tone_model import say

HISS = np.random.default_rng(0).normal(0, 500, (3, 80_000)).astype(np.int16)
SOUNDS = SimpleNamespace(talk=[HISS[0]], noise=[HISS[1]])


def decibels(first, second):
    return 20 * np.log10(level(first.astype(np.float32)) / level(second.astype(np.float32)))


def test_a_phrase_is_found_with_its_pause_and_without_a_click():
    take = say([0, 1]).astype(np.float32)
    take = np.concatenate([take[:12_000], take[20_000:]])
    take[100:110] = 30_000
    assert spoken(take) == pytest.approx((6400, 19_200), abs=160)


@pytest.mark.parametrize(("condition", "below"), [("quiet", 40), ("noise", 10), ("talk", 15)])
def test_the_background_lies_as_far_below_as_is_stated(condition, below):
    take = say([1])
    mixed, end = trial(np.random.default_rng(0), take, condition, SOUNDS)
    assert decibels(take, mixed - np.pad(take, (BEFORE, AFTER))) == pytest.approx(below, abs=0.05)
    assert end == pytest.approx(BEFORE + 11_200, abs=160)


def test_inside_a_sentence_talk_at_the_same_level_touches_both_ends():
    mixed, end = trial(np.random.default_rng(0), say([1]), "inside", SOUNDS)
    assert end - BEFORE == pytest.approx(4800, abs=320) and len(mixed) == end + AFTER
    for side in (mixed[:BEFORE], mixed[end:]):
        assert decibels(mixed[BEFORE:end], side) == pytest.approx(0, abs=0.05)


@pytest.fixture
def corpora(tmp_path):
    """It has none of the reporting recordings."""
    names = [f"phrases/{x}/{i:02}.wav" for x in material.CHOOSING for i in range(27)]
    for name in names:
        write(tmp_path / name, say([1]))
    for name in ("speech/validation/a", "speech/validation/b", "music/train/a", "sounds/ambient/a"):
        write(tmp_path / f"{name}.wav", HISS[2])
    return tmp_path


def test_choosing_reads_nothing_of_the_report(corpora):
    found = material.whole(None, corpora, choosing=True)
    assert [x.stem for x in found.learned["computer"]] == ["00", "01", "02", "03", "04"]
    assert [x.stem for x in found.tested["computer"]] == [str(i) for i in range(20, 27)]
    with pytest.raises(ValueError, match="--corpora with a folder that holds phrases/alexa"):
        material.whole(None, corpora, choosing=False)


def test_the_streams_hold_each_take_once_and_are_the_same_each_time(corpora):
    found = material.whole(None, corpora, choosing=True)
    factories = streams.list_streams(found)
    first, second = [x.create() for x in factories], [x.create() for x in factories[::-1]][::-1]
    assert sum(len(x.script.ends) for x in first) == 2 * 7 * len(streams.CONDITIONS)
    for one, other in zip(first, second, strict=True):
        assert np.array_equal(np.concatenate(one.pieces), np.concatenate(other.pieces))
    clean, noisy = first[0].pieces
    assert np.array_equal(clean, HISS[2])
    assert decibels(clean, noisy - clean) == pytest.approx(10, abs=0.05)


def test_a_cached_stream_is_created_again_only_if_a_file_changes(corpora, monkeypatch):
    monkeypatch.setenv("SCALYNET_CACHE", str(corpora / "cache"))
    bank = mel_bank()

    def load_stream(**changes):
        found = material.whole(None, corpora, choosing=True)
        factory = replace(streams.list_streams(found)[-1], **changes)
        return CachedStream(factory, bank, compute_cache_key(bank, found.stream_paths))

    expected = load_stream().factory.create()
    rows, cached = load_stream().rows, load_stream(create=None)
    assert np.array_equal(rows, compute_rows(bank, expected.pieces))
    assert np.array_equal(cached.rows, rows) and cached.digests == expected.digests
    assert (cached.script.condition, cached.script.phrase) == ("inside", "view glass")
    assert np.array_equal(cached.script.ends, expected.script.ends)
    write(corpora / "phrases/view glass/25.wav", say([1, 2]))
    assert load_stream().digests != expected.digests
