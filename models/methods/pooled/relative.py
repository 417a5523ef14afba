"""What foretells a series' move against its market. No input looks past its own month."""

import numpy as np

from models.arrays import ewma, ewma_of_known, mean, quantile, shifted
from models.panel import Floats, Names, Panel

# Look-alikes are sought among at most this many series, so that time grows in line with the panel.
MOST_COMPARED = 256


def volatility(own: Floats) -> tuple[Floats, Floats]:
    """The size of each series' recent moves, drawn toward the panel's; and the panel's."""
    sizes = ewma_of_known(np.abs(own), 0.9)
    usual = np.fmax(np.fmax(quantile(sizes.T), mean(sizes, axis=0) / 4), 1e-5)
    return 0.75 * np.where(np.isfinite(sizes), sizes, usual) + 0.25 * usual, usual


def inputs(history: Panel, own: Floats, market: Floats, size: Floats, usual: Floats) -> dict[str, Floats]:
    """Series by month, in units of log change. `own` is each monthly change less the market's."""
    tame = np.clip(own, -1.5 * size, 1.5 * size)
    quick, recent, slow = (ewma(tame, keep) for keep in (0.6, 0.7, 0.85))
    city = np.nan_to_num(_others(tame, history.city))
    logs = np.log(history.prices[:, -own.shape[1] :])
    louder = np.log(size / usual).clip(-1.5, 1.5)
    rough = _roughness(own)
    surge = np.nan_to_num(market) - ewma(market, 0.95)
    alike_month, alike_recent, alike_long = _look_alikes(
        ewma(tame / size, 0.5), np.stack([tame, recent, ewma(tame, 0.92)])
    )
    same_market = _others(tame, history.market) if len(set(history.market)) > 1 else np.zeros_like(own)
    return {
        "last month": tame,
        "the month before": shifted(tame, 1),
        "quick momentum": 1.6 * quick,
        "slow momentum": 1.85 * slow,
        "quick momentum, capped": usual * np.tanh(1.6 * quick / usual),
        "slow momentum, capped": usual * np.tanh(1.85 * slow / usual),
        "last month, if noisy": rough * tame,
        "momentum, if noisy": 2 * rough * recent,
        "its city, last month": city,
        "its city, quick momentum": ewma(city, 0.6),
        "its city, long momentum": 2 * ewma(city, 0.9),
        "dearer than its city": size * np.tanh(3 * (logs - _others(logs, history.city))),
        "new or resale momentum": 2 * ewma(same_market, 0.7),
        "look-alikes, last month": alike_month,
        "look-alikes, quick momentum": 2 * alike_recent,
        "look-alikes, long momentum": 2 * alike_long,
        "market momentum, if volatile": louder * ewma(market, 0.7),
        "market surge, by its beta": _beta(tame, surge, usual) * ewma(surge, 0.6),
        "market momentum, by its beta": _beta(tame, market, usual) * ewma(market, 0.8),
    }


def _beta(own: Floats, market: Floats, usual: Floats) -> Floats:
    """How much more than one for one a series has followed the market."""
    return np.clip(ewma(own * market, 0.97) / (ewma(market**2, 0.97) + 0.1 * usual**2), -1, 1)


def _others(values: Floats, groups: Names) -> Floats:
    """The mean of the rest of each series' group. NaN where it has no other."""
    order = np.argsort(groups, kind="stable")
    _, starts, group = np.unique(groups[order], return_index=True, return_inverse=True)
    parts = np.stack([np.nan_to_num(values), np.isfinite(values)])
    total, count = np.add.reduceat(parts[:, order], starts, axis=1)[:, group[np.argsort(order)]] - parts
    others: Floats = total / np.where(count > 0, count, np.nan)
    return others


def _roughness(own: Floats) -> Floats:
    """How much more than the panel's a series' moves zigzag."""
    zigzag, size = (ewma_of_known(np.abs(moves), 0.92) + 1e-5 for moves in (own - shifted(own, 1), own))
    rough = np.log(zigzag / size)
    excess: Floats = 2 * np.nan_to_num(rough - quantile(rough.T)).clip(-0.7, 0.7)
    return excess


def _look_alikes(paths: Floats, momentum: Floats) -> Floats:
    """Each momentum among the series that moved most alike in the five years before, judged yearly."""
    count, months = paths.shape
    compared = np.arange(0, count, -(-count // MOST_COMPARED))
    result = np.zeros_like(momentum)
    for start in range(months - 12, 0, -12):
        past = paths[:, max(start - 60, 0) : start]
        past = past / (np.linalg.norm(past, axis=1, keepdims=True) + 1e-6)
        likeness = np.square(np.square(np.maximum(past @ past[compared].T, 0)))
        likeness[compared, np.arange(len(compared))] = 0
        year = slice(start, start + 12)
        result[..., year] = (
            likeness @ momentum[:, compared, year] / (likeness.sum(axis=1, keepdims=True) + 0.05)
        )
    return result
