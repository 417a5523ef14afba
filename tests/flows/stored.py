"""Fills a real database with prices and made-up forecasts, without running a flow or a model."""

from datetime import date

import numpy as np
import pandas as pd

from storage.database import open_database, writing
from storage.figures.history import read_series
from storage.figures.revisions import Arrival, store_prices, store_signals
from storage.results import Results, replace_findings, store_results
from storage.runs import begin_run, update_run

TODAY = date(2024, 6, 20)
# The views act as on the day of the newest made-up run.
REFIT_DAY = date(2024, 1, 20)
HOSTILE_NAMES = [
    "<img src=x onerror=alert(1)>",
    "</script><script>alert(2)</script><!--",
    '=HYPERLINK("http://127.0.0.1/","x")',
    "@SUM(1,2)",
    "+1-2",
    "{=1+1}",
    "<r>bold & [red]text[/red]</r>",
    "{{ 7 * 7 }} {span} $&",
]
HORIZONS = np.arange(1, 13)


def new_database(folder):
    return open_database(f"sqlite:///{folder / 'fangjia.db'}", REFIT_DAY)


def months(last, count):
    return pd.period_range(end=last, periods=count, freq="M").strftime("%Y-%m")


def add_prices(engine, city, values, last="2023-12", source="file", **columns):
    """Store one series and return its id."""
    names = {
        "city": city,
        "district": "",
        "market": "resale",
        "measure": "price",
        "unit": "yuan/m²",
    } | columns
    frame = pd.DataFrame({"month": months(last, len(values)), "value": np.array(values, float), **names})
    with writing(engine) as connection:
        store_prices(connection, Arrival(source, "file", 15, TODAY), frame)
        stored = read_series(connection)
    key = stored[["source", "city", "district", "market"]] == [
        source,
        city,
        names["district"],
        names["market"],
    ]
    return int(stored.index[key.all(axis=1) & (stored["kind"] == "price")][0])


def add_signal(engine, name, region):
    frame = pd.DataFrame(
        {"month": months("2023-12", 24), "value": 1.0, "kind": "search", "name": name, "region": region}
    )
    with writing(engine) as connection:
        store_signals(connection, Arrival("baidu", "file", 1, TODAY), frame)


def add_warning(engine, source, series_id, problem, detail, month="2023-03"):
    frame = pd.DataFrame([{"series_id": series_id, "month": month, "problem": problem, "detail": detail}])
    with writing(engine) as connection:
        replace_findings(connection, source, frame)


def forecast(
    series_id,
    origin_value,
    monthly_pct,
    origin="2023-12",
    model="recommended",
    stale=0,
    keyword="买房",
    **caveats,
):
    """A forecast that moves by the same share of its origin each month, with its scores and signals."""
    key = {"series_id": series_id, "model": model}
    path = origin_value * (1 + monthly_pct / 100 * HORIZONS)
    bands = {"lo80": path * 0.98, "hi80": path * 1.02, "lo95": path * 0.96, "hi95": path * 1.04}
    signals = {
        "kind": "search", "name": [keyword, "装修"], "region": "全国", "lag": [2, 5], "kept": [1, 0],
        "price_correlation": [0.41, -0.83], "change_correlation": [0.62, -0.07],
        "reason": ["leads the price by its change", "no stronger than chance"],
    }  # fmt: skip
    evidence = {"origins": [24], "error_with": 1.25, "error_without": 1.5, "weight": 0.3}
    tables = {
        "fits": {
            "status": ["done"],
            "reason": "",
            "origin": origin,
            "origin_value": origin_value,
            "stale": stale,
            "short_history": 0,
            "jump": 0,
            **caveats,
        },
        "forecasts": {
            "horizon": HORIZONS,
            "month": months(pd.Period(origin) + 12, 12),
            "forecast": path,
            "p_fall": 0.8 if monthly_pct < 0 else 0.2,
            "mom": 100 * path / np.r_[origin_value, path[:-1]],
            **bands,
        },
        "scores": {
            "horizon": HORIZONS,
            "origins": 24,
            "error": 0.3 * HORIZONS,
            "naive_error": 0.4 * HORIZONS,
            "coverage80": 0.75,
            "coverage95": 0.96,
        },
        "parameters": {"name": ["weight"], "value": 0.5},
    }
    if model == "recommended":
        tables |= {"features": signals, "evidence": evidence}
    return {name: pd.DataFrame(key | columns) for name, columns in tables.items()}


def skipped(series_id, reason, model="recommended"):
    fit = {"series_id": series_id, "model": model, "status": "skipped", "reason": reason}
    return {
        "fits": pd.DataFrame(
            [fit | {"origin": "2023-12", "origin_value": 1.0, "stale": 0, "short_history": 0, "jump": 0}]
        )
    }


def add_run(engine, *outcomes):
    frames = {
        name: pd.concat([outcome.get(name, pd.DataFrame()) for outcome in outcomes])
        for name in Results.__annotations__
    }
    details = {"flow": "forecast", "version": "0.1.0", "settings": "{}", "flow_run_id": "", "seed": 0}
    with writing(engine) as connection:
        run_id = begin_run(connection, started_at="2024-01-20T11:00:00+08:00", **details)
        store_results(connection, run_id, Results(**frames))
        update_run(connection, run_id, status="completed")
    return run_id


def fill_two_runs(engine):
    """Official indices and listing prices, forecast from 2023-09 and again from 2023-12."""
    index = {"source": "nbs", "measure": "mom", "unit": "index"}
    chengdu = add_prices(engine, "成都", [101] + [100] * 35, market="new", **index)
    chengdu_resale = add_prices(engine, "成都", [100] * 36, **index)
    beijing = add_prices(engine, "北京", [100] * 36, **index)
    listed = add_prices(engine, "成都", [17000] * 35 + [18000], source="anjuke")
    jinjiang = add_prices(engine, "成都", [25000] * 36, source="anjuke", district="锦江")
    lhasa = add_prices(engine, "拉萨", [9000] * 24, last="2022-12", source="anjuke")
    short = add_prices(engine, "大理", [8000], source="anjuke")
    add_signal(engine, "买房", "全国")
    add_warning(engine, "anjuke", listed, "spike", "+31% and back again")
    add_run(engine, forecast(chengdu, 101, 1, "2023-09"), forecast(listed, 17000, 0.5, "2023-09"))
    add_run(
        engine,
        forecast(chengdu, 101, 0.5),
        forecast(chengdu, 101, 0, model="naive"),
        skipped(chengdu, "too short: 36 of the 48 months needed", model="svr"),
        forecast(chengdu_resale, 100, -0.25),
        forecast(beijing, 100, -1),
        forecast(listed, 18000, -0.5),
        forecast(jinjiang, 25000, 0.1),
        forecast(lhasa, 9000, 2, "2022-12", stale=1),
        skipped(short, "too short: 1 of the 2 months needed"),
    )
    return engine


def fill_hostile(engine):
    """Each hostile name as a city, a unit, a keyword, a model and a reason."""
    outcomes = []
    for name in HOSTILE_NAMES:
        series_id = add_prices(engine, name, [100] * 12, unit=name)
        outcomes += [
            forecast(series_id, 100, 1, keyword=name),
            forecast(series_id, 100, 0, model=name),
            skipped(series_id, name, model="svr"),
        ]
    add_run(engine, *outcomes)
    return engine
