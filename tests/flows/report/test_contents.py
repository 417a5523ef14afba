"""What goes into the file, read without a browser."""

import re
from datetime import date

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import text

from flows.report.document import ASSETS, labels
from flows.report.page import write_report
from flows.report.sentences import translated
from flows.settings import Settings
from flows.steps.intake.importing import withdraw_import
from flows.steps.intake.quality import check_changed_sources
from ingest.errors import InputError
from ingest.regions.names import is_chinese
from ingest.sources import eastmoney, nbs_portal
from models.panel import month_name
from models.preprocessing.hypotheses import FORMS
from models.preprocessing.screening import REASONS
from models.registry import MODELS
from storage import report as queries
from storage.database import open_database, reading, writing
from storage.figures.imports import begin_import
from storage.figures.revisions import Arrival, store_prices
from storage.runs import update_run
from storage.views import CAVEATS
from tests.databases import postgres_database
from tests.flows.report.helpers import INDEX, embedded, run_forecast
from tests.flows.stored import REFIT_DAY, add_prices, add_run, fill_two_runs, forecast, new_database

RISING = np.arange(9000, 9360, 10)


def test_forecasts_follow_an_index_that_a_backfill_rescaled(tmp_path):
    engine = new_database(tmp_path)
    series_id = add_prices(engine, "成都", [100] * 12, **INDEX)
    add_run(engine, forecast(series_id, 100, 1, "2023-09"))
    add_run(engine, forecast(series_id, 100, 2))
    add_prices(engine, "成都", [150], last="2022-12", **INDEX)

    [series] = embedded(engine)
    assert (series["prices"][-1], series["base"], series["forecast"][0]) == (150, 150, 153)
    assert series["past"][0]["forecast"][0] == 151.5
    assert month_name(series["baseMonth"]) == "2022-11"


def test_history_has_gaps_but_no_unfinished_month_or_older_chain(tmp_path):
    engine = new_database(tmp_path)
    add_prices(engine, "北京", [100, 120], last="2020-02", **INDEX)
    chained = add_prices(engine, "北京", [101], **INDEX)
    add_prices(engine, "成都", [7], last="2024-03")
    listed = add_prices(engine, "成都", [8, 9], last="2024-06")
    add_run(engine, forecast(chained, 101, 1), forecast(listed, 8, 1, "2024-05"))

    assert [series["prices"] for series in embedded(engine)] == [[101], [7, None, 8]]


def test_past_forecasts_are_a_years_of_the_track_record(tmp_path):
    engine = new_database(tmp_path)
    series_id = add_prices(engine, "成都", [100] * 24)
    replay = add_run(engine, forecast(series_id, 100, 9, "2023-10"))
    with writing(engine) as connection:
        update_run(connection, replay, backdated=1)
    for monthly_pct, origin in ((7, "2022-11"), (1, "2023-11"), (2, "2023-11"), (3, "2023-12")):
        add_run(engine, forecast(series_id, 100, monthly_pct, origin))

    [series] = embedded(engine)
    assert [path["forecast"][0] for path in series["past"]] == [101]


def test_scores_outlast_the_withdrawal_of_the_newest_month(tmp_path):
    engine = new_database(tmp_path)
    add_prices(engine, "成都", RISING, last="2023-11")
    run_forecast(engine)
    names = {"city": "成都", "district": "", "market": "resale", "measure": "price", "unit": "yuan/m²"}
    with writing(engine) as connection:
        import_id = begin_import(connection, "december.csv", "2024-01-20")
        december = pd.DataFrame([names | {"month": "2023-12", "value": 9400.0}])
        store_prices(connection, Arrival("file", "file", 15, REFIT_DAY, import_id), december)
    run_forecast(engine)
    assert not embedded(engine)[0]["revision"]["fromBacktest"]
    withdraw_import(Settings(database_url=str(engine.url)), import_id)

    [series] = embedded(engine)
    assert (month_name(series["origin"]), series["past"]) == ("2023-11", [])
    assert {model for model, *_ in series["scores"]} == {"naive", "recommended"}


def test_staleness_and_caveats_are_those_of_the_view(tmp_path):
    engine = new_database(tmp_path)
    add_prices(engine, "北京", RISING, source="anjuke")
    add_prices(engine, "上海", RISING, source="anjuke", last="2019-12")
    add_prices(engine, "阿坝", [9378, 9398], source="anjuke")
    add_prices(engine, "成都", RISING, source="gotohui")
    run_forecast(engine)
    add_prices(engine, "成都", [9355], source="gotohui")

    shown = {one["city"]: (one["stale"], ", ".join(one["caveats"])) for one in embedded(engine)}
    with reading(engine) as connection:
        stored = connection.execute(text("SELECT city, stale, caveat FROM latest_forecasts")).all()
    assert shown == {city: (stale, caveat) for city, stale, caveat in stored}
    assert shown == {
        "北京": (False, ""),
        "上海": (True, "ended"),
        "阿坝": (False, "short history"),
        "成都": (True, "inputs changed"),
    }


