"""An error-correction forecast of listing prices from the official index.

A listing price is taken as its city's official index, plus a gap that wanders, plus noise. The index is
forecast by `pooled`, and the gap is estimated by exponential smoothing, as far as the series is noisy.
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from models.arrays import mean, newest, shifted
from models.methods.pooled.model import Pooled
from models.model import Forecast, Model
from models.panel import NATIONAL, Bools, Floats, Panel
from models.preprocessing.cleaning import clean

# Listing prices move this much for each move of the index, half of it at once and half so many months later.
ELASTICITY, DELAY = 1.4, 3
# A city without an index takes this share from its province's cities, and the rest from those of its tier.
PROVINCE_SHARE = 0.7
# The tier of a city that has none, and the market of a price that names none.
USUAL_TIER, USUAL_MARKET = 3, "resale"
# An index that ended longer ago than this is not used.
STALEST_MONTHS = 24
# Nor is one whose changes have less autocorrelation than this: it could tell nothing of the months to come.
LEAST_MOMENTUM = 0.4

# The newest monthly changes that the gap is measured on.
GAP_MONTHS = 48
# The share of a month's weight in the smoothed gap, and the share of its noise, that survive a month.
GAP_DECAY, NOISE_DECAY = 0.75, 0.5
# Changes grow as a power of the months that they span: 0 for noise, 0.5 for a random walk, 1 for a trend.
# It is measured over so many months, and drawn toward the panel's as if by so many more cases.
SPAN_MONTHS, PRIOR_STRENGTH, RANDOM_WALK = 6, 12, 0.5
# A gap is smoothed fully under the first power, and not at all over the second.
NOISY_TO_SMOOTH = (0.25, 0.75)


class Anchored(Model):
    pools: ClassVar[bool] = True
    uses_official: ClassVar[bool] = True
    stride: ClassVar[int] = 1

    def forecast(self, history: Panel, hyperparameters: Floats, horizon: int) -> Forecast:
        past, coming = np.hsplit(_index_changes(history, horizon), [GAP_MONTHS])
        delayed = np.hstack([past[:, -DELAY:], coming])[:, :horizon]
        path = ELASTICITY * np.cumsum((coming + delayed) / 2, axis=1)
        gap = np.log(newest(history.prices, GAP_MONTHS)) - np.cumsum(past, axis=1)
        return Forecast(path - np.outer(noise_in_newest(gap), 1 - NOISE_DECAY ** np.arange(1, horizon + 1)))


def has_anchor(panel: Panel) -> bool:
    """Whether the panel is mostly Chinese, and comes with an official index that is worth following."""
    official = panel.official
    if not official or not np.isfinite(official.prices).any():
        return False
    chinese = np.isin(panel.city, [*panel.provinces, *official.city, NATIONAL]).mean() > 0.5
    recent = panel.last_month - _last_published(official) <= STALEST_MONTHS
    changes = mean(np.diff(np.log(official.prices)), axis=0)
    changes -= mean(changes)
    momentum = mean(changes * shifted(changes, 1)) > LEAST_MOMENTUM * mean(changes**2)
    return bool(chinese and recent and momentum)


def noise_in_newest(logs: Floats) -> Floats:
    """How far each series' newest month lies above its true level."""
    smoothed = mean(logs, np.power(GAP_DECAY, np.arange(logs.shape[1])[::-1]))
    noisiness = np.interp(_growth_power(logs), NOISY_TO_SMOOTH, (1, 0))
    return np.nan_to_num(noisiness * (logs[:, -1] - smoothed))


def index_weights(history: Panel, official: Panel) -> Floats:
    """Series by official series: its own city's index, or else those of cities like it. Rows sum to one."""
    market = np.equal.outer(np.where(history.market == "", USUAL_MARKET, history.market), official.market)
    market |= ~market.any(axis=1, keepdims=True)
    same_city = np.equal.outer(history.city, official.city)
    same_province = np.equal.outer(
        [history.provinces.get(city, city) for city in history.city],
        [official.provinces.get(city, city) for city in official.city],
    )
    same_tier = np.equal.outer(
        [history.tiers.get(city, USUAL_TIER) for city in history.city],
        [official.tiers.get(city, USUAL_TIER) for city in official.city],
    )
    nation = _equal_shares(market, otherwise=0)
    tier = _equal_shares(market & same_tier & (history.city != NATIONAL)[:, None], otherwise=nation)
    province = _equal_shares(market & same_province, otherwise=tier)
    alike = PROVINCE_SHARE * province + (1 - PROVINCE_SHARE) * tier
    return _equal_shares(market & same_city, otherwise=alike)


def _equal_shares(members: Bools, otherwise: Floats | float) -> Floats:
    count = members.sum(axis=1, keepdims=True)
    return np.where(count > 0, members / np.maximum(count, 1), otherwise)


def _index_changes(history: Panel, horizon: int) -> Floats:
    """Each series' index: its log changes over the last `GAP_MONTHS` and the next `horizon` months."""
    if not (history.official and np.isfinite(history.official.prices).any()):
        return np.zeros((len(history), GAP_MONTHS + horizon))
    official = history.official.until(_last_published(history.official))
    official = replace(official, prices=clean(official.prices).prices)
    months = history.last_month - official.last_month + horizon
    expected = Pooled().forecast(official, np.empty(0), months).changes
    changes = np.nan_to_num(np.hstack([np.diff(np.log(official.prices)), np.diff(expected, prepend=0)]))
    current = np.flatnonzero(np.isfinite(official.prices[:, -12:]).any(axis=1))
    weights = index_weights(history, official.take(current))
    return weights @ np.nan_to_num(newest(changes[current], GAP_MONTHS + horizon))


def _last_published(official: Panel) -> int:
    return official.first_month + int(np.flatnonzero(np.isfinite(official.prices).any(axis=0))[-1])


def _growth_power(logs: Floats) -> Floats:
    span = min(SPAN_MONTHS, np.isfinite(logs).sum(axis=1).max() // 2)
    if span < 2:
        return np.full(len(logs), RANDOM_WALK)
    far, near = (np.abs(logs - shifted(logs, months)) for months in (span, 1))
    cases = np.isfinite(far).sum(axis=1)
    powers = np.nan_to_num(np.log((mean(far) + 1e-6) / (mean(near) + 1e-6)) / np.log(span))
    panel = (powers @ cases + PRIOR_STRENGTH * RANDOM_WALK) / (cases.sum() + PRIOR_STRENGTH)
    shrunk: Floats = (powers * cases + PRIOR_STRENGTH * panel) / (cases + PRIOR_STRENGTH)
    return shrunk
