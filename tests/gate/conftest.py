import pytest

from tests.gate.scene import Scene


@pytest.fixture
def scene(home, monkeypatch):
    return Scene(home, monkeypatch)
