"""The matcher and the decision, which clears it."""

import numpy as np
import pytest
from amaranth import Module
from amaranth.lib import wiring
from blocks import run_block
from scalynet.hdl.continuous.decide import Decider
from scalynet.hdl.continuous.match import Matcher
from scalynet.model.continuous import decide
from scalynet.model.continuous.words import MAX_ZONES
from scalynet.model.engine import EngineSpec
from scalynet.sim.probe import SEND, steps
from scalynet.sim.stages import results_of, values_of

pytestmark = pytest.mark.usefixtures("forgetful_rams")


class Both(wiring.Component):
    def __init__(self, zones, phrases, wait):
        self.matcher, self.decider, self.wait = Matcher(zones), Decider(phrases), wait
        ends = {"i": self.matcher, "o": self.decider}
        super().__init__({name: block.signature.members[name] for name, block in ends.items()})

    def elaborate(self, platform):
        m = Module()
        m.submodules.matcher, m.submodules.decider = matcher, decider = self.matcher, self.decider
        wiring.connect(m, wiring.flipped(self.i), matcher.i)
        wiring.connect(m, matcher.o, decider.i)
        wiring.connect(m, decider.o, wiring.flipped(self.o))
        m.d.comb += [matcher.clear.eq(decider.clear), decider.wait.eq(self.wait)]
        return m


def sent(zones, lengths):
    payloads = zones.view(np.uint8).astype(int)
    payloads[:, np.cumsum(lengths) - 1] |= 1 << 8
    payloads[:, -1] |= 1 << 9
    return steps(SEND, payloads)


def check(zones, lengths, wait, name="icarus"):
    """After a reset that falls inside a step, while a peak stands. Gives the results."""
    zones, lengths = np.asarray(zones, np.int8), np.array(lengths)
    block = Both(zones.shape[1], len(lengths), wait)
    rising = np.arange(60, 64 + lengths.max(), dtype=np.uint8)[:, None].repeat(zones.shape[1], 1)
    programs = [sent(rising, lengths)[:-1], sent(zones, lengths)]
    streams = {"matched": block.matcher.o, "scores": block.decider.scores}
    seen = run_block(block, programs, 40, None, streams, name=name)[1]
    model = decide.Decider(lengths, wait)
    peaks = [peak.scores.tolist() for peak in model.feed(zones)]
    assert values_of(seen["matched"]).tolist() == model.scores.ravel().tolist()
    assert values_of(seen["scores"]).reshape(-1, len(lengths)).tolist() == peaks
    assert seen["scores"].data[:, 1].tolist() == ([0] * (len(lengths) - 1) + [1]) * len(peaks)
    results = results_of(seen["o"], EngineSpec(classes=len(lengths)), signed=True).tolist()
    assert results == [[x.index(max(x)), max(x), max(x) >= 0] for x in peaks]
    return results


@pytest.mark.parametrize(("lengths", "wait"), [([6, 3, 7], 3), ([5], 1), ([4, 4, 5, 3], 15)])
def test_random_scores(lengths, wait):
    rng = np.random.default_rng(wait)
    tide = np.repeat([-128, 10, -110, -60, -120, 60, -128], [5, 6, 18, 8, 18, 6, 18])[:, None]
    zones = np.clip(tide + rng.normal(0, 25, (len(tide), sum(lengths))), -128, 127)
    assert {accepted for _, _, accepted in check(zones, lengths, wait)} == {0, 1}


def test_ties_and_the_edges_of_a_near_miss():
    """With four zones that score alike for long enough, a phrase scores half as much."""
    levels = [(-66, -66), (-64, -64), (-128, -2), (0, 0), (-128, 2)]
    steps = [[level] * 6 + [(-128, -128)] * 18 for level in levels]
    results = check(np.concatenate(steps).repeat(4, axis=1), [4, 4], 4)
    assert results == [[0, -32, 0], [1, -1, 0], [0, 0, 1], [1, 1, 1]]


def test_the_longest_phrases_at_full_scale():
    """The sums reach both ends of their range, and come back."""
    zones = np.repeat([-128, 127, -128, 127], 300)[:, None].repeat(2 * MAX_ZONES, axis=1)
    assert [0, 127, 1] in check(zones, [MAX_ZONES] * 2, 15, "native")


def test_the_most_phrases():
    zones = np.random.default_rng(0).integers(-128, 100, (40, 256))
    zones[20, -1] = 127
    assert [255, 15, 1] in check(zones, [1] * 256, 2, "native")
