"""Point forecasts of single models at many origins: cached, or else fitted in batches by the workers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from models.engine.backend import Arrays, Backend, code_version, fingerprint
from models.engine.fitting import Job, Task, run_forecasts, run_search, shown_to
from models.engine.origins import Origins
from models.model import LEARNING_HORIZON, Forecast, Model
from models.panel import Bools, Floats, Ints

# Fixed, so that the numbers do not depend on how many workers there are.
BATCH = 256

Fit = tuple[Model, int]


@dataclass(frozen=True)
class Batch:
    model: Model
    origin: int
    rows: Ints
    key: str


class PointForecasts:
    """`wanted` marks, by origin, the series that the caller will ask about."""

    def __init__(self, origins: Origins, wanted: Mapping[int, Bools], horizon: int, backend: Backend) -> None:
        self._origins, self._wanted, self._horizon, self._backend = origins, wanted, horizon, backend
        self.forecasts: dict[Fit, Forecast] = {}
        # By model and December: the hyperparameters of every series, or why the search failed.
        self._searches: dict[Fit, Floats | str] = {}

    def rows(self, model: Model, origin: int) -> Ints:
        """The series to forecast. Intervals learn from all, so origins on the calendar leave none out."""
        usable = self._origins.usable(model, origin)
        everyone = self._origins.together(model, origin) or self._origins.on_calendar(model, origin)
        return np.flatnonzero(usable if everyone else usable & self._wanted.get(origin, True))

    def batches(self, model: Model, origin: int) -> list[Ints]:
        """The rows that are fitted together. A model that pools also learns from series that have ended."""
        rows = self.rows(model, origin)
        if model.pools and len(rows):
            return [np.flatnonzero(self._origins.qualified(model, origin))]
        size = len(self._origins.panel) if self._origins.together(model, origin) else BATCH
        return [rows[start : start + size] for start in range(0, len(rows), max(size, 1))]

    def key(self, purpose: str, model: Model, origins: Iterable[int], rows: Ints, *members: Model) -> str:
        """Hashing is skipped where there is no cache to ask."""
        if self._backend.cache is None:
            return ""
        code = [code_version(type(each)) for each in (model, *members)]
        return fingerprint(purpose, code, vars(model), self._origins.digest(model, origins, rows))

    def load(self, key: str, origin: int) -> Arrays | None:
        """A cached forecast that reaches far enough. A longer one serves, since it starts the same."""
        stored = self._backend.load(key)
        return stored if stored and stored["changes"].shape[1] >= self._reach(origin) else None

    def prepare(self, fits: Iterable[Fit]) -> None:
        """Fill `forecasts`, each with a row for every series of the panel."""
        missing: dict[tuple[int, int], list[Batch]] = defaultdict(list)
        for model, origin in [fit for fit in dict.fromkeys(fits) if fit not in self.forecasts]:
            reach = self._reach(origin)
            self.forecasts[model, origin] = Forecast(np.full((len(self._origins.panel), reach), np.nan))
            for number, rows in enumerate(self.batches(model, origin)):
                batch = Batch(model, origin, rows, self.key("forecast", model, [origin], rows))
                if stored := self.load(batch.key, origin):
                    failures = zip(stored["failed"].tolist(), stored["reasons"].tolist(), strict=True)
                    self._enter(batch, Forecast(stored["changes"][:, :reach], dict(failures)))
                else:
                    missing[origin, number].append(batch)
        self._search((batch.model, batch.origin) for batches in missing.values() for batch in batches)
        self._fit([ready for batches in missing.values() if (ready := self._with_searches(batches))])

    def hyperparameters(self, model: Model, origin: int) -> Floats | str:
        """What the model's search found on the data up to the last December, or why it failed."""
        self._search([(model, origin)])
        return self._searches[model, self._origins.last_december(origin)]

    def _reach(self, origin: int) -> int:
        return max(self._horizon, LEARNING_HORIZON) if origin in self._wanted else LEARNING_HORIZON

    def _search(self, fits: Iterable[Fit]) -> None:
        missing = []
        for model, december in dict.fromkeys((model, self._origins.last_december(at)) for model, at in fits):
            if (model, december) in self._searches:
                continue
            found = np.full((len(self._origins.panel), len(model.searched)), np.nan)
            self._searches[model, december] = found
            if model.searched and len(rows := np.flatnonzero(self._origins.usable(model, december))):
                batch = Batch(model, december, rows, self.key("search", model, [december], rows))
                if stored := self._backend.load(batch.key):
                    found[rows] = stored["hyperparameters"]
                else:
                    missing.append((batch, found))
        panel = self._origins.panel
        jobs = [(b.model, shown_to(panel.until(b.origin).take(b.rows), b.model)) for b, _ in missing]
        for (batch, found), result in zip(
            missing, self._backend.map(run_search, jobs) if jobs else (), strict=True
        ):
            if isinstance(result, str):
                self._searches[batch.model, batch.origin] = f"its search failed: {result}"
            else:
                found[batch.rows] = result
                self._backend.save(batch.key, {"hyperparameters": result})

    def _with_searches(self, batches: list[Batch]) -> list[tuple[Batch, Floats]]:
        """The batches that can be fitted, with their hyperparameters. Defaults never stand in for those."""
        ready = []
        for batch in batches:
            found = self.hyperparameters(batch.model, batch.origin)
            if isinstance(found, str):
                nothing = self.forecasts[batch.model, batch.origin].changes[batch.rows]
                self._enter(batch, Forecast(nothing, dict.fromkeys(range(len(nothing)), found), crashed=True))
            else:
                ready.append((batch, found[batch.rows]))
        return ready

    def _fit(self, groups: list[list[tuple[Batch, Floats]]]) -> None:
        results = self._backend.map(run_forecasts, list(map(self._job, groups))) if groups else ()
        for group, forecasts in zip(groups, results, strict=True):
            for (batch, _), forecast in zip(group, forecasts, strict=True):
                self._enter(batch, forecast)
                if not forecast.crashed:
                    failed = np.array(list(forecast.failures), dtype=np.int64)
                    reasons = np.array(list(forecast.failures.values()), dtype=np.str_)
                    self._backend.save(
                        batch.key, {"changes": forecast.changes, "failed": failed, "reasons": reasons}
                    )

    def _job(self, group: list[tuple[Batch, Floats]]) -> Job:
        origin = group[0][0].origin
        first, last = min(batch.rows[0] for batch, _ in group), max(batch.rows[-1] for batch, _ in group)
        # A slice is a view: waiting jobs hold no copy of the prices.
        part = self._origins.panel.until(origin).take(slice(first, last + 1))
        tasks = [Task(batch.model, batch.rows - first, found) for batch, found in group]
        return Job(shown_to(part, *(task.model for task in tasks)), tasks, self._reach(origin))

    def _enter(self, batch: Batch, part: Forecast) -> None:
        whole = self.forecasts[batch.model, batch.origin]
        whole.changes[batch.rows] = part.changes
        whole.failures.update({int(batch.rows[row]): reason for row, reason in part.failures.items()})
        if part.crashed:
            self.forecasts[batch.model, batch.origin] = replace(whole, crashed=True)
