"""Forecasts with intervals at any origins. Backtests and the monthly run both come through here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from models.engine.backend import Arrays, Backend
from models.engine.origins import Origins, past_origins
from models.engine.points import PointForecasts
from models.methods.combination import BacktestHistory, Combination, blend
from models.model import Model, ModelError
from models.panel import Bools, Floats, Ints, Panel
from models.preprocessing.cleaning import Cleaned, clean, only_prices
from models.uncertainty.intervals import half_widths

LONGEST_HORIZON = 60
# Weights and intervals learn from all horizons at once, so a shorter forecast is the start of a year's.
SHORTEST_FIT = 12


@dataclass(frozen=True)
class Result:
    """One model at one origin, for the panel's `rows`. Log changes from the published price, by horizon."""

    label: str
    origin: int
    rows: Ints
    changes: Floats
    half_widths: Floats
    # Row, status and reason of each wanted series that has no forecast.
    outcomes: list[tuple[int, str, str]]

    def actual(self, panel: Panel) -> Floats:
        """The log changes that followed, shaped like `changes`; NaN where the panel has no price."""
        start, horizon = self.origin - panel.first_month, self.changes.shape[1]
        logs = np.full((len(self.rows), horizon + 1), np.nan)
        published = only_prices(panel.prices[self.rows, start : start + horizon + 1])
        logs[:, : published.shape[1]] = np.log(published)
        return logs[:, 1:] - logs[:, :1]

    def of(self, wanted: Bools) -> Self:
        kept = wanted[self.rows]
        return replace(
            self,
            rows=self.rows[kept],
            changes=self.changes[kept],
            half_widths=self.half_widths[kept],
            outcomes=[outcome for outcome in self.outcomes if wanted[outcome[0]]],
        )


class Engine:
    """`wanted` marks the series to forecast from each origin."""

    def __init__(self, panel: Panel, wanted: Mapping[int, Bools], horizon: int, backend: Backend) -> None:
        if not 1 <= horizon <= LONGEST_HORIZON:
            raise ModelError(f"The horizon must be 1 to {LONGEST_HORIZON} months, not {horizon}.")
        self.origins = Origins(panel)
        self._wanted, self._horizon, self._backend = wanted, horizon, backend
        self._reach = max(horizon, SHORTEST_FIT)
        self.points = PointForecasts(self.origins, wanted, self._reach, backend)
        self._cleaned: dict[int, Cleaned] = {}

    def results(self, models: Mapping[str, Model]) -> Iterator[Result]:
        keys = {
            (model, origin): self.origins.key(f"result {self._reach}", model, origin, rows)
            for origin in self._wanted
            for model in models.values()
            if len(rows := self.points.rows(model, origin))
        }
        stored = {fit: self._backend.load(key) for fit, key in keys.items()}
        self.prepare([fit for fit, arrays in stored.items() if arrays is None])
        for origin in self._wanted:
            for label, model in models.items():
                arrays = stored.pop((model, origin), None)
                if arrays is None and (model, origin) in keys:
                    arrays = self._finish(model, origin)
                    self._backend.save(keys[model, origin], arrays)
                yield self._result(label, model, origin, arrays)

    def prepare(self, fits: list[tuple[Model, int]]) -> None:
        """Fit all that these origins need, the past origins behind their intervals included."""
        self.points.prepare(
            (member, month)
            for model, origin in fits
            for member in self._members(model, origin).values()
            for month in (*past_origins(model, origin), origin)
        )

    def record(self, model: Model, origin: int) -> tuple[BacktestHistory, dict[str, Floats]]:
        """The members' past and their present forecasts, for the series priced at a prepared origin."""
        rows, cleaned = self._clean(origin)
        past = past_origins(model, origin)
        ages = origin - np.array(past, dtype=np.int64)
        tracks = {
            name: np.stack([self.points[member, month].changes[rows] for month in (*past, origin)])
            for name, member in self._members(model, origin).items()
        }
        before = {name: track[:-1] for name, track in tracks.items()}
        record = BacktestHistory(rows, ages, before, self._changes_since(cleaned.prices, ages))
        return record, {name: track[-1] for name, track in tracks.items()}

    def _members(self, model: Model, origin: int) -> dict[str, Model]:
        if isinstance(model, Combination):
            return model.members(signals=bool(len(self.origins.panel.until(origin).signals.name)))
        return {"itself": model}

    def _clean(self, origin: int) -> tuple[Ints, Cleaned]:
        rows = np.flatnonzero(self.origins.lengths(origin))
        if origin not in self._cleaned:
            self._cleaned = {origin: clean(self.origins.panel.until(origin).prices[rows])}
        return rows, self._cleaned[origin]

    def _changes_since(self, prices: Floats, ages: Ints) -> Floats:
        """Past origin by series by horizon; NaN where the month is still to come."""
        lead = int(ages.max())
        logs = np.pad(np.log(prices[:, -lead - 1 :]), [(0, 0), (lead, self._reach)], constant_values=np.nan)
        starts = logs.shape[1] - self._reach - 1 - ages
        return np.stack([logs[:, at + 1 : at + 1 + self._reach] - logs[:, at, None] for at in starts])

    def _finish(self, model: Model, origin: int) -> Arrays:
        rows, cleaned = self._clean(origin)
        record, present = self.record(model, origin)
        if isinstance(model, Combination):
            weights = model.weigh(record)
            changes, past, failures = blend(present, weights), blend(record.forecasts, weights), {}
        else:
            changes, past = present["itself"], record.forecasts["itself"]
            failures = self.points[model, origin].failures
        actual = self._changes_since(cleaned.unspiked, record.ages)
        widths = half_widths(cleaned, changes, past, actual, record.ages)
        # A newest month that cleaning rejected is not where the forecast starts.
        changes = changes + np.log(cleaned.prices[:, -1] / self.origins.prices(origin)[rows])[:, None]
        fitted = self.points.rows(model, origin)
        places = np.searchsorted(rows, fitted)
        reasons = np.array([failures.get(row, "") for row in fitted[np.isnan(changes[places, 0])]], np.str_)
        return {"changes": changes[places], "half_widths": widths[places], "reasons": reasons}

    def _result(self, label: str, model: Model, origin: int, arrays: Arrays | None) -> Result:
        wanted = self._wanted[origin]
        skipped = np.flatnonzero(wanted & ~self.origins.usable(model, origin))
        reasons = self.origins.why_skipped(model, origin, skipped)
        outcomes = [(int(row), "skipped", reason) for row, reason in zip(skipped, reasons, strict=True)]
        rows = self.points.rows(model, origin)
        if arrays is None:
            nothing = np.empty((0, self._horizon))
            return Result(label, origin, rows, nothing, nothing, outcomes)
        failed = np.isnan(arrays["changes"][:, 0])
        failures = zip(rows[failed].tolist(), arrays["reasons"].tolist(), strict=True)
        outcomes += [(row, "failed", reason) for row, reason in failures]
        changes, widths = (arrays[name][~failed, : self._horizon] for name in ("changes", "half_widths"))
        return Result(label, origin, rows[~failed], changes, widths, outcomes).of(wanted)
