import pytest
from scalynet.audio.recording import write
from scalynet.model import save
from tone_model import say, tone_model
from tone_phrases import tone_phrases


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tone_model(("$\\oops$", "<b>", "C", "_unknown_")), "tones")
    write("a.wav", say([0, 1]))


def test_labels_stay_text_in_the_picture(cli, tmp_path):
    assert cli("plot", "tones", "a.wav", "-o", "new/a.svg")[0] == 0
    picture = (tmp_path / "new/a.svg").read_text()
    assert ">$\\oops$<" in picture and ">&lt;b&gt;<" in picture


@pytest.mark.parametrize(
    "options, cause",
    [("-o a.wav", "must end in"), ("-o a.png --start 5", "a.wav: nothing to draw")],
)
def test_refusals(cli, options, cause):
    status, _, error = cli("plot", "tones", "a.wav", *options.split())
    assert status == 2 and cause in error


def test_a_users_file_is_replaced_only_by_force(cli, tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"a photograph")
    command = "plot", "tones", "a.wav", "-o", "a.jpg"
    status, _, error = cli(*command)
    assert status == 2 and "--force" in error
    assert (tmp_path / "a.jpg").read_bytes() == b"a photograph"
    assert cli(*command, "--force")[0] == cli(*command)[0] == 0


def test_the_sensitivity_moves_a_continuous_models_thresholds(cli, tmp_path):
    save(tone_phrases(), "phrases")
    for sensitivity, silent in ((0.5, False), (0, True)):
        assert cli("plot", "phrases", "a.wav", "-o", "a.svg", "--sensitivity", sensitivity)[0] == 0
        assert ("No phrase was reported" in (tmp_path / "a.svg").read_text()) == silent
