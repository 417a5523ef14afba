"""What the report reads, a few series at a time so that memory stays flat."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, bindparam, text

from storage.views import COUNTED_FITS

Rows = list[Row[*tuple[Any, ...]]]
# A series or a group, with its rows of every part.
Stored = tuple[Row[Any], dict[str, Rows]]

SERIES_AT_ONCE = 200
PAST_MONTHS = 12
SCORED = "horizon IN (1, 3, 6, 12, 24, 36)"
CYCLE = "peak_month, from_peak_pct, months_falling, back_to_month, p_low_past"
REVISION = """
    previous_origin, month, forecast_before, forecast_now, change_pct, surprise_pct, outlook_pct,
    from_backtest"""

NEWEST_RUN = "SELECT id, started_at, version FROM runs WHERE id = (SELECT MAX(run_id) FROM latest_runs)"
SERIES = """
    SELECT s.id, s.source, s.city, s.district, s.market, s.unit,
           t.run_id, t.origin, t.origin_value, t.stale, t.caveat,
           (SELECT MAX(e.origin) FROM fits e
            WHERE e.series_id = s.id AND e.model = 'recommended' AND e.status = 'done'
              AND e.run_id < t.run_id) AS previous_origin,
           (SELECT e.reason FROM fits e WHERE e.series_id = s.id AND e.model = 'recommended'
            ORDER BY e.run_id DESC LIMIT 1) AS reason
    FROM series s LEFT JOIN latest_fits t ON t.series_id = s.id
    WHERE s.kind = 'price' AND s.withdrawn_with = 0 ORDER BY t.run_id, t.origin, s.id"""

# Each begins with the series' id. `run` made the current forecast of all the series in `ids`.
SERIES_PARTS = {
    "prices": "SELECT series_id, month, value, chain FROM prices WHERE series_id IN :ids AND provisional = 0",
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
    "past": f"""
        SELECT t.series_id, t.origin, t.origin_value, f.forecast
        FROM ({COUNTED_FITS}) t CROSS JOIN forecasts f
        WHERE t.model = 'recommended' AND t.origin >= :since AND t.run_id < :run
          AND f.run_id = t.run_id AND f.series_id = t.series_id AND f.model = t.model
          AND f.horizon <= {PAST_MONTHS}
        ORDER BY t.series_id, t.origin, f.horizon""",
    # Each run replaces the scores, so they may be of a later run whose newest month was withdrawn.
    "scores": f"""
        SELECT series_id, model, horizon, origins, error, naive_error, coverage80 FROM scores
        WHERE run_id >= :run AND series_id IN :ids AND {SCORED} ORDER BY series_id, model, horizon""",
    "record": f"""
        SELECT series_id, model, horizon, forecasts, mape, naive_mape, CAST(coverage80 AS DOUBLE PRECISION)
        FROM track_record WHERE series_id IN :ids AND model = 'recommended' AND {SCORED}
        ORDER BY series_id, horizon""",
    "signals": """
        SELECT series_id, kept, name, region, kind, lag, price_correlation, change_correlation, reason
        FROM features WHERE run_id = :run AND series_id IN :ids AND model = 'recommended'
        ORDER BY series_id, kept DESC, ABS(change_correlation) DESC NULLS LAST, name""",
    "evidence": """
        SELECT series_id, origins, error_with, error_without, weight FROM evidence
        WHERE run_id = :run AND series_id IN :ids AND model = 'recommended' AND error_with IS NOT NULL""",
    "warnings": """
        SELECT series_id, month, problem, detail FROM findings
        WHERE series_id IN :ids ORDER BY series_id, month DESC, problem""",
    "cycle": f"SELECT series_id, {CYCLE} FROM market_cycle WHERE series_id IN :ids",
    "revision": f"SELECT series_id, {REVISION} FROM forecast_changes WHERE series_id IN :ids",
}

GROUPS = """
    SELECT group_id AS id, source, group_name, market, origin, origin_value, series, stale, caveat
    FROM latest_group_fits WHERE series > 1 OR group_name <> 'all'
    ORDER BY group_name NOT IN ('all', 'tier1', 'tier2', 'tier3'), group_name, market"""

# Each begins with the group's id.
GROUP_PARTS = {
    "history": "SELECT group_id, month, level, rising FROM group_history WHERE group_id IN :ids",
    "fan": """
        SELECT group_id, change_pct, change_lo80, change_hi80, change_lo95, change_hi95, p_fall,
               rising, rising_lo80, rising_hi80, higher, higher_lo80, higher_hi80
        FROM group_forecasts WHERE group_id IN :ids ORDER BY group_id, horizon""",
    "scores": f"""
        SELECT group_id, 'recommended', horizon, origins, error, naive_error, coverage80 FROM group_scores
        WHERE group_id IN :ids AND {SCORED} ORDER BY group_id, horizon""",
    "record": f"""
        SELECT group_id, 'recommended', horizon, forecasts, mape, naive_mape,
               CAST(coverage80 AS DOUBLE PRECISION)
        FROM group_track_record WHERE group_id IN :ids AND {SCORED} ORDER BY group_id, horizon""",
    "cycle": f"SELECT group_id, {CYCLE} FROM market_cycle WHERE group_id IN :ids",
    "revision": f"SELECT group_id, {REVISION} FROM forecast_changes WHERE group_id IN :ids",
}


def newest_run(connection: Connection) -> Row[Any] | None:
    return connection.execute(text(NEWEST_RUN)).first()


def stored_series(connection: Connection) -> Iterator[Stored]:
    for run_id, group in groupby(connection.execute(text(SERIES)).all(), key=lambda series: series.run_id):
        of_run = list(group)
        for start in range(0, len(of_run), SERIES_AT_ONCE):
            some = of_run[start : start + SERIES_AT_ONCE]
            since = str(np.datetime64(some[0].origin, "M") - PAST_MONTHS)
            yield from _with_parts(connection, some, SERIES_PARTS, run=run_id or 0, since=since)


def stored_groups(connection: Connection) -> Iterator[Stored]:
    return _with_parts(connection, connection.execute(text(GROUPS)).all(), GROUP_PARTS)


def _with_parts(
    connection: Connection, owners: Sequence[Row[Any]], queries: Mapping[str, str], **values: object
) -> Iterator[Stored]:
    values["ids"] = [owner.id for owner in owners]
    parts = {name: _by_owner(connection, query, values) for name, query in queries.items()}
    for owner in owners:
        yield owner, {name: rows[owner.id] for name, rows in parts.items()}


def _by_owner(connection: Connection, query: str, values: Mapping[str, object]) -> dict[int, Rows]:
    grouped = defaultdict(list)
    for row in connection.execute(text(query).bindparams(bindparam("ids", expanding=True)), values).all():
        grouped[row[0]].append(row)
    return grouped
