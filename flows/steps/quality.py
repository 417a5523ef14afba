"""Quality checks on stored figures. They warn; what was published stays as it is."""

from datetime import date

import numpy as np
import pandas as pd
from sqlalchemy import Connection, Engine

from flows.steps.panels import StoredPanel, month_names, panel_of, prices_of
from models.preprocessing.cleaning import findings
from storage.database import reading, writing
from storage.history import as_dates, final_figures, price_levels
from storage.results import newest_batch, replace_findings, unchecked_sources

COLUMNS = ["series_id", "month", "problem", "detail"]
THIN_SAMPLE = 30
# Twelve monthly figures rounded to 0.1 can drift from the yearly one by 0.6 points, and that one by 0.05.
YEARLY_TOLERANCE = 1.0


def check_quality(engine: Engine, today: date) -> None:
    """Check every source whose figures have changed since its last check."""
    with reading(engine) as connection:
        batch_id = newest_batch(connection)
        found = {source: _findings(connection, source, today) for source in unchecked_sources(connection)}
    for source, frame in found.items():
        with writing(engine) as connection:
            replace_findings(connection, source, frame, batch_id)


def _findings(connection: Connection, source: str, today: date) -> pd.DataFrame:
    figures = final_figures(connection, today, prices_of(source))
    stored = panel_of(connection, source, price_levels(connection, figures))
    if stored is None:
        return pd.DataFrame(columns=COLUMNS)
    parts = [
        _odd_months(stored),
        _stale_series(stored),
        _thin_samples(figures),
        *_index_faults(stored, figures),
    ]
    return pd.concat([part[COLUMNS] for part in parts]).drop_duplicates(COLUMNS[:3])


def _odd_months(stored: StoredPanel) -> pd.DataFrame:
    odd = findings(stored.panel)
    rows = odd["series"].to_numpy(dtype=int)
    return odd.assign(series_id=stored.ids[rows], month=month_names(odd["month"]), problem=odd["check"])


def _stale_series(stored: StoredPanel) -> pd.DataFrame:
    newest = month_names(stored.origins).tolist()
    return pd.DataFrame({"series_id": stored.ids, "month": newest, "problem": "stale"})[stored.stale].assign(
        detail=f"ends here, while others of its source go on to {max(newest)}"
    )


def _thin_samples(figures: pd.DataFrame) -> pd.DataFrame:
    thin = figures[figures["samples"] < THIN_SAMPLE]
    return thin.assign(problem="thin sample", detail=[f"{count:.0f} listings" for count in thin["samples"]])


def _index_faults(stored: StoredPanel, figures: pd.DataFrame) -> list[pd.DataFrame]:
    """Yearly figures that the chained monthly ones contradict, and indices that cannot be chained."""
    yearly = figures[figures["measure"] == "yoy"]
    rows = pd.Index(stored.ids).get_indexer(pd.Index(yearly["series_id"]))
    columns = as_dates(yearly["month"], "M").astype(np.int64) - stored.panel.first_month
    comparable = (rows >= 0) & (columns >= 12) & (columns < stored.panel.prices.shape[1])
    prices, row, column = stored.panel.prices, rows[comparable], columns[comparable]
    compared = yearly[comparable].assign(chained=100 * prices[row, column] / prices[row, column - 12])
    apart = compared[(compared["chained"] - compared["value"]).abs() > YEARLY_TOLERANCE]
    details = [
        f"monthly changes chain to {a.chained:.1f}; published {a.value:.1f}" for a in apart.itertuples()
    ]
    unchained = yearly[rows < 0].drop_duplicates("series_id", keep="last")
    return [
        apart.assign(problem="yearly mismatch", detail=details),
        unchained.assign(problem="no level", detail="yearly figures alone give no level to forecast"),
    ]
