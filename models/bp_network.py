"""A network of one tanh layer and a logistic output, trained by MINPACK's Levenberg-Marquardt.

Weights are one vector: the hidden units' input weights, their biases, their output weights, the output's bias.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import leastsq
from scipy.special import expit

from models.panel import Floats

FIRST_WEIGHTS = 0.5  # their spread
NUDGE = 1e-7  # the step of the finite differences
TOLERANCE = 1e-3  # training ends when a step gains less than this share of the loss


def outputs(weights: Floats, inputs: Floats) -> Floats:
    """From 0 to 1, [..., example], for weights [..., weight] and inputs [..., example, input]."""
    layers = weights[..., :-1].reshape(*weights.shape[:-1], inputs.shape[-1] + 2, -1)
    units = np.tanh(inputs @ layers[..., :-2, :] + layers[..., -2:-1, :])
    result: Floats = expit(np.matvec(units, layers[..., -1, :]) + weights[..., -1:])
    return result


class GoalReached(Exception):
    """The only way to stop MINPACK early. Its argument is the weights."""


@dataclass(frozen=True)
class Training:
    hidden: int
    epochs: int
    rate: float
    goal: float
    decay: float

    def run(self, inputs: Floats, targets: Floats, importance: Floats, random: np.random.Generator) -> Floats:
        """Weights that minimise the errors' squares times `importance`, plus `decay` times their own."""
        start = random.normal(0, FIRST_WEIGHTS, (inputs.shape[1] + 2) * self.hidden + 1)
        nudges = NUDGE * np.eye(len(start) + 1, len(start))
        scale, penalty = np.sqrt(importance), np.sqrt(self.decay)

        # The penalty's rows also give MINPACK as many residuals as weights, which it requires.
        def residuals(weights: Floats) -> Floats:
            errors = scale * (outputs(weights, inputs) - targets)
            return np.concatenate([errors, penalty * weights], axis=-1)

        def watched(weights: Floats) -> Floats:
            result = residuals(weights)
            errors = result[: len(targets)]
            if errors @ errors <= self.goal * len(targets):
                raise GoalReached(weights.copy())
            return result

        # Finite differences for all weights in one call; MINPACK's own take a call for each.
        def slopes(weights: Floats) -> Floats:
            nudged = residuals(weights + nudges)
            return (nudged[:-1] - nudged[-1]) / NUDGE

        try:
            trained: Floats = leastsq(
                watched,
                start,
                Dfun=slopes,
                col_deriv=True,
                full_output=True,  # or it warns on reaching the last epoch
                ftol=TOLERANCE,
                maxfev=self.epochs,
                factor=self.rate,
                diag=np.ones(len(start)),
            )[0]
        except GoalReached as reached:
            trained = reached.args[0]
        return trained
