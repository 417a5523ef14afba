"""Small panels for the tests of models that look at one series at a time."""

import numpy as np

from models.panel import Panel, Signals, month_number


def panel_of(*series, first="2010-01"):
    """Series that end in the same month."""
    months = max(map(len, series))
    prices = np.array([np.r_[np.full(months - len(one), np.nan), one] for one in series])
    names, blank = np.arange(len(series)).astype(str), np.full(len(series), "")
    return Panel(names, blank, blank, month_number(first), prices, Signals.none(months))


def forecast_prices(model, panel, horizon=12):
    return panel.prices[:, -1:] * np.exp(model.forecast(panel, model.search(panel), horizon).changes)


def walk(months, seed=0, noise=0.01):
    return 10_000 * np.exp(np.random.default_rng(seed).normal(0.003, noise, months).cumsum())


def seasonal_prices(months, noise=0.002):
    return walk(months, noise=noise) * np.exp(0.04 * np.sin(2 * np.pi * np.arange(months) / 12))
