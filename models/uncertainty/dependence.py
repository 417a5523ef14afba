"""How series move together: the shares of their variance that are the market's, the tier's and the city's."""

from zlib import crc32

import numpy as np

from models.arrays import mean
from models.panel import Floats, Ints, Names, Panel
from models.uncertainty.track_record import TrackRecord

# The market's share in the median real panel: of a month's error, and of a year's change.
PRIOR_FIRST_SHARE, PRIOR_LASTING_SHARE = 0.2, 0.65
# What is left, after each further month, of the gap between the first shares and the lasting ones.
SHARE_DECAY = 0.5
NO_TIER = 0


def lasting_shares(record: TrackRecord) -> Floats:
    """The market's and the city's. From prices, as a few years hold too few independent yearly errors."""
    return _shares(_yearly_changes(record), record.city, PRIOR_LASTING_SHARE)


def shares_by_month(record: TrackRecord, lasting: Floats) -> Floats:
    """The market's and the city's shares of the variance that each further month adds."""
    first = _shares(record.errors[..., 0].T, record.city, PRIOR_FIRST_SHARE)
    fading = SHARE_DECAY ** np.arange(record.forecast.shape[1])
    return lasting[:, None] + np.outer(first - lasting, fading)


def tier_correlations(record: TrackRecord) -> Floats:
    """For each series: how alike the cities of its tier have moved against the market."""
    correlations = np.zeros(len(record.tier))
    if tiers := set(record.tier.tolist()) - {NO_TIER}:
        changes = _yearly_changes(record)
        relative = changes - mean(changes, axis=0)
        for members in (record.tier == tier for tier in tiers):
            correlations[members], _ = _correlations(relative[members], record.city[members])
    return correlations


def variance_shares(by_month: Floats, tier_correlation: Floats) -> Floats:
    """Market, tier, city and own, by series by month. What a tier has in common, its cities have too."""
    market, city = by_month
    tier = np.outer(tier_correlation, 1 - market)
    city = np.maximum(city - tier, 0)
    return np.stack(
        [np.broadcast_to(market, tier.shape), tier, city, np.maximum(1 - market - tier - city, 0)]
    )


def tiers_of(panel: Panel) -> Ints:
    return np.array([panel.tiers.get(city, NO_TIER) for city in panel.city.tolist()], dtype=np.int64)


def shock_seeds(panel: Panel) -> Ints:
    """Market, tier, city and own, by series. They come from names, so no other series moves them."""
    columns = (tiers_of(panel), panel.city, panel.district, panel.market)
    names = list(zip(*(column.tolist() for column in columns), strict=True))
    seeds = [[crc32(repr(name[:depth]).encode()) for name in names] for depth in (0, 1, 2, 4)]
    return np.array(seeds, dtype=np.int64)


def _yearly_changes(record: TrackRecord) -> Floats:
    logs = np.log(record.history.prices)
    span = max(min(12 // record.months_per_step, logs.shape[1] // 2), 1)
    return logs[:, span:] - logs[:, :-span]


def _shares(values: Floats, city: Names, prior: float) -> Floats:
    between, within = _correlations(values, city)
    # The prior counts as one city.
    cities = max(len(set(city[(np.abs(values) > 0).any(axis=1)].tolist())), 1)
    market = between + (prior - between) / cities
    return np.array([market, max(within - market, 0)])


def _correlations(values: Floats, city: Names) -> Floats:
    """Intraclass correlations of series by month: between cities, and within them. 0 with no such pair."""
    size = np.sqrt(mean(values**2))[:, None]
    scaled = values / np.where(size > 0, size, np.nan)
    known = np.isfinite(scaled)
    _, cities = np.unique(city, return_inverse=True)
    products, pairs = (_pair_sums(each, cities) for each in (np.where(known, scaled, 0), known.astype(float)))
    return np.clip(products / np.maximum(pairs, 1), 0, 1)


def _pair_sums(values: Floats, cities: Ints) -> Floats:
    """The products of two series in the same month, summed over pairs in different cities and in the same."""
    order = np.argsort(cities, kind="stable")
    by_city = np.add.reduceat(values[order], np.flatnonzero(np.diff(cities[order], prepend=-1)))
    everyone, same_city, itself = ((part**2).sum() for part in (values.sum(axis=0), by_city, values))
    return np.array([everyone - same_city, same_city - itself])
