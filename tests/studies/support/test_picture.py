import numpy as np
import pytest
from scalynet.studies.support.picture import MAX_WORDS, draw
from tone_model import say, tone_model
from tone_phrases import tone_phrases


def test_the_picture_shows_what_the_model_did():
    model, samples = tone_model(), say([1])
    (word,) = model.listen([samples])
    wave, bands, kept, inputs, scores = draw(model, samples).axes
    assert [text.get_text() for text in wave.texts] == ["B"]
    assert [line.get_xdata()[0] for line in bands.lines] == [word.start, word.end]
    times = [line[0, 0] for line in kept.collections[0].get_segments()]
    assert len(times) == 8 and word.start < min(times) < max(times) < word.end
    aligned = inputs.images[0].get_array().T
    assert np.array_equal(model.network.scores(np.asarray(aligned)[None])[0], word.scores)
    assert [int(text.get_text()) for text in scores.texts] == sorted(word.scores, reverse=True)


def test_a_window_of_a_long_recording():
    figure = draw(tone_model(), say([0] * 5 + [1] * 12 + [2] * 5), start=5)
    assert [text.get_text() for text in figure.axes[0].texts] == ["B"] * 12
    assert len(figure.axes) == 3 + 2 * MAX_WORDS


def test_silence():
    wave, _, _ = draw(tone_model(), np.zeros(200, np.int16)).axes
    assert "no word" in wave.get_title() + wave.get_title("left")


def test_a_continuous_model_shows_each_phrases_score_and_reports():
    model, samples = tone_phrases(), say([1, 3, 2])
    words = model.recognize(samples)
    wave, _, *charts = draw(model, samples).axes
    assert [text.get_text() for text in wave.texts] == [word.label for word in words] == ["B", "C"]
    assert [axes.get_yticklabels()[0].get_text() for axes in charts] == ["A", "B", "C"]
    assert charts[0].lines[0].get_ydata().max() < 0
    for axes, word in zip(charts[1:], words, strict=True):
        trace, threshold, peak, report = axes.lines
        top = trace.get_xydata()[trace.get_ydata().argmax()]
        assert [*top] == [*peak.get_xydata()[0]] == pytest.approx([word.end, word.margin])
        assert threshold.get_ydata()[0] == 0
        assert report.get_xdata()[0] == pytest.approx(word.end + model.wait * model.step_seconds)
