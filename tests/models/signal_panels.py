"""Simulated prices with signals that lead them, or do not."""

from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from models.panel import NATIONAL, Signals


def with_signals(panel, values, regions=NATIONAL, name=None):
    """Each signal is a keyword of its own, unless they are given one name."""
    values = np.atleast_2d(values)
    names = np.array([name or f"signal {row}" for row in range(len(values))])
    signals = Signals(np.full(len(names), "search"), names, np.full(len(names), regions), values)
    return replace(panel, signals=signals)


def persistent(random, shape, persistence):
    """Autoregressive noise with a standard deviation of 1."""
    return lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], random.standard_normal(shape))


def market(months, seed=0, persistence=0.7):
    """Rising prices whose changes have momentum, as an official index has."""
    return 10_000 * np.exp(
        (0.004 + 0.008 * persistent(np.random.default_rng(seed), months, persistence)).cumsum()
    )


def planted(prices, lag, correlation, noise):
    """A signal that correlates as given with the price's change `lag` months later."""
    changes = np.diff(np.log(prices))
    later = np.r_[((changes - changes.mean()) / changes.std())[lag - 1 :], np.zeros(lag)]
    return correlation * later + np.sqrt(1 - correlation**2) * noise
