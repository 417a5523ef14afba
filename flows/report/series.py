"""One series as the page's scripts take it.

Months are counted from January 1970. Small tables are lists of rows, whose columns series.js names.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row

from ingest.regions.names import pinyin
from models.panel import month_number
from storage.report import Rows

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
    fits = parts["fits"]
    current = next((fit for fit in fits if fit.run_id == series.run_id), None)
    history = _history(parts["prices"], current)
    tested = [signal for signal in parts["signals"] if signal.kept or signal.change_correlation is not None]
    kept = sum(signal.kept for signal in tested)
    described = {
        **series._asdict(),
        **_prices(history),
        **{name: _table(parts[name]) for name in ("unfitted", "scores", "record", "evidence")},
        "latin": [pinyin(name) for name in (series.city, series.district) if name],
        "signals": _table(tested[: max(kept, MOST_SIGNALS)]),
        "signalCount": len(parts["signals"]),
        "warnings": _table(parts["warnings"][:MOST_WARNINGS]),
        "warningCount": len(parts["warnings"]),
    }
    if current is None or current.origin not in history.values:
        return described | {"reason": fits[-1].reason if fits else ""}
    return described | _forecasts(current, history, parts) | _past(current, history, parts)


def _history(prices: Rows, current: Row[Any] | None) -> History:
    chains = {month: chain for _, month, _, chain in prices}
    newest = chains.get(max(chains, default=""))
    shown = chains.get(current.origin, newest) if current else newest
    return History({month: value for _, month, value, chain in prices if chain == shown}, shown is not None)


def _prices(history: History) -> dict[str, Any]:
    values = dict(zip(map(month_number, history.values), _scaled(history.values.values(), 1), strict=True))
    months = range(min(values, default=0), max(values, default=-1) + 1)
    return {"start": months.start, "prices": list(map(values.get, months))}


def _forecasts(current: Row[Any], history: History, parts: dict[str, Rows]) -> dict[str, Any]:
    scale = history.scale(current)
    _, *bands, p_fall = zip(*parts["fan"], strict=True)
    return {
        "origin": month_number(current.origin),
        "base": current.origin_value * scale,
        "stale": bool(current.stale),
        **{name: _scaled(values, scale) for name, values in zip(BANDS, bands, strict=True)},
        "pFall": _rounded(p_fall),
        "models": [(model, _scaled(path, scale)) for model, path in _paths(parts["models"]).items()],
    }


def _past(current: Row[Any], history: History, parts: dict[str, Rows]) -> dict[str, Any]:
    """The run before the current one, and the first forecast from each origin, which is the one scored."""
    paths = _paths(parts["earlier"])
    earlier = [fit for fit in parts["fits"] if fit.run_id in paths and fit.origin in history.values]

    def drawn(fit: Row[Any]) -> dict[str, Any]:
        forecast = _scaled(paths[fit.run_id], history.scale(fit))
        return {"origin": month_number(fit.origin), "forecast": forecast}

    firsts = {fit.origin: fit for fit in reversed(earlier)}
    origins = sorted(origin for origin in firsts if origin < current.origin)
    return {
        "previous": drawn(earlier[-1]) if earlier else None,
        "past": [drawn(firsts[origin]) for origin in origins[-MOST_PAST_FORECASTS:]],
    }


def _paths(rows: Rows) -> dict[Any, list[float]]:
    paths = defaultdict(list)
    for _, key, forecast in rows:
        paths[key].append(forecast)
    return paths


def _scaled(prices: Iterable[float], scale: float) -> list[float]:
    return [float(f"{price * scale:.7g}") for price in prices]


def _rounded(values: Iterable[object]) -> list[object]:
    return [round(value, 4) if isinstance(value, float) else value for value in values]


def _table(rows: Rows) -> list[list[object]]:
    return [_rounded(row[1:]) for row in rows]
