import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from scalynet.common.cache import cached


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SCALYNET_CACHE", str(tmp_path))


def test_several_at_once_make_it_once_and_all_see_it_whole():
    made = []

    def make(folder):
        made.append(folder)
        time.sleep(0.1)
        (folder / "result").write_text("whole")

    def use(_):
        return (cached("kind", ["a"], make) / "result").read_text()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(use, range(4))) == ["whole"] * 4
    assert len(made) == 1
    assert cached("kind", ["b"], make) != made[0]


def test_an_interrupted_entry_is_made_again_from_nothing():
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("kind", ["a"], interrupted)
    folder = cached("kind", ["a"], lambda folder: (folder / "result").touch())
    assert {path.name for path in folder.iterdir()} == {"result", "whole"}
