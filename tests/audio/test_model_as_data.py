import pytest
from scalynet.audio import recording
from scalynet.audio.dataset import read_dataset
from scalynet.audio.sequences import read_sequence
from scalynet.audio.text import read_lexicon
from scalynet.model.formats import storage
from scalynet.training.continuous import bundle

FILES = {"model": storage.BUNDLED / "lamp.scaly", "encoder": bundle.BUNDLED / "small.npz"}


@pytest.mark.parametrize("read", [read_dataset, recording.read, read_sequence, read_lexicon])
@pytest.mark.parametrize("kind", FILES)
def test_each_reader_says_what_the_file_is(read, kind):
    with pytest.raises(ValueError, match=f"{FILES[kind].name}: this is a scalynet {kind}"):
        read(FILES[kind])


def test_text_that_starts_like_a_model_is_read(tmp_path):
    (path := tmp_path / "names.txt").write_text("scalynet\nAnn\n")
    assert read_lexicon(path) == ["scalynet", "Ann"]
