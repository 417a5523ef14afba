from datetime import date

import pandas as pd
from sqlalchemy import text

from storage.database import reading, writing
from storage.figures.imports import begin_import
from storage.figures.revisions import Arrival, store_prices, store_signals
from storage.results import Results, store_results
from storage.runs import begin_run

TODAY = date(2024, 6, 20)
NOW = "2024-06-20T10:00:00+08:00"


def query(engine, sql):
    with reading(engine) as connection:
        return [tuple(row) for row in connection.execute(text(sql))]


def prices(values, measure="price", **columns):
    names = {
        "city": "成都",
        "district": "",
        "market": "",
        "unit": "yuan/m²" if measure == "price" else "index",
    }
    return pd.DataFrame(
        {"month": list(values), "value": list(values.values()), "measure": measure, **names, **columns}
    )


def signals(values, **columns):
    names = {"kind": "indicator", "name": "m2", "region": "全国"}
    return pd.DataFrame({"month": list(values), "value": list(values.values()), **names, **columns})


def store(engine, frame, source="site", route="page", lag_days=15, today=TODAY, file=None, **circumstances):
    with writing(engine) as connection:
        import_id = file and begin_import(connection, file, NOW)
        arrival = Arrival(source, route, lag_days, today, import_id, **circumstances)
        return (store_signals if "kind" in frame else store_prices)(connection, arrival, frame)


def start_run(connection):
    return begin_run(
        connection, flow="forecast", flow_run_id="", started_at=NOW, version="0", seed=0, settings="{}"
    )


def results(origin, origin_value, forecasts, series_id=1):
    key = {"series_id": series_id, "model": "recommended"}
    fit = {**key, "status": "done", "reason": "", "origin": origin, "origin_value": origin_value, "stale": 0}
    rows = [
        {**key, "horizon": horizon, "month": month, "forecast": value, "p_fall": 0.5, "mom": 100.0}
        | {"lo80": value * 0.99, "hi80": value * 1.01, "lo95": value * 0.9, "hi95": value * 1.1}
        for horizon, (month, value) in enumerate(forecasts.items(), start=1)
    ]
    score = {**key, "horizon": 1, "origins": 24, "error": 1.0, "naive_error": 2.0}
    return Results(pd.DataFrame([fit]), pd.DataFrame(rows), pd.DataFrame([score]), *[pd.DataFrame()] * 3)


def store_forecast(engine, *arguments):
    with writing(engine) as connection:
        store_results(connection, start_run(connection), results(*arguments))
