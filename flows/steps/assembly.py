"""Makes a panel of plain frames, as every origin knew it. Nothing here needs a database.

Prices have the columns city, district, market, month, measure, value and known_on. Signals have kind, name,
region, source, month, value and known_on. A figure that is given again further down is a revision.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from ingest.monthly import undo_year_to_date
from ingest.regions.cities import city_table
from models.arrays import shifted
from models.panel import NATIONAL, Bools, Floats, Ints, Panel, Revisions, Signals, month_names, month_number
from models.preprocessing.cleaning import findings
from storage import CURRENT_MONTHS
from storage.figures.chain import chain, joined
from storage.figures.dates import Dates, days_after, month_numbers

REGION_KEY = ["city", "district", "market"]
SIGNAL_KEY = ["kind", "region", "name", "source"]
MEASURES = pd.Index(["price", "mom", "yoy"])
LEVEL_COLUMNS = ["origin_value", "forecast", "lo80", "hi80", "lo95", "hi95"]
# The day of the next month on which the default schedule refits.
REFIT_DAY = 20
# How many months a signal's newest figure may stand in for one that is not out yet.
OLDEST_STAND_IN = 3
# How many months a series may trail the others of its panel before it has ended.
LONGEST_TRAIL = 2
# With fewer prices than this, a series has not shown a year of its own.
SHORT_HISTORY = 12


@dataclass(frozen=True)
class Assembly:
    panel: Panel
    # The day of each month's refit.
    cutoffs: Dates
    # What brings each series to the levels of its newest chain: 1, but for an index with a gap.
    scales: Floats

    def as_published(self, forecasts: pd.DataFrame) -> pd.DataFrame:
        """The engine's newest forecasts with `origin_value`, `month`, `mom` and `yoy`, as in the views."""
        forecasts = forecasts.sort_values(["series", "model", "horizon"])
        rows, origins, horizons = (forecasts[name].to_numpy(int) for name in ("series", "origin", "horizon"))
        expected: Floats = forecasts["forecast"].to_numpy()

        def against(months_before: int) -> Floats:
            published = self._prices_at(rows, origins + np.minimum(horizons - months_before, 0))
            return (
                100
                * expected
                / np.where(horizons > months_before, shifted(expected, months_before), published)
            )

        columns = dict(forecasts.items()) | {"origin_value": self._prices_at(rows, origins)}
        levels = {name: np.asarray(columns[name]) * self.scales[rows] for name in LEVEL_COLUMNS}
        changes = {"month": month_names(origins + horizons), "mom": against(1), "yoy": against(12)}
        return pd.DataFrame(columns | levels | changes)

    def starts(self, today: date) -> pd.DataFrame:
        """By row: where each series' forecast starts, and the caveats that are known from the first."""
        panel, rows, odd = self.panel, np.arange(len(self.panel)), findings(self.panel)
        origins = panel.last_months
        # A quarter or a year is current until the next has had as long to come out as a month has.
        next_ends = (origins + 2) * panel.months_per_step - 1
        flags = {
            "stale": trailing(panel) | (next_ends <= month_number(f"{today:%Y-%m}") - CURRENT_MONTHS),
            "short_history": np.isfinite(panel.prices).sum(axis=1) < SHORT_HISTORY,
            "jump": np.isin(rows, odd.loc[odd["check"] == "jump", "series"]),
        }
        prices = self._prices_at(rows, origins) * self.scales
        return pd.DataFrame(flags).astype(int).assign(origin=month_names(origins), origin_value=prices)

    def _prices_at(self, rows: Ints, months: Ints) -> Floats:
        columns = months - self.panel.first_month
        return np.where(columns >= 0, self.panel.prices[rows, columns.clip(0)], np.nan)


def trailing(panel: Panel) -> Bools:
    """The series that end well before the others."""
    # The upper quartile, so that one series running ahead does not leave all the others behind.
    usual = np.quantile(panel.last_months, 0.75, method="higher")
    return np.asarray(panel.last_months < usual - LONGEST_TRAIL)


def signal_regions(cities: set[str]) -> set[str]:
    """The regions whose signals may bear on these cities."""
    table = city_table()
    return {NATIONAL, *cities, *(table[city].province for city in cities & table.keys())}


