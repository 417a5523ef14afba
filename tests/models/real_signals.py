"""The real prices and keywords beside the checkout, as panels."""

import numpy as np
import pandas as pd

from models.panel import Panel, Signals, month_number
from tests.shared_data import DATA


def official_resale(city, last, signals):
    """One city's chained resale index from 2011-01, with a frame of signals by `YYYY-MM` month."""
    rows = pd.read_csv(DATA / "prices/nbs70.csv").query("city == @city and market == 'resale'")
    prices = (rows.set_index("month").mom.sort_index().loc[:last] / 100).cumprod()
    names = signals.columns.to_numpy(str)
    values = signals.reindex(prices.index).to_numpy(float).T
    known = Signals(np.full(len(names), "search"), names, np.full(len(names), city), values)
    labels = np.array([[city], [""], ["resale"]])
    return Panel(*labels, month_number(prices.index[0]), 100 * prices.to_numpy()[None], known)


def beijing_with_unrelated_keywords():
    days = pd.read_csv(DATA / "signals/search_beijing_unrelated_daily.csv")
    months = days.drop(columns=["area", "time"]).groupby(days.time.str[:7]).mean()
    return official_resale("北京", "2020-12", months)


def guangzhou_with_keywords():
    rows = pd.read_csv(DATA / "signals/search_guangzhou.csv")
    months = rows.assign(month=rows.date.str[:7]).pivot(index="month", columns="keyword", values="value")
    return official_resale("广州", "2023-12", months)
