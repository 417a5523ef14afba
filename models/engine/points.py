"""Point forecasts of single models at many origins: cached, or else fitted in batches by the workers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from models.engine.backend import Arrays, Backend
from models.engine.fitting import Job, run_forecasts, run_search
from models.engine.origins import Origins, december_before, on_calendar
from models.model import Forecast, Model
from models.panel import Bools, Floats, Ints

# Fixed, so that the numbers do not depend on how many workers there are.
BATCH = 256

Fit = tuple[Model, int]


class PointForecasts:
    """`wanted` marks, by origin, the series that the caller will ask about."""

    def __init__(self, origins: Origins, wanted: Mapping[int, Bools], horizon: int, backend: Backend) -> None:
        self._origins, self._wanted, self._horizon, self._backend = origins, wanted, horizon, backend
        self._forecasts: dict[Fit, Forecast] = {}

    def __getitem__(self, fit: Fit) -> Forecast:
        """A prepared forecast, with a row for every series of the panel."""
        return self._forecasts[fit]

    def rows(self, model: Model, origin: int) -> Ints:
        """Intervals learn from every series, so origins on the calendar leave none out."""
        usable = self._origins.usable(model, origin)
        everyone = model.pools or on_calendar(model, origin)
        return np.flatnonzero(usable if everyone else usable & self._wanted.get(origin, True))

    def prepare(self, fits: Iterable[Fit]) -> None:
        batches: dict[tuple[int, bytes], list[tuple[Model, str]]] = defaultdict(list)
        for model, origin in [fit for fit in dict.fromkeys(fits) if fit not in self._forecasts]:
            self._forecasts[model, origin] = Forecast(
                np.full((len(self._origins.panel), self._horizon), np.nan)
            )
            rows = self.rows(model, origin)
            size = max(len(rows), 1) if model.pools else BATCH
            for batch in (rows[start : start + size] for start in range(0, len(rows), size)):
                key = self._origins.key(f"forecast {self._horizon}", model, origin, batch)
                if stored := self._backend.load(key):
                    self._enter((model, origin), batch, stored)
                else:
                    batches[origin, batch.tobytes()].append((model, key))
        if batches:
            self._fit(batches)

    def hyperparameters(self, fits: Iterable[Fit]) -> dict[Fit, Floats]:
        """What each model's search found on the data up to the December before the origin."""
        searches = {fit: (fit[0], december_before(fit[1])) for fit in fits}
        hyperparameters, jobs = {}, {}
        for model, december in dict.fromkeys(searches.values()):
            hyperparameters[model, december] = np.full(
                (len(self._origins.panel), len(model.searched)), np.nan
            )
            rows = np.flatnonzero(self._origins.usable(model, december))
            if model.searched and len(rows):
                key = self._origins.key("search", model, december, rows)
                if stored := self._backend.load(key):
                    hyperparameters[model, december][rows] = stored["hyperparameters"]
                else:
                    jobs[key] = (model, self._origins.panel.until(december), rows)
        results = self._backend.map(run_search, list(jobs.values())) if jobs else ()
        for (key, (model, panel, rows)), result in zip(jobs.items(), results, strict=True):
            self._backend.save(key, {"hyperparameters": result})
            hyperparameters[model, panel.last_month][rows] = result
        return {fit: hyperparameters[search] for fit, search in searches.items()}

    def _fit(self, batches: Mapping[tuple[int, bytes], list[tuple[Model, str]]]) -> None:
        """Models that need the same rows at the same origin share a job, and so one cleaning."""
        hyperparameters = self.hyperparameters(
            (model, origin) for (origin, _), models in batches.items() for model, _ in models
        )
        jobs = []
        for (origin, packed), models in batches.items():
            rows = np.frombuffer(packed, dtype=np.int64)
            # A slice is a view: waiting jobs hold no copy of the prices.
            part = self._origins.panel.until(origin).take(slice(rows[0], rows[-1] + 1))
            tuned = [(model, hyperparameters[model, origin][rows]) for model, _ in models]
            jobs.append(Job(part, rows - rows[0], tuned, self._horizon))
        results = self._backend.map(run_forecasts, jobs)
        for ((origin, packed), models), forecasts in zip(batches.items(), results, strict=True):
            for (model, key), forecast in zip(models, forecasts, strict=True):
                arrays = {
                    "changes": forecast.changes,
                    "failed": np.array(list(forecast.failures), dtype=np.int64),
                    "reasons": np.array(list(forecast.failures.values()), dtype=np.str_),
                }
                self._backend.save(key, arrays)
                self._enter((model, origin), np.frombuffer(packed, dtype=np.int64), arrays)

    def _enter(self, fit: Fit, rows: Ints, arrays: Arrays) -> None:
        forecast = self._forecasts[fit]
        forecast.changes[rows] = arrays["changes"]
        forecast.failures.update(
            zip(rows[arrays["failed"]].tolist(), arrays["reasons"].tolist(), strict=True)
        )
