"""Keeps what follows from the figures in step with them: index levels, marks and the track record."""

from collections.abc import Collection
from datetime import date
from itertools import islice

import pandas as pd
from sqlalchemy import Connection, bindparam, delete, exists, select, text

from storage.figures.chain import chained_levels
from storage.figures.history import known_by
from storage.figures.inputs import recheck_inputs
from storage.frames import insert_frame
from storage.schema import CHANGES, fits, levels, observations, records, series
from storage.views import ACTUAL, COUNTED_FITS

SERIES_AT_ONCE = 500

# Adds the forecasts for the months from :since on to the records of some series.
COUNT_RECORDS = f"""
    INSERT INTO records AS r
        (series_id, model, horizon, forecasts, mape, naive_mape, inside80, inside95, through)
    WITH due AS MATERIALIZED (
        SELECT t.series_id, t.model, t.origin_value, f.horizon, f.month, f.forecast,
               f.lo80, f.hi80, f.lo95, f.hi95, {ACTUAL} AS actual
        FROM ({COUNTED_FITS}) t CROSS JOIN forecasts f
        WHERE f.run_id = t.run_id AND f.series_id = t.series_id AND f.model = t.model AND f.month >= :since)
    SELECT series_id, model, horizon, COUNT(*),
           100 * AVG(ABS(forecast / actual - 1)), 100 * AVG(ABS(origin_value / actual - 1)),
           COUNT(*) FILTER (WHERE actual BETWEEN lo80 AND hi80),
           COUNT(*) FILTER (WHERE actual BETWEEN lo95 AND hi95), MAX(month)
    FROM due WHERE actual IS NOT NULL GROUP BY series_id, model, horizon
    ON CONFLICT (series_id, model, horizon) DO UPDATE SET
        mape = (r.mape * r.forecasts + excluded.mape * excluded.forecasts)
               / (r.forecasts + excluded.forecasts),
        naive_mape = (r.naive_mape * r.forecasts + excluded.naive_mape * excluded.forecasts)
                     / (r.forecasts + excluded.forecasts),
        forecasts = r.forecasts + excluded.forecasts, through = excluded.through,
        inside80 = r.inside80 + excluded.inside80, inside95 = r.inside95 + excluded.inside95"""


def follow_changes(connection: Connection, changed: pd.DataFrame, mistaken: bool) -> None:
    """`changed` has the `series_id`, `measure` and `month` of the final figures that came, went or moved."""
    _rebuild_levels(connection, changed.loc[changed["measure"].isin(CHANGES), "series_id"].unique())
    afresh = recheck_inputs(connection, changed, mistaken)
    priced = changed[changed["measure"] != "signal"]
    if len(priced):
        # Where only new months came, as they do month after month, what is counted already stands.
        since, ids = min(priced["month"].unique()), set(priced["series_id"].unique().tolist())
        afresh |= ids & set(connection.scalars(select(records.c.series_id).where(records.c.through >= since)))
        count_records(connection, ids - afresh, since)
    count_records(connection, afresh)


def count_records(connection: Connection, series_ids: Collection[int], since: str = "") -> None:
    """Score these series' forecasts from a month on, or all afresh."""
    statement = text(COUNT_RECORDS).bindparams(bindparam("ids", expanding=True))
    fitted = select(series.c.id).where(exists().where(fits.c.series_id == series.c.id))
    waiting = iter(set(connection.scalars(fitted)).intersection(series_ids) if series_ids else ())
    while ids := list(islice(waiting, SERIES_AT_ONCE)):
        connection.execute(delete(records).where(records.c.series_id.in_(ids), records.c.through >= since))
        connection.execute(statement, {"ids": ids, "since": since})


def _rebuild_levels(connection: Connection, series_ids: Collection[int]) -> None:
    if not len(series_ids):
        return
    first, last = int(min(series_ids)), int(max(series_ids))
    connection.execute(delete(levels).where(levels.c.series_id.between(first, last)))
    figures = known_by(connection, date.max, observations.c.series_id.between(first, last))
    priced = figures.loc[figures["measure"] == "price", "series_id"]
    figures = figures[figures["measure"].isin(CHANGES) & ~figures["provisional"]]
    figures = figures[~figures["series_id"].isin(priced)]
    if len(figures):
        insert_frame(connection, levels, chained_levels(figures))
