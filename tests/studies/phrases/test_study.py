import json

import numpy as np
import pytest
from scalynet.audio.recording import write
from scalynet.studies.phrases import material, streams
from scalynet.studies.phrases.peers import MicroWakeWord, Porcupine, Sphinx
from scalynet.studies.phrases.vocabularies import split_arabic_clips


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "--corpora"),
        ("--quick", "--data"),
        ("--only best", "choose from takes"),
        ("--quick --choosing", "test recordings"),
    ],
)
def test_refusals(cli, tmp_path, options, cause):
    status, _, error = cli("study", "phrases", *options.split(), "-o", tmp_path)
    assert status == 2 and cause in error and error.count("\n") == 1


@pytest.mark.real_data
@pytest.mark.parametrize("kind", [Sphinx, MicroWakeWord, Porcupine])
def test_a_peer_hears_its_phrase_and_is_run_once(data, tmp_path, monkeypatch, kind):
    monkeypatch.setenv("SCALYNET_CACHE", str(tmp_path))
    found = material.sample(data)
    rng, takes = np.random.default_rng(0), [x for x in found.takes if x.label == "alexa"]
    pieces = [streams.trial(rng, x.samples, "quiet", found)[0] for x in takes]
    edges = np.cumsum([0, *map(len, pieces)]) / 16_000
    stream = streams.Stream(streams.Script("quiet", "alexa", 0, edges, np.zeros(5)), pieces)
    peer = kind(found.phrases)
    heard = peer.remembered(stream)
    best = sorted(heard, key=lambda x: -x[2])[:3]
    assert [phrase for phrase, _, _ in best] == ["alexa"] * 3
    assert len(set(np.searchsorted(edges, [time for _, time, _ in best]))) == 3
    monkeypatch.setattr(kind, "detect", None)
    assert peer.remembered(stream) == heard


@pytest.mark.slow
@pytest.mark.real_data
def test_the_quick_benchmark(cli, data, tmp_path):
    options = (
        "--quick",
        "--data",
        data,
        "--only",
        "takes,typed,microwakeword,porcupine,speaker,distortions",
    )
    status, out, _ = cli("study", "phrases", *options, "--json", "-o", tmp_path)
    *rows, speaker, undistorted, _, _, _ = json.loads(out)
    *ours, matched = [x for x in rows if (x["recogniser"], x["phrases"]) == ("scalynet", "all")]
    (peer,) = [x for x in rows if (x["recogniser"], x["phrases"]) == ("pvporcupine 1.9.5", "all")]
    assert status == 0 and len(ours) == 4 and speaker["words_caught"] > 0.5
    assert matched["false_an_hour"] <= peer["false_an_hour"] and matched["takes"] == peer["takes"]
    assert undistorted["takes"] == 150 and undistorted["detected"] > 120
    for row in ours:
        assert row["takes"] == 150 and row["quiet_caught"] > 0.8 and row["false_an_hour"] < 10
    assert (tmp_path / "phrases.png").read_bytes().startswith(b"\x89PNG")


def test_arabic_training_and_test_speakers_are_disjoint(tmp_path):
    (directory := tmp_path / "arabic-commands/close").mkdir(parents=True)
    for speaker, index in np.ndindex(7, 2):
        write(directory / f"{speaker:08}_NO_{index:02}.wav", np.zeros(160, np.int16))
    training_clips, test_clips = split_arabic_clips(tmp_path, ["close"])
    assert [int(x.speaker) for x in training_clips] == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]
    assert [int(x.speaker) for x in test_clips] == [5, 5, 6, 6]
    with pytest.raises(ValueError, match="arabic-commands/down"):
        split_arabic_clips(tmp_path, ["close", "down"])
