"""Simulated boards and Amaranth test benches, for the tests of all that is on or near a board."""

from dataclasses import replace

import numpy as np
from amaranth import Module
from amaranth.lib import wiring
from amaranth.sim import Simulator
from scalynet.boards.design import design
from scalynet.model import ContinuousModel
from scalynet.model.continuous.encoder import Encoder, TapLayer
from scalynet.model.continuous.recogniser import Spotter, random_continuous
from scalynet.model.continuous.words import Phrase, WordLayer
from scalynet.model.network import BIAS_SHIFT, Layer
from scalynet.sim.board import SimulatedBoard, slowed
from tone_model import say, tone_model

MODEL = tone_model()
OTHER = tone_model(("w", "x", "y", "z"))


def tone_phrases(labels=("hey there", "lights on", "lights off")):
    """A continuous model that hears MODEL's words. A fourth value outweighs the others in quiet."""
    bank, contrast = MODEL.front_end.bank, np.eye(4, dtype=np.int8) * 4 - 1
    weights = np.zeros((1, 4, 1, 4 * bank.bands), np.int8)
    weights[0, :3, 0, 3 : bank.bands : 6] = contrast[:3]
    layer = Layer(weights, np.array([[0, 0, 0, 120 >> BIAS_SHIFT]], np.int16), 2)
    rows = np.eye(4, dtype=np.int8)[:3, None].repeat(14, axis=1) * 127
    bias, reach = (-70 << 7) >> BIAS_SHIFT, (60 << 7) >> BIAS_SHIFT
    phrases = (Phrase(weights=x, bias=bias, reach=reach, before=10, after=1) for x in rows)
    spotter = Spotter(Encoder((TapLayer(layer),)), WordLayer(tuple(phrases), 7))
    return ContinuousModel(bank=bank, spotters=(spotter,), labels=labels, wait=3)


PHRASES = tone_phrases()


def sized(lengths):
    """An untrained model in the two sizes of the bundled encoders."""
    large = [(72, 1, 1), *((72, 3, gap) for gap in (1, 1, 2, 2, 2, 2)), (48, 1, 1)]
    small = [(40, 1, 1), *((40, 3, gap) for gap in (1, 2, 2, 3)), (32, 1, 1)]
    models = [random_continuous(layers, lengths) for layers in (large, small)]
    return replace(models[0], spotters=tuple(model.spotter for model in models))


PACKED_LARGE = [(96, 1, 1), *((96, 3, gap, 4) for gap in (1, 1, 2, 2, 3, 4)), (48, 1, 1)]


def make_packed_model(zone_count, phrase_count=64, small_width=48, small_bits=4):
    """An untrained model in two packed sizes, with `zone_count` zones in all its phrases."""
    middle = [(small_width, 3, gap, small_bits) for gap in (1, 2, 2, 3, 3)]
    small = [(small_width, 1, 1), *middle, (32, 1, 1)]
    lengths = [len(zones) for zones in np.array_split(range(zone_count), phrase_count)]
    models = [random_continuous(layers, lengths) for layers in (PACKED_LARGE, small)]
    return replace(models[0], spotters=tuple(model.spotter for model in models))


def word(index):
    """One word of MODEL, with just enough quiet to part it from the next."""
    return say([index])[4000:15200]


def power_on(model=MODEL, flash=None, right=None, **options):
    """Tests that leave the options alone share one compilation."""
    chosen = design(model, "icebreaker", **{"mic": "inmp441"} | options)
    flash = chosen.container if flash is None else flash
    return SimulatedBoard(slowed(chosen.spec), flash, right=right)


def decisions(results):
    return [(r.label, r.margin, r.accepted, r.scores.tolist()) for r in results]


def expected(model, samples, manual=False):
    words = model.listen([samples], manual)
    return [(w.index, w.margin, w.accepted, w.scores.tolist()) for w in words]


def simulate(dut, bench, *background):
    simulator = Simulator(dut)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    for other in background:
        simulator.add_testbench(other, background=True)
    simulator.run()


def collector(stream, into):
    async def collect(ctx):
        async for _, _, valid, payload in ctx.tick().sample(stream.valid, stream.payload):
            if valid:
                into.append(payload)

    return collect


async def pulse(ctx, stream, payload, gap=1):
    ctx.set(stream.payload, payload)
    ctx.set(stream.valid, 1)
    await ctx.tick()
    ctx.set(stream.valid, 0)
    await ctx.tick().repeat(gap)


class Hollow(wiring.Component):
    """A component's ports with nothing behind them, for a bench to drive."""

    def __init__(self, like):
        super().__init__(like.signature)

    def elaborate(self, platform):
        return Module()
