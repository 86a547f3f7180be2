import numpy as np
import pytest
from blocks import run_block
from scalynet.hdl.bank import Bank
from scalynet.model import bank
from scalynet.sim.check import sample_steps
from shapes import bursts, small_bank, square

pytestmark = pytest.mark.usefixtures("forgetful_rams")


def check(spec, signals, stalls):
    talked = 2 * spec.hop
    recordings = run_block(Bank(spec), [sample_steps(x, talked) for x in signals], stalls)
    for samples, recording in zip(signals, recordings, strict=True):
        values, talk = recording["o"].data.T.reshape(2, -1, spec.bands)
        np.testing.assert_array_equal(values, bank.Bank(spec).feed(samples))
        np.testing.assert_array_equal(talk.T, [np.arange(len(talk)) < 2] * spec.bands)
    return recordings


def test_silence_and_full_scale_squares_in_the_real_bank():
    spec = bank.mel_bank()
    signals = [square(480, 121), np.zeros(320, np.int16), square(320, 2), square(320, 16)]
    cycles = check(spec, signals, stalls=0)[0]["o"].cycles[:: spec.bands]
    assert set(np.diff(cycles)) == {2 * spec.bands * spec.hop}


@pytest.mark.parametrize(("bands", "hop"), [(4, 16), (5, 7)])
def test_stalls_and_every_level(bands, hop):
    rising = np.geomspace(0.3, 32767, 900) * np.sin(np.arange(900) ** 1.3)
    signals = [rising.astype(np.int16), bursts(0, hop, 1) // 2 + 9000]
    check(small_bank(bands, hop), signals, stalls=40)
