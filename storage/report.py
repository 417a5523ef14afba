"""What the report reads, a few series at a time so that memory stays flat."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Row, bindparam, text

Rows = list[Row[*tuple[Any, ...]]]

SERIES_AT_ONCE = 200
SCORED = "horizon IN (1, 3, 6, 12)"

NEWEST_RUN = "SELECT id, started_at, version FROM runs WHERE id = (SELECT MAX(run_id) FROM latest_runs)"
SERIES = """
    SELECT s.id, s.source, s.city, s.district, s.market, s.unit, r.run_id
    FROM series s JOIN latest_runs r ON r.series_id = s.id
    WHERE s.withdrawn_with = 0 ORDER BY r.run_id, s.id"""

# Each begins with the series' id. `run` made the current forecast of all the series in `ids`.
PARTS = {
    "prices": "SELECT series_id, month, value, chain FROM prices WHERE series_id IN :ids AND provisional = 0",
    "fits": """
        SELECT series_id, run_id, origin, origin_value, stale, status, reason FROM fits
        WHERE series_id IN :ids AND model = 'recommended' ORDER BY series_id, run_id""",
    "earlier": """
        SELECT series_id, run_id, forecast FROM forecast_history
        WHERE series_id IN :ids AND model = 'recommended' AND run_id <> :run
        ORDER BY series_id, run_id, horizon""",
    "fan": """
        SELECT series_id, forecast, lo80, hi80, lo95, hi95, p_fall FROM forecasts
        WHERE run_id = :run AND series_id IN :ids AND model = 'recommended' ORDER BY series_id, horizon""",
    "models": """
        SELECT series_id, model, forecast FROM forecasts
        WHERE run_id = :run AND series_id IN :ids AND model <> 'recommended'
        ORDER BY series_id, model, horizon""",
    "unfitted": """
        SELECT series_id, model, reason FROM fits
        WHERE run_id = :run AND series_id IN :ids AND status <> 'done'""",
    "scores": f"""
        SELECT series_id, model, horizon, origins, error, naive_error, coverage80 FROM scores
        WHERE run_id = :run AND series_id IN :ids AND {SCORED} ORDER BY series_id, model, horizon""",
    "record": f"""
        SELECT series_id, model, horizon, forecasts, mape, naive_mape, CAST(coverage80 AS DOUBLE PRECISION)
        FROM track_record WHERE series_id IN :ids AND model = 'recommended' AND {SCORED}
        ORDER BY series_id, horizon""",
    "signals": """
        SELECT series_id, kept, name, region, kind, lag, price_correlation, change_correlation, reason
        FROM features WHERE run_id = :run AND series_id IN :ids
        ORDER BY series_id, kept DESC, ABS(change_correlation) DESC NULLS LAST, name""",
    "evidence": """
        SELECT series_id, origins, error_with, error_without, weight FROM evidence
        WHERE run_id = :run AND series_id IN :ids AND error_with IS NOT NULL""",
    "warnings": """
        SELECT series_id, month, problem, detail FROM findings
        WHERE series_id IN :ids ORDER BY series_id, month DESC, problem""",
}


def newest_run(connection: Connection) -> Row[Any] | None:
    return connection.execute(text(NEWEST_RUN)).first()


def stored_series(connection: Connection) -> Iterator[tuple[Row[Any], dict[str, Rows]]]:
    """Each price series, with its rows of every part."""
    for run_id, group in groupby(connection.execute(text(SERIES)).all(), key=lambda series: series.run_id):
        of_run = list(group)
        for start in range(0, len(of_run), SERIES_AT_ONCE):
            some = of_run[start : start + SERIES_AT_ONCE]
            values = {"run": run_id or 0, "ids": [series.id for series in some]}
            parts = {name: _by_series(connection, query, values) for name, query in PARTS.items()}
            for series in some:
                yield series, {name: rows[series.id] for name, rows in parts.items()}


def _by_series(connection: Connection, query: str, values: dict[str, Any]) -> dict[int, Rows]:
    grouped = defaultdict(list)
    for row in connection.execute(text(query).bindparams(bindparam("ids", expanding=True)), values).all():
        grouped[row[0]].append(row)
    return grouped