def test_reading_in_parts_changes_nothing(made_up, monkeypatch):
    at_once = embedded(made_up)
    monkeypatch.setattr(queries, "SERIES_AT_ONCE", 2)
    assert embedded(made_up) == at_once


def test_postgres_gives_the_same_report(tmp_path):
    def report(engine):
        fill_two_runs(engine)
        for city in ("北京", "上海"):
            add_prices(engine, city, RISING, source="gotohui")
        run_forecast(engine, regions=["上海", "北京"])
        return sorted(embedded(engine), key=str), embedded(engine, "groups")

    with postgres_database() as url:
        series, groups = report(open_database(url, REFIT_DAY))
    assert groups
    assert (series, groups) == report(new_database(tmp_path))


def test_each_run_has_its_file_and_a_failure_leaves_it_whole(tmp_path, home, monkeypatch):
    engine = new_database(tmp_path)
    series_id = add_prices(engine, "成都", [100] * 12)
    with pytest.raises(InputError, match="no forecasts"):
        write_report(engine, Settings())
    for _ in range(2):
        add_run(engine, forecast(series_id, 100, 1))
        newest = write_report(engine, Settings())
    whole = newest.read_bytes()
    with pytest.raises(InputError, match=r"must end in \.html"):
        write_report(engine, Settings(), tmp_path / "fangjia.db")

    monkeypatch.setitem(queries.SERIES_PARTS, "prices", "SELECT nonsense FROM prices WHERE series_id IN :ids")
    with pytest.raises(Exception, match="nonsense"):
        write_report(engine, Settings())
    assert newest.read_bytes() == whole
    names = sorted(path.name for path in (home / "reports").iterdir())
    assert names == ["2024-01-20-run-1.html", "2024-01-20-run-2.html"]


def test_both_languages_name_every_label_model_indicator_and_caveat():
    english, chinese = labels("en"), labels("zh")
    scripts = "".join(path.read_text("utf-8") for path in ASSETS.rglob("*.js"))
    indicators = [
        *(code for report in eastmoney.REPORTS for code in report.indicators.values()),
        *(code for table in nbs_portal.TABLES for code, _ in table.indicators.values()),
    ]
    needed = {
        *re.findall(r'say\("(\w+)"', scripts),
        *(f"{kind}:{name}" for name in MODELS for kind in ("model", "about")),
        *(f"{kind}:{word}" for word in CAVEATS for kind in ("caveat", "caveatNote")),
        *(f"indicator:{code}" for code in indicators),
    }

    assert needed - set(english) == set()
    for key in english:
        assert set(re.findall(r"{\w+}", english[key])) == set(re.findall(r"{\w+}", chinese[key])), key


def test_real_reasons_and_warnings_are_said_in_chinese(tmp_path):
    engine = new_database(tmp_path)
    odd = RISING * np.r_[np.ones(8), 1.5, np.ones(11), np.full(15, 1.4), 2]
    add_prices(engine, "成都", odd, source="anjuke")
    add_prices(engine, "成都", [9000], source="anjuke", last="2020-09")
    add_prices(engine, "拉萨", [9000], source="anjuke", last="2022-12", samples=4)
    add_prices(engine, "北京", [100] * 24, **INDEX)
    for city in ("北京", "上海"):
        add_prices(engine, city, [105], **INDEX | {"measure": "yoy"})
    with writing(engine) as connection:
        check_changed_sources(connection)
    run_forecast(engine, today=date(2024, 6, 20), models=["gm11"])

    described = embedded(engine, language="zh")
    warnings = [warning for series in described for warning in series["warnings"]]
    verdicts = [translated(reason.format(form=form), "zh") for reason in REASONS.values() for form in FORMS]
    problems = {key.removeprefix("problem:") for key in labels("zh") if key.startswith("problem:")}
    assert {problem for _, problem, _ in warnings} == problems
    assert [said for said in (*verdicts, *(detail for *_, detail in warnings)) if not is_chinese(said)] == []
    assert [["gm11", "数据太短：需要 4 个月，现有 1 个月"]] in [series["unfitted"] for series in described]
    assert translated("ValueError: {odd}", "zh") == "ValueError: {odd}"
