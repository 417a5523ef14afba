from tests.flows.conftest import command, price_file  # noqa: F401
