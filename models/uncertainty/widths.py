"""Half the 80% interval: a prior from recent noise and the risk of a turn, updated by past errors."""

from dataclasses import dataclass

import numpy as np

from models.arrays import mean
from models.panel import Floats
from models.uncertainty.track_record import TrackRecord

# A move's or an error's weight is multiplied by these for each month of its age.
NOISE_DECAY, ERROR_DECAY = 0.7, 0.85
# A series' own errors count as much as the panel's once this many of them are independent.
PANEL_PRIOR_STRENGTH = 1.5
# The 80th percentile of absolute errors over their typical size: 1.9 for normal errors and for Student's t.
ERROR_MULTIPLE = 1.9
# In log price: the least noise assumed, that of an ordinary series, and the move assumed before there is one.
LEAST_NOISE, USUAL_NOISE, UNKNOWN_MOVE = 0.0003, 0.005, 0.02
# The most that one move or error counts, and the widest half interval.
LARGEST_COUNTED, WIDEST = 1.0, 2.0
# A turn of the market takes about this long to gather pace.
TURN_MONTHS = 4


@dataclass(frozen=True)
class Constants:
    """`python -m benchmarks.intervals` fits these, and shows what each is worth."""

    # The noise term: this multiple of the typical error a month ahead, times this power of the horizon.
    noise_multiple: float = 1.42
    noise_growth: float = 0.34
    # The turn term: its pace a month for usual noise, and the power of the panel's noise that it grows with.
    turn_pace: float = 0.0077
    turn_elasticity: float = 0.31
    # The sum of those counts as this many independent errors.
    prior_strength: float = 4.3


@dataclass(frozen=True)
class Evidence:
    """All that the widths depend on. Each array is series by horizon, or one column for all horizons."""

    # Recent absolute errors: a month ahead, and at each horizon that the record has.
    noise: Floats
    typical_error: Floats
    independent_errors: Floats
    # The panel's mean noise for each month of a step, and the market's share of a year's variance.
    market_noise: Floats
    market_share: Floats
    # A step in the newest month, which may yet be taken back.
    newest_step: Floats
    months_per_step: Floats


def half_widths(evidence: Evidence, horizon: int, constants: Constants) -> Floats:
    """In log price, series by horizon. The correction at the last horizon with errors carries on."""
    steps = np.arange(1, horizon + 1)
    months = steps * evidence.months_per_step
    noise = constants.noise_multiple * evidence.noise * steps**constants.noise_growth
    restlessness = (evidence.market_noise / USUAL_NOISE) ** constants.turn_elasticity
    pace = constants.turn_pace * restlessness * np.sqrt(evidence.market_share)
    prior = noise + pace * months**2 / (months + TURN_MONTHS)
    learnt = evidence.typical_error.shape[1]
    needed = ERROR_MULTIPLE * evidence.typical_error / prior[:, :learnt]
    correction = _shrunk(needed, evidence.independent_errors, 1, constants.prior_strength)
    widths = np.maximum.accumulate(prior * correction[:, np.minimum(steps, learnt) - 1], axis=1)
    result: Floats = np.minimum(np.hypot(widths, evidence.newest_step / 2), WIDEST)
    return result


def evidence_of(record: TrackRecord, market_share: float) -> Evidence:
    errors = np.minimum(np.abs(record.errors), LARGEST_COUNTED)
    series, steps = errors.shape[1], np.arange(1, errors.shape[2] + 1)
    # Origins far apart are fewer but overlap less, so each is remembered for longer.
    spacing = record.ages[0] - record.ages[1]
    age = (record.ages[:, None, None] - steps) / np.sqrt(spacing)
    weights = np.isfinite(errors) * ERROR_DECAY**age
    independent = weights.sum(axis=0) / np.maximum(steps / spacing, 1)
    own, panel = (_typical(errors, weights, axis) for axis in (0, (0, 1)))
    # Series that move together say little more than one.
    effective_series = series / (1 + (series - 1) * market_share)
    noise = _noise(record, errors[..., 0].T, NOISE_DECAY ** age[:, 0, 0])
    history, column = record.history, np.ones((series, 1))
    return Evidence(
        noise=noise[:, None],
        typical_error=_shrunk(own, independent, panel, PANEL_PRIOR_STRENGTH),
        independent_errors=column * independent.mean(axis=0) * effective_series,
        market_noise=column * noise.mean() / record.months_per_step,
        market_share=column * market_share,
        newest_step=np.nan_to_num(np.log(history.unspiked[:, -2:] / history.prices[:, -2:])[:, :1]),
        months_per_step=column * record.months_per_step,
    )


def _noise(record: TrackRecord, errors: Floats, weights: Floats) -> Floats:
    """Each series' recent error a month ahead. The panel's recent moves count as one more such error."""
    moves = np.minimum(np.abs(np.diff(np.log(record.history.unspiked))), LARGEST_COUNTED)
    recency: Floats = np.power(NOISE_DECAY, np.arange(moves.shape[1])[::-1])
    usual_move = np.nan_to_num(mean(moves, recency, axis=(0, 1)), nan=UNKNOWN_MOVE)
    noise = _shrunk(_typical(errors, weights, 1), np.isfinite(errors) @ weights, usual_move, 1)
    return np.maximum(noise, LEAST_NOISE)


def _typical(errors: Floats, weights: Floats, axis: int | tuple[int, int]) -> Floats:
    """The squared mean root: unlike the mean, about the same share of the 80th percentile in any tails."""
    return np.nan_to_num(mean(np.sqrt(errors), weights, axis)) ** 2


def _shrunk(estimate: Floats, count: Floats, prior: Floats | float, prior_strength: float) -> Floats:
    return (count * estimate + prior_strength * prior) / (count + prior_strength)
