"""The manual's views and queries, on a home that real runs have filled."""

import re
from pathlib import Path

import pandas as pd
import pytest
from sqlalchemy import inspect

from flows.steps.export import export
from tests.databases import postgres_database
from tests.flows.homes import Home, monthly, wandering
from tests.flows.stored import fill_two_runs, new_database

ROOT = Path(__file__).parents[2]
README, PAGE = ((ROOT / name).read_text("utf-8") for name in ("README.md", "docs/tables.md"))


def examples(language, page=PAGE):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def after_two_runs(tmp_path, **settings):
    """Official indices, a signal that leads one, and a file of districts with a gap in it."""
    home, changes = Home("2023-12-20", **settings), wandering(0, 44, start=1000)
    changes = 100 * changes[1:] / changes[:-1]
    cities = {"成都": changes[:-2], "北京": changes[2:], "上海": changes[:1:-1]}
    home.collect({city: monthly("2023-12", each) for city, each in cities.items()}, "nbs", "mom")
    home.collect_signal(monthly("2023-12", changes[2:]))
    listed = pd.Series(monthly("2023-11", wandering(1))).drop("2022-06").rename_axis("month")
    listed.rename("price").reset_index().assign(city="成都", district="锦江").to_csv(
        tmp_path / "a.csv", index=False
    )
    home.import_file(tmp_path / "a.csv")
    home.forecast()
    home.today = "2024-01-20"
    home.collect({city: {"2023-12": each[-1]} for city, each in cities.items()}, "nbs", "mom")
    home.forecast(["mkfgm"])
    return home


def assert_all_queries_and_exports_find_rows(home, tmp_path):
    assert len(examples("sql")) == 12
    for query in [*examples("sql"), *examples("sql", README)]:
        assert any(None not in row for row in home.query(query)), query
    engine = home.settings.database()
    for view in [*inspect(engine).get_view_names(), "runs", "imports"]:
        count = export(engine, tmp_path / "out.csv", view)
        export(engine, tmp_path / "out.xlsx", view)
        assert (
            count
            == len(pd.read_csv(tmp_path / "out.csv"))
            == len(pd.read_excel(tmp_path / "out.xlsx", engine="calamine"))
        )


def test_every_query_and_every_export_finds_rows(tmp_path):
    assert_all_queries_and_exports_find_rows(after_two_runs(tmp_path), tmp_path)


def test_on_postgres_too(tmp_path):
    with postgres_database() as url:
        assert_all_queries_and_exports_find_rows(after_two_runs(tmp_path, database_url=url), tmp_path)


def test_the_pandas_example_reads_the_forecasts(home):
    home.mkdir()
    fill_two_runs(new_database(home))
    [example], names = examples("python"), {}
    exec(example, names)
    assert names["changes"].loc[("北京", "resale"), 12] == pytest.approx(-12)


def test_every_view_is_described_with_all_its_columns(tmp_path):
    inspector = inspect(new_database(tmp_path))
    pages = f"{PAGE}\n{(ROOT / 'docs/outlook.md').read_text('utf-8')}\n#"
    sections = dict(re.findall(r"^### (\w+)\n(.*?)(?=^#)", pages, re.DOTALL | re.MULTILINE))
    common = {
        "source",
        "city",
        "district",
        "market",
        "series_id",
        "run_id",
        "group_name",
        "group_id",
        "stale",
        "caveat",
    }

    for view in inspector.get_view_names():
        described = sections[view] + sections["latest_forecasts"] * (view == "forecast_history")
        columns = {column["name"] for column in inspector.get_columns(view)}
        assert columns - common <= set(re.findall(r"`(\w+)`", described)), view
