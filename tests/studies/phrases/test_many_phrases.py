import json
from dataclasses import replace

import numpy as np
import pytest
from scalynet.audio.recording import read, write
from scalynet.model import load
from scalynet.sim.inputs import DEMO
from scalynet.studies.phrases import many_phrases
from scalynet.studies.phrases.many_phrases import is_missed, measure_miss_rates, select_runs
from scalynet.training.continuous.bundle import BUNDLED, bundled
from scalynet.training.continuous.pronounce import dictionary


def test_a_run_has_6_to_12_phonemes_that_occur_once():
    transcripts = ["write down", "right down", "computer", "computers", "go", "left qzxv left"]
    transcripts.append("internationalization")
    (run,) = select_runs([text.split() for text in transcripts], 9)
    assert (run.utterance_index, list(run.phonemes)) == (3, dictionary()["computers"])


def test_a_phrase_is_missed_if_too_many_other_utterances_score_as_high():
    scores = np.array([0.9, 0.5, 0.7, 0.7], np.float32)
    assert [is_missed(scores, i, 0) for i in range(4)] == [False, True, True, True]
    assert [is_missed(scores, i, 2) for i in range(4)] == [False, True, False, False]


def write_corpora(directory, transcript_offset):
    """Pairs of the demo's words. A nonzero `transcript_offset` gives each the wrong transcript."""
    samples, rng = read(DEMO), np.random.default_rng(0)
    words = load("commands").recognize(samples)
    clips = {x.label: samples[round(x.start * 16000) : round(x.end * 16000)] for x in words}
    a, b, c, d = clips
    texts, silence = [(a, b, c), (c, d, a), (b, a, d), (d, c, b)], np.zeros(12000, np.int16)
    speech_directory, noise_directory = directory / "speech/validation", directory / "orders/noise"
    speech_directory.mkdir(parents=True)
    noise_directory.mkdir(parents=True)
    for index, text in enumerate(texts):
        audio = np.concatenate([silence, *(clips[x][1600:-1600] for x in text), silence])
        write(speech_directory / "audio.wav", audio)
        (speech_directory / "audio.wav").rename(speech_directory / f"{index}.flac")
    lines = (f"{(i + transcript_offset) % 4} {' '.join(x)}\n" for i, x in enumerate(texts))
    (speech_directory / "0.trans.txt").write_text("".join(lines))
    for name in ("cafe", "kitchen"):
        write(noise_directory / f"{name}.wav", rng.normal(0, 900, 16000).astype(np.int16))
    return directory


@pytest.mark.parametrize(("transcript_offset", "expected"), [(0, 0), (1, 1)])
def test_miss_rate_of_an_uncalibrated_encoder(tmp_path, monkeypatch, transcript_offset, expected):
    monkeypatch.setenv("SCALYNET_CACHE", str(tmp_path / "cache"))
    corpora = write_corpora(tmp_path, transcript_offset)
    bundle = replace(bundled()[0], sounds=None, moves=None, calibration=None)
    row = measure_miss_rates(bundle, corpora)
    assert row["takes"] == 4 and row["clean_missed"] == expected
    monkeypatch.setattr(many_phrases, "read", None)  # the second call must use the cached frames
    assert measure_miss_rates(bundle, corpora) == row


def test_the_encoder_option_replaces_the_bundled_encoders(cli, tmp_path):
    options = "--only", "many-phrases", "--corpora", write_corpora(tmp_path / "corpora", 0)
    options += "--encoder", BUNDLED / "small.npz", "--json", "-o", tmp_path / "output"
    status, output, _ = cli("study", "phrases", *options)
    assert status == 0
    assert [row["weights"] for row in json.loads(output)] == [bundled()[1].encoder.weights]
