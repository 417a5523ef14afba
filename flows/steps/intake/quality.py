"""Quality checks on stored figures. They warn; what was published stays as it is."""

from datetime import date

import pandas as pd
from sqlalchemy import Connection, Engine

from flows.steps.assembly import assemble, trailing
from flows.steps.panels import series_ids, split_into_panels
from models.panel import Ints, Panel, month_names
from models.preprocessing.cleaning import findings
from storage.database import writing
from storage.figures.dates import month_numbers
from storage.figures.history import OBSERVATION_KEY, final_prices
from storage.results import has_more_figures, replace_findings
from storage.runs import unchecked_sources

COLUMNS = ["series_id", "month", "problem", "detail"]
THIN_SAMPLE = 30
# So many figures are checked in about half a second.
QUICKLY_CHECKED = 60_000
# Twelve monthly figures rounded to 0.1 can drift from the yearly one by 0.6 points, and that one by 0.05.
YEARLY_TOLERANCE = 1.0


def check_quality(engine: Engine) -> None:
    with writing(engine) as connection:
        check_changed_sources(connection)


def check_changed_sources(connection: Connection) -> None:
    """Check every source whose figures have changed since its last check."""
    for source in unchecked_sources(connection):
        _check(connection, source)


def check_small_sources(connection: Connection) -> None:
    """The same for a command that somebody waits for. A large source is left to the next run."""
    for source in unchecked_sources(connection):
        if not has_more_figures(connection, source, QUICKLY_CHECKED):
            _check(connection, source)


def _check(connection: Connection, source: str) -> None:
    figures = final_prices(connection, date.max, source).drop_duplicates(OBSERVATION_KEY, keep="last")
    parts = [part for _, prices in split_into_panels(connection, source, figures) for part in _checks(prices)]
    found = pd.concat([pd.DataFrame(columns=COLUMNS), *(part[COLUMNS] for part in parts)])
    replace_findings(connection, source, found.drop_duplicates(COLUMNS[:3]))


def _checks(prices: pd.DataFrame) -> list[pd.DataFrame]:
    assembly = assemble(prices)
    if assembly is None:
        return [_without_level(prices)]
    panel = assembly.panel
    ids = series_ids(prices, panel)
    return [
        _odd_months(panel, ids),
        _stale_series(panel, ids),
        _thin_samples(prices),
        _yearly_mismatches(panel, ids, prices[prices["measure"] == "yoy"]),
        _without_level(prices[~prices["series_id"].isin(ids)]),
    ]


def _odd_months(panel: Panel, ids: Ints) -> pd.DataFrame:
    odd = findings(panel)
    rows = odd["series"].to_numpy(dtype=int)
    return odd.assign(series_id=ids[rows], month=month_names(odd["month"]), problem=odd["check"])


def _stale_series(panel: Panel, ids: Ints) -> pd.DataFrame:
    newest = month_names(panel.last_months).tolist()
    return pd.DataFrame({"series_id": ids, "month": newest, "problem": "stale"})[trailing(panel)].assign(
        detail=f"ends here, while others of its source go on to {max(newest)}"
    )


def _thin_samples(figures: pd.DataFrame) -> pd.DataFrame:
    thin = figures[figures["samples"] < THIN_SAMPLE]
    return thin.assign(problem="thin sample", detail=[f"{count:.0f} listings" for count in thin["samples"]])


def _yearly_mismatches(panel: Panel, ids: Ints, yearly: pd.DataFrame) -> pd.DataFrame:
    """Yearly figures that the chained monthly ones contradict."""
    rows = pd.Index(ids).get_indexer(pd.Index(yearly["series_id"]))
    columns = month_numbers(yearly["month"]) - panel.first_month
    comparable = (rows >= 0) & (columns >= 12) & (columns < panel.prices.shape[1])
    row, column = rows[comparable], columns[comparable]
    chained = 100 * panel.prices[row, column] / panel.prices[row, column - 12]
    compared = yearly[comparable].assign(chained=chained)
    apart: pd.DataFrame = compared[(compared["chained"] - compared["value"]).abs() > YEARLY_TOLERANCE]
    details = [
        f"monthly changes chain to {a.chained:.1f}; published {a.value:.1f}" for a in apart.itertuples()
    ]
    return apart.assign(problem="yearly mismatch", detail=details)


def _without_level(figures: pd.DataFrame) -> pd.DataFrame:
    newest = figures.drop_duplicates("series_id", keep="last")
    return newest.assign(problem="no level", detail="yearly figures alone give no level to forecast")
