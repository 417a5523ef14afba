"""Forecast distributions at any origins. Backtests and the monthly run both come through here."""

from collections.abc import Iterator, Mapping
from functools import cache, lru_cache

import numpy as np

from models import LONGEST_HORIZON
from models.engine.backend import Arrays, Backend
from models.engine.origins import Origins
from models.engine.points import Fit, PointForecasts
from models.engine.result import Result
from models.methods.combination import BacktestHistory, Combination, blend
from models.model import LEARNING_HORIZON, Model, ModelError
from models.panel import Bools, Floats, Ints, Panel
from models.preprocessing.cleaning import Cleaned, clean
from models.uncertainty.dependence import (
    lasting_shares,
    shares_by_month,
    shock_seeds,
    tier_correlations,
    tiers_of,
)
from models.uncertainty.distribution import Distribution
from models.uncertainty.track_record import TrackRecord
from models.uncertainty.widths import Constants, evidence_of, half_widths

# A model that is no combination is its own only member.
ITSELF = "itself"
NO_FORECASTS: Arrays = {
    **dict.fromkeys(["changes", "half_widths"], np.empty((0, LONGEST_HORIZON))),
    **dict.fromkeys(["tier_correlations", "reasons"], np.empty(0)),
    "shares": np.zeros((2, LONGEST_HORIZON)),
}


