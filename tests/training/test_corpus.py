import numpy as np
import pytest
from scalynet.training.corpus import Take, choose_words, hold_out, parse_map, sound_files
from scalynet.training.recipe import copies_for


def takes_of(labels, speakers, each=1):
    rng = np.random.default_rng(len(labels))
    return [
        Take(rng.integers(-99, 99, 50, np.int16), label, speaker)
        for speaker in speakers
        for label in labels
        for _ in range(each)
    ]


def split(takes):
    held = hold_out(takes)
    return [[x for x, out in zip(takes, held, strict=True) if out == side] for side in (1, 0)]


@pytest.mark.parametrize("speakers", ["ab", "abcdefghijklmnopqrst"])
def test_whole_speakers_are_held_out(speakers):
    held, kept = ({x.speaker for x in side} for side in split(takes_of("xy", speakers, 3)))
    assert held
    assert len(kept) >= len(held)
    assert not held & kept


@pytest.mark.parametrize("speaker", ["me", None])
def test_one_speaker_gives_up_a_take_of_each_word(speaker):
    held, _ = split(takes_of("xyz", [speaker], 5))
    assert sorted(take.label for take in held) == ["x", "y", "z"]


def test_the_only_speaker_of_a_word_is_never_held_out():
    held, _ = split(takes_of("x", "ab", 4) + takes_of("xy", "c", 4))
    assert {take.speaker for take in held} in ({"a"}, {"b"})


def test_identical_recordings_stay_on_one_side():
    takes = takes_of("xy", [None], 8)
    held = hold_out(takes + takes)
    assert held.any()
    assert np.array_equal(held[:16], held[16:])


def test_rare_words_get_more_copies_and_other_words_share_one_class():
    takes = takes_of("x", "a", 100) + takes_of("y", "a", 10) + takes_of("pqrstuvwz_", "a", 10)
    copies = np.array(copies_for(takes, 20_000, ("x", "y")))
    assert copies.sum() == pytest.approx(20_000, rel=0.01)
    assert copies[100] > 4 * copies[0]
    assert copies[110:].sum() == pytest.approx(copies[:100].sum(), rel=0.02)


def test_words_keep_the_order_asked_for_in_either_unicode_form():
    assert choose_words(["a", "é", "_silence_"], ["e\u0301", "a"]) == ["é", "a"]
    with pytest.raises(ValueError, match="lacks the words b"):
        choose_words(["a"], ["a", "b"])
    with pytest.raises(ValueError, match="limit is 254"):
        choose_words(map(str, range(255)))


@pytest.mark.parametrize("text", ["a", "a=", "a=1,a=2"])
def test_an_unclear_map_is_refused(text):
    with pytest.raises(ValueError, match="--map"):
        parse_map(text)


def test_other_speech_from_a_manifest_keeps_to_its_split_and_lacks_the_words(tmp_path):
    rows = "a.wav,go,train a.wav,on,train b.wav,on,train c.wav,on,test"
    for name in "abc":
        (tmp_path / f"{name}.wav").write_text(name)
    (manifest := tmp_path / "m.csv").write_text("\n".join(["path,label,split", *rows.split()]))
    assert [x.name for x in sound_files([manifest], ["go"])] == ["b.wav"]
    assert [x.name for x in sound_files([manifest], ["go"], testing=True)] == ["c.wav"]
