"""One series or group as the page's scripts take it.

Months are numbers, as in a panel. Small tables are lists of rows, whose columns series.js names.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any

from sqlalchemy import Row

from flows.report.sentences import translated
from ingest.regions.names import is_chinese, pinyin, spellings
from models.panel import month_number
from storage.report import PAST_MONTHS, Rows

MOST_SIGNALS = 12
MOST_WARNINGS = 12
BANDS = ("forecast", "lo80", "hi80", "lo95", "hi95")
COUNTS = ("expected", "lo80", "hi80")

Described = dict[str, Any]

# Every price has a month, and few months are distinct.
_month_number = cache(month_number)


@dataclass(frozen=True)
class History:
    """Finished months; for an index, those of the unbroken chain that begins in the month `chain`."""

    values: dict[str, float]
    chain: str | None

    def scale(self, fit: Row[Any]) -> float:
        """What brings a stored forecast to today's levels, which a backfill may have rescaled."""
        return float(self.values[fit.origin] / fit.origin_value) if self.chain else 1.0


def describe_series(series: Row[Any], parts: dict[str, Rows], run_id: int, language: str) -> Described:
    history = _history(parts["prices"], series.origin)
    tested = [signal for signal in parts["signals"] if signal.kept or signal.change_correlation is not None]
    kept = sum(signal.kept for signal in tested)
    name = series.district or series.city
    described = {
        **{key: getattr(series, key) for key in ("source", "city", "district", "market", "unit")},
        **_monthly(history.values),
        **{part: _table(parts[part]) for part in ("scores", "record", "evidence")},
        "latin": pinyin(name).capitalize() if is_chinese(name) else "",
        "spellings": spellings(series.city, series.district),
        "baseMonth": month_number(history.chain) - 1 if history.chain else None,
        "unfitted": _with_sentences(parts["unfitted"], language),
        "signals": _with_sentences(tested[: max(kept, MOST_SIGNALS)], language),
        "signalCount": len(parts["signals"]),
        "warnings": _with_sentences(parts["warnings"][:MOST_WARNINGS], language),
        "warningCount": len(parts["warnings"]),
    }
    if series.origin not in history.values:
        return described | {"caveats": [], "reason": translated(series.reason or "", language)}
    scale = history.scale(series)
    _, *bands, p_fall = zip(*parts["fan"], strict=True)
    return described | {
        **_outlook(series, parts, scale),
        **{name: _scaled(values, scale) for name, values in zip(BANDS, bands, strict=True)},
        "pFall": _rounded(p_fall),
        "refitted": series.run_id == run_id,
        "newerPrices": series.origin > (series.previous_origin or ""),
        "models": [(first.model, _scaled(path, scale)) for first, path in _paths(parts["models"])],
        "past": _past(series, history, parts["past"]),
    }


def describe_group(group: Row[Any], parts: dict[str, Rows]) -> Described:
    """A group has no price, so it is shown as 100 at the forecast's origin."""
    scale = 100 / group.origin_value
    _, *columns = map(list, zip(*parts["fan"], strict=True))
    changes, p_fall, rising, higher = columns[:5], columns[5], columns[6:9], columns[9:]
    published = _monthly({row.month: row.rising for row in parts["history"]})["prices"]
    return {
        **{key: getattr(group, key) for key in ("source", "market")},
        **_monthly({row.month: row.level * scale for row in parts["history"]}),
        **{part: _table(parts[part]) for part in ("scores", "record")},
        **_outlook(group, parts, scale),
        **{name: [round(100 + pct, 4) for pct in path] for name, path in zip(BANDS, changes, strict=True)},
        "group": group.group_name,
        "members": group.series,
        "baseMonth": month_number(group.origin),
        "pFall": _rounded(p_fall),
        "rising": dict(zip(COUNTS, map(_rounded, rising), strict=True), published=published),
        "higher": dict(zip(COUNTS, map(_rounded, higher), strict=True)),
    }


def _history(prices: Rows, origin: str | None) -> History:
    chains = {month: chain for _, month, _, chain in prices}
    shown = chains.get(origin, chains.get(max(chains, default="")))
    return History({month: value for _, month, value, chain in prices if chain == shown}, shown)


def _monthly(by_month: Mapping[str, float | None]) -> Described:
    values = {_month_number(month): value and _significant(value) for month, value in by_month.items()}
    months = range(min(values, default=0), max(values, default=-1) + 1)
    return {"start": months.start, "prices": list(map(values.get, months))}


def _outlook(fit: Row[Any], parts: dict[str, Rows], scale: float) -> Described:
    """What the forecasts of series and of groups have in common."""
    return {
        "origin": month_number(fit.origin),
        "base": fit.origin_value * scale,
        "stale": bool(fit.stale),
        "caveats": fit.caveat.split(", ") if fit.caveat else [],
        "cycle": next(map(_cycle, parts["cycle"]), None),
        "revision": next((_revision(row, scale) for row in parts["revision"]), None),
    }


def _cycle(row: Row[Any]) -> Described:
    return {
        "peak": month_number(row.peak_month),
        "fromPeak": round(row.from_peak_pct, 4),
        "monthsFalling": row.months_falling,
        "backTo": month_number(row.back_to_month) if row.back_to_month else None,
        "pLowPast": row.p_low_past,
    }


def _revision(row: Row[Any], scale: float) -> Described:
    before, now = _scaled([row.forecast_before, row.forecast_now], scale)
    change, surprise, outlook = _rounded([row.change_pct, row.surprise_pct, row.outlook_pct])
    return {
        "previousOrigin": month_number(row.previous_origin),
        "month": month_number(row.month),
        "before": before,
        "now": now,
        "change": change,
        "surprise": surprise,
        "outlook": outlook,
        "fromBacktest": bool(row.from_backtest),
    }


def _past(series: Row[Any], history: History, rows: Rows) -> list[Described]:
    """The track record's forecasts from the year before the current one."""
    months = range(month_number(series.origin) - PAST_MONTHS, month_number(series.origin))
    return [
        {"origin": month_number(fit.origin), "forecast": _scaled(path, history.scale(fit))}
        for fit, path in _paths(rows)
        if month_number(fit.origin) in months and fit.origin in history.values
    ]


def _paths(rows: Rows) -> list[tuple[Row[Any], list[float]]]:
    """The first row and the forecasts of each model or origin, which follows the series' id."""
    grouped = (list(group) for _, group in groupby(rows, key=lambda row: row[1]))
    return [(path[0], [row[-1] for row in path]) for path in grouped]


def _significant(price: float) -> float:
    return float(f"{price:.7g}")


def _scaled(prices: Iterable[float], scale: float) -> list[float]:
    return [_significant(price * scale) for price in prices]


def _rounded(values: Iterable[object]) -> list[object]:
    return [round(value, 4) if isinstance(value, float) else value for value in values]


def _table(rows: Rows) -> list[list[object]]:
    return [_rounded(row[1:]) for row in rows]


def _with_sentences(rows: Rows, language: str) -> list[list[object]]:
    """A table whose last column is a stored sentence."""
    return [[*_rounded(row[1:-1]), translated(row[-1], language)] for row in rows]
