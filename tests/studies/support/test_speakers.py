import numpy as np
import pytest
from scalynet.studies.support import speakers
from scalynet.studies.support.speakers import divide
from scalynet.training.corpus import Take


def corpus(names, each=6):
    rows = [(name, label) for name in names for label in "xy" for _ in range(each)]
    return [Take(np.array([i], np.int16), label, name) for i, (name, label) in enumerate(rows)]


def voices(takes, mask):
    return {takes[i].speaker for i in np.flatnonzero(mask)}


def test_splits_with_speakers_of_their_own_are_kept():
    takes = corpus("abcd")
    splits = [{"c": "validation", "d": "test"}.get(take.speaker, "train") for take in takes]
    (parts,) = divide(takes, splits)
    assert [voices(takes, x) for x in vars(parts).values()] == [{"a", "b"}, {"c"}, {"d"}]
    assert speakers.tested_on(takes, parts) == "12 clips of 1 unseen speaker"


@pytest.mark.parametrize("seed", range(4))
def test_a_test_split_of_heard_speakers_is_replaced_and_never_trained_on(seed):
    takes = corpus("abcdef")
    given = np.arange(len(takes)) % 6 == 0
    (parts,) = divide(takes, ["test" if x else "train" for x in given], seed)
    sets = [voices(takes, x) for x in vars(parts).values()]
    assert sorted(name for some in sets for name in some) == list("abcdef")
    assert not (given & (parts.train | parts.validation)).any()


def test_folds_validate_on_each_speaker_once():
    takes = corpus("abcdefg")
    folds = divide(takes, ["test" if take.speaker == "g" else None for take in takes], folds=3)
    assert sorted(x for one in folds for x in voices(takes, one.validation)) == list("abcdef")
    for one in folds:
        assert voices(takes, one.train) == set("abcdef") - voices(takes, one.validation)
    with pytest.raises(ValueError, match="7 folds need as many speakers, and 6"):
        divide(takes, ["test" if take.speaker == "g" else None for take in takes], folds=7)


@pytest.mark.parametrize("folds", [1, 3])
@pytest.mark.parametrize(("name", "note"), [(None, "not known"), ("a", "heard in training")])
def test_without_speakers_identical_takes_stay_together(folds, name, note):
    takes = corpus([name], each=10) * 2
    for parts in divide(takes, [None] * 40, folds=folds):
        for mask in vars(parts).values():
            assert (mask[:20] == mask[20:]).all()
            assert {takes[i].label for i in np.flatnonzero(mask)} == {"x", "y"}
        assert note in speakers.tested_on(takes, parts)


def test_too_few_takes():
    with pytest.raises(ValueError, match="too few recordings"):
        divide(corpus([None], each=2), [None] * 4)
