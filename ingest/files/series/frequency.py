"""Gives each series one value a month, whatever its frequency in the file."""

import numpy as np
import pandas as pd

from ingest import monthly
from ingest.errors import InputError
from ingest.files.hints import DEFAULT_LAG_DAYS, Duplicates, Hints
from ingest.files.layout.figures import Figures
from ingest.files.parsing import words

_BY = ["series"]
_NOTES = {
    "daily": "daily values made monthly means",
    "weekly": "weekly values made monthly means of their days",
    "quarterly": "each quarter's figure stands for its three months, known after the quarter",
    "survey": "each survey stands for the three months of the next quarter, which it asked about",
    "changes": "each month takes the rate in force at its end",
}


def make_monthly(
    figures: Figures, series: pd.DataFrame, hints: Hints, monthly_only: bool
) -> tuple[pd.DataFrame, int]:
    """Rows of series (a row number of `series`), month (counted from 1970), value and any details."""
    rows = figures.rows
    rows = rows.assign(
        date=rows["day"].to_numpy().astype("datetime64[D]").astype(int), month=month_numbers(rows["day"])
    )
    frequencies = _frequencies(rows, series, figures, hints)
    if "measure" in series and (rare := set(frequencies) & {"annual", "quarterly", "survey"}):
        if monthly_only:
            raise InputError(
                f"Its prices are {min(rare)}, and the database holds monthly ones. "
                "`fangjia study`, `fangjia backtest` and the Python API take them."
            )
        span = 12 if "annual" in rare else 3
        rows = rows.assign(month=rows["month"] // span * span + span - 1)
        return _once_each(rows, "month", figures, hints.duplicates), span
    if (frequencies == "annual").all():
        _refuse("annual")
    parts = []
    for frequency in dict.fromkeys(frequencies):
        chosen = frequencies == frequency
        its = rows if chosen.all() else rows[chosen[rows["series"]]]
        if frequency == "annual":
            figures.notes.append(
                f"Left out {chosen.sum():,} annual series, such as {figures.name(its['label'].iloc[0])}."
            )
            continue
        its = _once_each(
            its, "date" if frequency in ("daily", "weekly", "changes") else "month", figures, hints.duplicates
        )
        if frequency != "monthly":
            figures.notes.append(f"{chosen.sum():,} series: {_NOTES[frequency]} (--frequency).")
            its = _convert(its, frequency, series, figures, hints)
        parts.append(its)
    return pd.concat(parts, ignore_index=True), 1


def month_numbers(days: pd.Series) -> np.ndarray:
    codes, different = pd.factorize(days)
    return np.array(different, dtype="datetime64[M]").astype(int)[codes]


def _refuse(frequency: str) -> None:
    raise InputError(
        f"Its figures are {frequency.replace('survey', 'quarterly')}, "
        "and forecasts need monthly ones. Export monthly "
        "data, or add --frequency monthly if each figure is for just the month named."
    )


def _frequencies(rows: pd.DataFrame, series: pd.DataFrame, figures: Figures, hints: Hints) -> np.ndarray:
    if figures.span == "year":
        return np.full(len(series), "annual", dtype=object)
    found = np.full(len(series), hints.frequency or "monthly", dtype=object)
    if hints.frequency and (figures.span != "quarter" or hints.frequency == "survey"):
        return found
    seen = np.zeros((len(series), 12), dtype=bool)
    seen[rows["series"], rows["month"] % 12] = True
    counts = np.bincount(rows["series"], minlength=len(series))
    calendar_months = seen.sum(axis=1)
    quarterly = (seen.reshape(-1, 4, 3).any(axis=1).sum(axis=1) == 1) & (counts >= 4) & (calendar_months > 1)
    spread = rows.groupby("series")["month"].agg(["min", "max"]).reindex(range(len(series)))
    annual = (calendar_months == 1) & (counts >= 3) & (spread["max"] - spread["min"] >= 24).to_numpy()
    found[quarterly | (figures.span == "quarter")] = "quarterly"
    found[annual] = "annual"
    names = [words.plain(name) for name in series["name"]] if "name" in series else [""] * len(series)
    if "measure" in series and ((found == "monthly") & (counts >= 4)).any():
        # Among monthly prices, a series seen only now and then has gaps.
        found[:] = "monthly"
    found[(found == "quarterly") & [bool(words.SURVEY.search(name)) for name in names]] = "survey"

    days = pd.Series(rows["day"].unique())
    if not (days.dt.is_month_start.all() or days.dt.is_month_end.all()):
        dated = rows[["series", "date"]].drop_duplicates().sort_values(["series", "date"])
        gaps = dated.groupby("series")["date"].diff().groupby(dated["series"]).agg(["median", "max"])
        gaps = gaps.reindex(range(len(series)))
        found[gaps["median"] < 20] = "daily"
        found[gaps["median"] == 7] = "weekly"
        is_rate = np.array([bool(words.RATE.search(name)) for name in names])
        found[is_rate & (gaps["max"] > 45) & (found != "weekly")] = "changes"
    return found


def _once_each(rows: pd.DataFrame, period: str, figures: Figures, rule: Duplicates | None) -> pd.DataFrame:
    keys = rows["series"] * 1_000_000 + rows[period]
    if keys.is_monotonic_increasing and (np.diff(keys) > 0).all():
        return rows
    repeated = keys.duplicated(keep="last" if rule == "last" else "first")
    if not repeated.any():
        return rows
    values = rows["value"].groupby(keys)
    differs = ~np.isclose(values.transform("first"), rows["value"], rtol=1e-9, atol=0)
    if differs.any() and not rule:
        second = rows[differs].iloc[0]
        first = rows[keys == keys[differs].iloc[0]].iloc[0]
        raise InputError(
            f"{figures.name(first['label'])} has two values for "
            f"{first['day']:%Y-%m}: {first['value']:.10g} in row "
            f"{first['line']} and {second['value']:.10g} in row {second['line']}. "
            "Mend the file, or add --duplicates first, last or mean."
        )
    how = f"kept the {rule}" if differs.any() else "they agree"
    figures.notes.append(
        f"Left out {repeated.sum():,} repeated value(s), such "
        f"as in row {rows['line'][repeated].iloc[0]}: {how}."
    )
    return (rows.assign(value=values.transform("mean")) if rule == "mean" else rows)[~repeated]


def _convert(
    rows: pd.DataFrame, frequency: str, series: pd.DataFrame, figures: Figures, hints: Hints
) -> pd.DataFrame:
    dated = rows[["series", "value"]].assign(date=rows["day"])
    if frequency == "changes":
        made = monthly.rate_in_force(dated, _BY, through=f"{figures.rows['day'].max():%Y-%m}")
    elif frequency in ("daily", "weekly"):
        made = _means(dated, frequency, "kind" in series and series["kind"].iloc[0] == "search", figures)
    else:
        quarters = rows.assign(month=rows["month"].to_numpy().astype("datetime64[M]").astype(str))
        usual = monthly.SURVEY_LAG_DAYS if frequency == "survey" else DEFAULT_LAG_DAYS["indicator"]
        lag = usual if hints.lag_days is None else hints.lag_days
        made = monthly.spread_quarters(
            quarters[["series", "month", "value"]], lag, ahead=int(frequency == "survey")
        )
        made["published"] = pd.to_datetime(made["published"])
        if "published" in rows:
            made["published"] = pd.Series(np.repeat(rows["published"].to_numpy(), 3)).fillna(
                made["published"]
            )
    return made.assign(month=np.array(made["month"].tolist(), dtype="datetime64[M]").astype(int))


def _means(dated: pd.DataFrame, frequency: str, is_search: bool, figures: Figures) -> pd.DataFrame:
    start = f"{dated['date'].min():%Y-%m}"
    if frequency == "weekly" and not is_search:
        # Search engines date a week by its first day, statisticians by its last.
        dated = dated.assign(date=dated["date"] - pd.Timedelta(days=6))
    elif frequency == "daily" and (dated["date"].dt.day_of_week < 5).all():
        # Where weekends have no figures, a month ends on its last working day.
        closing = (dated["date"] + pd.offsets.BDay()).dt.month != dated["date"].dt.month
        dated = dated.assign(date=dated["date"].mask(closing, dated["date"] + pd.offsets.MonthEnd(0)))
    means = monthly.mean_of_days(dated, _BY, days_each=7 if frequency == "weekly" else 1)
    means = means[means["month"] >= start].round({"value": 10})
    finished = means.pop("finished")
    if not finished.all():
        figures.notes.append(f"Left out {means['month'][~finished].max()}: the figures stop before its end.")
    return means[finished]
