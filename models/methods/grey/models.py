"""The four grey models: a curve of order 1 or of a searched order, with or without a Markov correction."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from models.methods.grey import markov
from models.methods.grey.curve import fit_curve, fit_error, relative_errors
from models.methods.grey.fit import Fit, largest_moves
from models.model import Forecast, Model
from models.panel import Floats, Ints, Panel
from models.tuners.registry import TunerName, minimise
from models.tuners.search import Search

LOWEST_ORDER = -1
EXPLAINED_HORIZON = 12
BLOCK = 160  # series at a time, so that a swarm's arrays stay in the processor's cache


class Gm11(Model):
    """GM(1,1) on the latest months."""

    shortest: ClassVar[int] = 4
    needs_months: ClassVar[bool] = False

    window: int = Field(12, ge=4, le=600, description="Months fitted; a shorter series uses all it has.")
    two_ended: bool = Field(False, description="Fix the curve's constant from both ends of the window.")
    limit: bool = Field(True, description="Forecast no larger move than the window has seen.")

    def forecast(self, history: Panel, hyperparameters: Floats, horizon: int) -> Forecast:
        changes = np.full((len(history), horizon), np.nan)
        for rows, values in self._windows(history):
            changes[rows] = self._changes(self._fit(values, hyperparameters[rows], horizon)).T
        failed = ~np.isfinite(changes).all(axis=1)
        changes[failed] = np.nan
        reason = "the grey curve overflows or falls below zero"
        return Forecast(changes, dict.fromkeys(np.flatnonzero(failed).tolist(), reason))

    def explain(self, history: Panel, hyperparameters: Floats, row: int) -> dict[str, pd.DataFrame]:
        return self.tables(history.take(np.array([row])), hyperparameters[[row]], EXPLAINED_HORIZON)

    def tables(self, alone: Panel, hyperparameters: Floats, horizon: int) -> dict[str, pd.DataFrame]:
        from models.methods.grey.tables import tables  # loads SciPy, which forecasts do not need

        [(_, values)] = self._windows(alone)
        fit = self._fit(values, hyperparameters, horizon)
        return tables(fit, self._changes(fit), alone, self.seed)

    def _windows(self, history: Panel) -> Iterator[tuple[Ints, Floats]]:
        """Blocks of rows with equally long windows, and the windows [month, series] over their last price."""
        recent = history.prices[:, -self.window :]
        lengths = np.isfinite(recent).sum(axis=1)
        for length in np.unique(lengths[lengths >= self.shortest]):
            alike = np.flatnonzero(lengths == length)
            for rows in np.split(alike, range(BLOCK, len(alike), BLOCK)):
                yield rows, np.ascontiguousarray((recent[rows, -length:] / recent[rows, -1:]).T)

    def _orders(self, values: Floats, hyperparameters: Floats) -> Floats:
        return np.ones(len(hyperparameters))

    def _fit(self, values: Floats, hyperparameters: Floats, horizon: int) -> Fit:
        order = self._orders(values, hyperparameters)
        curve = fit_curve(values, order, horizon, self.two_ended)
        return Fit(values, order, curve, curve.values[len(values) :])

    def _changes(self, fit: Fit) -> Floats:
        with np.errstate(divide="ignore"):
            changes: Floats = np.log(np.maximum(fit.corrected, 0))
        if not self.limit:
            return changes
        most = largest_moves(fit.values, len(changes))
        return changes.clip(-most, most)


class Fgm(Gm11):
    """The fractional grey model, with the order that fits its window best."""

    searched: ClassVar[tuple[str, ...]] = ("order",)

    order: float | None = Field(None, ge=-5, le=5, description="The accumulation's order; searched if unset.")
    order_max: int = Field(2, ge=0, le=5, description="The highest order searched.")
    decimals: int = Field(9, ge=1, le=15, description="Of the orders searched.")
    tuner: TunerName = "pso"
    population: int = Field(48, ge=2, le=1000)
    rounds: int = Field(2, ge=0, le=10_000)
    calendar: bool = Field(False, description="Search each December, and not at every origin.")

    def search(self, history: Panel) -> Floats:
        hyperparameters = super().search(history)
        if self.calendar:
            full_year = np.isfinite(history.prices).sum(axis=1) >= min(self.window, 12)
            hyperparameters[full_year] = self.parameters(history, hyperparameters)[full_year]
        return hyperparameters

    def parameters(self, history: Panel, hyperparameters: Floats) -> Floats:
        orders = hyperparameters.copy()
        for rows, values in self._windows(history):
            orders[rows, 0] = self._orders(values, hyperparameters[rows])
        return orders

    def trace(self, alone: Panel) -> Search:
        """The order search on one series. Its loss is the fit's mean absolute relative error."""
        [(_, values)] = self._windows(alone)
        return self._search(values)

    def _orders(self, values: Floats, hyperparameters: Floats) -> Floats:
        if self.order is not None:
            return np.full(len(hyperparameters), self.order)
        orders = hyperparameters[:, 0].copy()
        if (missing := np.isnan(orders)).any():
            orders[missing] = self.order_at(self._search(values.compress(missing, axis=1)).best.position)
        return orders

    def _search(self, values: Floats) -> Search:
        return minimise(
            lambda positions, _: fit_error(values[:, None], self.order_at(positions).T.copy()).T,
            np.array([LOWEST_ORDER]),
            np.array([self.order_max]),
            tuner=self.tuner,
            problems=values.shape[1],
            population=self.population,
            rounds=self.rounds,
            seed=self.seed,
        )

    def order_at(self, positions: Floats) -> Floats:
        """The error has its narrowest dips beside the orders 0 and 1, so the axis is stretched there."""
        turns = 2 * np.pi * positions[..., 0]
        return np.round((turns - np.sin(turns)) / (2 * np.pi), self.decimals)


