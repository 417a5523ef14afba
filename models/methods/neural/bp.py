"""A back-propagation network, alone or boosted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import Field

from models.methods.neural.bp_network import Network
from models.model import Forecast
from models.panel import Floats, Panel
from models.preprocessing.training_set import Learner, TrainingSet, training_set

HEADROOM = 1.25  # the output's range over the targets', since a logistic unit never reaches its ends
MISS_GAIN = 1.1


@dataclass(frozen=True)
class Ensemble:
    """Each series' networks: `weights` is series by network by weight, and `ensemble_weights` sum to 1."""

    network: Network
    weights: Floats
    ensemble_weights: Floats
    middle: Floats
    span: Floats

    def predict(self, inputs: Floats) -> Floats:
        each = self.network.outputs(self.weights, inputs[:, None, None])[..., 0]
        shares: Floats = np.vecdot(each, self.ensemble_weights)
        return self.middle + (shares - 0.5) * self.span


class Bp(Learner):
    """One network."""

    hidden: int = Field(3, ge=1, le=50, description="Tanh units.")
    epochs: int = Field(30, ge=1, le=10_000, description="The most Levenberg-Marquardt steps.")
    rate: float = Field(1.0, gt=0, le=100, description="The first step's bound, over the weights' length.")
    goal: float = Field(0.0, ge=0, description="Stop at this mean squared error of the 0-to-1 output.")
    decay: float = Field(0.2, ge=0, le=1000, description="The penalty on the squared weights.")
    tolerance: float = Field(1e-3, ge=0, lt=1, description="Stop when a step gains less than this share.")

    @property
    def network(self) -> Network:
        return Network(
            self.hidden, self.mirrored, self.epochs, self.rate, self.goal, self.decay, self.tolerance
        )

    def forecast(self, history: Panel, hyperparameters: Floats, horizon: int) -> Forecast:
        training = training_set(history, self, horizon)
        return Forecast(training.roll(self._fit(training, history).predict))

    def explain(self, history: Panel, hyperparameters: Floats, row: int) -> dict[str, pd.DataFrame]:
        alone = history.take(np.array([row]))
        training = training_set(history, self).lone(row)
        ensemble = self._fit(training, alone)
        inputs, targets = training.of(0)
        fits = ensemble.middle + (self.network.outputs(ensemble.weights[0], inputs) - 0.5) * ensemble.span
        networks = {
            "network": np.arange(len(fits)) + 1,
            "MSE": np.square(fits - targets).mean(axis=1),
            "weight": ensemble.ensemble_weights[0],
        }
        return {"Networks": pd.DataFrame(networks)} | training.tables(alone, ensemble.predict)

    def _fit(self, training: TrainingSet, history: Panel) -> Ensemble:
        low, high = training.limits
        middle, span = (low + high) / 2, HEADROOM * (high - low)
        # What the whole of the output's range stands for: percent of the price, or its own points.
        points = span * training.unit * (100 if self.target == "change" else history.prices[:, -1])
        weights, ensemble_weights = [], []
        for row in range(len(history)):
            inputs, targets = training.of(row)
            shares = 0.5 + (targets - middle[row]) / (span[row] or 1)
            used = len(training.names[row])
            networks, its_ensemble_weights = self._train(inputs[:, :used], shares, points[row])
            empty_slots = np.full((inputs.shape[1] - used) * self.hidden, used * self.hidden)
            weights.append(np.insert(networks, empty_slots, 0, axis=1))
            ensemble_weights.append(its_ensemble_weights)
        return Ensemble(self.network, np.array(weights), np.array(ensemble_weights), middle, span)

    def _train(self, inputs: Floats, targets: Floats, points: float) -> tuple[Floats, Floats]:
        """One series' networks, and the weight of each in the ensemble."""
        weights = self.network.train(inputs, targets, np.ones(len(targets)), np.random.default_rng(self.seed))
        return weights[None], np.ones(1)


class BpAdaboost(Bp):
    """Networks in turn, each heeding more the examples that those before it missed."""

    networks: int = Field(20, ge=1, le=200, description="Rounds of boosting.")
    miss: float = Field(1.0, gt=0, description="A miss exceeds this many of the network's mean errors.")
    miss_points: float | None = Field(None, gt=0, description="A fixed threshold in place of `miss`.")

    def _train(self, inputs: Floats, targets: Floats, points: float) -> tuple[Floats, Floats]:
        random = np.random.default_rng(self.seed)
        sample_weight = np.ones(len(targets))
        networks, ensemble_weights = [], []
        for _ in range(self.networks):
            networks.append(self.network.train(inputs, targets, sample_weight, random))
            errors = points * np.abs(self.network.outputs(networks[-1], inputs) - targets)
            missed = errors > (self.miss_points or self.miss * errors.mean())
            ensemble_weights.append(0.5 / np.exp((sample_weight * missed).mean()))
            sample_weight = np.where(missed, MISS_GAIN * sample_weight, sample_weight)
            sample_weight /= sample_weight.mean()
        return np.array(networks), np.array(ensemble_weights) / sum(ensemble_weights)
