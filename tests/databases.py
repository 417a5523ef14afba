"""A throwaway PostgreSQL database, on the server that TEST_POSTGRES_URL names."""

import os
from contextlib import contextmanager
from uuid import uuid4

import pytest
from sqlalchemy import make_url

from storage.database import connect


@contextmanager
def postgres_database():
    if "TEST_POSTGRES_URL" not in os.environ:
        pytest.skip("TEST_POSTGRES_URL is not set")
    url, name = make_url(os.environ["TEST_POSTGRES_URL"]), f"fangjia_{uuid4().hex}"
    with connect(url).execution_options(isolation_level="AUTOCOMMIT").connect() as server:
        server.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            server.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
