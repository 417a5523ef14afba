"""Turns an index published as monthly and yearly changes into levels."""

from collections.abc import Collection, Iterator
from datetime import date
from itertools import groupby

import numpy as np
import pandas as pd
from sqlalchemy import Connection, delete

from storage.frames import insert_frame
from storage.history import as_dates, known_by
from storage.schema import levels, observations


def chain(months: list[int], mom: list[float], yoy: list[float]) -> Iterator[tuple[int, float, int]]:
    """Yield month, level and the first month of its chain, from 100 in the month before that.

    A missing month is bridged from the yearly figure. Where there is none, a new chain begins.
    """
    level: dict[int, float] = {}
    start = 0
    for month, monthly, yearly in zip(months, mom, yoy, strict=True):
        if monthly > 0 and month - 1 in level:
            level[month] = level[month - 1] * monthly / 100
        elif yearly > 0 and month - 12 in level:
            level[month] = level[month - 12] * yearly / 100
        elif monthly > 0:
            level, start = {month - 1: 100.0, month: monthly}, month
        else:
            continue
        yield month, level[month], start


def rebuild_levels(connection: Connection, series_ids: Collection[int]) -> None:
    if not series_ids:
        return
    first, last = min(series_ids), max(series_ids)
    figures = known_by(connection, date.max, observations.c.series_id.between(first, last))
    priced = figures.loc[figures["measure"] == "price", "series_id"]
    changes = figures[figures["measure"].isin(["mom", "yoy"]) & ~figures["provisional"]]
    changes = changes[~changes["series_id"].isin(priced)]
    changes = changes.assign(month=as_dates(changes["month"], "M").astype(int))
    wide = changes.pivot(index=["series_id", "month"], columns="measure", values="value")
    records = wide.reindex(columns=["mom", "yoy"]).reset_index().itertuples(index=False, name=None)
    rows = [
        (series_id, *link)
        for series_id, group in groupby(records, key=lambda record: record[0])
        for link in chain(*map(list, list(zip(*group, strict=True))[1:]))
    ]
    chained = pd.DataFrame(rows, columns=["series_id", "month", "value", "chain"])
    for name in ("month", "chain"):
        chained[name] = np.array(chained[name].tolist(), dtype="datetime64[M]").astype(str)
    connection.execute(delete(levels).where(levels.c.series_id.between(first, last)))
    insert_frame(connection, levels, chained)
