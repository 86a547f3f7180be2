import pytest
from scalynet.studies.compare.accuracy import TRAINING
from scalynet.studies.support.counts import GENERATOR
from scalynet.studies.support.remembering import PACKAGE, code


@pytest.mark.parametrize(
    "names, file",
    [
        (TRAINING, "training/isolated/fit.py"),
        (TRAINING, "training/augment/noise.py"),
        (TRAINING, "studies/sweep/runs.py"),
        (GENERATOR, "model/formats/image.py"),
        (GENERATOR, "boards/families.py"),
    ],
)
def test_a_cache_key_holds_the_code_in_subfolders(names, file):
    assert (PACKAGE / file).read_text(encoding="utf-8") in code(*names)


def test_a_module_that_has_moved_is_noticed():
    with pytest.raises(FileNotFoundError):
        code("studies/counts")
