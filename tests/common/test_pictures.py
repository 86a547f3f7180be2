import pytest
from matplotlib.figure import Figure
from scalynet.common.pictures import SUFFIXES, check_picture, save_picture


def curve(caption, size=(6, 4), colour=None):
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 7, 30], [50, 80, 90], color=colour)
    axes.set(xlabel=caption, ylabel="% of words")
    return figure


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".PNG"])
def test_only_our_own_picture_is_replaced(tmp_path, suffix):
    path, figure = tmp_path / f"a{suffix}", curve("false alarms an hour")
    figure.savefig(path, dpi=150)
    theirs = path.read_bytes()
    with pytest.raises(ValueError, match="--force"):
        save_picture(figure, path)
    assert path.read_bytes() == theirs
    save_picture(figure, path, force=True)
    check_picture(path)


@pytest.mark.parametrize("suffix", SUFFIXES[:4])
@pytest.mark.parametrize("dpi", [110, 150])
def test_an_unsigned_figure_in_our_style_is_refused(tmp_path, suffix, dpi):
    path, figure = tmp_path / f"sweep{suffix}", curve("false accepts an hour", colour="#0072b2")
    figure.savefig(path, dpi=dpi)
    with pytest.raises(ValueError, match="--force"):
        check_picture(path)


@pytest.mark.parametrize("name", ["a.png", "a.pdf", "a.wav", "a"])
def test_other_files_are_refused(tmp_path, name):
    (tmp_path / name).write_bytes(b"RIFF")
    with pytest.raises(ValueError, match="--force" if ".p" in name else "must end in"):
        check_picture(tmp_path / name)
