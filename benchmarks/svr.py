"""Sparrow-search SVR against mealpy's OriginalSSA over scikit-learn's cross_val_score.

Both tune `ssa-svr` (min-max levels, the signals that pass the paper's screen, an RBF kernel) on the same
rows, folds, bounds, flock and rounds, and scikit-learn scores both answers. Then the whole keywords study
is set against one of mealpy's searches on its training months. An argument replaces `SPEC`.

mealpy pins an old NumPy, so:
`pip install matplotlib && pip install --no-deps mealpy`.
"""

import sys
import time
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from mealpy import SSA, FloatVar
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.svm import SVR

import fangjia
from flows.steps.frames.panels import panels_of
from models.methods.svr.solver import Problem
from models.panel import NATIONAL, Floats, Panel, Signals, month_number
from models.preprocessing.training_set import training_set
from models.registry import build
from tests.shared_data import DATA

SERIES = 10
# As in the paper: 87 months to train on, and one lagged price.
SPEC = "ssa-svr:window=87:price_lags=1:lags=6:epsilon=0.01"
[PAPER] = build(sys.argv[1:] or [SPEC], {}).values()


def real_examples() -> list[tuple[Floats, Floats]]:
    """A seeded sample of the official indices, with the national indicators of the month before."""
    changes = pd.read_csv(DATA / "prices/nbs70.csv").pivot(
        index=["city", "market"], columns="month", values="mom"
    )
    prices = (changes.sample(SERIES, random_state=0) / 100).cumprod(axis=1)
    macro = pd.read_csv(DATA / "signals/macro.csv")
    macro = macro.groupby(["indicator", macro.date.str[:7]]).value.last().unstack()
    macro = macro.reindex(columns=prices.columns).ffill(axis=1, limit=2).shift(1, axis=1)
    kinds, regions = np.full(len(macro), "indicator"), np.full(len(macro), NATIONAL)
    signals = Signals(kinds, macro.index.to_numpy(str), regions, macro.to_numpy())
    panel = Panel(*np.full((3, SERIES), ""), month_number(prices.columns[0]), prices.to_numpy(), signals)
    training = training_set(panel, PAPER)
    return [training.of(row) for row in range(SERIES)]


def loss(parameters: Floats, inputs: Floats, targets: Floats) -> float:
    model = SVR(C=parameters[0], gamma=parameters[1], epsilon=PAPER.epsilon)
    folds = TimeSeriesSplit(PAPER.folds)
    return float(-cross_val_score(model, inputs, targets, cv=folds, scoring="neg_mean_squared_error").mean())


def ours(inputs: Floats, targets: Floats) -> Floats:
    return PAPER.tune([Problem(PAPER.estimator(), inputs, targets)])[0]


def peer(inputs: Floats, targets: Floats) -> Floats:
    low, high = np.log10([(PAPER.c_min, PAPER.gamma_min), (PAPER.c_max, PAPER.gamma_max)])
    problem = {
        "obj_func": lambda position: loss(10**position, inputs, targets),
        "bounds": FloatVar(lb=low, ub=high),
        "minmax": "min",
        "log_to": None,
    }
    best = SSA.OriginalSSA(epoch=PAPER.rounds, pop_size=PAPER.population).solve(problem, seed=PAPER.seed)
    return np.power(10.0, best.solution)


def compare_study() -> None:
    changes = pd.read_csv(DATA / "prices/nbs70.csv").query("city == '广州' and market == 'resale'")
    index = 100 * (changes.set_index(pd.to_datetime(changes.month)).mom / 100).cumprod()["2019":]
    keywords = pd.read_csv(DATA / "signals/search_guangzhou.csv", parse_dates=["date"])
    keywords = keywords.pivot(index="date", columns="keyword", values="value")
    with TemporaryDirectory() as folder:
        started = time.process_time()
        fangjia.study(index, "keywords", keywords, output=folder)
        study = time.process_time() - started
    [named] = panels_of(index[:"2022"], keywords)
    started = time.process_time()
    peer(*training_set(named.panel, *build(["ssa-svr"], {}).values()).of(0))
    search = time.process_time() - started
    print(f"keywords study {study:.1f} s, one search by mealpy {search:.1f} s (target: under two searches)")


def compare_searches() -> None:
    rows = []
    for inputs, targets in real_examples():
        row = {}
        for search in (ours, peer):
            started = time.process_time()
            parameters = search(inputs, targets)
            row[f"{search.__name__} CPU s"] = time.process_time() - started
            row[f"{search.__name__} loss"] = loss(parameters, inputs, targets)
        rows.append(row)
    table = pd.DataFrame(rows)
    print(table.to_string())
    our_time, peer_time = table["ours CPU s"].sum(), table["peer CPU s"].sum()
    print(f"ours {our_time:.1f} s, mealpy {peer_time:.1f} s: {peer_time / our_time:.1f}x faster (target 30x)")
    paired = (table["ours loss"] / table["peer loss"]).median()
    medians = table["ours loss"].median() / table["peer loss"].median()
    print(f"loss over mealpy's: median ratio {paired:.4f}, ratio of medians {medians:.4f} (target 1.01)")


if __name__ == "__main__":
    compare_searches()
    compare_study()
