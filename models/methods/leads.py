"""Leading-indicator regression: what screened signals add beyond a series' own momentum."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from models.arrays import ewma, mean, shifted
from models.methods.pooled.common_factor import common_factor
from models.model import Forecast
from models.panel import NATIONAL, Bools, Floats, Ints, Panel
from models.preprocessing.screening import FEWEST_MONTHS, Screened, in_both_forms, screen

MOST_SIGNALS = 3


class Leads(Screened):
    """Its changes are an adjustment to another forecast: zero where no signal passes the screen."""

    pools: ClassVar[bool] = True
    stride: ClassVar[int] = 1

    def forecast(self, history: Panel, hyperparameters: Floats, horizon: int) -> Forecast:
        own, led = self._adjustments(history, horizon)
        if len(history) > 1:
            # A national signal shows far more clearly in the market's moves than in any one series'.
            own[~led] = self._adjustments(self._market(history), horizon)[0]
        return Forecast(own)

    def _market(self, history: Panel) -> Panel:
        moves = common_factor(np.diff(np.log(history.prices[:, -self.screen_months - 2 :]), prepend=np.nan))
        index = np.where(np.isfinite(moves), np.exp(np.nancumsum(moves)), np.nan)
        prices = np.pad(index, (history.prices.shape[1] - len(index), 0), constant_values=np.nan)
        return replace(history.take(slice(1)), city=np.array([NATIONAL]), prices=prices[None])

    def _adjustments(self, history: Panel, horizon: int) -> tuple[Floats, Bools]:
        """Series by horizon, and which series have a signal."""
        adjustments = np.zeros((len(history), horizon))
        selection = screen(history, self)
        led = selection.kept.sum(axis=1) > 0
        if led.any():
            rows = np.flatnonzero(led)
            best = rows[:, None], selection.strongest(MOST_SIGNALS)[rows]
            moves = np.diff(np.log(history.prices[rows, -self.screen_months - 1 :]))
            values = in_both_forms(history.signals.values)[best[1], selection.form[best], -moves.shape[1] :]
            values = np.where(selection.kept[best][..., None], _standardised(values), 0)
            effects = _monthly_effects(moves, values, selection.lag[best], horizon)
            adjustments[rows] = np.cumsum(effects, axis=1)
        return adjustments, led


def _standardised(values: Floats) -> Floats:
    centred = values - mean(values)[..., None]
    return np.clip(centred / np.fmax(np.sqrt(mean(centred**2)), 1e-300)[..., None], -4, 4)


def _monthly_effects(moves: Floats, values: Floats, lags: Ints, horizon: int) -> Floats:
    """Series by horizon: the part of each coming month's change that the signals foretell."""
    earlier = np.stack([shifted(values, back) for back in range(max(lags.max(), 1))])
    # The figures already out whose effect has yet to show in the price.
    pending = mean(earlier, np.arange(len(earlier))[:, None, None, None] < lags[..., None], axis=0)
    momentum = np.stack([np.ones_like(moves), moves, ewma(moves, 0.6), ewma(moves, 0.9)], axis=1)
    effects = np.zeros((len(moves), horizon))
    for ahead in range(1, horizon + 1):
        aligned = np.take_along_axis(earlier, np.maximum(lags - ahead, 0)[None, ..., None], axis=0)[0]
        inputs = np.where((ahead <= lags)[..., None], aligned, pending)
        inputs[lags == 0] = 0
        # The same month of an earlier year, so that a seasonal signal gets no credit for the season.
        season = shifted(moves, -ahead % 12)[:, None]
        controls = np.concatenate([momentum, np.nan_to_num(season)], axis=1)
        effects[:, ahead - 1] = _added_by(inputs, controls, shifted(moves, -ahead))
    return effects


def _added_by(inputs: Floats, momentum: Floats, target: Floats) -> Floats:
    """Regress the target on what is new in the inputs, and apply that to the newest month."""
    known = np.isfinite(target) & np.isfinite(inputs).all(axis=1) & np.isfinite(momentum).all(axis=1)
    both = np.nan_to_num(np.concatenate([inputs, target[:, None]], axis=1))
    momentum = np.nan_to_num(momentum)
    left = both - _slopes(momentum, both, known, 1e-9).mT @ momentum
    news, surprise = left[:, :-1], left[:, -1:]
    slopes = _slopes(news, surprise, known, 2)
    fitted = (slopes.mT @ news)[:, 0]
    # James-Stein shrinkage: a fit no better than chance adds nothing.
    explained, unexplained = ((part**2 * known).sum(axis=1) for part in (fitted, surprise[:, 0] - fitted))
    months = known.sum(axis=1)
    by_chance = 2 * news.any(axis=2).sum(axis=1) * unexplained / np.maximum(months, 1)
    shrinkage = np.maximum(1 - by_chance / (explained + 1e-30), 0) * (months >= FEWEST_MONTHS // 2)
    added: Floats = shrinkage * fitted[:, -1]
    return added


def _slopes(inputs: Floats, targets: Floats, known: Bools, penalty: float) -> Floats:
    seen = inputs * known[:, None]
    return np.asarray(
        np.linalg.solve(seen @ inputs.mT + penalty * np.eye(inputs.shape[1]), seen @ targets.mT)
    )
