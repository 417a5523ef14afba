"""The months and days of figures, as arrays. Nothing here needs a database."""

from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Dates = NDArray[np.datetime64]


def as_dates(texts: pd.Series, unit: str) -> Dates:
    """Months (unit M) or days (unit D) from text, parsing each distinct value once."""
    codes, distinct = pd.factorize(texts, use_na_sentinel=False)
    parsed = np.array(pd.Series(distinct, dtype=object).fillna("NaT"), dtype=f"datetime64[{unit}]")
    return parsed[codes]


def month_numbers(texts: pd.Series) -> NDArray[np.int64]:
    """YYYY-MM as months since 1970-01."""
    return as_dates(texts, "M").astype(np.int64)


def days_after(months: NDArray[np.int64], days: int) -> Dates:
    """So many days after each month's last."""
    return np.asarray((months + 1).astype("datetime64[M]").astype("datetime64[D]") + (days - 1))


def stated_days(figures: pd.DataFrame) -> Dates:
    """The days of publication that the publisher gives; NaT where it gives none."""
    if "published" in figures:
        return as_dates(figures["published"], "D")
    return np.full(len(figures), "NaT", dtype="datetime64[D]")


def publication_days(figures: pd.DataFrame, lag_days: int, today: date) -> Dates:
    """The stated day, or else the usual one. What is here today was out by today."""
    stated = stated_days(figures)
    days = np.where(np.isnat(stated), days_after(month_numbers(figures["month"]), lag_days), stated)
    return np.asarray(np.minimum(days, np.datetime64(today)))


def unfinished(figures: pd.DataFrame, today: date, saved_on: date | None = None) -> NDArray[np.bool_]:
    """The figures whose month had not ended when they were read or saved, or that say so themselves."""
    months = as_dates(figures["month"], "M")
    running = months >= np.datetime64(today, "M")
    if saved_on:
        running |= months == np.datetime64(saved_on, "M")
    return running | figures["provisional"].eq(True).to_numpy() if "provisional" in figures else running
