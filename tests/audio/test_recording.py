import tracemalloc

import numpy as np
import pytest
from audio_files import encode, tones, wav
from scalynet.audio.recording import CHUNK_SECONDS, is_audio, read, stream, write

TONES = tones(16000) * 32768
SAMPLES = np.rint(TONES).astype(np.int16)


def error_db(samples, expected=TONES):
    """Of the difference from what was expected, which a shift in time would also raise."""
    assert len(expected) - 16 <= len(samples) <= len(expected) + 1200
    difference = np.pad(samples, (0, 16))[: len(expected)] - expected
    return 20 * np.log10(difference.std() / expected.std() + 1e-9)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="take.wav"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "new folder/é %d.WAV"])
@pytest.mark.parametrize("length", [1, 70_001])
def test_what_is_written_reads_back_exactly(tmp_path, name, length):
    samples = np.random.default_rng(0).integers(-32768, 32768, length, np.int16)
    write(tmp_path / name, samples)
    assert np.array_equal(read(tmp_path / name), samples)


@pytest.mark.parametrize(
    "name, samples", [("a.mp3", SAMPLES), ("a.wav", TONES), ("a.wav", SAMPLES[:0])]
)
def test_a_refused_write_leaves_the_earlier_file(saved, name, samples):
    path = saved(b"earlier", name)
    with pytest.raises(ValueError, match=name):
        write(path, samples)
    assert path.read_bytes() == b"earlier"


@pytest.mark.parametrize("name", ["take.wav", "take.mp3", "take.txt", "take"])
@pytest.mark.parametrize(
    "container, codec, rate, channels, limit",
    [
        ("wav", "pcm_u8", 8000, 1, -30),
        ("wav", "pcm_s16le", 44100, 2, -60),
        ("wav", "pcm_s24le", 96000, 6, -60),
        ("wav", "pcm_s32le", 11025, 1, -60),
        ("wav", "pcm_f64le", 22050, 2, -60),
        ("wav", "pcm_mulaw", 8000, 1, -30),
        ("wav", "adpcm_ima_wav", 22050, 1, -20),
        ("aiff", "pcm_s16be", 44100, 1, -60),
        ("flac", "flac", 48000, 2, -60),
        ("mp3", "libmp3lame", 44100, 2, -20),
        ("ogg", "libopus", 48000, 1, -20),
        ("webm", "libopus", 48000, 1, -20),
        ("ipod", "aac", 44100, 1, -20),
        ("ipod", "alac", 44100, 2, -60),
    ],
)
def test_every_format_under_any_extension(tmp_path, name, container, codec, rate, channels, limit):
    path = encode(tmp_path / name, container, codec, rate, channels)
    assert is_audio(path)
    assert error_db(read(path)) < limit


@pytest.mark.parametrize("channels", [2, 3, 8, 11, 32])
def test_channels_are_averaged(saved, channels):
    columns = np.zeros((16000, channels), np.int16)
    columns[:, -1] = SAMPLES
    assert np.abs(read(saved(wav(columns))) - SAMPLES / channels).max() <= 0.51


def test_mirrored_channels_do_not_cancel(saved):
    assert np.array_equal(read(saved(wav(np.stack([SAMPLES, -SAMPLES], axis=1)))), SAMPLES)


def test_big_endian_wav_is_refused(saved):
    with pytest.raises(ValueError, match=r"take\.wav: big-endian"):
        read(saved(wav(SAMPLES, order=">")))


@pytest.mark.parametrize("scale", [3, 32768])
def test_floats_over_full_scale_are_turned_down_and_stay_down(saved, scale):
    sound = np.concatenate([tones(16000, CHUNK_SECONDS), tones(16000) / 10])
    samples = read(saved(wav((sound * scale).astype(np.float32))))
    assert error_db(samples, sound / np.abs(sound).max() * 32768) < -70


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("rate", [16000, 44100])
def test_samples_that_are_not_numbers(saved, value, rate):
    sound = tones(rate).astype(np.float32)
    sound[777] = value
    with pytest.raises(ValueError, match=r"take\.wav: .*NaN"):
        read(saved(wav(sound, rate)))


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_whose_length_was_never_filled_in(saved, size):
    assert np.array_equal(read(saved(wav(SAMPLES, size=size) + b"\1")), SAMPLES)


def test_tags_in_an_old_code_page(saved):
    tags = b"LIST\x10\0\0\0INFOINAM\4\0\0\0\xe9t\xe9\0"
    assert np.array_equal(read(saved(wav(SAMPLES, extra=tags))), SAMPLES)


def test_an_mp3_with_a_tag_at_its_end(tmp_path, saved):
    whole = encode(tmp_path / "a", "mp3", "libmp3lame", 44100).read_bytes()
    assert error_db(read(saved(whole + b"TAG".ljust(128), "a.mp3"))) < -20


