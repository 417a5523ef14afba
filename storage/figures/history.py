"""The one reader of observations: what was known on a day, of every measure."""

from datetime import date

import pandas as pd
from sqlalchemy import ColumnElement, Connection, exists, select

from storage.figures.dates import as_dates
from storage.frames import read_frame
from storage.schema import observations, series

STANDING = series.c.withdrawn_with == 0
OBSERVATION_KEY = ["series_id", "measure", "month"]


def revisions_known_by(connection: Connection, day: date, *where: ColumnElement[bool]) -> pd.DataFrame:
    """Every revision that was known on a day, each figure's in the order in which they came."""
    query = select(observations).where(observations.c.known_on <= day.isoformat(), *where)
    rows = read_frame(connection, query.order_by(*observations.primary_key))
    types = {"series_id": int, "batch_id": int, "value": float, "provisional": bool, "samples": float}
    return rows.astype(types).assign(known_on=as_dates(rows["known_on"], "D"))


def known_by(connection: Connection, day: date, *where: ColumnElement[bool]) -> pd.DataFrame:
    """The newest revision of each figure that was known on a day."""
    later = observations.alias()
    superseded = exists().where(
        *(later.c[name] == observations.c[name] for name in OBSERVATION_KEY),
        later.c.batch_id > observations.c.batch_id,
        later.c.known_on <= day.isoformat(),
    )
    return revisions_known_by(connection, day, ~superseded, *where)


def read_series(connection: Connection, *where: ColumnElement[bool]) -> pd.DataFrame:
    """The series, by id."""
    return read_frame(connection, select(series).where(STANDING, *where)).astype({"id": int}).set_index("id")


def price_sources(connection: Connection) -> list[str]:
    query = select(series.c.source).where(STANDING, series.c.kind == "price").distinct()
    return sorted(connection.scalars(query))


def final_prices(connection: Connection, day: date, source: str) -> pd.DataFrame:
    """Every revision of a source's finished months that was known on a day, with its series' names."""
    return _final_figures(connection, day, series.c.kind == "price", series.c.source == source)


def final_signals(connection: Connection, day: date, regions: set[str]) -> pd.DataFrame:
    """The same for the signals of some regions."""
    figures = _final_figures(connection, day, series.c.kind != "price", series.c.city.in_(regions))
    return figures.rename(columns={"city": "region"})


def _final_figures(connection: Connection, day: date, *where: ColumnElement[bool]) -> pd.DataFrame:
    matching = observations.c.series_id.in_(select(series.c.id).where(*where))
    figures = revisions_known_by(connection, day, matching, observations.c.provisional == 0)
    names = read_series(connection, *where).drop(columns="withdrawn_with").astype("category")
    return figures.join(names, on="series_id")
