"""Gives each series one value a month, whatever its frequency in the file."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ingest import monthly
from ingest.errors import InputError
from ingest.files.hints import DEFAULT_LAG_DAYS, Hints
from ingest.files.layout.figures import Figures
from ingest.files.parsing import words

_BY = ["label"]
# More clashes than this share are no slips: the rows differ in some way that was not understood.
_OFTEN = 0.3
_NOTES = {
    "daily": "daily values made monthly means",
    "weekly": "weekly values made monthly means of their days",
    "quarterly": "each quarter's figure stands for its three months, known after the quarter",
    "survey": "each survey stands for the three months of the next quarter, which it asked about",
    "changes": "each month takes the rate in force at its end",
}


def months_per_period(figures: Figures, hints: Hints, monthly_only: bool) -> int:
    """1, or 3 or 12 for prices that are all quarterly or annual."""
    written_so = figures.span in ("quarter", "year")
    spacings = set(_spacings(figures)) if written_so or not (hints.frequency or hints.deals) else set()
    if hints.frequency in ("quarterly", "survey"):
        spacings = {"quarterly"}
    # Among monthly prices, a series seen only now and then has gaps.
    if "monthly" in spacings or not spacings - {"short"}:
        return 1
    spacing = "quarterly" if "quarterly" in spacings else "annual"
    if monthly_only:
        advice = " If each figure is for just the month named, add --frequency monthly."
        raise InputError(
            f"Its prices are {spacing}, and the database holds monthly ones. `fangjia study`, `fangjia "
            f"backtest` and the Python API take them.{'' if written_so or hints.frequency else advice}"
        )
    return 3 if spacing == "quarterly" else 12


def make_monthly(figures: Figures, hints: Hints, period: int) -> Figures:
    """The same series, with rows of label, month (counted from 1970), value and any details."""
    rows = figures.rows.assign(date=figures.rows["day"].to_numpy().astype("datetime64[D]").astype(int))
    if period > 1:
        return replace(figures, rows=_once_each(rows, "month", figures, hints))
    frequencies = _frequencies(rows, figures, hints)
    if (frequencies == "annual").all():
        raise InputError("Its figures are annual, and forecasts need monthly ones. Export monthly data.")
    parts = []
    for frequency in dict.fromkeys(frequencies):
        chosen = frequencies == frequency
        if frequency == "annual":
            example = figures.labels[chosen.argmax()]
            figures.notes.append(f"Left out {chosen.sum():,} annual series, such as {example}.")
            continue
        by_day = frequency in ("daily", "weekly", "changes")
        its = rows if chosen.all() else rows[chosen[rows["label"]]]
        its = _once_each(its, "date" if by_day else "month", figures, hints)
        if frequency != "monthly":
            figures.notes.append(f"{chosen.sum():,} series: {_NOTES[frequency]} (--frequency).")
            its = _convert(its, frequency, figures, hints)
        parts.append(its)
    return replace(figures, rows=pd.concat(parts, ignore_index=True))


def _spacings(figures: Figures) -> np.ndarray:
    """Whether each series is monthly, quarterly or annual, or too short to tell."""
    rows = figures.rows
    counts = np.bincount(rows["label"])
    if figures.span in ("quarter", "year"):
        return np.full(len(counts), "annual" if figures.span == "year" else "quarterly", dtype=object)
    seen = np.zeros((len(counts), 12), dtype=bool)
    seen[rows["label"], rows["month"] % 12] = True
    found = np.where(counts >= 4, "monthly", "short").astype(object)
    one_a_quarter = seen.reshape(-1, 4, 3).any(axis=1).sum(axis=1) == 1
    found[one_a_quarter & (counts >= 4) & (seen.sum(axis=1) > 1)] = "quarterly"
    if (one_a_year := (seen.sum(axis=1) == 1) & (counts >= 3)).any():
        found[one_a_year & (rows.groupby("label")["month"].nunique() >= 3).to_numpy()] = "annual"
    return found


def _frequencies(rows: pd.DataFrame, figures: Figures, hints: Hints) -> np.ndarray:
    names = [words.plain(name) for name in figures.series.get("name", [""] * len(figures.series))]
    found = np.full(len(names), hints.frequency or "monthly", dtype=object)
    if hints.frequency == "survey" or (hints.frequency and figures.span not in ("quarter", "year")):
        return found
    if "name" in figures.series:
        found = _spacings(figures)
        found[found == "short"] = "monthly"
        found[(found == "quarterly") & [bool(words.SURVEY.search(name)) for name in names]] = "survey"
    days = pd.Series(rows["day"].unique())
    if not (days.dt.is_month_start.all() or days.dt.is_month_end.all()):
        dated = rows[["label", "date"]].drop_duplicates().sort_values(["label", "date"])
        gaps = dated.groupby("label")["date"].diff().groupby(dated["label"]).agg(["median", "max"])
        found[gaps["median"] < 20] = "daily"
        found[gaps["median"] == 7] = "weekly"
        is_rate = np.array([bool(words.RATE.search(name)) for name in names])
        found[is_rate & (gaps["max"] > 45) & (found != "weekly")] = "changes"
    return found


def _once_each(rows: pd.DataFrame, period: str, figures: Figures, hints: Hints) -> pd.DataFrame:
    keys, rule = rows["label"] * 1_000_000 + rows[period], hints.duplicates
    if (np.diff(keys) > 0).all() or keys.is_unique:
        return rows
    repeated = keys.duplicated(keep="last" if rule == "last" else "first")
    values = rows["value"].groupby(keys)
    differs = ~np.isclose(values.transform("first"), rows["value"], rtol=1e-9, atol=0)
    if differs.any():
        first, second = rows[keys == keys[differs].iloc[0]].iloc[0], rows[differs].iloc[0]
        both = " and ".join(f"{row['value']:.10g} in row {row['line']}" for row in (first, second))
        clash = f"{figures.labels[first['label']]} has two values for {first['day']:%Y-%m}: {both}."
        if first["line"] == second["line"]:
            raise InputError(f"{clash} Give each column a header of its own.")
        if not rule and differs.sum() > 2 and differs.mean() > _OFTEN:
            raise InputError(
                f"{clash} So have many others. If its rows are single deals, add --deals. If a column tells "
                "places apart, name it with --region. Otherwise give each series its own file."
            )
        if not rule:
            raise InputError(f"{clash} Mend the file, or add --duplicates first, last or mean.")
    how, line = f"kept the {rule}" if differs.any() else "they agree", rows["line"][repeated].iloc[0]
    figures.notes.append(f"Left out {repeated.sum():,} repeated value(s), such as in row {line}: {how}.")
    return (rows.assign(value=values.transform("mean")) if rule == "mean" else rows)[~repeated]


def _convert(rows: pd.DataFrame, frequency: str, figures: Figures, hints: Hints) -> pd.DataFrame:
    dated = rows[["label", "value"]].assign(date=rows["day"])
    if frequency == "changes":
        made = monthly.rate_in_force(dated, _BY, through=f"{figures.rows['day'].max():%Y-%m}")
    elif frequency in ("daily", "weekly"):
        made = _means(dated, frequency, figures)
    else:
        quarters = rows[["label", "value"]].assign(month=rows["day"].dt.strftime("%Y-%m"))
        usual = monthly.SURVEY_LAG_DAYS if frequency == "survey" else DEFAULT_LAG_DAYS["indicator"]
        lag = usual if hints.lag_days is None else hints.lag_days
        made = monthly.spread_quarters(quarters, lag, ahead=int(frequency == "survey"))
        made["published"] = pd.to_datetime(made["published"])
        if "published" in rows:
            made.update(rows["published"].repeat(3).reset_index(drop=True).to_frame())
    return made.assign(month=np.array(made["month"].tolist(), dtype="datetime64[M]").astype(int))


def _means(dated: pd.DataFrame, frequency: str, figures: Figures) -> pd.DataFrame:
    start = f"{dated['date'].min():%Y-%m}"
    if frequency == "weekly" and figures.series["kind"].iloc[0] != "search":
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
