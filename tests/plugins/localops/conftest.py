import pytest

from tests.plugins.files.desk import Desk


@pytest.fixture
def desk(owner):
    return Desk(owner)
