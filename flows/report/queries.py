"""What the report reads, a few series at a time so that memory stays flat."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Row, text

Rows = list[Row[Any]]

SERIES_AT_ONCE = 200
HORIZONS = "(1, 3, 6, 12)"

SERIES = """
    SELECT s.id, s.source, s.city, s.district, s.market, s.unit, r.run_id
    FROM series s JOIN latest_runs r ON r.series_id = s.id
    WHERE s.withdrawn_with = 0 ORDER BY s.id"""

NEWEST_RUN = "SELECT id, started_at, version FROM runs WHERE id = (SELECT MAX(run_id) FROM latest_runs)"


def _of_latest_run(table: str, columns: str, rest: str = "") -> str:
    return f"""
        SELECT r.series_id, {columns} FROM latest_runs r
        JOIN {table} x ON x.series_id = r.series_id AND x.run_id = r.run_id
        WHERE r.series_id BETWEEN :first AND :last {rest}"""


# Each begins with the series' id.
PARTS = {
    "prices": """
        SELECT series_id, month, value, chain FROM prices
        WHERE series_id BETWEEN :first AND :last AND provisional = 0""",
    "recommended": """
        SELECT t.series_id, t.run_id, t.origin, t.origin_value, t.stale, t.status, t.reason
        FROM fits t WHERE t.series_id BETWEEN :first AND :last AND t.model = 'recommended'
        ORDER BY t.series_id, t.run_id""",
    "paths": """
        SELECT t.series_id, t.run_id, f.forecast FROM fits t
        JOIN forecasts f ON f.run_id = t.run_id AND f.series_id = t.series_id AND f.model = t.model
        WHERE t.series_id BETWEEN :first AND :last AND t.model = 'recommended'
        ORDER BY t.series_id, t.run_id, f.horizon""",
    "fan": _of_latest_run(
        "forecasts",
        "forecast, lo80, hi80, lo95, hi95, p_fall",
        "AND model = 'recommended' ORDER BY r.series_id, horizon",
    ),
    "models": _of_latest_run(
        "forecasts", "model, forecast", "AND model <> 'recommended' ORDER BY r.series_id, model, horizon"
    ),
    "unfitted": _of_latest_run("fits", "model, reason", "AND status <> 'done'"),
    "scores": _of_latest_run(
        "scores", "model, horizon, origins AS count, error, naive_error AS naive, coverage80 AS coverage", f"AND horizon IN {HORIZONS}"
    ),
    "signals": _of_latest_run(
        "features", "name, region, kind, lag, price_correlation AS price_r, change_correlation AS change_r, kept, reason"
    ),
    "evidence": _of_latest_run("evidence", "origins, error_with, error_without, weight"),
    "record": f"""
        SELECT series_id, horizon, forecasts AS count, mape AS error, naive_mape AS naive,
               CAST(coverage80 AS DOUBLE PRECISION) AS coverage
        FROM track_record
        WHERE series_id BETWEEN :first AND :last AND model = 'recommended' AND horizon IN {HORIZONS}""",
    "warnings": """
        SELECT series_id, month, problem, detail FROM findings
        WHERE series_id BETWEEN :first AND :last ORDER BY series_id, month, problem""",
}


def stored_series(connection: Connection) -> Iterator[tuple[Row[Any], dict[str, Rows]]]:
    """Each price series, with its rows of every part."""
    everything = connection.execute(text(SERIES)).all()
    for start in range(0, len(everything), SERIES_AT_ONCE):
        some = everything[start : start + SERIES_AT_ONCE]
        parts = {name: _by_series(connection, query, some) for name, query in PARTS.items()}
        for series in some:
            yield series, {name: rows[series.id] for name, rows in parts.items()}


def _by_series(connection: Connection, query: str, some: Sequence[Row[Any]]) -> dict[int, Rows]:
    grouped = defaultdict(list)
    for row in connection.execute(text(query), {"first": some[0].id, "last": some[-1].id}).all():
        grouped[row[0]].append(row)
    return grouped