class MarkovCorrected(Gm11):
    """Divides each forecast by 1 + the relative error that a Markov chain expects of it."""

    states: int = Field(4, ge=2, le=20, description="Bands into which the relative errors are cut.")
    cut: Literal["equal", "rounded", "deviation"] = Field("equal", description="How the bands are drawn.")
    edges: tuple[float, ...] | None = Field(None, description="Band edges in percent, in place of a cut.")
    lags: int = Field(4, ge=1, le=20, description="How many past states have a say.")
    signed: bool = Field(True, description="If false, states hold sizes and the latest error gives the sign.")

    @field_validator("edges", mode="before")
    @classmethod
    def _split(cls, edges: object) -> object:
        return edges.split(",") if isinstance(edges, str) else edges

    @field_validator("edges")
    @classmethod
    def _rising(cls, edges: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if edges is None or (3 <= len(edges) <= 21 and all(a < b for a, b in pairwise((-100, *edges, 100)))):
            return edges
        raise ValueError("give 3 to 21 rising percentages between -100 and 100, such as -2,0,2")

    @abstractmethod
    def _lag_weights(self, fitted: Floats, lags: int) -> Floats:
        """Each past state's say, [series, lag]."""

    def _fit(self, values: Floats, hyperparameters: Floats, horizon: int) -> Fit:
        fit = super()._fit(values, hyperparameters, horizon)
        errors = np.ascontiguousarray(relative_errors(values, fit.curve).T)
        fitted = np.ascontiguousarray(fit.curve.values[: len(values)].T)
        banded, sign = (errors, 1.0) if self.signed else (np.abs(errors), np.sign(errors[:, -1]))
        with np.errstate(all="ignore"):  # a curve that overflowed is reported by `forecast`
            weights = self._lag_weights(fitted, min(self.lags, len(values) - 1))
            chain = markov.run_chain(banded, self._edges(banded), weights, horizon)
            corrected = fit.corrected / (1 + sign * chain.expected_errors.T)
        return replace(fit, corrected=corrected, chain=chain, signed=self.signed)

    def _edges(self, errors: Floats) -> Floats:
        if self.edges:
            return np.tile(np.array(self.edges) / 100, (len(errors), 1))
        cuts = {
            "equal": markov.equal_edges,
            "rounded": markov.rounded_edges if self.signed else markov.fixed_width_edges,
            "deviation": markov.deviation_edges,
        }
        return cuts[self.cut](errors, self.states)


class Mkfgm(MarkovCorrected, Fgm):
    """Fractional grey-Markov (Yang, Yu and Li 2019): the latest states vote on the next."""

    def _lag_weights(self, fitted: Floats, lags: int) -> Floats:
        return np.ones((len(fitted), lags))


class Wmgm(MarkovCorrected):
    """Weighted grey-Markov (Zheng and Zheng): a two-ended curve, and lags weighted by autocorrelation."""

    two_ended: bool = True
    states: int = Field(5, ge=2, le=20)
    lags: int = Field(5, ge=1, le=20)

    def _lag_weights(self, fitted: Floats, lags: int) -> Floats:
        return markov.autocorrelation_weights(fitted, lags)
