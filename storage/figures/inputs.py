"""What each stored forecast was made from, and whether that still stands.

A run records a checksum of every series that a panel used, up to the last month that it used. Whatever
changes figures checks them again in the same transaction, so a change that is undone leaves no mark.
"""

from collections.abc import Collection
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select, update

from storage.figures.dates import month_numbers
from storage.figures.history import OBSERVATION_KEY, known_by
from storage.frames import read_frame
from storage.schema import INTACT, RETRACTED, REVISED, fits, inputs, observations

# More than there are months with a four-digit year, so that a series and a month fit in one integer.
MONTHS_PER_SERIES = 2**20


def checksums(figures: pd.DataFrame, used: pd.DataFrame) -> NDArray[np.int64]:
    """For each `series_id` of `used`, a sum of the hashes of its newest figures up to the month `through`."""
    newest = figures.drop_duplicates(OBSERVATION_KEY, keep="last")
    hashes = pd.util.hash_pandas_object(newest[["measure", "month", "value"]], index=False).to_numpy()
    places = newest["series_id"].to_numpy() * MONTHS_PER_SERIES + month_numbers(newest["month"])
    order = places.argsort()
    # The sums wrap around, which leaves their differences right.
    sums = np.r_[0, hashes[order].view(np.int64).cumsum()]
    epoch = used["series_id"].to_numpy() * MONTHS_PER_SERIES
    first = np.searchsorted(places[order], epoch - MONTHS_PER_SERIES // 2)
    last = np.searchsorted(places[order], epoch + month_numbers(used["through"]), side="right")
    return np.asarray(sums[last] - sums[first])


def recheck_inputs(
    connection: Connection, changed: pd.DataFrame, mistaken: bool, only_run: int | None = None
) -> set[int]:
    """Mark the forecasts whose inputs are no longer what is stored, and clear those whose are again.

    `changed` has the `series_id` and `month` of figures that may differ now. If they were `mistaken`,
    forecasts from them leave the track record. Returns the series whose record must be counted again.
    """
    if changed.empty:
        return set()
    since = (
        pd.Series(month_numbers(changed["month"]), name="since")
        .groupby(changed["series_id"].to_numpy())
        .min()
    )
    first, last, earliest = int(since.index.min()), int(since.index.max()), min(changed["month"].unique())
    maybe = select(inputs).where(inputs.c.series_id.between(first, last), inputs.c.through >= earliest)
    used = read_frame(connection, maybe if only_run is None else maybe.filter_by(run_id=only_run))
    used = used.join(since, on="series_id", how="inner")
    used = used[month_numbers(used["through"]) >= used["since"]]
    if used.empty:
        return set()

    figures = known_by(connection, date.max, observations.c.series_id.between(first, last))
    intact = checksums(figures[~figures["provisional"]], used) == used["checksum"]
    states = np.where(intact, INTACT, np.maximum(used["state"], RETRACTED if mistaken else REVISED))
    _set_states(connection, used.assign(state=states)[states != used["state"]])
    recounted = used[(states == RETRACTED) != (used["state"] == RETRACTED)]
    return _series_forecast_in(connection, set(recounted["run_id"].tolist()))


def _set_states(connection: Connection, rows: pd.DataFrame) -> None:
    if len(rows):
        by_key = update(inputs).where(*(key == bindparam(f"its_{key.name}") for key in inputs.primary_key))
        values = rows[inputs.primary_key.columns.keys()].add_prefix("its_").assign(state=rows["state"])
        connection.execute(by_key, values.to_dict("records"))  # type: ignore[arg-type]


def _series_forecast_in(connection: Connection, run_ids: Collection[int]) -> set[int]:
    if not run_ids:
        return set()
    return set(connection.scalars(select(fits.c.series_id).where(fits.c.run_id.in_(run_ids)).distinct()))
