import numpy as np
import pytest
from scalynet.audio import recording
from scalynet.training.continuous.encoder import corpora
from scalynet.training.continuous.encoder.dataset import Corpus

VOICE_TABLE = "client_id\tpath\tsentence\n" + "".join(
    f'{speaker}\t{index}.mp3\t"It’s well-known," I said.\n' for index, speaker in enumerate("aaab")
)
FILES = {
    "speech/train/1/1-2.trans.txt": "1-2-0 HE'S HERE\n1-2-1 NO SUCH FILE\n",
    "speech/train/1/1-2-0.flac": "",
    "speechocean762/train/wav.scp": "7\tWAVE/7.WAV\n",
    "speechocean762/train/text": "7\tWE CALL IT BEAR\n",
    "speechocean762/test/wav.scp": "",
    "speechocean762/test/text": "",
    "common-voice/1/validated.tsv": VOICE_TABLE,
    **{f"common-voice/1/clips/{index}.mp3": "" for index in range(4)},
    "vctk/transcripts/a.txt": "X/p1/p1_024.wav|1|Read by all.\nX/p1/p1_025.wav|1|Only mine.\n",
    "vctk/2/p1_024.wav": "",
    "vctk/2/p1_025.wav": "",
    "commands/go/a.wav": "",
    "commands/_background_noise_/a.wav": "",
}


def write_corpora(directory):
    for name, text in FILES.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, "utf-8")
    for name in corpora.REQUIRED_DIRECTORIES:
        (directory / name).mkdir(parents=True, exist_ok=True)


def test_each_corpus_is_listed_with_its_words_and_speaker_limit(tmp_path, monkeypatch):
    monkeypatch.setitem(corpora.MAX_CLIPS, Corpus.COMMON_VOICE, 2)
    write_corpora(tmp_path)
    utterances = corpora.list_utterances(tmp_path, tmp_path / "commands")
    sentence = "it's well known i said"
    assert [(x.corpus, x.path.name, " ".join(x.words)) for x in utterances] == [
        (Corpus.LIBRISPEECH, "1-2-0.flac", "he's here"),
        (Corpus.SPEECHOCEAN, "7.WAV", "we call it bear"),
        *((Corpus.COMMON_VOICE, f"{index}.mp3", sentence) for index in (0, 1, 3)),
        (Corpus.VCTK, "p1_025.wav", "only mine"),
        (Corpus.COMMANDS, "a.wav", "go"),
    ]


def test_missing_corpus_is_named_before_any_work(tmp_path):
    write_corpora(tmp_path)
    (tmp_path / "rooms").rmdir()
    with pytest.raises(FileNotFoundError, match="rooms"):
        corpora.list_utterances(tmp_path, tmp_path / "commands")


def test_speech_is_trimmed_to_whole_frames_and_normalised(tmp_path):
    tone = 500 * np.sin(np.arange(1600))
    recording.write(tmp_path / "a.wav", np.pad(tone, (16_000, 9001)).astype(np.int16))
    samples = corpora.read_speech(tmp_path / "a.wav")
    assert len(samples) == 160 * (9 + 2 * corpora.PADDING_BLOCKS)
    assert np.abs(samples).max() == corpora.PEAK_AMPLITUDE
