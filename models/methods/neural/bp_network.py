"""A network of one tanh layer and a logistic output, trained by SciPy's Levenberg-Marquardt.

Weights are one vector: the hidden units' input weights, their output weights, then any biases.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.optimize import least_squares, leastsq
from scipy.special import expit

from models.panel import Floats

FIRST_WEIGHTS = 0.5  # their spread

OfWeights = Callable[[Floats], Floats]


class GoalReached(Exception):
    """The only way to stop the solvers early. Its argument is the weights."""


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
        return self._forward(weights, inputs)[1]

    def jacobian(self, weights: Floats, inputs: Floats) -> Floats:
        """Each output's derivative by each weight, [example, weight], by back-propagation."""
        units, outputs = self._forward(weights, inputs)
        at_output = (outputs * (1 - outputs))[:, None]
        at_units = at_output * self._layers(weights, inputs)[-1] * (1 - units**2)
        by_input_weights = (inputs[:, :, None] * at_units[:, None]).reshape(len(inputs), -1)
        by_biases = [] if self.mirrored else [at_units, at_output]
        return np.hstack([by_input_weights, at_output * units, *by_biases])

    def train(self, inputs: Floats, targets: Floats, sample_weight: Floats, random: Generator) -> Floats:
        """Weights that minimise the errors' squares times `sample_weight`, plus `decay` times their own."""
        biases = 0 if self.mirrored else self.hidden + 1
        start = random.normal(0, FIRST_WEIGHTS, (inputs.shape[1] + 1) * self.hidden + biases)
        scale = np.sqrt(sample_weight)
        penalty = np.sqrt(self.decay) * np.eye(len(start) if self.decay else 0, len(start))

        def residuals(weights: Floats) -> Floats:
            errors = scale * (self.outputs(weights, inputs) - targets)
            if errors @ errors <= self.goal * len(targets):
                raise GoalReached(weights.copy())
            return np.concatenate([errors, penalty @ weights])

        def jacobian(weights: Floats) -> Floats:
            return np.vstack([scale[:, None] * self.jacobian(weights, inputs), penalty])

        try:
            return (self._minpack if self.decay else self._trust_region)(residuals, jacobian, start)
        except GoalReached as reached:
            trained: Floats = reached.args[0]
            return trained

    def _minpack(self, residuals: OfWeights, jacobian: OfWeights, start: Floats) -> Floats:
        trained: Floats = leastsq(
            residuals,
            start,
            Dfun=jacobian,
            full_output=True,  # or it warns on reaching the last epoch
            ftol=self.tolerance,
            maxfev=self.epochs,
            factor=self.rate,
            diag=np.ones(len(start)),
        )[0]
        return trained

    def _trust_region(self, residuals: OfWeights, jacobian: OfWeights, start: Floats) -> Floats:
        """The same steps by SVD. Unlike MINPACK it takes fewer residuals than weights, and gains by it."""
        move: Floats = least_squares(
            lambda move: residuals(start + move),
            np.zeros_like(start),
            jac=lambda move: jacobian(start + move),
            x_scale=self.rate * np.linalg.norm(start),
            ftol=self.tolerance or None,
            max_nfev=self.epochs,
        ).x
        return start + move

    def _layers(self, weights: Floats, inputs: Floats) -> Floats:
        """[..., input and then the output, hidden unit]."""
        rows = inputs.shape[-1] + 1
        return weights[..., : rows * self.hidden].reshape(*weights.shape[:-1], rows, self.hidden)

    def _forward(self, weights: Floats, inputs: Floats) -> tuple[Floats, Floats]:
        """What the hidden units give, and the outputs."""
        layers = self._layers(weights, inputs)
        unit_biases = 0 if self.mirrored else weights[..., None, -self.hidden - 1 : -1]
        output_bias = 0 if self.mirrored else weights[..., -1:]
        units = np.tanh(inputs @ layers[..., :-1, :] + unit_biases)
        return units, expit(np.matvec(units, layers[..., -1, :]) + output_bias)
