"""The papers' experiments: their own algorithms against known answers, and each one's --quick."""

import csv
import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scalynet.audio.dataset import read_dataset
from scalynet.audio.recording import SAMPLE_RATE, read, write
from scalynet.audio.text import write_csv
from scalynet.common.progress import quiet
from scalynet.model.shape import LayerSpec, NetworkSpec
from scalynet.studies import alignment, architecture, connected, features, vowels
from scalynet.studies.support import generated
from scalynet.studies.support.experiment import Fitted, load_words, measure
from scalynet.studies.support.outputs import Output
from scalynet.studies.support.perceptron import SIGMOIDS, Perceptron
from scalynet.studies.support.utterances import load_utterances
from scipy import signal

# Each study's count of rows, and an accuracy that its best row reaches. Chance is 0.25.
QUICK = {
    "alignment": (7, 0.9),
    "architecture": (9, 0.9),
    "backprop": (11, 0.9),
    "features": (8, 0.9),
    "pretraining": (6, 0.7),
    "vowels": (8, 0.5),
    "classifiers": (8, 0.9),
}


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return generated.words(tmp_path_factory.mktemp("words"))


@given(st.integers(1, 7), st.integers(1, 9), st.integers(0, 99))
def test_clustering_finds_the_least_distortion(length, count, seed):
    word = np.random.default_rng(seed).normal(size=(length, 3))

    def error(cuts):
        return sum(((part - part.mean(axis=0)) ** 2).sum() for part in np.split(word, cuts))

    cuts = min(itertools.combinations(range(1, length), min(count, length) - 1), key=error)
    means = np.array([part.mean(axis=0) for part in np.split(word, cuts)])
    centroids, distortion = alignment.cluster(word, count)
    assert centroids == pytest.approx(means[alignment.evenly(len(means), count)])
    if length > 1:
        assert distortion[-1] == pytest.approx(error(cuts) / error(()), abs=1e-9)


def test_dtw_undoes_a_stretch():
    reference = np.random.default_rng(0).normal(size=(5, 3))
    word = reference.repeat([1, 4, 2, 1, 3], axis=0)
    assert alignment.warp(word, reference) == pytest.approx(reference)
    found = alignment.distances([word, -word, word], [-reference, reference])
    assert (found == 0).tolist() == [[False, True], [True, False], [False, True]]


@pytest.mark.parametrize("count", range(1, 7))
def test_a_zone_of_two_frames_feeds_as_many_hidden_frames(count):
    placed = architecture.hidden_zones(count).network(24, 26).layers[0]
    fed = {(zone + k, zone + t) for zone in range(34) for k in range(count) for t in (0, 1)}
    wired = {(h, int(t)) for h in range(placed.zones) for t in placed.taps[h][placed.present[h]]}
    assert wired == fed


@pytest.mark.parametrize("sigmoid", SIGMOIDS)
def test_plain_back_propagation_follows_the_gradient(sigmoid):
    hidden = (LayerSpec(width=2, zone=2, overlap=1),)
    net = Perceptron.random(NetworkSpec(frames=4, features=3, hidden=hidden, classes=2), 0, sigmoid)
    x, wanted = np.random.default_rng(0).random((1, 12), np.float32), np.float32([[1, 0]])
    slopes = []
    for layer in net.layers:
        for at in np.ndindex(layer.shape):
            errors = []
            for change in (0.01, -0.02, 0.01):
                layer[at] += change
                errors.append(((net.outputs(x) - wanted) ** 2).sum() / 2)
            slopes.append((errors[0] - errors[1]) / 0.02)
    before = np.concatenate([layer.ravel() for layer in net.layers])
    net.learn(x, wanted, 0.1)
    moved = np.concatenate([layer.ravel() for layer in net.layers]) - before
    assert moved == pytest.approx(-0.1 * np.array(slopes), abs=1e-4)
    net.learn(x, wanted, 0.1, limit=0.125)
    assert max(np.abs(layer[:, :-1]).max() for layer in net.layers) == 0.125


def test_lpc_finds_a_resonance():
    b, a = signal.iirpeak(1500, 15, fs=features.RATE)
    sound = signal.lfilter(b, a, np.random.default_rng(0).normal(0, 1000, (20, features.WINDOW)))
    hertz = np.arange(100.0, 4000, 100)
    assert hertz[features.lpc_spectra(sound, hertz).mean(axis=0).argmax()] == 1500
    assert np.isfinite(features.lpc_spectra(np.zeros((1, features.WINDOW)), hertz)).all()


