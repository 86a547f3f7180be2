"""The data sheet's timing for a long push-to-talk press, whose word the buffer reads twice."""

from ...model.formats.image import Image


def compute_recall_cycles(image: Image) -> int:
    """The most cycles by which a long press delays its result."""
    engine = image.engine
    frame_cycles = {
        "each feature is addressed, read back and compared": 5 * engine.features,
        "the frame's step is limited, scaled and stored": 1 + engine.frames + 1,
    }
    seek_cycles = 5  # two returns to the start of the word, and the test for its end
    return image.front_end.trace.capacity * sum(frame_cycles.values()) + seek_cycles


def compute_long_press_period(image: Image) -> int:
    """The fewest cycles per sample at which no sample is dropped after a long press."""
    frame_cycles = image.frame_cycles + compute_recall_cycles(image)
    return max(image.sample_period, -(-frame_cycles // image.front_end.bank.hop))
