"""Simulated panels, and the errors of a backtest on them."""

import numpy as np

from models.engine.backend import Backend
from models.engine.backtest import backtest
from models.evaluation.ranking import common_cases, leaderboard, with_actuals
from models.registry import build
from tests.models.series import panel_of
from tests.models.signal_panels import persistent


def from_changes(changes):
    return panel_of(*10_000 * np.exp(np.cumsum(changes, axis=1)))


def cycles(series, months, seed=0):
    """A shared cycle, each series' own, and noise."""
    random = np.random.default_rng(seed)
    shared, own = persistent(random, months, 0.92), persistent(random, (series, months), 0.8)
    return from_changes(0.005 * shared + 0.004 * own + random.normal(0, 0.003, (series, months)))


def random_walks(series, months, seed=0, noise=0.0):
    steps, errors = np.random.default_rng(seed).standard_normal((2, series, months))
    return panel_of(*10_000 * np.exp(0.015 * steps.cumsum(axis=1) + noise * errors))


def run(panel, origins, *names, backend=None, horizon=12):
    return backtest(panel, origins, build(names, {}), horizon, backend or Backend())


def board(panel, *names, back=(12, 18, 24, 30), horizon=12):
    origins = [panel.last_month - months for months in back]
    forecasts = run(panel, origins, *names, horizon=horizon).forecasts
    return leaderboard(common_cases(with_actuals(panel, forecasts)))
