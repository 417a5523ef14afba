"""The forecast to use: a combination of `pooled`, the official index and the baselines, plus signals.

Its weights are stacked: fitted to the members' own past errors, out of sample, and drawn toward a prior.
"""

from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from models.arrays import mean
from models.methods.anchored import Anchored, has_anchor
from models.methods.baselines import Damped, Naive
from models.methods.combination import BacktestHistory, Combination, blend
from models.methods.leads import Leads
from models.methods.pooled.model import Pooled
from models.methods.pooled.regression import robust_ridge
from models.model import Model
from models.panel import Floats, Panel
from models.preprocessing.screening import Rule


class Prior(NamedTuple):
    """A member's starting weight. `pooled` takes what the others leave."""

    weight: float
    # Added after division by the count of series: the fewer they are, the less `pooled` has to learn from.
    if_alone: float
    # How firmly it holds against the record.
    strength: float


OFFICIAL, SIGNALS = "official", "signals"
PRIORS = {"naive": Prior(0, 0.05, 150), "damped": Prior(0, 0.05, 150), OFFICIAL: Prior(0.5, 0.25, 3)}
# The share of an error's weight that survives a month.
ERROR_DECAY = 0.9
REWEIGHTINGS = 4
# Whether signals help is judged at short horizons, where the errors of successive origins overlap least.
JUDGED_MONTHS = 2
# They count from not at all to fully as the t-statistic of their gain goes from the first to the second.
CONVINCING = (1, 2)
# The shares of their adjustment that are tried, and the share of an origin's weight that survives a month.
SIGNAL_SHARES, SIGNAL_DECAY = np.linspace(0, 1, 11), 0.97


class Recommended(Combination, Rule):
    """Its settings are those of the screen."""

    uses_signals: ClassVar[bool] = True
    uses_official: ClassVar[bool] = True
    stride: ClassVar[int] = 1
    memory: ClassVar[int] = 36

    def members(self, panel: Panel) -> dict[str, Model]:
        members: dict[str, Model] = {"naive": Naive(), "damped": Damped(), "pooled": Pooled()}
        if has_anchor(panel):
            members[OFFICIAL] = Anchored()
        if len(panel.signals.name):
            members[SIGNALS] = Leads.model_validate(self.model_dump(include=set(Rule.model_fields)))
        return members

    def weigh(self, record: BacktestHistory) -> dict[str, Floats]:
        series, horizon = record.actual.shape[1:]
        weights = {
            name: np.full((series, horizon), share) for name, share in _ensemble_weights(record).items()
        }
        if SIGNALS in record.forecasts:
            errors = record.actual - blend(record.forecasts, weights)
            ever_adjusted = np.nan_to_num(record.forecasts[SIGNALS]).any(axis=(0, 2))
            weights[SIGNALS] = np.outer(ever_adjusted, np.full(horizon, _signal_weight(errors, record)))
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
    """Regress `pooled`'s errors, over the whole panel, on how the other members differed from it."""
    series, horizon = record.actual.shape[1:]
    names = [name for name in PRIORS if name in record.forecasts]
    weight, if_alone, strength = np.array([PRIORS[name] for name in names]).T
    weights = weight + if_alone / series
    pooled, steps = record.forecasts["pooled"], np.arange(1, horizon + 1)
    known = np.isfinite(record.actual - pooled)
    if known.any():
        errors = ((record.actual - pooled) / steps)[known]
        differences = np.stack(
            [((np.nan_to_num(record.forecasts[name]) - pooled) / steps)[known] for name in names]
        )
        # Long horizons overlap, and a whole panel moves too much as one to be worth more than one series.
        sample_weight = ERROR_DECAY ** (record.ages[:, None, None] - steps) / steps / series
        sample_weight = np.broadcast_to(sample_weight, known.shape)[known]
        scale = np.average(np.abs(errors - weights @ differences), weights=sample_weight) + 1e-6
        weights = robust_ridge(
            differences / scale, errors / scale, sample_weight, weights, strength, rounds=REWEIGHTINGS
        )
        weights = weights.clip(0) / max(weights.clip(0).sum(), 1)
    return {"pooled": 1 - weights.sum(), **dict(zip(names, weights.tolist(), strict=True))}


def _signal_weight(errors: Floats, record: BacktestHistory) -> float:
    """The share of the adjustment that would have served the panel best, as far as its gain is convincing."""
    adjustments, steps = np.nan_to_num(record.forecasts[SIGNALS]), np.arange(1, errors.shape[2] + 1)
    # Half the adjustment is tried, so that an overshoot in the right direction counts.
    gains = (np.abs(errors) - np.abs(errors - adjustments / 2))[..., :JUDGED_MONTHS]
    conviction = np.interp(_t_statistic(np.nansum(gains, axis=(1, 2))), CONVINCING, (0, 1))
    sample_weight = SIGNAL_DECAY ** record.ages[:, None, None] / steps
    losses = [np.nansum(sample_weight * np.abs(errors - share * adjustments)) for share in SIGNAL_SHARES]
    return float(conviction * SIGNAL_SHARES[np.argmin(losses)])


def _t_statistic(gains: Floats) -> float:
    """Of the sum over origins, allowing for the overlap of neighbouring ones."""
    centred = gains - gains.sum() / max(len(gains), 1)
    overlap = max(centred[1:] @ centred[:-1], 0)
    return float(gains.sum() / np.sqrt(centred @ centred + 2 * overlap + 1e-18))
