"""How series move together: the market's, the city's and their own shares of their variance."""

from zlib import crc32

import numpy as np

from models.arrays import mean
from models.panel import Floats, Ints, Names, Panel
from models.uncertainty.track_record import TrackRecord

# The market's share in the median real panel: of a month's error, and of a year's change.
PRIOR_FIRST_SHARE, PRIOR_LASTING_SHARE = 0.2, 0.65
# What is left, after each further month, of the gap between the first shares and the lasting ones.
SHARE_DECAY = 0.5


def variance_shares(record: TrackRecord, lasting: Floats) -> Floats:
    """Market, city and own, by horizon: their shares of the variance that each further month adds."""
    first = _shares(record.errors[..., 0].T, record.city, PRIOR_FIRST_SHARE)
    shares: Floats = lasting[:, None] + np.outer(
        first - lasting, SHARE_DECAY ** np.arange(record.forecast.shape[1])
    )
    return shares


def lasting_shares(record: TrackRecord) -> Floats:
    """From yearly price changes, since a few years hold too few independent errors at that horizon."""
    logs = np.log(record.history.prices)
    span = max(min(12 // record.months_per_step, logs.shape[1] // 2), 1)
    return _shares(logs[:, span:] - logs[:, :-span], record.city, PRIOR_LASTING_SHARE)


def _shares(values: Floats, city: Names, prior: float) -> Floats:
    """Intraclass correlations of series by month: the mean products between cities, and within them."""
    size = np.sqrt(mean(values**2))[:, None]
    scaled = values / np.where(size > 0, size, np.nan)
    known = np.isfinite(scaled)
    _, cities = np.unique(city, return_inverse=True)
    products, pairs = (_pair_sums(each, cities) for each in (np.where(known, scaled, 0), known.astype(float)))
    between, within = np.clip(products / np.maximum(pairs, 1), 0, 1)
    # The prior counts as one more city.
    market = prior + (between - prior) * (1 - 1 / len(set(city[known.any(axis=1)]))) if pairs[0] else prior
    local = max(within - market, 0)
    return np.array([market, local, max(1 - market - local, 0)])


def _pair_sums(values: Floats, cities: Ints) -> Floats:
    """The products of two series in the same month, summed over pairs in different cities and in the same."""
    order = np.argsort(cities, kind="stable")
    by_city = np.add.reduceat(values[order], np.flatnonzero(np.diff(cities[order], prepend=-1)))
    everyone, same_city, itself = ((part**2).sum() for part in (values.sum(axis=0), by_city, values))
    return np.array([everyone - same_city, same_city - itself])


def shock_seeds(panel: Panel) -> Ints:
    """For each series, its city's seed and its own. They come from names, so no other series moves them."""
    names = zip(panel.city.tolist(), panel.district.tolist(), panel.market.tolist(), strict=True)
    seeds = [[crc32(repr(part).encode()) for part in (name[:1], name)] for name in names]
    return np.array(seeds, dtype=np.int64).reshape(-1, 2)
