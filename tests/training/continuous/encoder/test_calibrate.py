import numpy as np
import pytest
from scalynet.training.continuous.bundle import bundled
from scalynet.training.continuous.encoder.calibrate import calibrate
from scalynet.training.continuous.phonemes import numbered


@pytest.mark.slow
def test_calibration_gives_the_rate_that_is_asked_for(monkeypatch):
    from scalynet.training.continuous import babble, paths, thresholds, zones

    module = "scalynet.training.continuous.encoder.calibrate"
    monkeypatch.setattr(f"{module}.SOUNDS", 256)
    monkeypatch.setattr(f"{module}.PHRASES", {False: 16, True: 8})
    speech, unheard = (babble.babble(bundled()[1], 36_000, 0.12, seed) for seed in (1, 2))
    bundle = calibrate(bundled()[1], speech)
    stream, count = thresholds.chatter(bundle), 0
    texts = ["G R IY N P AE D AH0 L", "S IH L V ER0 M UW N", "T AY G ER0 L AE M P"]
    for text in texts:
        start = zones.from_text(bundle, [numbered(text.split())], zones.Pauses())
        fitted = zones.fit(start, [], babble.others(bundle, False, 0), np.random.default_rng(0))
        scores = paths.track(fitted, unheard)
        level = thresholds.threshold(bundle, fitted, stream, False, 2)
        count += np.sum(scores[paths.peaks(scores, 200)] > level)
    assert 0.5 < count / len(texts) / (len(unheard) / thresholds.STEPS_AN_HOUR) < 8
