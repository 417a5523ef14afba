import pytest

from storage.database import open_database
from tests.databases import postgres_database


@pytest.fixture(params=["sqlite", "postgres"])
def address(request, tmp_path):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path / 'fangjia.db'}"
    else:
        with postgres_database() as url:
            yield url


@pytest.fixture
def engine(address):
    return open_database(address)
