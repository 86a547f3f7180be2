"""Trains a tiny encoder on the tone corpus."""

from functools import partial

import jax
import numpy as np
import pytest
from scalynet.model.bank import Bank, mel_bank
from scalynet.training.continuous.bundle import bundled, read_bundle
from scalynet.training.continuous.encoder import align, fit, run
from scalynet.training.continuous.encoder.recipe import RECIPES, Recipe
from scalynet.training.continuous.encoder.scenes import SceneSettings, read_shard, write_shard
from scalynet.training.continuous.phonemes import PARTS, PAUSE
from scalynet.training.continuous.table import STATE, labels_of, look_up
from tone_corpus import DICTIONARY, synthesise_corpus, write_dataset

TINY = Recipe(
    width=24,
    dilations=(1, 3),
    outputs=12,
    table_width=32,
    rounds=4,
    pool_shards=2,
    round_batches=80,
    batch_scenes=6,
    learning_rate=0.05,
    negatives=64,
    scenes=SceneSettings(shard_scenes=24),
)


def test_bundled_small_encoder_has_the_shape_and_length_of_its_recipe():
    recipe, bundle = RECIPES["small"], bundled()[1]
    layers = [(x.width, x.taps, x.gap, x.layer.weight_bits) for x in bundle.encoder.layers]
    assert layers == recipe.layers
    assert bundle.notes["batches"] == recipe.rounds * recipe.round_batches
    assert bundle.notes["agreement_with_floats"] > 0.99


@pytest.mark.slow
def test_flat_start_alignment_finds_the_phonemes(monkeypatch):
    monkeypatch.setattr(align, "NETWORK_ROUNDS", 1)
    monkeypatch.setattr(align, "NETWORK_SAMPLES", 200_000)
    transcripts, samples, expected = synthesise_corpus(120)
    frames = [Bank(mel_bank()).feed(x) for x in samples]
    actual = align.align_utterances(transcripts, frames, DICTIONARY)
    actual, expected = (np.concatenate(x)[:, 0] // PARTS for x in (actual, expected))
    assert np.mean(actual == expected) > 0.8


@pytest.mark.slow
def test_resumed_run_equals_an_unbroken_run(tmp_path):
    def iter_shards(indices):
        write = partial(write_shard, tmp_path, TINY.scenes)
        return (read_shard(write(index, tmp_path / f"{index}.npz")) for index in indices)

    def interrupt(task, done, total):
        if done == 3:
            raise KeyboardInterrupt

    write_dataset(tmp_path)
    train, reported = partial(fit.fit_encoder, TINY, iter_shards, 24), []
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "resumed", interrupt)
    resumed = train(tmp_path / "resumed", lambda task, done, total: reported.append(done))
    assert reported == [1, 4]  # one shard to refill the pool, then the last round
    np.testing.assert_equal(jax.tree.leaves(resumed), jax.tree.leaves(train(tmp_path / "unbroken")))
    np.testing.assert_equal(jax.tree.leaves(resumed), jax.tree.leaves(train(tmp_path / "resumed")))


@pytest.mark.slow
def test_trained_encoder_classifies_phonemes_in_packed_integers(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "prepare_dataset", lambda *arguments: write_dataset(arguments[2]))
    monkeypatch.setattr(run, "calibrate", lambda bundle, embeddings, report: bundle)
    trained = run.train_encoder("corpora", "commands", TINY, tmp_path)
    (tmp_path / "tiny.npz").write_bytes(trained.to_bytes())
    bundle = read_bundle(tmp_path / "tiny.npz")
    assert [x.layer.weight_bits for x in bundle.encoder.layers] == [8, 4, 4, 8]
    assert bundle.notes["agreement_with_floats"] > 0.99
    assert {bytes(x).rstrip(b"\0") for x in bundle.words} == set(map(bytes, DICTIONARY.values()))

    _, samples, alignments = synthesise_corpus(60)
    embeddings = bundle.vectors(Bank(mel_bank()).feed(np.concatenate(samples[40:])))
    labels = labels_of(np.concatenate(list(DICTIONARY.values()))).reshape(-1, 5)
    scores = embeddings @ look_up(bundle.rows, bundle.output, labels).T
    actual = labels[scores.argmax(axis=1), STATE][bundle.delay :] // PARTS
    expected = np.concatenate(alignments[40:])[1::3, 0][: len(actual)] // PARTS
    assert np.mean((actual == expected)[expected != PAUSE]) > 0.75
