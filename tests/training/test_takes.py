import numpy as np
import pytest
from scalynet.audio import recording
from scalynet.audio.dataset import read_dataset
from scalynet.model.errors import CheckError
from scalynet.training.takes import record
from tone_model import say, tone_model


def chunks(indices):
    return np.array_split(say(indices), 40 * len(indices))


def classes(paths):
    return [[w.index for w in tone_model().recognize(recording.read(path))] for path in paths]


def test_each_take_is_filed_under_its_prompt(tmp_path):
    words, prompts = ["a/b", "=да"], []
    saved = list(record(chunks([0, 1, 0, 1]), words, tmp_path, takes=2, notify=prompts.append))
    assert prompts[:2] == ["[1/4] Say: a/b", "[2/4] Say: =да"]
    assert classes(path for _, path in saved) == [[0], [1], [0], [1]]
    clips = read_dataset(tmp_path).clips
    assert sorted((c.label, c.speaker) for c in clips) == sorted((w, "me") for w in 2 * words)


def test_a_click_and_a_take_with_lost_audio_are_passed_over(tmp_path):
    sound = say([2, 1, 0])
    sound[:16000] = say([])
    sound[8000:8020] = 20000
    stream = np.array_split(sound, 120)
    stream.insert(62, None)
    assert classes(path for _, path in record(stream, ["x"], tmp_path, takes=1)) == [[0]]


@pytest.mark.parametrize("stop", [KeyboardInterrupt, CheckError])
def test_earlier_takes_survive_a_second_run_that_is_cut_short(tmp_path, stop):
    [(_, first)] = record(chunks([0]), ["x"], tmp_path, takes=1)
    before = first.read_bytes()

    def stream():
        yield from chunks([1, 2])[:62]
        if stop is KeyboardInterrupt:
            raise stop

    with pytest.raises(stop):
        list(record(stream(), ["x"], tmp_path, takes=3))
    assert first.read_bytes() == before
    assert classes(sorted(first.parent.iterdir())) == [[0], [1]]


def tones(*plan):
    """Each class's tone, then so many seconds of faint noise."""
    hiss = np.tile(say([]), 3)
    parts = [np.r_[say([index])[6400:11200], hiss[: round(gap * 16000)]] for index, gap in plan]
    return np.concatenate([hiss[:8000], *parts])


@pytest.mark.parametrize("pieces", [1, 300])
@pytest.mark.parametrize(
    "label, phrase",
    [
        ("ab", [(0, 0.45), (1, 0.8)]),
        ("a b", [(0, 0.9), (1, 2.1)]),
        ("a b c d", [(0, 1.2), (1, 2.1)]),
        ("a b", [(0, 0.4), (0, 1.2), (1, 2.1)]),
        ("打开厨房的灯", [(0, 1.2), (1, 2.1)]),
        ("a b a b a", [(0, 0.4), (1, 0.4), (0, 0.4), (1, 0.4), (0, 2.1)]),
    ],
)
def test_a_phrase_with_pauses_is_one_take(tmp_path, label, phrase, pieces):
    stream = np.array_split(tones(*phrase, (2, 0.8)), pieces)
    saved = list(record(stream, [label, "c"], tmp_path, takes=1))
    assert classes(path for _, path in saved) == [[index for index, _ in phrase], [2]]


@pytest.mark.parametrize("pause", [1.55, 1.7, 1.8])
def test_a_phrase_that_resumes_at_the_next_prompt_is_recorded_again(tmp_path, pause):
    sound, messages = tones((0, pause), (1, 2.1), (0, 0.4), (1, 2.1), (2, 0.8)), []
    saved = list(record([sound], ["a b c d", "e"], tmp_path, takes=1, notify=messages.append))
    assert classes(path for _, path in saved) == [[0, 1], [2]]
    assert sorted(tmp_path.rglob("*.wav")) == [path for _, path in saved]
    assert "'a b c d' was not saved" in messages[2]
    assert messages[3:] == messages[:2] == ["[1/2] Say: a b c d", "[2/2] Say: e"]


def test_a_click_at_the_next_prompt_does_not_discard_a_phrase(tmp_path):
    sound = tones((0, 2.3), (2, 0.8))
    sound[40000:40020] = 20000
    saved = list(record([sound], ["a b", "c"], tmp_path, takes=1))
    assert classes(path for _, path in saved) == [[0], [2]]


def test_no_part_of_a_phrase_that_is_too_long_is_saved(tmp_path):
    sound, said = tones(*[(0, 0.4)] * 6, (0, 0.8), (2, 0.8)), []
    saved = list(record([sound], ["x"], tmp_path, takes=1, notify=said.append))
    assert classes(path for _, path in saved) == [[2]]
    assert "longer than 3.5 s" in said[1]


def test_half_a_phrase_at_the_end_of_the_audio_is_not_saved(tmp_path):
    with pytest.raises(CheckError, match="after 0 of 1"):
        list(record([tones((0, 0.4))], ["a b"], tmp_path, takes=1))
