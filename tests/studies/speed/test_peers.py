import numpy as np
import pytest
from scalynet.model.network import random_network
from scalynet.model.shape import LayerSpec, NetworkSpec
from scalynet.studies import speed
from scalynet.studies.speed import peers_da4ml

LAYER = LayerSpec(width=3, zone=3, overlap=1, padding=1)
NETWORK = random_network(NetworkSpec(frames=4, features=3, hidden=(LAYER,), classes=3))
WORDS = np.random.default_rng(5).integers(0, 128, (200, 4, 3), np.int8)


def test_da4ml_is_given_the_same_network():
    scores = peers_da4ml.unroll(NETWORK).predict(WORDS.astype(float), n_threads=1)
    assert np.array_equal(scores, NETWORK.scores(WORDS)) and len(np.unique(scores)) > 20


def test_the_output_layer_alone_gives_the_same_scores():
    hidden, scores = NETWORK.outputs(WORDS)
    assert np.array_equal(peers_da4ml.output_layer(NETWORK, 2).scores(hidden), scores[:, 0, :2])


@pytest.mark.slow
def test_da4ml_takes_more_logic_and_fewer_cycles(tmp_path):
    rows = speed.run(None, tmp_path, quick=True, only=["da4ml"])
    (theirs, _, ours), (quick, slow) = (
        [row["value"] for row in rows if row["unit"] == unit] for unit in ("LUTs", "cycles")
    )
    assert theirs > ours > 100 and 1 < quick < slow


@pytest.mark.real_data
def test_pocketsphinx_hears_the_words(data, tmp_path):
    rows = speed.run(data, tmp_path, quick=True, only=["pocketsphinx"])
    accuracies = [row["value"] for row in rows if row["unit"] == "% right"]
    assert len(accuracies) == 4 and min(accuracies) > 50
