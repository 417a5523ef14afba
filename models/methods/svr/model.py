"""Support vector regression, with C and gamma searched on time-ordered folds."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from models.methods.svr.solver import CrossValidation, Estimator, Kernel, Problem
from models.model import Forecast, ModelError
from models.panel import Floats, Ints, Panel
from models.preprocessing.training_set import Learner, TrainingSet, training_set
from models.tuners.registry import TunerName, minimise
from models.tuners.search import Search

# Candidates snap to steps of about 1% in C and gamma, so a converged swarm repeats itself for free.
STEPS_A_DECADE = 200
# A usual monthly change is 1 when changes are scaled, but a few hundredths of the range of the levels.
EPSILONS = {"change": 0.1, "level": 0.01}
FEWEST_EXAMPLES = 24  # to tune on
LARGE_PANEL = 12  # series; past this they share searches
GROUPS, REPRESENTATIVES = 3, 8


class SupportVectors(Learner):
    searched: ClassVar[tuple[str, ...]] = ("C", "gamma")

    kernel: Kernel = "rbf"
    degree: int = Field(3, ge=1, le=5, description="Of the polynomial kernel.")
    coef0: float = Field(1.0, ge=-10, le=10, description="The polynomial and sigmoid kernels' constant.")
    tuner: TunerName | Literal["none"] = "ssa"
    c: float = Field(1.0, gt=0, le=1e6, description="C where there is no search.")
    gamma: float = Field(0.1, gt=0, le=1e6, description="Gamma where there is no search.")
    c_min: float = Field(0.1, gt=0, le=1e6)
    c_max: float = Field(3.0, gt=0, le=1e6)
    gamma_min: float = Field(0.01, gt=0, le=1e6)
    gamma_max: float = Field(0.3, gt=0, le=1e6)
    folds: int = Field(3, ge=1, le=10)
    population: int = Field(10, ge=2, le=1000)
    rounds: int = Field(10, ge=0, le=10_000)
    goal: float | None = Field(None, ge=0, description="Stop searching at this mean squared error.")
    share: bool = Field(True, description="In a large panel, like series share one search.")

    @model_validator(mode="after")
    def _bounds_in_order(self) -> Self:
        if self.c_min > self.c_max or self.gamma_min > self.gamma_max:
            raise ValueError("c_min and gamma_min must not exceed c_max and gamma_max")
        return self

    @abstractmethod
    def estimator(self) -> Estimator: ...

    def search(self, history: Panel) -> Floats:
        hyperparameters = super().search(history)
        if self.tuner == "none":
            return hyperparameters
        training = training_set(history, self)
        for members, representatives in self._groups(history):
            problems = [Problem(self.estimator(), *training.of(row)) for row in representatives]
            hyperparameters[members] = self.tune(problems)[0]
        return hyperparameters

    def tune(self, problems: Sequence[Problem]) -> tuple[Floats, Search]:
        """The C and gamma with the lowest mean loss on the problems' folds, and the search itself."""
        if self.tuner == "none":
            raise ModelError("With tuner=none there is no search to follow. Choose a tuner.")
        gammas = (self.gamma,) * 2 if self.kernel == "linear" else (self.gamma_min, self.gamma_max)
        low, high = np.log10([(self.c_min, self.c_max), gammas]).T
        # Sparrows drift toward 0 and fly along the diagonal. So positions are decades from the middle of the
        # box, with gamma reversed: the loss has a valley along which C rises as gamma falls.
        middle, reach = (low + high) / 2, (high - low) / 2

        def parameters(positions: Floats) -> Floats:
            snapped = np.round(positions * STEPS_A_DECADE) / STEPS_A_DECADE
            decades: Floats = middle + snapped.clip(-reach, reach) * (1, -1)
            return 10**decades

        validation = CrossValidation(problems, self.folds)

        def losses(positions: Floats, to_beat: Floats) -> Floats:
            candidates = np.column_stack([parameters(positions[0]), to_beat[0]])
            return np.array([[validation.loss(*candidate) for candidate in candidates.tolist()]])

        search = minimise(
            losses,
            -reach,
            reach,
            tuner=self.tuner,
            population=self.population,
            rounds=self.rounds,
            seed=self.seed,
            goal=self.goal,
        )
        return parameters(search.best.position[0]), search

    def trace(self, alone: Panel) -> tuple[Self, Search]:
        """The search on one series, and this model fixed at what it found."""
        (c, gamma), search = self.tune([Problem(self.estimator(), *training_set(alone, self).of(0))])
        return self.model_copy(update={"tuner": "none", "c": float(c), "gamma": float(gamma)}), search

    def _groups(self, history: Panel) -> list[tuple[Ints, Ints]]:
        """The rows that share each search, and those among them that it runs on."""
        moves = training_set(history, self.model_copy(update={"target": "change", "max_signals": 0}))
        months = moves.usable.sum(axis=1)
        rows = np.flatnonzero((months >= FEWEST_EXAMPLES) & moves.path.any(axis=1))
        if not self.share or len(rows) <= LARGE_PANEL:
            return [(row, row) for row in rows[:, None]]
        path = moves.path[rows]
        momentum = np.vecdot(path[:, 1:], path[:, :-1]) / np.vecdot(path, path)
        groups = np.array_split(rows[momentum.argsort(kind="stable")], GROUPS)
        return [(group, _evenly(group[months[group] >= np.median(months[group]) / 2])) for group in groups]

    def forecast(self, history: Panel, hyperparameters: Floats, horizon: int) -> Forecast:
        training = training_set(history, self, horizon)
        return Forecast(training.roll(self._fit(training, hyperparameters)[0]))

    def explain(self, history: Panel, hyperparameters: Floats, row: int) -> dict[str, pd.DataFrame]:
        rows = np.array([row])
        training = training_set(history, self).lone(row)
        predict, weights = self._fit(training, hyperparameters[rows])
        c, gamma = self._parameters(hyperparameters)[row]
        problem = Problem(self.estimator(), *training.of(0))
        summary = {
            "kernel": self.kernel,
            "tuner": self.tuner if np.isfinite(hyperparameters[row]).all() else "none",
            "C": c,
            "gamma": np.nan if self.kernel == "linear" else gamma,
            "support vectors": np.count_nonzero(weights),
            "MSE on folds": CrossValidation([problem], self.folds).loss(c, gamma),
        }
        tables = training.tables(history.take(rows), predict)
        tables["Scaled inputs"]["weight"] = weights[training.usable]
        return {"Parameters": pd.DataFrame([summary])} | tables

    def _parameters(self, hyperparameters: Floats) -> Floats:
        return np.where(np.isnan(hyperparameters), [self.c, self.gamma], hyperparameters)

    def _fit(
        self, training: TrainingSet, hyperparameters: Floats
    ) -> tuple[Callable[[Floats], Floats], Floats]:
        """A predictor for all series at once, and the weight of each one's examples."""
        estimator, parameters = self.estimator(), self._parameters(hyperparameters)
        weights, intercepts = np.zeros(training.usable.shape), np.zeros(len(hyperparameters))
        for row, usable in enumerate(training.usable):
            weights[row, usable], intercepts[row] = Problem(estimator, *training.of(row)).solve(
                *parameters[row]
            )
        squares = np.vecdot(training.inputs, training.inputs)

        def predict(inputs: Floats) -> Floats:
            products = np.matvec(training.inputs, inputs)
            both = squares + np.vecdot(inputs, inputs)[:, None]
            outputs: Floats = np.vecdot(weights, estimator.gram(products, both, parameters[:, 1:]))
            return outputs + intercepts

        return predict, weights


class Svr(SupportVectors):
    """Errors under epsilon cost nothing."""

    epsilon: float | None = Field(None, ge=0, le=10, description="In units of the scaled target.")

    def estimator(self) -> Estimator:
        epsilon = EPSILONS[self.target] if self.epsilon is None else self.epsilon
        return Estimator(self.kernel, self.degree, self.coef0, self.mirrored, epsilon=epsilon)


class NuSvr(SupportVectors):
    """Epsilon follows from the share of examples that may exceed it."""

    nu: float = Field(0.5, gt=0, le=1, description="The least share of examples that are support vectors.")

    def estimator(self) -> Estimator:
        return Estimator(self.kernel, self.degree, self.coef0, self.mirrored, nu=self.nu)


def _evenly(rows: Ints) -> Ints:
    """At most `REPRESENTATIVES` of the rows, from the middles of equal stretches."""
    return np.array([part[len(part) // 2] for part in np.array_split(rows, min(REPRESENTATIVES, len(rows)))])
