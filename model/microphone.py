"""What a microphone sends, to the 16 kHz samples that the recogniser takes.

    inmp441   I2S at 16 kHz
    sph0645   I2S at 32 kHz, its lowest rate, then a half-band filter
    pdm       2.048 MHz, a CIC filter to 32 kHz, the half-band filter, then droop compensation

All work in 18 bits of the microphone's full scale, which is about 120 dB SPL. The result is
saturated to 16 bits, a gain of 12 dB. Every shift rounds down, and every filter starts from zero.
"""

import numpy as np
from numpy.typing import NDArray

from ..common.jit import jit
from .bank import SAMPLE_RATE

MICROPHONES = ("host", "inmp441", "sph0645", "pdm")
FAST_CLOCK = 128 * SAMPLE_RATE  # of the SPH0645 and of PDM. The INMP441 has half of it
I2S_BITS, KEPT_BITS = 24, 18
CIC_ORDER, CIC_RATIO = 4, 64
CIC_BITS = CIC_ORDER * 6  # all ones sum to 2**CIC_BITS exactly, which takes one bit more

Samples = NDArray[np.int64]


def cic(bits: NDArray[np.uint8]) -> Samples:
    """One value, within ±2**17, for each CIC_RATIO bits. Each integrator is a bit late."""
    sums = bits.astype(np.int64)
    for _ in range(CIC_ORDER):
        sums = np.cumsum(sums) - sums  # wrapping here cancels in the differences
    sums = np.diff(sums[CIC_RATIO - 1 :: CIC_RATIO], CIC_ORDER, prepend=[0] * CIC_ORDER)
    values = (sums >> (CIC_BITS - KEPT_BITS)) - (1 << (KEPT_BITS - 1))
    values[:CIC_ORDER] = 0  # until it has filled, the filter would show a full-scale step
    return values


@jit
def halve(x: Samples) -> Samples:
    """Two all-pass branches, of 9/16 and 1/8, that agree below 8 kHz and cancel above it."""
    y = np.zeros(len(x) + 2, np.int64)
    for n in range(len(x)):
        gap = x[n] - y[n]
        y[n + 2] = (gap >> 3 if n % 2 else (gap >> 1) + (gap >> 4)) + (x[n - 2] if n > 1 else 0)
    pairs = len(x) // 2
    return (y[2::2][:pairs] + y[3::2]) >> 1


def undroop(x: Samples) -> Samples:
    """Taps of -1/16, 9/8 and -1/16 raise the top of the band by what the CIC filter took."""
    padded = np.pad(x, (2, 0))
    return padded[1:-1] + (-np.diff(padded, 2) >> 4)


def capture(microphone: str, raw: NDArray[np.integer]) -> NDArray[np.int16]:
    """`raw` is the 24-bit words of an I2S microphone, or the bits of a PDM one, from reset."""
    if microphone == "pdm":
        samples = undroop(halve(cic(raw.astype(np.uint8))))
    else:
        samples = raw.astype(np.int64) >> (I2S_BITS - KEPT_BITS)
        if microphone == "sph0645":
            samples = halve(samples)
    return samples.clip(-32768, 32767).astype(np.int16)
