"""The one reader of observations: what was known on a date."""

from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, select

from storage.frames import read_frame
from storage.schema import levels, observations, series

STANDING = series.c.withdrawn_with == 0
OBSERVATION_KEY = ["series_id", "measure", "month"]


def as_dates(texts: pd.Series, unit: str) -> NDArray[np.datetime64]:
    """Months (unit M) or days (unit D) from text, parsing each distinct value once."""
    codes, distinct = pd.factorize(texts, use_na_sentinel=False)
    parsed = np.array(pd.Series(distinct, dtype=object).fillna("NaT"), dtype=f"datetime64[{unit}]")
    return parsed[codes]


def known_by(connection: Connection, day: date, *where: ColumnElement[bool]) -> pd.DataFrame:
    """The newest revision of each figure that was known on a day.

    `first_known` is the day on which its first final value came out.
    """
    query = select(observations).where(observations.c.known_on <= day.isoformat(), *where)
    rows = read_frame(connection, query.order_by(*observations.primary_key))
    rows = rows.astype(
        {"series_id": int, "batch_id": int, "value": float, "provisional": bool, "samples": float}
    )
    rows["known_on"] = as_dates(rows["known_on"], "D")
    final_days = rows["known_on"].mask(rows["provisional"])
    rows["first_known"] = final_days.groupby([rows[name] for name in OBSERVATION_KEY]).transform("min")
    return rows.drop_duplicates(OBSERVATION_KEY, keep="last")


def read_series(connection: Connection, *where: ColumnElement[bool]) -> pd.DataFrame:
    """The series, by id."""
    return read_frame(connection, select(series).where(STANDING, *where)).astype({"id": int}).set_index("id")


def price_sources(connection: Connection) -> list[str]:
    query = select(series.c.source).where(STANDING, series.c.kind == "price").distinct()
    return sorted(connection.scalars(query))


def final_figures(connection: Connection, day: date, *where: ColumnElement[bool]) -> pd.DataFrame:
    """What was known on a day about the series that match, without unfinished months."""
    rows = known_by(connection, day, observations.c.series_id.in_(select(series.c.id).where(*where)))
    return rows[~rows["provisional"]]


def price_levels(connection: Connection, figures: pd.DataFrame) -> pd.DataFrame:
    """The prices among some figures, and the level of each index along its newest chain."""
    changes = figures[figures["measure"] != "price"]
    prices = figures.loc[figures["measure"] == "price", ["series_id", "month", "value", "first_known"]]
    if changes.empty:
        return prices
    ids = changes["series_id"]
    chained = read_frame(
        connection, select(levels).where(levels.c.series_id.between(int(ids.min()), int(ids.max())))
    )
    published = changes.groupby(["series_id", "month"], as_index=False)[["first_known"]].min()
    chained = chained.astype({"series_id": int}).merge(published).sort_values(["series_id", "month"])
    newest = chained["chain"] == chained.groupby("series_id")["chain"].transform("last")
    return pd.concat([prices, chained.loc[newest, list(prices)]], ignore_index=True)
