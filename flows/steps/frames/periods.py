"""Months, quarters and years as people give them, and as the numbers that models count in."""

import re
from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd

from ingest.errors import InputError
from models.panel import Ints, Panel, month_number

_PERIOD = re.compile(r"(\d{4})(?:-?Q([1-4])|[-/](\d{1,2})(?:[-/]\d{1,2}(?:[ T].*)?)?)?", re.IGNORECASE)
# With fewer dates than this, months that happen to lie a quarter apart are still months.
FEWEST_DATES = 3


def last_month_of(period: object) -> int:
    """The month of a date, or the last one of 2022 or 2022Q3."""
    match = _PERIOD.fullmatch(str(period).strip())
    year, quarter, month = match.groups() if match else (None, None, None)
    last = int(month) if month else 3 * int(quarter or 4)
    if not year or not 1 <= last <= 12:
        raise InputError(f"{period!r} is no date or period, such as 2022-03, 2022Q4 or 2022.")
    return month_number(f"{year}-{last:02}")


def last_months_of(periods: pd.Series) -> Ints:
    codes, distinct = pd.factorize(periods, use_na_sentinel=False)
    return np.array([last_month_of(period) for period in distinct], dtype=np.int64)[codes]


def months_per_step(months: Ints) -> int:
    """12 if the months are whole years apart, 3 if whole quarters, and otherwise 1."""
    gaps = np.diff(np.unique(months)).astype(np.int64)
    if len(gaps) < FEWEST_DATES - 1:
        return 1
    return next(step for step in (12, 3, 1) if not (gaps % step).any())


def period_names(panel: Panel, steps: pd.Series) -> pd.Series:
    return steps.map({step: panel.period_name(step) for step in steps.unique()}).astype(str)


def dates_like(given: pd.Series, periods: pd.Series) -> pd.Series:
    """Periods as their first days, or as their last if the given dates were those. Text stays text."""
    if not pd.api.types.is_datetime64_any_dtype(given):
        return periods
    end: Literal["start", "end"] = "end" if given.dt.is_month_end.all() else "start"
    days = {name: pd.Period(name).to_timestamp(how=end).normalize() for name in periods.unique()}
    return pd.Series(pd.DatetimeIndex(periods.map(days)).tz_localize(given.dt.tz), periods.index)


def parse_origins(panel: Panel, origins: object) -> list[int]:
    """The steps named by one period or many, each of which may be a range such as 2018-01..2018-12."""
    many = origins if isinstance(origins, Iterable) and not isinstance(origins, str) else [origins]
    steps: set[int] = set()
    for part in re.split("[,，]", ",".join(map(str, many))):
        start, _, end = part.partition("..")
        steps.update(range(_step(panel, start), _step(panel, end or start) + 1))
    if not steps or min(steps) < panel.first_month or max(steps) > panel.last_month:
        first, last = panel.period_name(panel.first_month), panel.period_name(panel.last_month)
        raise InputError(f"The origins must lie within the prices' dates, {first}..{last}.")
    return sorted(steps)


def _step(panel: Panel, text: str) -> int:
    try:
        return last_month_of(text) // panel.months_per_step
    except InputError:
        raise InputError(
            f"Origins are periods such as 2018-03,2018-08 or 2018-01..2018-12, 2022Q4 or 2022, not {text!r}."
        ) from None