@pytest.mark.parametrize("period", [70, 160])
def test_one_pitch_period_and_its_peak(period):
    pulses = 1e4 * (np.arange(vowels.STRETCH) % period == 0)
    stretch = signal.lfilter(*signal.iirpeak(1000, 6, fs=SAMPLE_RATE), pulses)
    assert len(vowels.one_period(stretch)) == period + 1
    assert vowels.peaks(np.array([0, 5, 0, 9, 0.0])).tolist() == [1, 3, *[0] * 4, 5, 9, *[0] * 4]


def test_viterbi_tells_a_long_word_from_a_repeated_one():
    def decode(states):
        scores = np.full((len(states), 2 * connected.STATES + 1), -10.0)
        scores[np.arange(len(states)), states] = 0
        return connected.viterbi(scores, 1.0)

    assert decode([10, 5, 5, 6, 6, 7, 8, 8, 9, 9, 10]) == [1]
    assert decode([5, 7, 9, 5, 7, 9, 10, 0, 1, 2, 3, 4]) == [1, 1, 0]
    assert decode([10, 10, 2, 10]) == []
    assert connected.edit_distance("kitten", "sitting") == 3


def test_a_recording_is_a_string_only_if_all_its_speech_is_listed(manifest, tmp_path):
    clips = read_dataset(manifest).clips[:9:3]
    sounds = [read(clip.path) for clip in clips]
    write(tmp_path / "all.wav", np.concatenate(sounds))
    edges = np.cumsum([0, *map(len, sounds)]) / SAMPLE_RATE
    rows = [
        {"path": "all.wav", "label": clip.label, "start": start + 0.25, "end": end - 0.25}
        for clip, start, end in zip(clips, edges, edges[1:], strict=False)
    ]
    write_csv(tmp_path / "all.csv", rows[::-1])
    (string,), source = load_utterances(tmp_path / "all.csv", False, None, quiet)
    assert string.words == [clip.label for clip in clips] and "1 whole" in source
    write_csv(tmp_path / "some.csv", rows[:1])
    assert (
        "0 whole recordings, 1 joined"
        in load_utterances(tmp_path / "some.csv", False, None, quiet)[1]
    )


def test_settings_are_chosen_without_the_test_speakers(manifest):
    words = load_words(manifest, True, 3, None, quiet)

    def method(train, seed):
        parts = words.parts[seed]
        assert (train == parts.train).all()
        for name, right in (("test", parts.test), ("validation", parts.validation)):
            yield Fitted(np.where(right, words.targets, -1).__getitem__, {"chosen": name})

    row = measure(words, method)
    assert (row["chosen"], row["test_accuracy"], row["test_accuracy_sd"]) == ("validation", 0, 0)


def test_bad_input(cli, manifest, tmp_path):
    write_csv(
        tmp_path / "vowels.csv",
        [{"path": x.path, "label": "a"} for x in read_dataset(manifest).clips],
    )
    for arguments, cause in [
        (["nope"], "choose from alignment"),
        (["features"], "give --data"),
        (["features", "--quick", "--only", "a"], "does not take --only"),
        (["features", "--data", tmp_path / "vowels.csv"], "two or more words"),
        (["vowels", "--data", tmp_path / "vowels.csv"], "would be overwritten"),
    ]:
        status, _, error = cli("study", *arguments, "-o", tmp_path)
        assert status == 2 and cause in error


@pytest.mark.slow
@pytest.mark.parametrize("name", [*QUICK, "connected"])
def test_quick(cli, tmp_path, name):
    status, output, error = cli("study", name, "--quick", "-o", tmp_path, "--json")
    assert status == 0, error
    rows = json.loads(output)
    assert all("generated audio" in row["data"] and row["seeds"] == 3 for row in rows)
    with open(tmp_path / f"{name}.csv", encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == len(rows)
    Output(tmp_path).check(*(path.name for path in tmp_path.iterdir()))
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    if name == "connected":
        assert {row["step_of"] for row in rows if row["test_errors"] < 0.3} == {"time", "trace"}
        return
    count, accuracy = QUICK[name]
    assert len(rows) == count
    assert max(row.get("test_accuracy", 0) for row in rows) >= accuracy
    if name in ("alignment", "classifiers"):  # every method must work
        assert min(row["test_accuracy"] for row in rows) > 0.7


@pytest.mark.slow
def test_a_folder_of_one_persons_recordings(cli, manifest, tmp_path):
    for i, clip in enumerate(read_dataset(manifest).clips[:24]):
        name = {"aai": "b", "aau": "D", "iia": "e"}.get(clip.label, "other")
        write(tmp_path / "mine" / name / f"{i}.wav", read(clip.path))
    options = "--quick", "--seeds", 2, "--data", tmp_path / "mine", "-o", tmp_path
    status, output, error = cli("study", "alignment", *options)
    assert status == 0, error
    assert "E-set" in output and "speakers who are not known" in output and " ± " in output