@pytest.mark.parametrize("form", [("mp3", "libmp3lame"), ("adts", "aac")])
@pytest.mark.parametrize(
    "padding", [bytes(7), bytes(2000), bytes(50_000), b"notes " * 300], ids=len
)
def test_padding_after_the_last_frame_changes_nothing(tmp_path, saved, form, padding):
    whole = encode(tmp_path / "a", *form, 44100, seconds=3)
    assert np.array_equal(read(saved(whole.read_bytes() + padding, "take")), read(whole))


def test_damage_in_the_middle_of_an_mp3_is_refused(tmp_path, saved):
    whole = encode(tmp_path / "a", "mp3", "libmp3lame", 44100, seconds=3).read_bytes()
    with pytest.raises(ValueError, match="damaged"):
        read(saved(whole[:9000] + bytes(3000) + whole[12000:]))


def test_a_rate_and_channels_that_change_part_way(tmp_path, saved):
    first = encode(tmp_path / "a", "adts", "aac", 44100, 2)
    second = encode(tmp_path / "b", "adts", "aac", 22050)
    samples = read(saved(first.read_bytes() + second.read_bytes(), "both.aac"))
    assert error_db(samples, np.r_[read(first), read(second)] * 1.0) < -30


@pytest.mark.parametrize("form", [("flac", "flac"), ("ipod", "aac")])
@pytest.mark.parametrize("kept", [0.001, 0.3, 0.8])
def test_a_file_cut_short_is_refused(tmp_path, saved, form, kept):
    whole = encode(tmp_path / "whole", *form, 16000, seconds=3).read_bytes()
    with pytest.raises(ValueError, match=r"take\.wav: .*(cut short|no samples)"):
        read(saved(whole[: int(len(whole) * kept)]))


@pytest.mark.parametrize("form", [("wav", "pcm_s16le"), ("mp3", "libmp3lame"), ("ogg", "libopus")])
def test_an_interrupted_recording_is_read_as_far_as_it_goes(tmp_path, saved, form):
    whole = encode(tmp_path / "whole", *form, 48000, seconds=4)
    samples = read(saved(whole.read_bytes()[: whole.stat().st_size * 2 // 3]))
    assert 24000 < len(samples) < 50000
    assert np.array_equal(samples[:24000], read(whole)[:24000])


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.flac", "a.m4a", "a.ogg", "a.aac"])
@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"These are my notes.\n" * 300,
        np.random.default_rng(0).bytes(50_000),
        bytes(50_000),
        wav(SAMPLES[:0]),
        wav(SAMPLES, rate=3),
    ],
    ids=["empty", "text", "random", "zeros", "header", "rate"],
)
def test_what_is_not_audio_is_named(saved, name, content):
    with pytest.raises(ValueError, match=f"{name}: "):
        read(saved(content, name))


def test_a_path_is_only_ever_one_local_file(tmp_path, saved, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(wav(SAMPLES), "a.wav")
    with pytest.raises(FileNotFoundError):
        read("concat:a.wav|a.wav")
    with pytest.raises(ValueError, match="not audio"):
        read(saved(b"ffconcat version 1.0\nfile a.wav\n", "list.wav"))
    with pytest.raises(ValueError, match="a folder"):
        read(tmp_path)
    assert np.array_equal(read(saved(wav(SAMPLES), "10:30.wav").name), SAMPLES)


def test_a_long_file_is_streamed_without_seams(saved):
    sound = tones(22050, 120)
    path = saved(wav(np.rint(sound * 32768).astype(np.int16), 22050))
    tracemalloc.start()
    longest = max(map(len, stream(path)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert longest <= (CHUNK_SECONDS + 1) * 16000
    assert peak < 120 * 16000  # half of the samples' size
    assert np.abs(read(path) - tones(16000, 120) * 32768).max() < 4


@pytest.mark.real_data
def test_wav_files_from_other_programs(data):
    with pytest.raises(ValueError, match="big-endian"):
        read(data / "formats/RIFX-16bit-mono.wav")
    paths = [path for path in (data / "formats").glob("*.wav") if "RIFX" not in path.name]
    sounds = {path.stem: read(path) for path in paths}
    assert sorted(len(samples) > 8000 for samples in sounds.values()) == [False] * 3 + [True] * 12
    plain = sounds["16-bit-8kHz-noBext-mono"]
    for law in ("alaw", "mulaw"):
        assert error_db(sounds[f"8bit-{law}-8kHz-noBext-mono-encoded"], plain * 1.0) < -30
    assert error_db(sounds["8bit-16kHz-bext-mono"], sounds["24bit-16kHz-bext-mono"] * 1.0) < -25
