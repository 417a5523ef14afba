"""Signals as hypotheses: one keyword or indicator, in however many regions, is tested once for a panel.

Each region gives a correlation between its signal and its prices' changes. Their mean is tested against as
many independent months as the regions hold between them.
"""

from dataclasses import dataclass

import numpy as np

from models.arrays import ewma, group_means, group_totals, mean, newest, shifted
from models.panel import NATIONAL, Bools, Floats, Ints, Panel
from models.preprocessing.correlation import (
    adjusted_p_value,
    correlate,
    known_at_all_lags,
    serial_dependence,
    standardised,
)

FEWEST_MONTHS = 24  # shared by the price and the signal
LOG_OFFSET = 0.01  # of a signal's mean, so that a month of zero has a logarithm
SLOW_DECAY = 0.8  # a month, of the moves by which regions are compared
LEVEL, CHANGE, YEARLY_CHANGE = range(3)
FORMS = np.array(["level", "change", "yearly change"])


@dataclass(frozen=True)
class Evidence:
    """For each signal, its hypothesis's best form and lag, and their p-value; NaN if none could be tried."""

    form: Ints
    lag: Ints
    p_value: Floats


def in_all_forms(values: Floats, months: int) -> Floats:
    """Signal by form by month, for the newest `months`. A signal that is never negative has log changes."""
    values = newest(values, months + 12)
    logs = np.log(np.abs(values) + LOG_OFFSET * mean(np.abs(values))[:, None] + np.finfo(float).tiny)
    scaled = np.where((values < 0).any(axis=1, keepdims=True), values, logs)
    return np.stack([values, scaled - shifted(scaled, 1), scaled - shifted(scaled, 12)], axis=1)[..., 12:]


def hypothesis_numbers(history: Panel) -> Ints:
    """For each signal. A keyword's national series is a hypothesis apart from its regional ones."""
    signals = history.signals
    labels = np.stack([signals.kind, signals.name, (signals.region == NATIONAL).astype(np.str_)], axis=1)
    return np.unique(labels, axis=0, return_inverse=True)[1]


def bears_on(history: Panel) -> Bools:
    """Series by signal: the nation's, its city's, and its province's where the city has no current one."""
    region, hypothesis = history.signals.region, hypothesis_numbers(history)
    provinces = np.array([history.provinces.get(city, NATIONAL) for city in history.city])
    names, codes = np.unique(np.concatenate([region, history.city, provinces]), return_inverse=True)
    of_signal, of_city, of_province = np.split(codes, [len(region), len(region) + len(history)])
    current = np.zeros((len(names), len(region)), dtype=bool)
    current[of_signal, hypothesis] = np.isfinite(history.signals.values[:, -1:]).any(axis=1)
    from_province = (of_province[:, None] == of_signal) & ~current[of_city][:, hypothesis]
    bearing: Bools = (region == NATIONAL) | (of_city[:, None] == of_signal) | from_province
    return bearing


def weigh_evidence(history: Panel, changes: Floats, forms: Floats, bearing: Bools, lags: int) -> Evidence:
    """`changes` is series by month, and `forms` starts `lags` months earlier."""
    hypothesis = hypothesis_numbers(history)
    prices = _regional_changes(history, changes, bearing)[:, None]
    month_before = np.where(known_at_all_lags(forms, lags), forms[..., lags - 1 : -1], np.nan)
    products = standardised(prices) * standardised(month_before)
    months = np.isfinite(products).sum(axis=-1)
    r = correlate(prices, forms, lags)
    tried = (months >= FEWEST_MONTHS) & np.isfinite(r).all(axis=-1)

    def over_regions(values: Floats) -> Floats:
        """The mean over each hypothesis's regions that could be tried, for each of its signals."""
        return group_means(np.where(tried.T, values.T, np.nan).T, hypothesis)

    # Regions that move as one count as one. Slow moves matter most to a correlation, so those are compared.
    slow = ewma(products - mean(products)[..., None], SLOW_DECAY)
    regions = over_regions(mean(slow**2)) / np.maximum(mean(over_regions(slow) ** 2), 1e-12)
    overlap, persistence = serial_dependence(prices, forms)
    most = group_totals(tried.astype(np.float64), hypothesis)[0]
    sample_size = np.clip(regions, 1, most) * over_regions(months / overlap)
    strength = np.nan_to_num(np.abs(over_regions(r)))
    p_values = len(FORMS) * adjusted_p_value(
        strength.max(axis=-1), sample_size, over_regions(persistence), lags
    )
    form = np.nan_to_num(p_values, nan=np.inf).argmin(axis=1)
    best = np.arange(len(form)), form
    return Evidence(form, strength[best].argmax(axis=-1) + 1, p_values[best])


def _regional_changes(history: Panel, changes: Floats, bearing: Bools) -> Floats:
    """Signal by month: the mean standardised change of the series that each bears on."""
    # A city's series have the same signals, so they are summed first.
    _, first = np.unique(history.city, return_index=True)
    total, count = (
        bearing[first].T @ part[first] for part in group_totals(standardised(changes), history.city)
    )
    means: Floats = total / np.where(count > 0, count, np.nan)
    return means
