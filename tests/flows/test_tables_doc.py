import re
from pathlib import Path

import pytest
from sqlalchemy import inspect, text

from storage.database import open_database
from tests.databases import postgres_database
from tests.flows.stored import REFIT_DAY, fill_two_runs, new_database

README = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
PAGE = (Path(__file__).parents[2] / "docs" / "tables.md").read_text("utf-8")


def examples(language, page=PAGE):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def assert_every_query_finds_rows(engine):
    assert len(examples("sql")) == 10
    with fill_two_runs(engine).connect() as connection:
        for query in [*examples("sql"), *examples("sql", README)]:
            rows = connection.execute(text(query)).all()
            assert any(None not in row for row in rows), query


def test_the_queries_find_rows(tmp_path):
    assert_every_query_finds_rows(new_database(tmp_path))


def test_the_queries_find_rows_on_postgres():
    with postgres_database() as url:
        assert_every_query_finds_rows(open_database(url, REFIT_DAY))


def test_the_pandas_example_reads_the_forecasts(home):
    home.mkdir()
    fill_two_runs(new_database(home))
    [example], names = examples("python"), {}
    exec(example, names)
    assert names["changes"].loc[("北京", "resale"), 12] == pytest.approx(-12)


def test_every_view_is_described_with_all_its_columns(tmp_path):
    inspector = inspect(new_database(tmp_path))
    sections = dict(re.findall(r"^### (\w+)\n(.*?)(?=^#)", PAGE, re.DOTALL | re.MULTILINE))
    common = {"source", "city", "district", "market", "series_id", "run_id"}

    assert set(sections) == set(inspector.get_view_names())
    for view, section in sections.items():
        described = section + sections["latest_forecasts"] * (view == "forecast_history")
        columns = {column["name"] for column in inspector.get_columns(view)}
        assert columns - common <= set(re.findall(r"`(\w+)`", described)), view
