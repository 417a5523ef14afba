"""The move that a panel's series share, and where it is heading.

Monthly changes are taken as a sum of a cycle that fades, a drift that lasts, a season, and noise. Each mix of
these gives a best linear forecast, and the mixes are averaged by how well they have forecast so far.
"""

from functools import cache
from itertools import product

import numpy as np

from models.arrays import mean, quantile
from models.panel import Floats

MONTHS = 120
# Variances are relative to that of the moves that cannot be foreseen.
CYCLES = (0, 0.1, 0.4, 1.5, 6, 30)
CYCLE_KEEP = 0.9
# Each drift's variance, and the share of it that survives a month.
DRIFTS = ((0, 1), (0.3, 0.98), (3, 0.98), (0.5, 1))
SEASONS = (0.03, 0.3, 3)
LEVEL_NOISES = (0, 1, 6)
SEASON_KEEP = 0.985

# The horizons at which mixes are judged, and the share of an error's weight that survives a month.
JUDGED_AT = (1, 6)
KEEP = 0.985
# Errors are neither independent nor of one size, so each is worth only this much of an observation.
TEMPER = 0.25
# House prices seldom keep up much more than this a month, so larger moves are more likely noise.
PACE = 0.007


def shared_move(changes: Floats) -> Floats:
    """Each month's mean change over the series, with wild ones reined in."""
    middle = quantile(changes.T)
    reach = 12 * quantile(np.abs(changes - middle).T)
    return middle + mean(np.clip(changes - middle, -reach, reach), axis=0)


def extend(moves: Floats, horizon: int) -> Floats:
    """The expected total change at each horizon."""
    moves = moves[np.isfinite(moves)][-MONTHS:]
    months = len(moves)
    totals, whiten, lasting = _factors(horizon)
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
    weights = np.exp(-TEMPER * (loss - loss.min()))
    pace = lasting * np.mean(np.abs(surprises), axis=1) ** 2
    weights /= (1 + pace / PACE**2) ** 1.5
    path: Floats = weights @ paths / weights.sum()
    return path


@cache
def _factors(horizon: int) -> tuple[Floats, Floats, Floats]:
    """For each mix: what turns surprises into total changes, and changes into surprises; its trend's variance."""
    lags = np.arange(MONTHS + horizon)
    yearly = sum(np.cos(np.pi * k * lags / 6) / k**1.5 for k in range(1, 7)) * SEASON_KEEP ** (lags / 12)
    covariances = np.array(
        [
            (lags == 0)
            + cycle * CYCLE_KEEP**lags
            + drift * (1 + cycle) * keep**lags
            + season * (1 + cycle / 4) * yearly
            + noise * (2.0 * (lags == 0) - (lags == 1))
            for cycle, (drift, keep), season, noise in product(CYCLES, DRIFTS, SEASONS, LEVEL_NOISES)
        ]
    )
    roots = np.linalg.cholesky(covariances[:, np.abs(lags - lags[:, None])])
    return (
        np.cumsum(roots, axis=1),
        np.linalg.inv(roots[:, :MONTHS, :MONTHS]),
        covariances[:, 2:14].mean(axis=1),
    )
