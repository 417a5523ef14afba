"""One series as the page's scripts take it. Months are counted from January of year 0."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import Row

from flows.report.queries import Rows
from ingest.regions import pinyin

MOST_PAST_FORECASTS = 12
MOST_SIGNALS = 12
MOST_WARNINGS = 12
BANDS = ("forecast", "lo80", "hi80", "lo95", "hi95")


@dataclass(frozen=True)
class History:
    """Finished months; for an index, those of one unbroken chain."""

    values: dict[str, float]
    chained: bool

    def scale(self, fit: Row[Any]) -> float:
        """What brings a stored forecast to today's levels, which a backfill may have rescaled."""
        return float(self.values[fit.origin] / fit.origin_value) if self.chained else 1.0


def describe_series(series: Row[Any], parts: dict[str, Rows]) -> dict[str, Any]:
    fits = parts["recommended"]
    current = next((fit for fit in fits if fit.run_id == series.run_id), None)
    history = _history(parts["prices"], current)
    described = {
        **series._asdict(),
        "latin": [pinyin(name) for name in (series.city, series.district) if name],
        **_prices(history),
        "warnings": _records(parts["warnings"][::-1][:MOST_WARNINGS]),
        "warningCount": len(parts["warnings"]),
    }
    if current is None or current.origin not in history.values:
        return described | {"reason": fits[-1].reason if fits else ""}
    earlier = [
        fit
        for fit in fits
        if fit.status == "done" and fit.run_id < current.run_id and fit.origin in history.values
    ]
    return described | _forecasts(current, history, parts) | _past(earlier, history, parts) | _evidence(parts)


def _history(prices: Rows, current: Row[Any] | None) -> History:
    chains = {month: chain for _, month, _, chain in prices}
    shown = chains.get(current.origin if current else max(chains, default=""))
    return History({month: value for _, month, value, chain in prices if chain == shown}, shown is not None)


def _prices(history: History) -> dict[str, Any]:
    values = {_month_number(month): value for month, value in history.values.items()}
    months = range(min(values, default=0), max(values, default=-1) + 1)
    return {"start": months.start, "prices": [_short(values.get(month)) for month in months]}


def _forecasts(current: Row[Any], history: History, parts: dict[str, Rows]) -> dict[str, Any]:
    scale = history.scale(current)
    _, *bands, p_fall = zip(*parts["fan"], strict=True)
    return {
        "origin": _month_number(current.origin),
        "base": _short(current.origin_value * scale),
        "stale": bool(current.stale),
        **{name: _scaled(values, scale) for name, values in zip(BANDS, bands, strict=True)},
        "pFall": _rounded(p_fall),
        "models": [(model, _scaled(path, scale)) for model, path in _paths(parts["models"]).items()],
        "unfitted": _records(parts["unfitted"]),
    }


def _past(earlier: Rows, history: History, parts: dict[str, Rows]) -> dict[str, Any]:
    """The run before the current one, and the first forecast from each origin, as the track record has it."""
    paths = _paths(parts["paths"])

    def drawn(fit: Row[Any]) -> dict[str, Any]:
        return {
            "origin": _month_number(fit.origin),
            "forecast": _scaled(paths[fit.run_id], history.scale(fit)),
        }

    firsts = {fit.origin: fit for fit in reversed(earlier)}
    newest = max(history.values)
    testable = sorted(origin for origin in firsts if origin < newest)
    return {
        "previous": drawn(earlier[-1]) if earlier else None,
        "past": [drawn(firsts[origin]) for origin in testable[-MOST_PAST_FORECASTS:]],
    }


def _evidence(parts: dict[str, Rows]) -> dict[str, Any]:
    signals = sorted(
        parts["signals"], key=lambda row: (-row.kept, -abs(row.change_r or 0), row.name)
    )
    kept = sum(row.kept for row in signals)
    return {
        "signals": _records(signals[: max(kept, MOST_SIGNALS)]),
        "signalCount": len(signals),
        "evidence": next(iter(_records(parts["evidence"])), None),
        "scores": _records(parts["scores"]),
        "record": _records(parts["record"]),
    }


def _paths(rows: Rows) -> dict[Any, list[float]]:
    paths = defaultdict(list)
    for _, key, forecast in rows:
        paths[key].append(forecast)
    return paths


@cache
def _month_number(month: str) -> int:
    return int(month[:4]) * 12 + int(month[5:]) - 1


def _short(price: float | None) -> float | None:
    return None if price is None else float(f"{price:.7g}")


def _scaled(prices: Iterable[float], scale: float) -> list[float | None]:
    return [_short(price * scale) for price in prices]


def _rounded(values: Iterable[object]) -> list[object]:
    return [round(value, 4) if isinstance(value, float) else value for value in values]


def _records(rows: Rows) -> list[dict[str, object]]:
    names = rows[0]._fields[1:] if rows else ()
    return [dict(zip(names, _rounded(row[1:]), strict=True)) for row in rows]