class Engine:
    """`wanted` marks the series to forecast from each origin."""

    def __init__(self, panel: Panel, wanted: Mapping[int, Bools], horizon: int, backend: Backend) -> None:
        if not 1 <= horizon <= LONGEST_HORIZON:
            raise ModelError(f"The horizon must be 1 to {LONGEST_HORIZON} months, not {horizon}.")
        self.origins = Origins(panel)
        self.points = PointForecasts(self.origins, wanted, horizon, backend)
        self._wanted, self._horizon, self._backend = wanted, horizon, backend
        self._seeds, self._tiers = shock_seeds(panel), tiers_of(panel)
        self._members = cache(self._members_at)
        self._cleaned = lru_cache(maxsize=1)(self._cleaned_at)

    def results(self, models: Mapping[str, Model]) -> Iterator[Result]:
        keys = {
            (model, origin): self._key(model, origin, rows)
            for origin in self._wanted
            for model in models.values()
            if len(rows := self.points.rows(model, origin))
        }
        stored = {fit: self.points.load(key, origin=fit[1]) for fit, key in keys.items()}
        self.prepare([fit for fit, arrays in stored.items() if arrays is None])
        for origin in self._wanted:
            for label, model in models.items():
                arrays = stored.pop((model, origin), None)
                if arrays is None and (model, origin) in keys:
                    arrays = self._finish(model, origin)
                    if not any(self.points.forecasts[fit].crashed for fit in self._fits(model, origin)):
                        self._backend.save(keys[model, origin], arrays)
                yield self._result(label, model, origin, arrays)

    def prepare(self, fits: list[Fit]) -> None:
        """Fit all that these origins need, the past origins behind their intervals included."""
        self.points.prepare(needed for fit in fits for needed in self._fits(*fit))

    def crashes(self) -> list[str]:
        """A line for each model that raised at an origin, even one that only intervals consult."""
        crashed: dict[str, dict[int, str]] = {}
        for (model, origin), forecast in self.points.forecasts.items():
            if forecast.crashed and forecast.failures:
                crashed.setdefault(type(model).__name__, {})[origin] = next(iter(forecast.failures.values()))
        return [
            f"{name} failed at {len(reasons)} origin(s), which scores, weights and intervals do without; "
            f"first at {self.origins.panel.period_name(min(reasons))}: {reasons[min(reasons)]}"
            for name, reasons in crashed.items()
        ]

    def record(self, model: Model, origin: int) -> tuple[BacktestHistory, dict[str, Floats]]:
        """The members' past and their present forecasts, for the series begun by a prepared origin."""
        rows, cleaned = self._cleaned(origin)
        past, members = self.origins.past(model, origin), self._members(model, origin)
        tracks = {name: np.empty((len(past), len(rows), LEARNING_HORIZON)) for name in members}
        for age, month in enumerate(past):
            for name, changes in self._forecasts(members, month, rows).items():
                tracks[name][age] = changes[:, :LEARNING_HORIZON]
        ages = origin - np.array(past, dtype=np.int64)
        record = BacktestHistory(rows, ages, tracks, _changes_since(cleaned.prices, ages))
        return record, self._forecasts(members, origin, rows)

    def track_record(self, model: Model, origin: int) -> TrackRecord:
        """A combination's past forecasts are its members', under today's weights."""
        rows, cleaned = self._cleaned(origin)
        record, present = self.record(model, origin)
        if isinstance(model, Combination):
            weights = model.weigh(record)
            forecast, past = blend(present, weights), blend(record.forecasts, weights)
        else:
            forecast, past = present[ITSELF], record.forecasts[ITSELF]
        # Steps are left in, because the intervals have to hold those too.
        errors = _changes_since(cleaned.unspiked, record.ages) - past
        panel = self.origins.panel
        return TrackRecord(
            panel.city[rows], self._tiers[rows], cleaned, panel.months_per_step, forecast, errors, record.ages
        )

    def _forecasts(self, members: Mapping[str, Model], origin: int, rows: Ints) -> dict[str, Floats]:
        """Where one member failed, none counts: the rest would be other numbers under the same name."""
        changes = {name: self.points.forecasts[each, origin].changes[rows] for name, each in members.items()}
        if failures := self._failures(members, origin):
            for values in changes.values():
                values[np.isin(rows, list(failures))] = np.nan
        return changes

    def _failures(self, members: Mapping[str, Model], origin: int) -> dict[int, str]:
        return {
            row: reason if name == ITSELF else f"its member {name} failed: {reason}"
            for name, member in members.items()
            for row, reason in self.points.forecasts[member, origin].failures.items()
        }

    def _key(self, model: Model, origin: int, rows: Ints) -> str:
        members = self._members(model, origin).values()
        tiers = self._tiers[self.origins.published(origin).counts > 0].tolist()
        return self.points.key(
            f"result for tiers {tiers}", model, [*self.origins.past(model, origin), origin], rows, *members
        )

    def _fits(self, model: Model, origin: int) -> list[Fit]:
        months = [*self.origins.past(model, origin), origin]
        return [(member, month) for member in self._members(model, origin).values() for month in months]

    def _members_at(self, model: Model, origin: int) -> dict[str, Model]:
        if isinstance(model, Combination):
            return model.members(self.origins.panel.until(origin))
        return {ITSELF: model}

    def _cleaned_at(self, origin: int) -> tuple[Ints, Cleaned]:
        rows, seen = np.flatnonzero(self.origins.published(origin).counts), self.origins.panel.until(origin)
        return rows, clean(seen.prices[rows], seen.months_per_step)

    def _finish(self, model: Model, origin: int) -> Arrays:
        rows, cleaned = self._cleaned(origin)
        record = self.track_record(model, origin)
        lasting = lasting_shares(record)
        widths = half_widths(evidence_of(record, lasting[0]), record.forecast.shape[1], Constants())
        # A newest month that cleaning rejected is not where the forecast starts.
        rejected = np.log(cleaned.prices[:, -1] / self.origins.published(origin).prices[rows])
        changes = record.forecast + rejected[:, None]
        wanted = self.points.rows(model, origin)
        places = np.searchsorted(rows, wanted)
        failures = self._failures(self._members(model, origin), origin)
        reasons = [
            failures.get(row, "too short for every member") for row in wanted[np.isnan(changes[places, 0])]
        ]
        return {
            "changes": changes[places],
            "half_widths": widths[places],
            "shares": shares_by_month(record, lasting),
            "tier_correlations": tier_correlations(record)[places],
            "reasons": np.array(reasons, np.str_),
        }

    def _result(self, label: str, model: Model, origin: int, arrays: Arrays | None) -> Result:
        wanted, rows = self._wanted[origin], self.points.rows(model, origin)
        skipped = np.flatnonzero(wanted & ~self.origins.usable(model, origin)).tolist()
        outcomes = [(row, "skipped", self.origins.why_skipped(model, origin, row)) for row in skipped]
        arrays = arrays or NO_FORECASTS
        failed = np.isnan(arrays["changes"][:, 0])
        failures = zip(rows[failed].tolist(), arrays["reasons"].tolist(), strict=True)
        outcomes += [(row, "failed", reason) for row, reason in failures if wanted[row]]
        kept = ~failed & wanted[rows]
        changes, widths = (arrays[name][kept, : self._horizon] for name in ("changes", "half_widths"))
        shares, correlations = arrays["shares"][:, : self._horizon], arrays["tier_correlations"][kept]
        distribution = Distribution(changes, widths, shares, correlations, self._seeds[:, rows[kept]])
        start = self.origins.published(origin).prices[rows[kept]]
        return Result(label, origin, rows[kept], start, distribution, outcomes)


def _changes_since(prices: Floats, ages: Ints) -> Floats:
    """Past origin by series by horizon; NaN where the month is still to come."""
    oldest = int(ages.max())
    recent = np.log(prices[:, -oldest - 1 :])
    logs = np.full((len(prices), oldest + 1 + LEARNING_HORIZON), np.nan)
    logs[:, oldest + 1 - recent.shape[1] : oldest + 1] = recent
    return np.stack([logs[:, at + 1 : at + 1 + LEARNING_HORIZON] - logs[:, at, None] for at in oldest - ages])