def assemble(
    prices: pd.DataFrame,
    signals: pd.DataFrame | None = None,
    official: pd.DataFrame | None = None,
    refit_day: int = REFIT_DAY,
) -> Assembly | None:
    """One panel of all these prices, sorted by region and market. None if they give no level."""
    if (levels := _levels(prices)) is None:
        return None
    panel, figures, scales = levels
    cutoffs = _cutoffs(figures, panel, refit_day)
    # A series is refitted today from its own last month, so from then on all of its figures are seen.
    seen_from = _first_origins(figures, panel, cutoffs).clip(max=panel.last_months[figures["row"]])
    panel = _with_revisions(panel, figures.assign(seen_from=seen_from))
    if signals is not None and len(signals):
        relevant = signals[signals["region"].isin(signal_regions(set(panel.city.tolist())))]
        panel = replace(panel, signals=_signals(out_in_time(relevant, panel, cutoffs), panel, cutoffs))
    if official is not None and panel.provinces:
        panel = replace(panel, official=_official(out_in_time(official, panel, cutoffs), panel, cutoffs))
    return Assembly(panel, cutoffs, scales)


def out_in_time(figures: pd.DataFrame, panel: Panel, cutoffs: Dates) -> pd.DataFrame:
    """The figures that had come out by the panel's last cut-off, with all their revisions."""
    key = [name for name in (*REGION_KEY, *SIGNAL_KEY, "measure", "month") if name in figures]
    first_known = figures.groupby(key, sort=False)["known_on"].transform("first")
    in_time = (first_known <= cutoffs[-1]) & (month_numbers(figures["month"]) <= panel.last_month)
    return figures.assign(first_known=first_known).iloc[np.flatnonzero(in_time)]


def _numbered(figures: pd.DataFrame, key: list[str]) -> tuple[pd.DataFrame, Ints]:
    """The distinct series in order, and each figure's place among them."""
    codes = figures.groupby(key, sort=False).ngroup().to_numpy()
    names = figures.iloc[np.unique(codes, return_index=True)[1]][key].astype(str).reset_index(drop=True)
    names = names.sort_values(key)
    return names.reset_index(drop=True), names.index.to_numpy().argsort()[codes]


def _levels(prices: pd.DataFrame) -> tuple[Panel, pd.DataFrame, Floats] | None:
    """A panel of the newest figures; all the figures by `row` and `column`; and the scales."""
    if prices.empty:
        return None
    names, rows = _numbered(prices, REGION_KEY)
    months = month_numbers(prices["month"])
    figures = prices[["value", "known_on"]].assign(
        row=rows, column=months - months.min(), measure=MEASURES.get_indexer(pd.Index(prices["measure"]))
    )
    values, scales = _chained(figures, (len(names), months.max() - months.min() + 1))
    finite: Bools = np.isfinite(values)
    has_level, columns = np.asarray(finite.any(axis=1)), np.flatnonzero(finite.any(axis=0))
    if not has_level.any():
        return None
    first, last = columns[0], columns[-1]
    figures = figures.assign(row=has_level.cumsum()[rows] - 1, column=figures["column"] - first)
    figures = figures[has_level[rows] & figures["column"].between(0, last - first)]
    city, district, market = (names[key].to_numpy(dtype=str)[has_level] for key in REGION_KEY)
    known = [city_table()[name] for name in sorted(set(city.tolist()) & city_table().keys())]
    panel = Panel(
        city,
        district,
        market,
        int(months.min() + first),
        values[has_level, first : last + 1],
        Signals.none(last + 1 - first),
        provinces={each.name: each.province for each in known},
        tiers={each.name: each.tier for each in known if each.tier},
    )
    return panel, figures, scales[has_level]


