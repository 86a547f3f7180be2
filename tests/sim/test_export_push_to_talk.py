"""The data sheet's push-to-talk figures, checked against the gateware."""

from dataclasses import replace

import numpy as np
from paced import paced
from scalynet.model.formats.image import compile_image, fitting_engine
from scalynet.sim.export import export
from scalynet.sim.export.timing import compute_long_press_period
from shapes import seeded_model, small_front_end, square

MODEL = seeded_model(0)
MODEL = replace(MODEL, front_end=small_front_end(MODEL.network.spec.features))
IMAGE = compile_image(MODEL, fitting_engine(MODEL, 8))


def test_a_long_press_drops_samples_at_the_usual_clock_and_none_at_its_own():
    """Each word fills the buffer, and the next starts at once. They grow to escape the mask."""
    sample_count = 1200
    tone = square(sample_count, 7) * (np.arange(sample_count) % 64 < 32)
    samples = np.pad(tone * np.geomspace(0.003, 1, sample_count), (100, 0)).astype(np.int16)
    outcome, dropped_count = paced(MODEL, samples, compute_long_press_period(IMAGE), manual=True)
    assert (outcome.first_mismatch, dropped_count) == (None, 0)
    assert len(outcome.results) >= 2
    assert paced(MODEL, samples, IMAGE.sample_period, manual=True)[1] > 0


def test_the_data_sheet_gives_the_rules_and_the_clock(tmp_path):
    text = export(MODEL, tmp_path, name="ear", lanes=8).datasheet.read_text("utf-8")
    clock_mhz = compute_long_press_period(IMAGE) * 16000 / 1e6
    assert f"if a press can be long | {clock_mhz} MHz |" in text
    assert "Set `s_axis_tuser` to 1 while the button is down" in text
    assert "A press of up to 21 frames, which is 21 ms, is one word" in text
