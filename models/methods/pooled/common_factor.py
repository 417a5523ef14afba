"""The move that a panel's series share, and where it is heading.

Monthly changes are taken as a sum of a cycle that fades, a drift that lasts, a season, and noise. Each mix of
these gives a best linear forecast, and the mixes are averaged by how well they have forecast so far.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from models.arrays import mean, quantile
from models.panel import Floats

MONTHS = 120
# Variances are relative to that of the moves that cannot be foreseen. A cycle or drift has a variance and
# the share of it that survives a month.
CYCLES = ((0, 0), (0.1, 0.85), (0.4, 0.85), (1.5, 0.9), (6, 0.93), (30, 0.93))
DRIFTS = ((0, 1), (0.3, 0.98), (3, 0.98), (0.5, 1))
SEASONS = (0.03, 0.3, 3)
LEVEL_NOISES = (0, 1, 6)
SEASON_KEEP = 0.985

# The horizons at which mixes are judged, and the share of an error's weight that survives a month.
JUDGED_AT = (1, 6)
KEEP = 0.985
# Errors are neither independent nor of one size, so each is worth only this much of an observation.
TEMPER = 0.3
# House prices seldom keep up much more than this a month, so larger moves are more likely noise.
PACE = 0.007
# Few mixes have no trend at all, so each starts with this much more weight.
NO_TREND = 5


class Mixes(NamedTuple):
    # For each mix, the matrices that turn surprises into total changes, and changes into surprises.
    totals: Floats
    whiten: Floats
    trend_variance: Floats
    prior: Floats


def shared_move(changes: Floats) -> Floats:
    """Each month's mean change over the series, with wild ones reined in."""
    middle = quantile(changes.T)
    reach = 12 * quantile(np.abs(changes - middle).T)
    return middle + mean(np.clip(changes - middle, -reach, reach), axis=0)


def extend(moves: Floats, horizon: int) -> Floats:
    """The expected total change at each horizon."""
    moves = moves[np.isfinite(moves)][-MONTHS:]
    months = len(moves)
    totals, whiten, trend_variance, prior = _mixes(horizon)
    surprises = whiten[:, :months, :months] @ moves
    paths = (totals[:, months : months + horizon, :months] @ surprises[..., None])[..., 0] - moves.sum()
    loss = np.zeros(len(totals))
    for ahead in (ahead for ahead in JUDGED_AT if ahead < min(months, horizon + 1)):
        # A forecast's error is made of the surprises that came after it.
        starts = np.arange(1, months - ahead + 1)
        errors = sum(
            totals[:, starts + ahead - 1, starts + k] * surprises[:, starts + k] for k in range(ahead)
        )
        recency = KEEP ** np.arange(len(starts))[::-1]
        loss += recency.sum() * np.log(np.abs(errors) @ recency + 1e-9) / len(JUDGED_AT)
    weights = prior * np.exp(-TEMPER * (loss - loss.min()))
    pace = trend_variance * np.mean(np.abs(surprises), axis=1) ** 2
    weights /= (1 + pace / PACE**2) ** 1.5
    path: Floats = weights @ paths / weights.sum()
    return path


@cache
def _mixes(horizon: int) -> Mixes:
    lags = np.arange(MONTHS + horizon)
    yearly = sum(np.cos(np.pi * k * lags / 6) / k**1.5 for k in range(1, 7)) * SEASON_KEEP ** (lags / 12)
    grid = [(*cycle, *drift, *rest) for cycle, drift, *rest in product(CYCLES, DRIFTS, SEASONS, LEVEL_NOISES)]
    cycle, cycle_keep, drift, drift_keep, season, noise = np.array(grid).T[..., None]
    trend = cycle * cycle_keep**lags + drift * (1 + cycle) * drift_keep**lags
    covariances = (
        (lags == 0) + trend + season * (1 + cycle / 4) * yearly + noise * (2.0 * (lags == 0) - (lags == 1))
    )
    roots = np.linalg.cholesky(covariances[:, np.abs(lags - lags[:, None])])
    return Mixes(
        totals=np.cumsum(roots, axis=1),
        whiten=np.linalg.inv(roots[:, :MONTHS, :MONTHS]),
        trend_variance=trend[:, 2:14].mean(axis=1),
        prior=np.where(cycle + drift == 0, NO_TREND, 1.0)[:, 0],
    )