def _chained(figures: pd.DataFrame, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Series by month: each figure's last revision, with changes chained into levels. And the scales."""
    cube = np.full((len(MEASURES), *shape), np.nan)
    cube[figures["measure"], figures["row"], figures["column"]] = figures["value"]
    prices, mom, yoy = cube
    scales = np.ones(len(prices))
    if (indices := np.isfinite(mom).any(axis=1) & np.isnan(prices).all(axis=1)).any():
        levels, starts = chain(mom[indices], yoy[indices])
        prices[indices] = joined(levels, starts)
        ratios = pd.DataFrame(levels / prices[indices])
        scales[indices] = ratios.ffill(axis=1).iloc[:, -1]
    return prices.copy(), scales


def _cutoffs(figures: pd.DataFrame, panel: Panel, refit_day: int) -> Dates:
    """The scheduled day of each month's refit, or the day by which its prices were out if that is later.

    A price that only came after the next month's refit was due does not count: it arrived late.
    """
    scheduled = days_after(panel.first_month + np.arange(panel.prices.shape[1]), refit_day)
    rows, columns = figures["row"].to_numpy(), figures["column"].to_numpy()
    _, first_published = np.unique(rows * len(scheduled) + columns, return_index=True)
    columns, days = columns[first_published], figures["known_on"].to_numpy("datetime64[D]")[first_published]

    never = np.datetime64("NaT", "D")
    earliest = np.full(len(scheduled), never)
    np.fmin.at(earliest, columns, days)
    cutoffs = np.fmax(earliest, scheduled)
    is_late = days >= np.append(cutoffs[1:], never)[columns]
    np.maximum.at(cutoffs, columns[~is_late], days[~is_late])
    # No month is refitted after a later one.
    return np.minimum.accumulate(cutoffs[::-1])[::-1]


def _first_origins(figures: pd.DataFrame, panel: Panel, cutoffs: Dates) -> Ints:
    """The first origin that saw each figure. The newest is refitted today, so it sees every correction."""
    waited = np.searchsorted(cutoffs, figures["known_on"].to_numpy("datetime64[D]"))
    return np.minimum(panel.first_month + waited, panel.last_month)


def _with_revisions(panel: Panel, figures: pd.DataFrame) -> Panel:
    late = figures["seen_from"] > panel.first_month + figures["column"]
    log = _undo_log(figures, late, panel.prices, lambda seen: _chained(seen, panel.prices.shape)[0])
    return replace(panel, revisions=log)


def _undo_log(
    figures: pd.DataFrame, late: pd.Series, newest: Floats, matrix_of: Callable[[pd.DataFrame], Floats]
) -> Revisions | None:
    """Step back through the origins at which `late` figures were first seen, noting what each changed."""
    if not late.any():
        return None
    entries, matrix = [], newest.copy()
    for origin in sorted(set(figures.loc[late, "seen_from"]), reverse=True):
        rows = figures.loc[late & (figures["seen_from"] == origin), "row"].unique()
        unseen = late & (figures["seen_from"] >= origin)
        before = matrix_of(figures[figures["row"].isin(rows) & ~unseen])[rows]
        row, column = np.nonzero(~np.isclose(before, matrix[rows], rtol=0, atol=0, equal_nan=True))
        entries.append((rows[row], column, before[row, column], np.full(len(row), origin)))
        matrix[rows] = before
    return Revisions(*map(np.concatenate, zip(*entries, strict=True)))


def _official(prices: pd.DataFrame, panel: Panel, cutoffs: Dates) -> Panel | None:
    if (levels := _levels(prices)) is None:
        return None
    official, figures, _ = levels
    seen_from = _first_origins(figures, panel, cutoffs)
    # The months before the panel's first were out long before it.
    return _with_revisions(
        official, figures.assign(seen_from=np.where(seen_from > panel.first_month, seen_from, 0))
    )


def _signals(figures: pd.DataFrame, panel: Panel, cutoffs: Dates) -> Signals:
    if figures.empty:
        return Signals.none(len(cutoffs))
    names, rows = _numbered(figures, SIGNAL_KEY)
    figures = figures.assign(row=rows, seen_from=_first_origins(figures, panel, cutoffs))

    def matrix_of(seen: pd.DataFrame) -> Floats:
        monthly = undo_year_to_date(seen.drop_duplicates(["row", "month"], keep="last"), by=["row"])
        return _at_cutoffs(monthly, len(names), panel.first_month, cutoffs)

    values = matrix_of(figures)
    revised = figures.duplicated(["row", "month"]) & (figures["known_on"] > figures["first_known"])
    # Two publishers of one indicator stay two signals.
    shared = names.duplicated(["kind", "region", "name"], keep=False)
    names["name"] = names["name"].mask(shared, names["name"] + " (" + names["source"] + ")")
    kind, name, region = (names[key].to_numpy(dtype=str) for key in ("kind", "name", "region"))
    return Signals(kind, name, region, values, _undo_log(figures, revised, values, matrix_of))


def _at_cutoffs(figures: pd.DataFrame, count: int, first_month: int, cutoffs: Dates) -> Floats:
    """Signal by month: the newest recent figure that was out at each cut-off."""
    rows, values = figures["row"].to_numpy(), figures["value"].to_numpy(float)
    months, first_known = month_numbers(figures["month"]), figures["first_known"].to_numpy("datetime64[D]")
    matrix = np.full((count, len(cutoffs)), np.nan)
    for age in range(OLDEST_STAND_IN, -1, -1):
        columns = months + age - first_month
        out = (columns >= 0) & (columns < len(cutoffs)) & (first_known <= cutoffs.take(columns, mode="clip"))
        matrix[rows[out], columns[out]] = values[out]
    return matrix
