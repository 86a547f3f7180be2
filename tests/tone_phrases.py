"""A continuous model whose phrases are the tones of `tone_model.say`."""

import numpy as np
from scalynet.model import ContinuousModel
from scalynet.model.continuous.encoder import Encoder, TapLayer
from scalynet.model.continuous.recogniser import Spotter
from scalynet.model.continuous.words import Phrase, WordLayer
from scalynet.model.network import Layer
from tone_model import FRONT_END

BANDS = (3, 9, 15, 21)


def tone_phrases(labels=("A", "B", "C"), bias=-280):
    """The vector has each tone's band less the mean of the four, and a constant for silence."""
    weights = np.zeros((1, 5, 1, 4 * FRONT_END.bank.bands), np.int8)
    weights[0, :4, 0][:, BANDS] = 4 * np.eye(4) - 1
    encoder = Encoder((TapLayer(Layer(weights, np.array([[0, 0, 0, 0, 4]], np.int16), 2)),))
    zones = [np.tile(127 * np.eye(5, dtype=np.int8)[i], (8, 1)) for i in range(len(labels))]
    phrases = tuple(Phrase(weights=x, bias=bias, reach=250, before=9) for x in zones)
    spotter = Spotter(encoder, WordLayer(phrases, 7))
    return ContinuousModel(bank=FRONT_END.bank, spotters=(spotter,), labels=labels, wait=5)
