import os

import pytest

# As the command line does: threaded linear algebra is slower on small problems.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the slow checks at their full length")


@pytest.fixture
def long(request):
    return request.config.getoption("--long")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's home, settings or Prefect server."""
    for name in [name for name in os.environ if name.startswith(("FANGJIA_", "PREFECT_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("FANGJIA_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
