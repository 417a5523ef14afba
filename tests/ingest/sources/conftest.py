import pytest

from tests.ingest.sources.visits import Store
from tests.standins.server import StandIn


@pytest.fixture
def site(monkeypatch):
    """Two cities with a district each, from 2024-02 to 2026-08-20."""
    for name, value in StandIn.secrets.items():
        monkeypatch.setenv(name, value)
    with StandIn(cities=2) as stand_in:
        yield stand_in


@pytest.fixture
def store(site):
    return Store(site)
