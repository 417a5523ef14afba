"""The forecast to use: a least-absolute-error combination of `pooled` and the baselines, plus signals."""

from typing import ClassVar

import numpy as np
import pandas as pd

from models.arrays import mean
from models.methods.baselines import Damped, Naive
from models.methods.combination import BacktestHistory, Combination, blend
from models.methods.leads import Leads
from models.methods.pooled.model import Pooled
from models.model import Model
from models.panel import Floats, Panel
from models.preprocessing.screening import Rule

SIGNALS = "signals"
# An error's weight is multiplied by this for each month since it became known.
ERROR_DECAY = 0.95
# How firmly the starting weights hold against the record.
PRIOR_STRENGTH = 3
# Signals are judged at short horizons, where the errors of successive origins overlap least.
JUDGED_MONTHS = 3
# Their weight grows from 0 to 1 as the t-statistic of their gain goes from the first to the second.
CONVINCING = (1.0, 2.5)


class Recommended(Combination, Rule):
    """Its settings are those of the screen."""

    uses_signals: ClassVar[bool] = True
    stride: ClassVar[int] = 1
    memory: ClassVar[int] = 36

    def members(self, panel: Panel) -> dict[str, Model]:
        prices_only: dict[str, Model] = {"naive": Naive(), "damped": Damped(), "pooled": Pooled()}
        leads = Leads.model_validate(self.model_dump(include=set(Rule.model_fields)))
        return prices_only | {SIGNALS: leads} if len(panel.signals.name) else prices_only

    def weigh(self, record: BacktestHistory) -> dict[str, Floats]:
        series, horizon = record.actual.shape[1:]
        weights = {
            name: np.full((series, horizon), share) for name, share in _ensemble_weights(record).items()
        }
        if SIGNALS in record.forecasts:
            errors = record.actual - blend(record.forecasts, weights)
            weights[SIGNALS] = np.outer(_signal_weight(errors, record.forecasts[SIGNALS]), np.ones(horizon))
        return weights

    def signal_evidence(self, record: BacktestHistory) -> pd.DataFrame:
        weights = self.weigh(record)
        weight = weights.pop(SIGNALS)[:, 0]
        errors = record.actual - blend(record.forecasts, weights)
        adjusted = errors - np.nan_to_num(record.forecasts[SIGNALS])
        return pd.DataFrame(
            {
                "origins": np.isfinite(errors).any(axis=2).sum(axis=0),
                "error_with": 100 * mean(np.abs(adjusted), axis=(0, 2)),
                "error_without": 100 * mean(np.abs(errors), axis=(0, 2)),
                "weight": weight,
            }
        )

    def explain_weights(
        self, record: BacktestHistory, present: dict[str, Floats], row: int
    ) -> dict[str, pd.DataFrame]:
        tables = super().explain_weights(record, present, row)
        if SIGNALS in present:
            # An adjustment is no forecast by itself, so it is judged by the error with and without it.
            tables["Weights"] = tables["Weights"][tables["Weights"].member != SIGNALS]
            tables["Signals, added to the blend"] = self.signal_evidence(record).iloc[[row]]
        return tables


def _ensemble_weights(record: BacktestHistory) -> dict[str, float]:
    """The mix with the least absolute error over the whole panel, drawn toward the starting one."""
    series, horizon = record.actual.shape[1:]
    # The fewer the series, the less `pooled` has to learn from.
    start = {"naive": 0.1 / series, "damped": 0.02 + 0.05 / series}
    start["pooled"] = 1 - sum(start.values())
    shares = prior = np.array(list(start.values()))
    known = np.isfinite(record.actual - record.forecasts["pooled"])
    if known.any():
        steps = np.arange(1, horizon + 1)
        errors = np.stack(
            [((np.nan_to_num(record.forecasts[name]) - record.actual) / steps)[known] for name in start]
        )
        # Long horizons overlap, and a whole panel moves too much as one to be worth more than three series.
        sample_weight = ERROR_DECAY ** (record.ages[:, None, None] - steps) / steps / (series + 2) / 3
        sample_weight = np.broadcast_to(sample_weight, known.shape)[known]
        errors /= np.average(np.abs(prior @ errors), weights=sample_weight) + 1e-6
        for _ in range(2):
            weighted = errors * (sample_weight / np.maximum(np.abs(shares @ errors), 0.3))
            shares = _minimum_on_simplex(
                weighted @ errors.T + PRIOR_STRENGTH * np.eye(len(prior)), PRIOR_STRENGTH * prior
            )
    return dict(zip(start, shares.tolist(), strict=True))


def _minimum_on_simplex(gram: Floats, rhs: Floats) -> Floats:
    """The shares, summing to one, that minimise a quadratic. Members that would go below zero are dropped."""
    kept = np.ones(len(rhs), dtype=bool)
    while True:
        free, even = np.linalg.solve(gram[kept][:, kept], np.stack([rhs[kept], np.ones(kept.sum())], 1)).T
        shares = np.zeros(len(rhs))
        shares[kept] = free + even * (1 - free.sum()) / even.sum()
        if shares.min() >= 0:
            return shares
        kept[shares.argmin()] = False


def _signal_weight(errors: Floats, adjustments: Floats) -> Floats:
    """For each series, how surely the adjustments have reduced its errors, or those of all that had any."""
    errors, adjustments = errors[..., :JUDGED_MONTHS], np.nan_to_num(adjustments[..., :JUDGED_MONTHS])
    # Past origin by series. Half the adjustment is tried, so that an overshoot in the right direction counts.
    gains = np.nansum(np.abs(errors) - np.abs(errors - adjustments / 2), axis=2)
    own, shared = _t_statistic(gains), _t_statistic(gains.sum(axis=1))
    # Of many series some look good by luck, so the panel's record counts for half.
    low, high = CONVINCING
    weight: Floats = np.clip((np.maximum((own + shared) / 2, own - 1) - low) / (high - low), 0, 1) * (own > 0)
    return weight


def _t_statistic(gains: Floats) -> Floats:
    """Of the sum over origins, allowing for the overlap of neighbouring ones."""
    centred = gains - gains.mean(axis=0)
    overlap = np.maximum((centred[1:] * centred[:-1]).sum(axis=0), 0)
    statistic: Floats = gains.sum(axis=0) / np.sqrt((centred**2).sum(axis=0) + 2 * overlap + 1e-18)
    return statistic
