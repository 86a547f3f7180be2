import re
import shlex
import unicodedata

import pytest
from audio_files import make_tree
from scalynet.audio.dataset import read_dataset, recordings_in


def reading(root, pattern=None):
    """Each clip as `label speaker split`, in the order of the paths."""
    clips = read_dataset(root, pattern).clips
    return [" ".join(filter(None, (clip.label, clip.speaker, clip.split))) for clip in clips]


def tree(root, names):
    return make_tree(root, [f"{name}.wav" for name in names.split()])


@pytest.mark.parametrize(
    "names, expected",
    [
        ("no/a yes/b", ["no", "yes"]),
        ("hello/REC_2020_1 hello/REC_2020_2", ["hello", "hello"]),
        ("no/REC_2020_1 yes/REC_2020_2", ["no", "yes"]),
        ("no/a no/old/b yes/more/c", ["no", "no", "yes"]),
        ("words/no/a words/yes/b", ["no", "yes"]),
        ("fan_on/fan_on_0 Fan-off/fan_off_0 lamp_on/lamp_on_0", ["Fan-off", "fan_on", "lamp_on"]),
        ("en/seven/seven-0 en/seven/seven-1", ["seven", "seven"]),
        ("0_ann_1 1_bob_1", ["0 ann", "1 bob"]),
        ("all/0_ann_1 all/1_bob_1", ["0 ann", "1 bob"]),
        ("_unknown__ann_1 lights_on_bob_2", ["_unknown_ ann", "lights_on bob"]),
        ("No/no_ann_1 lights-on/lights_on_bob_1", ["No ann", "lights-on bob"]),
        ("ann/no/no_ann_1 bob/yes/yes_bob_1", ["no ann", "yes bob"]),
        ("no/mary_ann_nohash_0 yes/bob_nohash_1", ["no mary_ann", "yes bob"]),
        ("_unknown_/cat_0c40e715_nohash_0 go/bob_nohash_1", ["_unknown_ 0c40e715", "go bob"]),
        ("_unknown_/cat_bob_nohash_0 go/bob_nohash_1", ["_unknown_ bob", "go bob"]),
        ("_Silence_/a go/b", ["_silence_", "go"]),
        ("_background_noise_/a go/b", ["go"]),
        ("Test/no/a train/no/b val/go/c", ["no test", "no train", "go validation"]),
        ("go/test/a go/train/b no/train/c", ["go test", "go train", "no train"]),
        ("test/0_ann_1 train/1_bob_1", ["0 ann test", "1 bob train"]),
        ("go/a no/b test/go/c", ["go", "no", "go test"]),
        ("bus/a test/b train/c", ["bus", "test", "train"]),
        ("test/bus/a test/train/b train/train/c", ["bus test", "train test", "train train"]),
        ("%74est/a a%2Fb/c 50%/d", ["test", "50%", "a/b"]),
    ],
)
def test_layouts_that_need_no_pattern(tmp_path, names, expected):
    assert reading(tree(tmp_path, names)) == expected


@pytest.mark.parametrize(
    "names, readings",
    [
        ("02/7_02_4 03/8_03_4", [["02", "03"], ["7 02", "8 03"]]),
        ("man_1/man_1_07 woman_2/woman_2_07", [["man_1", "woman_2"], ["man 1", "woman 2"]]),
        ("fan_on_0 lamp_off_0", [["fan_on", "lamp_off"], ["fan on", "lamp off"]]),
        ("fan/fan_off_0 fan/fan_on_0", [["fan_off", "fan_on"], ["fan off", "fan on"]]),
        ("seven/en/seven-0", [["seven"], ["en"]]),
        ("seven/de/seven_0 seven/en/seven_1", [["seven", "seven"], ["de", "en"]]),
        ("seven/en/0", [["seven"], ["en"]]),
        ("ann/go/1 bob/no/1", [["ann go", "bob no"], ["go ann", "no bob"]]),
        ("a/go_on_a_1 b/no_b_1 b/odd", [["a", "b", "b"], ["go_on a", "no b"]]),
        ("test/a/7_a_4 train/b/8_b_4", [["a test", "b train"], ["7 a test", "8 b train"]]),
    ],
)
def test_two_readings_are_refused_with_a_working_pattern_for_each(tmp_path, names, readings):
    with pytest.raises(ValueError, match="more than one way") as refusal:
        read_dataset(tree(tmp_path, names))
    patterns = [shlex.split(x)[0] for x in re.findall(r"--pattern (\S+)", str(refusal.value))]
    assert [reading(tmp_path, pattern) for pattern in patterns] == readings


