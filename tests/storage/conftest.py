import pytest
from storage.storage_helpers import build_model


@pytest.fixture
def model():
    return build_model()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "m.model"
