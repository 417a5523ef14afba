"""An LSTM on sliding windows, as it is or tuned by particle swarm (Zhou and Li 2024).

JAX is loaded only when a network is trained, so a process that merely builds the model can still fork.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from models.methods.univariate import Univariate
from models.model import ModelError
from models.panel import Floats, Panel
from models.tuners.registry import TunerName, minimise
from models.tuners.search import Search

FEWEST_EPOCHS, FEWEST_UNITS = 10, 4
LOWEST_RATE = 0.001

# Passes on a round's particles as they are tried, so that a caller can show progress.
Watch = Callable[[Floats], Iterable[Floats]]


class Hyperparameters(NamedTuple):
    epochs: int
    units: int
    rate: float


@dataclass(frozen=True)
class Scaled:
    """What the network learns: `values` times `scale` plus `offset`."""

    values: Floats
    scale: float
    offset: float = 0.0


class Lstm(Univariate):
    shortest: ClassVar[int] = 12

    lookback: int = Field(6, ge=1, le=36, description="Months in a sliding window.")
    target: Literal["change", "level"] = Field("change", description="Log changes, or min-max scaled prices.")
    activation: Literal["tanh", "relu"] = "tanh"
    epochs: int = Field(30, ge=1, le=10_000)
    units: int = Field(16, ge=1, le=512)
    rate: float = Field(0.01, gt=0, le=1, description="Adam's learning rate.")

    def check(self) -> None:
        super().check()
        if not (find_spec("jax") and find_spec("optax")):
            raise ModelError("The LSTM models need the neural extra: pip install '.[neural]'")

    def _scaled(self, logs: Floats) -> Scaled:
        if self.target == "level":
            prices = np.exp(logs)
            scale = float(np.ptp(prices)) or 1.0
            return Scaled((prices - prices.min()) / scale, scale, prices.min())
        changes = np.diff(logs)
        scale = float(np.sqrt(np.mean(changes**2))) or 1.0
        return Scaled(changes / scale, scale)

    def samples(self, logs: Floats) -> Floats:
        """Sliding windows with their targets last, [step, sample]."""
        values = self._scaled(logs).values
        if len(values) < self.lookback + 4:
            raise ValueError(f"{len(logs)} months are too few for a lookback of {self.lookback}")
        return sliding_window_view(values, self.lookback + 1).T

    def _train(self, samples: Floats, chosen: Hyperparameters, held_out: int = 0) -> tuple[Any, Floats]:
        from models.methods.neural.lstm_network import first_weights, train

        weights, capacity = first_weights(chosen.units, self.seed), self.window - self.lookback
        return train(weights, samples, held_out, chosen.epochs, chosen.rate, self.activation, capacity)

    def _chosen(self, logs: Floats, hyperparameters: Floats) -> Hyperparameters:
        return Hyperparameters(self.epochs, self.units, self.rate)

    def _extend(self, logs: Floats, hyperparameters: Floats, horizon: int) -> Floats:
        from models.methods.neural.lstm_network import predict

        weights, _ = self._train(self.samples(logs), self._chosen(logs, hyperparameters))
        scaled = self._scaled(logs)
        path = list(scaled.values)
        for _ in range(horizon):
            window = np.array(path[-self.lookback :], np.float32)[:, None]
            path.append(predict(weights, window, self.activation).item())
        coming: Floats = np.array(path[-horizon:]) * scaled.scale + scaled.offset
        if self.target == "change":
            return coming.cumsum()
        if (coming <= 0).any():
            raise ValueError("the network forecasts a price below zero")
        return np.log(coming)

    def _tables(self, logs: Floats, hyperparameters: Floats) -> dict[str, pd.DataFrame]:
        row = self._chosen(logs, hyperparameters)._asdict() | {"windows": self.samples(logs).shape[1]}
        return {"Network": pd.DataFrame([row])}


class PsoLstm(Lstm):
    searched: ClassVar[tuple[str, ...]] = Hyperparameters._fields

    epochs: int = Field(200, ge=FEWEST_EPOCHS, le=10_000, description="The most that the search may choose.")
    units: int = Field(32, ge=FEWEST_UNITS, le=512, description="The most that the search may choose.")
    rate: float = Field(0.1, ge=LOWEST_RATE, le=1, description="The highest that the search may choose.")
    tuner: TunerName = "pso"
    population: int = Field(8, ge=2, le=1000)
    rounds: int = Field(5, ge=0, le=1000)

    def box(self) -> tuple[Floats, Floats]:
        """The search's bounds on epochs, units and the logarithm of the rate."""
        low = [FEWEST_EPOCHS, FEWEST_UNITS, np.log(LOWEST_RATE)]
        return np.array(low), np.array([self.epochs, self.units, np.log(self.rate)])

    def tune(self, samples: Floats, watch: Watch = iter) -> tuple[Hyperparameters, Search]:
        """The hyperparameters with the least error on the latest samples, and the search that found them.

        One training measures every epoch on its way, so a particle counts as its best stopping point.
        """
        tried: dict[Hyperparameters, float] = {}

        @cache
        def error(chosen: Hyperparameters) -> float:
            errors = self._train(samples, chosen, validation_size(samples))[1][FEWEST_EPOCHS - 1 :]
            errors = np.where(np.isnan(errors), np.inf, errors)
            tried[chosen._replace(epochs=FEWEST_EPOCHS + int(errors.argmin()))] = errors.min()
            return float(errors.min())

        search = minimise(
            lambda particles, _: np.array([[error(hyperparameters_at(one)) for one in watch(particles[0])]]),
            *self.box(),
            tuner=self.tuner,
            population=self.population,
            rounds=self.rounds,
            seed=self.seed,
        )
        return min(tried, key=tried.__getitem__), search

    def trace(self, alone: Panel, watch: Watch = iter) -> tuple[Lstm, Search]:
        """The search on one series, and the plain network that it chose."""
        chosen, search = self.tune(self.samples(self._adjusted(alone, 0)[0]), watch)
        return Lstm(**self.model_dump(include=set(Lstm.model_fields)) | chosen._asdict()), search

    def _search(self, logs: Floats) -> Floats:
        return np.array(self.tune(self.samples(logs))[0])

    def _chosen(self, logs: Floats, hyperparameters: Floats) -> Hyperparameters:
        epochs, units, rate = self._search(logs) if np.isnan(hyperparameters).any() else hyperparameters
        return Hyperparameters(int(epochs), int(units), float(rate))


def hyperparameters_at(position: Floats) -> Hyperparameters:
    return Hyperparameters(round(position[0]), round(position[1]), float(np.exp(position[2])))


def validation_size(samples: Floats) -> int:
    """The latest fifth of the samples."""
    return max(int(samples.shape[1]) // 5, 1)
