"""The joint distribution of log price changes over series and months: a multivariate Student's t.

Each month brings a shock to the whole market, and one to each tier, city and series. An error is the sum
of the shocks so far, weighted by their age (a moving average, as in Wold's decomposition). The weights follow
from how the intervals widen, so bounds, chances and paths are one distribution.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, stdtr, stdtrit

from models.panel import Bools, Floats, Ints
from models.uncertainty.dependence import variance_shares

DEGREES_OF_FREEDOM = 4
QUANTILES = {"lo80": 0.1, "hi80": 0.9, "lo95": 0.025, "hi95": 0.975}
HALF_WIDTH_IN_SCALES = float(stdtrit(DEGREES_OF_FREEDOM, QUANTILES["hi80"]))
# Half of the draws mirror the other half, so that their median is the forecast.
DRAWS = 1000


@dataclass(frozen=True)
class Marginals:
    """Student's t for each row and horizon."""

    median: Floats
    # Half the 80% interval. It never shrinks with the horizon.
    half_widths: Floats

    @property
    def scale(self) -> Floats:
        return self.half_widths / HALF_WIDTH_IN_SCALES

    def bounds(self) -> dict[str, Floats]:
        scale = self.scale
        return {name: self.median + stdtrit(DEGREES_OF_FREEDOM, p) * scale for name, p in QUANTILES.items()}

    def chance_below(self, change: float) -> Floats:
        chance: Floats = stdtr(DEGREES_OF_FREEDOM, (change - self.median) / self.scale)
        return chance


@dataclass(frozen=True)
class Distribution(Marginals):
    """Its rows are series."""

    # Of the variance that each further month adds: the market's and the city's shares, by horizon.
    shares: Floats
    tier_correlations: Floats
    # Market, tier, city and own, by series. Series with the same seed get the same shocks.
    seeds: Ints

    def take(self, rows: Ints | Bools) -> Self:
        marginals = self.median[rows], self.half_widths[rows]
        return type(self)(*marginals, self.shares, self.tier_correlations[rows], self.seeds[:, rows])

    def weighted_sums(self, weights: Floats) -> Marginals:
        """Exactly what the paths' sums would give with endless draws. `weights` is sum by series."""
        responses = self._impulse_responses()
        added_variance = np.zeros((len(weights), self.median.shape[1]))
        for place, row in enumerate(weights):
            added_variance[place] = row @ (responses * self._responses_of_sum(row, responses)).sum(axis=0)
        return Marginals(weights @ self.median, HALF_WIDTH_IN_SCALES * np.sqrt(added_variance.cumsum(axis=1)))

    def covariances(self, weights: Floats) -> Floats:
        """Of each series at each horizon with a weighted sum at the last, in the units of `scale` squared."""
        responses = self._impulse_responses()
        # By the last horizon the first month's shock is the oldest.
        by_month = self._responses_of_sum(weights, responses)[..., ::-1]
        covariances: Floats = np.matvec(_by_age(responses), by_month).sum(axis=0)
        return covariances

    def paths(self) -> Floats:
        """Draws by series by horizon."""
        horizon = self.median.shape[1]
        errors = np.zeros((len(self.median), horizon, DRAWS // 2), np.float32)
        for responses, seeds in zip(self._impulse_responses().astype(np.float32), self.seeds, strict=True):
            for row, by_age in enumerate(_by_age(responses)):
                errors[row] += by_age @ _shocks(int(seeds[row]), horizon)
        errors *= _turbulence()
        paths = np.concatenate([errors, -errors], axis=2, dtype=np.float64)
        paths += self.median[..., None]
        return paths.transpose(2, 0, 1)

    def _impulse_responses(self) -> Floats:
        """Market, tier, city and own, by series by age: what a shock of that age adds to the error."""
        added_variance = np.diff(self.scale**2, prepend=0)
        return np.sqrt(added_variance * variance_shares(self.shares, self.tier_correlations))

    def _responses_of_sum(self, weights: Floats, responses: Floats) -> Floats:
        """Shaped like the responses: what the shocks that reach each series add to a weighted sum."""
        distinct, shock = np.unique(self.seeds, return_inverse=True)
        totals = np.zeros((len(distinct), responses.shape[-1]))
        np.add.at(totals, shock, responses * weights[:, None])
        return totals[shock]


def _by_age(responses: NDArray[Any]) -> NDArray[Any]:
    """Turns the axis of age into horizon by month of the shock. A shock after the horizon adds nothing."""
    months = np.arange(responses.shape[-1])
    return np.tril(responses[..., months[:, None] - months])


@lru_cache(maxsize=512)
def _shocks(seed: int, horizon: int) -> NDArray[np.float32]:
    """Month by draw, with their moments matched. The first months do not depend on the horizon."""
    shocks = np.random.default_rng(seed).standard_normal((horizon, DRAWS // 2), np.float32)
    whitening = np.linalg.inv(np.linalg.cholesky(shocks @ shocks.T / shocks.shape[1]))
    return np.asarray(whitening @ shocks, np.float32)


@cache
def _turbulence() -> NDArray[np.float32]:
    """Each draw's scale, which makes normal errors Student's t: evenly spaced quantiles, not random ones."""
    quantiles = (np.arange(DRAWS // 2) + 0.5) / (DRAWS // 2)
    return np.asarray(np.sqrt(DEGREES_OF_FREEDOM / chdtri(DEGREES_OF_FREEDOM, quantiles)), np.float32)
