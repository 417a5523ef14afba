"""Makes other frequencies monthly, without hindsight.

Frames are long. `by` names the columns that tell series apart, `date` holds days, `month` is YYYY-MM text
and `published` is YYYY-MM-DD text.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# The depositor survey has come out as late as nine days after its quarter.
SURVEY_LAG_DAYS = 9

_YEAR_TO_DATE = re.compile(r"累计|(?<![a-z])ytd(?![a-z])|year.to.date", re.IGNORECASE)
_RATE = re.compile(r"同比|增长|增速|指数|%|pct|yoy|growth|rate|index", re.IGNORECASE)


def mean_of_days(frame: pd.DataFrame, by: Sequence[str], days_each: int = 1) -> pd.DataFrame:
    """Monthly means of values that each stand for `days_each` days from their `date`: 1 daily, 7 weekly.

    `finished` is false where the series stops before the month's last day.
    """
    days = (_days(frame["date"])[:, None] + np.arange(days_each)).ravel()
    rows = frame[[*by, "value"]].iloc[np.repeat(np.arange(len(frame)), days_each)]
    rows = rows.assign(day=days.astype(int), month=days.astype("datetime64[M]").astype(int))
    rows["newest"] = rows.groupby(list(by))["day"].transform("max")
    means = rows.groupby([*by, "month"], as_index=False).agg(
        value=("value", "mean"), newest=("newest", "max")
    )
    months = means["month"].to_numpy().astype("datetime64[M]")
    finished = means.pop("newest") + 1 >= (months + 1).astype("datetime64[D]").astype(int)
    return means.assign(month=months.astype(str), finished=finished)


def rate_in_force(frame: pd.DataFrame, by: Sequence[str], through: str) -> pd.DataFrame:
    """The rate at the end of each month up to `through`, from rows that give the `date` of each change."""
    days = _days(frame["date"])
    changes = frame.assign(date=days, month=days.astype("datetime64[M]").astype(int))
    changes = changes.sort_values("date", kind="stable").drop_duplicates([*by, "month"], keep="last")
    end = np.datetime64(through, "M").astype(int) + 1
    following = changes.groupby(list(by))["month"].shift(-1).fillna(end).clip(upper=end)
    spans = (following - changes["month"]).clip(lower=0).to_numpy(dtype=int)
    rows = changes[[*by, "month", "value"]].iloc[np.repeat(np.arange(len(changes)), spans)]
    since = np.arange(len(rows)) - np.repeat(spans.cumsum() - spans, spans)
    months = (rows["month"].to_numpy() + since).astype("datetime64[M]")
    return rows.assign(month=months.astype(str)).reset_index(drop=True)


def spread_quarters(frame: pd.DataFrame, lag_days: int, ahead: int = 0) -> pd.DataFrame:
    """Let a quarter's figure stand for three months, known `lag_days` after that quarter.

    `month` is any month of the quarter. A survey that asks about the next quarter has `ahead=1`.
    """
    first = (_months(frame["month"]).astype(int) // 3 * 3).astype("datetime64[M]")
    rows = frame.assign(published=_after(first + 2, lag_days)).iloc[np.repeat(np.arange(len(frame)), 3)]
    months = (first[:, None] + 3 * ahead + np.arange(3)).ravel()
    return rows.assign(month=months.astype(str)).reset_index(drop=True)


def fill_january(frame: pd.DataFrame, by: Sequence[str], share: float) -> pd.DataFrame:
    """Add the Januaries that a year-to-date series lacks, as `share` of February (0.5; of a rate, 1).

    A January copies February's other columns. So give the frame its days of publication first, and
    January becomes known together with February.
    """
    frame = frame.astype({"month": str})
    february = frame[frame["month"].str.endswith("-02")]
    january = february.assign(month=february["month"].str[:4] + "-01", value=february["value"] * share)
    both = pd.concat([frame, january]).drop_duplicates([*by, "month"])
    return both.sort_values([*by, "month"], ignore_index=True)


def monthly_amounts(frame: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Each month's own amount, from year-to-date totals. A month whose predecessor is missing has none."""
    rows = fill_january(frame, by, share=0.5)
    steps = rows.assign(month=_months(rows["month"]).astype(int)).groupby(list(by))[["month", "value"]].diff()
    amounts = steps["value"].where(steps["month"] == 1).mask(rows["month"].str.endswith("-01"), rows["value"])
    return rows.assign(value=amounts).dropna(subset="value").reset_index(drop=True)


def undo_year_to_date(signals: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Signals as models need them. Those with 累计 or ytd in their `name` change; the others pass through.

    Totals become each month's own amount, and growth rates gain their January. As in `fill_january`, the
    frame must hold its days of publication.
    """
    names = [name for name in signals["name"].unique() if _YEAR_TO_DATE.search(name)]
    if not names:
        return signals
    running = signals["name"].isin(names)
    rates = signals["name"].isin([name for name in names if _RATE.search(name)])
    parts = [
        signals[~running],
        fill_january(signals[rates], by, share=1),
        monthly_amounts(signals[running & ~rates], by),
    ]
    return pd.concat(parts, ignore_index=True)


def _months(texts: pd.Series) -> NDArray[np.datetime64]:
    return np.array(texts.tolist(), dtype="datetime64[M]")


def _days(dates: pd.Series) -> NDArray[np.datetime64]:
    return pd.to_datetime(dates).to_numpy().astype("datetime64[D]")


def _after(months: NDArray[np.datetime64], days: int) -> NDArray[np.str_]:
    return np.asarray((months + 1).astype("datetime64[D]") + (days - 1)).astype(np.str_)
