"""A one-factor panel model: the common factor, each series' season, and a pooled regression for the rest."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd

from models.arrays import mean
from models.methods.pooled.common_factor import common_factor, forecast_factor, nowcast_factor
from models.methods.pooled.regression import feature_effects
from models.methods.pooled.seasonality import seasonal_indices
from models.model import Forecast, Model
from models.panel import Bools, Floats, Panel

# The newest monthly changes that seasons and the regression learn from. The factor looks further back.
WINDOW = 120
# A month is incomplete if it has under this share of the series that the fullest of the last year had.
COMPLETE_SHARE = 0.75
# A series keeps its own course if, over so many months, it wobbles by under this share of its departures
# from the factor. At most this share of its pace survives a month.
STEADY_MONTHS, STEADY_SHARE, STEADY_DECAY = 24, 0.1, 0.98


class Pooled(Model):
    pools: ClassVar[bool] = True
    stride: ClassVar[int] = 1

    def forecast(self, history: Panel, hyperparameters: Floats, horizon: int) -> Forecast:
        return Forecast(sum(_parts(history, horizon).values(), np.zeros((len(history), horizon))))

    def explain(self, history: Panel, hyperparameters: Floats, row: int) -> dict[str, pd.DataFrame]:
        rows = [
            {"part": name, **{f"{months} ahead": 100 * part[row, months - 1] for months in (1, 3, 6, 12)}}
            for name, part in _parts(history, 12).items()
            if part[row].any()
        ]
        return {"Parts of the forecast, 100 x log change": pd.DataFrame(rows)} if rows else {}


def _parts(history: Panel, horizon: int) -> dict[str, Floats]:
    """Log changes, series by horizon, that add up to the forecast."""
    changes = np.diff(np.log(_completed(history).prices))
    changes = changes[:, np.isfinite(changes).any(axis=0).cumsum() > 0]
    if not changes.size:
        return {}
    season = seasonal_indices(changes[:, -WINDOW:])
    shared_season = season.mean(axis=0)
    behind, ahead = np.arange(-changes.shape[1], 0) % 12, np.arange(horizon) % 12
    adjusted = changes - season[:, behind]
    factor = common_factor(adjusted)
    # The factor's forecast finds its own season, so the shared one is put back first.
    market = forecast_factor(factor + shared_season[behind], horizon)
    parts = {"the market, with its season": np.tile(market, (len(history), 1))}
    if len(history) == 1:
        return parts
    parts["its own season"] = np.cumsum((season - shared_season)[:, ahead], axis=1)
    parts |= feature_effects(history, (adjusted - factor)[:, -WINDOW:], factor[-WINDOW:], horizon)
    apart, own_course = _own_course(changes, factor, horizon)
    return {name: part * ~apart for name, part in parts.items()} | {"its own course": own_course * apart}


def _completed(history: Panel) -> Panel:
    """With forecasts in place of what the newest months lack, so that a few series do not pass for all."""
    counts = np.isfinite(history.prices[:, -12:]).sum(axis=0)
    late = int(np.argmax(counts[::-1] >= COMPLETE_SHARE * counts.max()))
    if not late:
        return history
    expected = Pooled().forecast(history.until(history.last_month - late), np.empty(0), late).changes
    earlier, newest = np.hsplit(history.prices, [-late])
    surprises = np.diff(np.log(newest / earlier[:, -1:]) - expected, prepend=0)
    expected = expected + np.cumsum(nowcast_factor(earlier, surprises))
    filled = np.where(np.isnan(newest), earlier[:, -1:] * np.exp(expected), newest)
    return replace(history, prices=np.hstack([earlier, filled]))


def _own_course(changes: Floats, factor: Floats, horizon: int) -> tuple[Bools, Floats]:
    """Which series run far too steadily to belong to this market, and their own pace carried on."""
    recent = changes[:, -STEADY_MONTHS:]
    wobble = mean(np.abs(np.diff(recent)))
    long_enough = np.isfinite(recent).sum(axis=1) >= STEADY_MONTHS // 2
    apart = long_enough & (wobble < mean(np.abs(recent - factor[-STEADY_MONTHS:])) * STEADY_SHARE)
    decay = np.clip(np.nan_to_num(1 - wobble / (mean(np.abs(recent)) + 1e-12)), 0, STEADY_DECAY)
    pace = np.nan_to_num(changes[:, -1:]) * decay[:, None] ** np.arange(1, horizon + 1)
    return apart[:, None], np.cumsum(pace, axis=1)
