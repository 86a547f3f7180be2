import re
from pathlib import Path

import pytest
from scalynet.training.continuous.pronounce import learn, letters
from scalynet.training.continuous.pronounce.lexicon import sounds

PAGE = Path(__file__).parents[4] / "docs" / "guide" / "pronunciation.md"


def test_errors_are_counted_against_the_nearest_pronunciation():
    words = {"on": [sounds("AA N"), sounds("AO N")], "sofa": [sounds("S OW F AH0")]}
    words["cats"] = [sounds("K AE T S")]
    guesses = {"on": sounds("AO N"), "sofa": sounds("S OW0 F AH"), "cats": sounds("AE D S")}
    assert learn.errors(guesses.get, words) == {
        "words": 3,
        "word errors": 33.3,
        "phoneme errors": 20.0,
    }


def test_the_bundled_network_is_small_and_as_good_as_the_manual_says():
    assert letters.BUNDLED.stat().st_size < 200_000
    stated = re.search(r"([\d.]+)% of the words and ([\d.]+)%", PAGE.read_text("utf-8"))
    measured = learn.measure()
    assert [measured["word errors"], measured["phoneme errors"]] == pytest.approx(
        [float(stated[1]), float(stated[2])], abs=0.11
    )


@pytest.mark.slow
def test_a_short_training_learns_to_read_other_words(tmp_path):
    words, others = learn.split("train"), learn.split("test")
    assert not set(words) & set(others)
    path = tmp_path / "letters.npz"
    path.write_bytes(letters.BUNDLED.read_bytes())  # an earlier output may be replaced
    learn.train_letters(path, words=dict(list(words.items())[::10]), draws=150_000)
    assert path.read_bytes() != letters.BUNDLED.read_bytes()
    errors = learn.errors(letters.load(path).guess, dict(list(others.items())[::10]))
    assert errors["phoneme errors"] < 25


def test_another_file_is_not_replaced(tmp_path):
    (path := tmp_path / "notes.npz").write_text("mine")
    with pytest.raises(ValueError, match="already there"):
        learn.train_letters(path)
    assert path.read_text() == "mine"