@pytest.mark.parametrize(
    "names, pattern, expected",
    [
        ("ann/1_go bob_b/2_no", "{speaker}/*_{label}", ["go ann", "no bob_b"]),
        ("Val/go/1 ann/no/1", "{speaker}/{label}/*", ["go Val", "no ann"]),
        ("test/a train/b", "{label}/*", ["test", "train"]),
        ("test/go/a train/go/b", "*/{label}/*", ["go test", "go train"]),
        ("go_ann_1 no_bob_1", "{label}_*", ["go", "no"]),
        ("go_on_1 no_2", "{label}_{take}", ["go_on", "no"]),
        ("a/b/go.1 no.2", "**/{label}.*", ["go", "no"]),
        ("go-TEST no-train", "{label}-{split}", ["go test", "no train"]),
        ("go/go(1) no/go(2)", r"{label}\{label}(*)", ["go"]),
    ],
)
def test_patterns(tmp_path, names, pattern, expected):
    assert reading(tree(tmp_path, names), pattern) == expected


def test_recordings_outside_a_pattern_are_pointed_out(tmp_path):
    dataset = read_dataset(tree(tmp_path, "go_ann_1 go_bob_1"), "{label}_ann_*")
    assert any("left out" in note and "go_bob_1" in note for note in dataset.notes)


@pytest.mark.parametrize(
    "names, pattern, cause",
    [
        ("go/a", "*/*", "needs {label}"),
        ("go/a", "{word}/*", "has {word}"),
        ("go/a", "{label}/*.wav", "without its extension"),
        ("go-final", "{label}-{split}", "not 'final'"),
        ("go_1 no_1", None, "go_1.wav.*--pattern"),
        ("go_0c40e715_nohash_0 no_0c40e715_nohash_0", None, "--pattern"),
        ("go/a no/b stray", None, "stray.wav"),
        ("go_a_1 no_a_1 stray", None, "stray.wav"),
        ("a\x1bb/a go/a", None, "control characters"),
        (f"{'x' * 201}/a go/a", None, "limit of 200"),
        ("", None, "no recordings"),
    ],
)
def test_refusals(tmp_path, names, pattern, cause):
    with pytest.raises(ValueError, match=cause):
        read_dataset(tree(tmp_path, names), pattern)


def test_one_label_s_folder_given_alone(tmp_path):
    tree(tmp_path, "go/ann_nohash_0 no/no_1 _silence_/1")
    assert [reading(tmp_path / name) for name in ("go", "no", "_silence_")] == [
        ["go ann"],
        ["no"],
        ["_silence_"],
    ]


def test_a_label_s_own_folder_is_not_mistaken_for_the_one_inside_it(tmp_path):
    with pytest.raises(ValueError, match=r"labels 'seven'; or .* labels 'en'"):
        read_dataset(tree(tmp_path / "seven", "en/seven-0 en/seven-1"))


def test_hidden_and_other_files_are_skipped_but_audio_under_any_name_is_not(tmp_path):
    tree(tmp_path, "go/a go/b go/._a .old/a __MACOSX/go/a no/a")
    (tmp_path / "go/b.wav").rename(tmp_path / "go/b.dat")
    for name in ("README.md", "go/Thumbs.db", "no/a.txt"):
        (tmp_path / name).write_text("notes")
    dataset = read_dataset(tmp_path)
    assert [clip.path.name for clip in dataset.clips] == ["a.wav", "b.dat", "a.wav"]
    assert "Files skipped as not audio: 3." in dataset.notes
    assert recordings_in(tmp_path) == [clip.path for clip in dataset.clips]


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    root = tree(tmp_path, "set/go/a elsewhere/a") / "set"
    (root / "no").symlink_to(tmp_path / "elsewhere")
    (root / "go/again").symlink_to(root)
    assert reading(root) == ["go", "no"]


def test_labels_are_composed(tmp_path):
    tree(tmp_path, f"train/été/a test/{unicodedata.normalize('NFD', 'été')}/a train/はい/a")
    assert read_dataset(tmp_path).labels == ("été", "はい")


def test_speech_commands_lists_give_its_splits(tmp_path):
    tree(tmp_path, "go/a go/b no/c")
    (tmp_path / "testing_list.txt").write_text("go/a.wav\n")
    (tmp_path / "validation_list.txt").write_text("no/c.wav\n")
    assert reading(tmp_path) == ["go test", "go", "no validation"]
