"""A synthetic speech corpus for the encoder's tests, in which each phoneme is one tone."""

import numpy as np
from scalynet.training.continuous.encoder import dataset
from scalynet.training.continuous.phonemes import PARTS, PAUSE, numbered

TEXTS = {"see": "S IY", "moo": "M UW", "keys": "K IY Z", "zoom": "Z UW M"}
DICTIONARY = {word: numbered(phonemes.split()) for word, phonemes in TEXTS.items()}
PHONEMES = sorted({x for phonemes in DICTIONARY.values() for x in phonemes})
# The tones are far enough apart to stay distinct when the pitch is augmented.
HERTZ = {PAUSE: 0} | {x: 160 * 2.0**index for index, x in enumerate(PHONEMES)}


def synthesise_utterance(rng, words):
    """Return the samples of `words` between two pauses, and their alignment."""
    pause = [(PARTS * PAUSE, dataset.WORD_START)] + [(PARTS * PAUSE, 0)] * 11
    rows = list(pause)
    for word in words:
        for index, phoneme in enumerate(DICTIONARY[word]):
            states = np.repeat(PARTS * phoneme + np.arange(PARTS), rng.integers(2, 6, PARTS))
            rows.append((states[0], dataset.PHONEME_START if index else dataset.WORD_START))
            rows += [(state, 0) for state in states[1:]]
    alignment = np.array(rows + pause, np.uint8)
    hertz = np.repeat([HERTZ[state // PARTS] for state in alignment[:, 0]], 160)
    tones = 8000 * np.sin(2 * np.pi * hertz.cumsum() / 16_000) * (hertz > 0)
    return (tones + rng.normal(0, 20, len(tones))).astype(np.int16), alignment


def synthesise_corpus(utterance_count):
    """Return the transcripts, the samples and the alignments."""
    rng = np.random.default_rng(0)
    transcripts = [tuple(rng.choice(list(DICTIONARY), 4)) for _ in range(utterance_count)]
    return transcripts, *zip(*(synthesise_utterance(rng, x) for x in transcripts), strict=True)


def write_dataset(directory, utterance_count=40):
    _, samples, alignments = synthesise_corpus(utterance_count)
    noise = np.random.default_rng(1).normal(0, 3000, 20_000)
    directory.mkdir(parents=True, exist_ok=True)
    dataset.write_recordings(directory, "speech", samples)
    dataset.write_recordings(directory, "noises", [noise])
    dataset.write_recordings(directory, "rooms", [np.r_[20_000, noise[:800] / 30]])
    corpora = [dataset.Corpus.LIBRISPEECH] * utterance_count
    dataset.write_labels(directory, np.concatenate(alignments), corpora)
    return directory
