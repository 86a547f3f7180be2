"""Seeded random models and words, and a front end small enough to simulate quickly."""

from dataclasses import replace
from itertools import cycle, islice

import numpy as np
from scalynet.model.bank import Bank, mel_bank
from scalynet.model.continuous.recogniser import random_continuous
from scalynet.model.endpoint import EndpointSpec
from scalynet.model.frontend import FrontEndSpec
from scalynet.model.network import BIAS_SHIFT, random_network
from scalynet.model.recogniser import random_model
from scalynet.model.sequences import Scaling, SequenceModel
from scalynet.model.shape import ACTIVATIONS, Geometry, LayerSpec, NetworkSpec
from scalynet.model.trace import TraceSpec
from scalynet.sim.continuous import step_stages


def small_bank(bands=4, hop=16):
    """Every few bands of the real bank, lowest and highest included."""
    full, chosen = mel_bank(), np.linspace(0, 23, bands).astype(int)
    tables = ("damping", "tuning", "trim")
    return replace(full, hop=hop, **{t: tuple(getattr(full, t)[i] for i in chosen) for t in tables})


def small_front_end(bands=4, **trace):
    endpoint = replace(EndpointSpec(), lead=3, wait=5, trial=9, longest=24, ramble=20)
    trace = replace(TraceSpec(), **{"capacity": 24, "slack": 6} | trace)
    return FrontEndSpec(bank=small_bank(bands), endpoint=endpoint, trace=trace)


def random_spec(seed):
    rng = np.random.default_rng(seed)

    def draw(low, high):
        return int(rng.integers(low, high + 1))

    frames = left = draw(1, 12)
    hidden = []
    for _ in range(draw(0, 3)):
        zone = draw(1, min(left + 1, 4))
        layer = LayerSpec(
            width=draw(1, 11),
            zone=zone,
            overlap=draw(0, zone - 1),
            padding=draw(zone > left, zone - 1),
            tied=bool(draw(0, 1)),
            activation=ACTIVATIONS[draw(0, len(ACTIVATIONS) - 1)],
        )
        if not draw(0, 5):
            layer = LayerSpec(width=layer.width, activation=layer.activation)
        hidden.append(layer)
        left = Geometry(layer, left, 1).zones
    return NetworkSpec(
        frames=frames, features=draw(4, 13), hidden=tuple(hidden), classes=draw(2, 9)
    )


def seeded_model(seed, weight_bits=None):
    spec, rng = random_spec(seed), np.random.default_rng(seed)
    trace = {"capacity": int(rng.choice([16, 21])), "slack": int(rng.integers(40))}
    trace |= {"cap": int(rng.choice([63, 100, 255])), "depth": int(rng.choice([60, 127]))}
    model = random_model(spec, seed, small_front_end(spec.features, **trace))
    if weight_bits:
        widths = list(islice(cycle(weight_bits), len(spec.layers)))
        model = replace(model, network=random_network(spec, seed, widths))
    return model


def seeded_sequence_model(seed, features):
    spec = replace(random_spec(seed), features=features)
    return SequenceModel(
        scaling=Scaling(centres=(0.5,) * features, gains=(100.0,) * features),
        segmentation=TraceSpec(cap=200, depth=0, capacity=32),
        network=random_network(spec, seed),
        labels=tuple(f"class{index}" for index in range(spec.classes)),
    )


def random_word(rng, frames, features):
    """A walk that now rests, now creeps and now leaps."""
    pace = rng.choice([0, 3, 12, 60], (frames, 1))
    walk = np.cumsum(rng.normal(size=(frames, features)) * pace, axis=0)
    return np.clip(rng.integers(40, 200, features) + walk, 0, 255).astype(np.uint8)


def square(length, period):
    return np.where(np.arange(length) % period < period / 2, 32767, -32768).astype(np.int16)


def bursts(seed, hop, count):
    """Tones of many lengths and levels in noise, with stretches of digital silence."""
    rng = np.random.default_rng(seed)
    pieces = []
    for _ in range(count):
        length, gap = rng.integers(3 * hop, 30 * hop, 2)
        tone = rng.choice([300, 3000, 30000]) * np.sin(rng.uniform(0.05, 2.7) * np.arange(length))
        pieces.append(np.pad(tone, (gap, 0)) + rng.normal(0, 20, length + gap))
    return np.concatenate(pieces).clip(-32768, 32767).astype(np.int16)


def lively(layers, lengths, seed=0, bands=4):
    """A continuous model whose thresholds lie among the scores that `bursts` gives it."""
    model = random_continuous(layers, lengths, seed, small_bank(bands))
    words = model.spotter.words
    unit = step_stages(model, Bank(model.bank).feed(bursts(seed, 16, 12)))["normalised vectors"]
    phrases = []
    for phrase in words.phrases:
        scores = (unit.astype(int) @ phrase.weights.T.astype(int)).mean(axis=1)
        phrases.append(replace(phrase, bias=-int(np.quantile(scores, 0.9)) >> BIAS_SHIFT))
    spotter = replace(model.spotter, words=replace(words, phrases=tuple(phrases)))
    return replace(model, spotters=(spotter,), wait=1 + seed % 5)


def seeded_continuous(seed):
    rng = np.random.default_rng(seed)
    layers = rng.integers((3, 1, 1), (20, 5, 9 if seed % 3 else 3), (rng.integers(1, 4), 3))
    lengths = rng.integers(1, 7, rng.integers(1, 6))
    return lively(layers.tolist(), lengths.tolist(), seed, int(rng.integers(4, 7)))
