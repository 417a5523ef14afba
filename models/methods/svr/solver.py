"""Support vector regression on precomputed kernels.

This calls scikit-learn's binding of LIBSVM directly, because `SVR.fit` spends longer checking a hundred rows
than solving them. A test holds the two to the same answers.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Literal

import numpy as np
from sklearn.svm import _libsvm

from models.panel import Floats

Kernel = Literal["rbf", "linear", "poly", "sigmoid"]
EPSILON_SVR, NU_SVR = 3, 4  # LIBSVM's numbers for them
MOST_ITERATIONS = 100_000


@dataclass(frozen=True)
class Estimator:
    """A regression but for its C and gamma. It is a NuSVR if it has a `nu`.

    A mirrored estimator keeps the odd part of its kernel and no intercept, so opposite inputs give opposite
    outputs.
    """

    kernel: Kernel
    degree: int
    coef0: float
    mirrored: bool
    epsilon: float = 0.0
    nu: float | None = None

    def gram(self, products: Floats, squares: Floats, gamma: float | Floats) -> Floats:
        """The kernel, from each pair's dot product and the sum of their squared lengths."""
        direct = self._kernel(products, squares, gamma)
        return (direct - self._kernel(-products, squares, gamma)) / 2 if self.mirrored else direct

    def _kernel(self, products: Floats, squares: Floats, gamma: float | Floats) -> Floats:
        match self.kernel:
            case "rbf":
                return np.exp(gamma * (2 * products - squares))
            case "linear":
                return products
            case "poly":
                return (gamma * products + self.coef0) ** self.degree
            case "sigmoid":
                return np.tanh(gamma * products + self.coef0)


class Problem:
    """One series' examples, oldest first, ready to be solved for any C and gamma."""

    def __init__(self, estimator: Estimator, inputs: Floats, targets: Floats) -> None:
        self.estimator = estimator
        # LIBSVM always fits an intercept. With every other example mirrored, no drift can hide in it.
        self.signs = np.ones(len(targets))
        self.signs[1::2] = -1 if estimator.mirrored else 1
        inputs, self.targets = inputs * self.signs[:, None], targets * self.signs
        self.products = inputs @ inputs.T
        self.squares = np.add.outer(self.products.diagonal(), self.products.diagonal())

    def solve(self, c: float, gamma: float) -> tuple[Floats, float]:
        """Each example's weight, and the intercept."""
        weights, intercept = self._solve(self.estimator.gram(self.products, self.squares, gamma), c)
        return weights * self.signs, intercept

    def fold_error(self, c: float, gamma: float, fold: int, folds: int) -> float:
        """Mean squared error on one of the newest blocks of months, predicted from all that came before."""
        block = len(self.targets) // (folds + 1)
        start = len(self.targets) - (folds - fold) * block
        end = start + block
        gram = self.estimator.gram(self.products[:end, :start], self.squares[:end, :start], gamma)
        weights, intercept = self._solve(gram[:start], c)
        errors = gram[start:] @ weights + intercept - self.targets[start:end]
        return float(errors @ errors) / block

    def _solve(self, gram: Floats, c: float) -> tuple[Floats, float]:
        estimator = self.estimator
        _libsvm.set_verbosity_wrap(0)
        support, _, _, coefficients, intercept, *_ = _libsvm.fit(
            np.ascontiguousarray(gram),
            self.targets[: len(gram)],
            svm_type=EPSILON_SVR if estimator.nu is None else NU_SVR,
            kernel="precomputed",
            C=c,
            epsilon=estimator.epsilon,
            nu=estimator.nu or 0.0,
            max_iter=MOST_ITERATIONS,
        )
        weights = np.zeros(len(gram))
        weights[support] = coefficients[0]
        return weights, 0.0 if estimator.mirrored else float(intercept[0])


class CrossValidation:
    """The mean error over the time-ordered folds of some problems, with racing.

    A candidate drops out once it would lose even with the lowest error yet seen on each remaining fold.
    The short folds come first, so a poor candidate costs little.
    """

    def __init__(self, problems: Sequence[Problem], folds: int) -> None:
        self._folds = [partial(one.fold_error, fold=n, folds=folds) for n in range(folds) for one in problems]
        self._errors: dict[tuple[float, float], list[float]] = defaultdict(list)
        self._lowest = [np.inf] * len(self._folds)

    def loss(self, c: float, gamma: float, to_beat: float = np.inf) -> float:
        """The loss, or an optimistic estimate of it that already exceeds `to_beat`."""
        errors = self._errors[c, gamma]
        for fold in range(len(errors), len(self._folds)):
            if (at_best := fmean(errors + self._lowest[fold:])) > to_beat:
                return at_best
            errors.append(self._folds[fold](c, gamma))
            self._lowest[fold] = min(self._lowest[fold], errors[-1])
        return fmean(errors)
