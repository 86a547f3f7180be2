import pytest
from block_ram import use_forgetful_rams


@pytest.fixture
def forgetful_rams(monkeypatch):
    use_forgetful_rams(monkeypatch)
