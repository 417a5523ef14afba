"""Stretches of real price series, from the benchmark panels beside the checkout."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from models.panel import Panel, Signals
from tests.shared_data import SHARED


def real_windows(count: int, months: int) -> Panel:
    """Seeded stretches with no gap, spread evenly over the series that have one."""
    random, choices = np.random.default_rng(0), []
    for path in sorted((SHARED / "benchmark" / "panels").glob("*.csv")):
        wide = pd.read_csv(path).pivot(index=["city", "district", "market"], columns="month", values="price")
        for prices in wide.to_numpy() if wide.shape[1] >= months else []:
            windows = sliding_window_view(prices, months)
            if len(whole := windows[np.isfinite(windows).all(axis=1)]):
                choices.append(whole)
    if not choices:
        raise SystemExit(f"This benchmark needs the real panels in {SHARED / 'benchmark' / 'panels'}.")
    rows = np.resize(random.permutation(len(choices)), count)
    names, blank = np.arange(count).astype(str), np.full(count, "")
    prices = np.array([random.choice(choices[row]) for row in rows])
    return Panel(names, blank, blank, 0, prices, Signals.none(months))
