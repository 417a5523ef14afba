"""A network of one tanh layer and a logistic output, trained by MINPACK's Levenberg-Marquardt.

Weights are one vector: the hidden units' input weights, their output weights, then any biases.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.optimize import leastsq
from scipy.special import expit

from models.panel import Floats

FIRST_WEIGHTS = 0.5  # their spread
NUDGE = 1e-7  # the step of the finite differences


class GoalReached(Exception):
    """The only way to stop MINPACK early. Its argument is the weights."""


@dataclass(frozen=True)
class Network:
    """A mirrored network has no biases, so opposite inputs give outputs on opposite sides of a half."""

    hidden: int
    mirrored: bool
    epochs: int
    rate: float
    goal: float
    decay: float
    tolerance: float

    def outputs(self, weights: Floats, inputs: Floats) -> Floats:
        """From 0 to 1, [..., example], for weights [..., weight] and inputs [..., example, input]."""
        count, hidden = inputs.shape[-1], self.hidden
        layers = weights[..., : (count + 1) * hidden].reshape(*weights.shape[:-1], count + 1, hidden)
        sums = inputs @ layers[..., :-1, :]
        if self.mirrored:
            total = np.matvec(np.tanh(sums), layers[..., -1, :])
        else:
            units = np.tanh(sums + weights[..., None, -hidden - 1 : -1])
            total = np.matvec(units, layers[..., -1, :]) + weights[..., -1:]
        result: Floats = expit(total)
        return result

    def train(self, inputs: Floats, targets: Floats, sample_weight: Floats, random: Generator) -> Floats:
        """Weights that minimise the errors' squares times `sample_weight`, plus `decay` times their own."""
        biases = 0 if self.mirrored else self.hidden + 1
        start = random.normal(0, FIRST_WEIGHTS, (inputs.shape[1] + 1) * self.hidden + biases)
        nudges = NUDGE * np.eye(len(start) + 1, len(start))
        scale, penalty = np.sqrt(sample_weight), np.sqrt(self.decay)

        # The penalty's rows also give MINPACK as many residuals as weights, which it requires.
        def residuals(weights: Floats) -> Floats:
            errors = scale * (self.outputs(weights, inputs) - targets)
            return np.concatenate([errors, penalty * weights], axis=-1)

        def watched(weights: Floats) -> Floats:
            result = residuals(weights)
            errors = result[: len(targets)]
            if errors @ errors <= self.goal * len(targets):
                raise GoalReached(weights.copy())
            return result

        # Finite differences for all weights in one call; MINPACK's own take a call for each.
        def jacobian(weights: Floats) -> Floats:
            nudged = residuals(weights + nudges)
            return (nudged[:-1] - nudged[-1:]) / NUDGE

        try:
            trained: Floats = leastsq(
                watched,
                start,
                Dfun=jacobian,
                col_deriv=True,
                full_output=True,  # or it warns on reaching the last epoch
                ftol=self.tolerance,
                maxfev=self.epochs,
                factor=self.rate,
                diag=np.ones(len(start)),
            )[0]
        except GoalReached as reached:
            trained = reached.args[0]
        return trained
