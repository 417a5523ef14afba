"""Every figure of docs/accuracy.md but the ablation's, and the README's headline.

    python -m benchmarks.accuracy [peers] [help] [placebos] [screen] [other] [years]
    python -m benchmarks.accuracy models [MODEL ...]

Without arguments it prints the first six tables. `models` gives each model's error on the benchmark panels:
those that take seconds, or those named; `all` adds ARIMA and the networks, which take hours.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.panels import (
    BENCHMARK,
    LISTINGS,
    OFFICIAL,
    benchmark_panel,
    load,
    official_index,
    origins_by_panel,
    with_official,
)
from ingest.files.hints import Hints
from models.engine.backend import Backend
from models.engine.backtest import backtest
from models.evaluation.measures import mean_scores
from models.evaluation.ranking import common_cases, with_actuals
from models.panel import NATIONAL, Panel, Signals, month_number
from models.preprocessing.screening import Rule, screen
from models.registry import MODELS, build
from tests.models.panels import random_walks
from tests.models.real_signals import beijing_with_unrelated_keywords, guangzhou_with_keywords
from tests.models.signal_panels import planted, with_signals
from tests.shared_data import DATA

QUICK = ["naive", "damped", "gm11", "fgm", "mkfgm", "wmgm", "svr", "pooled", "recommended"]
ORIGINS = {name: list(map(month_number, months)) for name, months in origins_by_panel().items()}
PEERS = pd.read_csv(BENCHMARK / "peers.csv")


def cases(panel: Panel, origins: Sequence[int], models: Sequence[str], horizon: int = 12) -> pd.DataFrame:
    result = backtest(panel, origins, build(models, {}), horizon, Backend())
    return common_cases(with_actuals(panel, result.forecasts))


def scores(panel: Panel, origins: Sequence[int], models: Sequence[str]) -> pd.DataFrame:
    return mean_scores(cases(panel, origins, models), ["model"])


def error(panel: Panel, origins: Sequence[int]) -> float:
    return scores(panel, origins, ["recommended"]).error.item()


@cache
def benchmark_cases(name: str, alone: bool = False) -> pd.DataFrame:
    panel = benchmark_panel(name)
    return cases(prices_only(panel) if alone else panel, ORIGINS[name], ["recommended"])


def benchmark_error(name: str, alone: bool = False, months: int = 12) -> float:
    return mean_scores(benchmark_cases(name, alone).query("horizon <= @months"), ["model"]).error.item()


def prices_only(panel: Panel) -> Panel:
    return replace(panel, official=None, signals=Signals.none(panel.prices.shape[1]))


def best_peers() -> pd.DataFrame:
    return PEERS.groupby("panel")[["error", "interval_score"]].min().loc[list(ORIGINS)]


def geometric_mean(ratios):
    return np.exp(np.log(ratios).mean())


def every(step: int, first: str, last: str) -> range:
    return range(month_number(first), month_number(last) + 1, step)


def against_peers() -> pd.DataFrame:
    ours = pd.DataFrame({name: mean_scores(benchmark_cases(name), ["model"]).iloc[0] for name in ORIGINS}).T
    best = best_peers()
    table = pd.DataFrame(
        {
            "error": ours.error,
            "no change": ours.error / ours.vs_naive,
            "best peer": best.error,
            "of no change": ours.vs_naive,
            "of the best peer": ours.error / best.error,
            "interval score": ours.interval_score,
            "best peer's interval score": best.interval_score,
            "interval score, of the best peer": ours.interval_score / best.interval_score,
            "coverage80": ours.coverage80,
        }
    )
    table.loc["geometric mean"] = geometric_mean(table.filter(like="of "))
    return table.T


def help_from_other_data() -> pd.Series:
    """The error with the official index or signals, over that without."""
    ratios = {
        f"{name}, official index": benchmark_error(name) / benchmark_error(name, alone=True)
        for name in LISTINGS
    }
    for name in LISTINGS:
        lone = each_alone(benchmark_panel(name), 8)
        led, alone = (
            joint_scores([change(one) for one in lone], ORIGINS[name]).error["recommended"]
            for change in (with_official, prices_only)
        )
        ratios[f"{name}, eight series each alone, official index"] = led / alone
    for months in (3, 12):
        led, alone = (benchmark_error("zillow", alone, months) for alone in (False, True))
        ratios[f"zillow, its signals, 1 to {months} months"] = led / alone
    real = {
        "official index, 24 national indicators": (
            load(OFFICIAL, signals=[DATA / "signals/macro.csv"]),
            every(5, "2014-01", "2023-12"),
        ),
        "Guangzhou, 29 housing keywords": (guangzhou_with_keywords(), every(2, "2021-06", "2023-06")),
    }
    for label, (panel, origins) in real.items():
        ratios[label] = error(panel, origins) / error(prices_only(panel), origins)
    return pd.Series(ratios)


def placebos() -> pd.Series:
    """The error with inputs that tell nothing, over that without."""
    random, official, ratios = np.random.default_rng(0), official_index(), {}
    changes = random.permutation(np.nan_to_num(np.diff(np.log(official.prices), prepend=np.nan)), axis=1)
    shuffled = replace(official, prices=100 * np.exp(changes.cumsum(axis=1)))
    for name in LISTINGS:
        misled = error(replace(benchmark_panel(name), official=shuffled), ORIGINS[name])
        ratios[f"{name}, official index shuffled in time"] = misled / benchmark_error(name, alone=True)
    for name, regions in (("nbs70", [NATIONAL]), ("zillow", benchmark_panel("zillow").city)):
        panel, names = benchmark_panel(name), np.tile(np.arange(100).astype(str), len(regions))
        walks = random.standard_normal((len(names), panel.prices.shape[1])).cumsum(axis=1)
        signals = Signals(np.full(len(names), "search"), names, np.repeat(regions, 100), walks)
        misled = error(replace(panel, signals=signals), ORIGINS[name])
        ratios[f"{name}, 100 random walks in {len(regions)} region(s)"] = misled / benchmark_error(
            name, alone=True
        )
    beijing, origins = beijing_with_unrelated_keywords(), every(3, "2014-06", "2019-12")
    ratios["Beijing, 39 unrelated keywords"] = error(beijing, origins) / error(prices_only(beijing), origins)
    return pd.Series(ratios)


def through_the_screen() -> pd.DataFrame:
    """The share of signals kept against Beijing's official resale index, 2011 to 2020."""
    beijing, noise = beijing_with_unrelated_keywords(), np.random.default_rng(0).standard_normal((4000, 120))
    panels = {
        "4,000 random walks": with_signals(beijing, noise.cumsum(axis=1)),
        "4,000 random walks with drift": with_signals(beijing, (noise + 0.5).cumsum(axis=1)),
        "39 unrelated keywords": beijing,
        "4,000 that lead by 3 months, r = 0.6": with_signals(
            beijing, planted(beijing.prices[0], 3, 0.6, noise)
        ),
    }
    return pd.DataFrame(
        {
            rule: {name: screen(panel, Rule(screen=rule)).kept.mean() for name, panel in panels.items()}
            for rule in ("change", "paper")
        }
    )


def each_alone(panel: Panel, count: int) -> list[Panel]:
    return [panel.take(np.array([row])) for row in np.linspace(0, len(panel) - 1, count).astype(int)]


def listings(name: str) -> list[Panel]:
    return [with_official(load(DATA / "prices" / name))]


def saved(pattern: str, **hints: str) -> list[Panel]:
    return [load(next((DATA / "as-saved").glob(pattern)), Hints(**hints))]


def metros() -> list[Panel]:
    return [panel.take(slice(2, None, 4)) for panel in saved("Metro_zhvi*")]


def lone_walks(noise: float) -> list[Panel]:
    return [random_walks(1, 72, seed, noise) for seed in range(10)]


SIMULATED = every(4, "2012-01", "2014-12")
# Each gives its panels and origins when it is called.
OTHER_DATA = {
    "official index, 2009 to 2016": lambda: ([official_index()], every(5, "2009-01", "2016-12")),
    "official index, 2021 to 2024": lambda: ([official_index()], every(3, "2021-07", "2024-06")),
    "five official series, each alone": lambda: (
        each_alone(official_index(), 5),
        every(5, "2017-02", "2023-12"),
    ),
    "anjuke, uncleaned": lambda: (listings("anjuke.csv"), every(4, "2016-06", "2018-10")),
    "creprice, 13 months": lambda: (listings("creprice.csv"), every(1, "2025-09", "2026-06")),
    "Zillow metros, 2006 to 2011": lambda: (metros(), every(7, "2006-01", "2011-12")),
    "Zillow metros, 2016 to 2020": lambda: (metros(), every(5, "2016-01", "2020-11")),
    "Realtor.com, per square foot": lambda: (
        saved("RDC_*", price="median_listing_price_per_square_foot"),
        every(4, "2018-09", "2022-11"),
    ),
    "Case-Shiller": lambda: (saved("CSUSHPINSA.csv", city="US"), every(5, "2003-01", "2024-02")),
    "100 random walks": lambda: ([random_walks(100, 72)], SIMULATED),
    "100 noisy random walks": lambda: ([random_walks(100, 72, noise=0.03)], SIMULATED),
    "ten random walks, each alone": lambda: (lone_walks(0), SIMULATED),
    "ten noisy random walks, each alone": lambda: (lone_walks(0.03), SIMULATED),
}


def joint_scores(panels: list[Panel], origins: Sequence[int], models=("recommended",)) -> pd.DataFrame:
    return mean_scores(
        pd.concat([cases(panel, origins, models) for panel in panels], ignore_index=True), ["model"]
    )


def on_other_data() -> pd.DataFrame:
    rows = {}
    for name, data in OTHER_DATA.items():
        board = joint_scores(*data(), ["naive", "damped", "pooled", "recommended"])
        rows[name] = {**board.error, "coverage80": board.coverage80["recommended"]}
    return pd.DataFrame(rows).T


def by_year() -> pd.DataFrame:
    """The official index, to three years ahead."""
    found = cases(official_index(), every(5, "2012-01", "2021-12"), ["recommended"], horizon=36)
    return mean_scores(found.assign(year=(found.horizon + 11) // 12), ["year"])[["error", "vs_naive"]]


def of_each_model(names: Sequence[str]) -> pd.DataFrame:
    """One model at a time, so that the series that one skips are not taken from the others."""
    return pd.DataFrame(
        {
            panel: {name: scores(benchmark_panel(panel), origins, [name]).error.item() for name in names}
            for panel, origins in ORIGINS.items()
        }
    )


TABLES = {
    "peers": against_peers,
    "help": help_from_other_data,
    "placebos": placebos,
    "screen": through_the_screen,
    "other": on_other_data,
    "years": by_year,
}


def main() -> None:
    first, *rest = sys.argv[1:] or TABLES
    if first == "models":
        print(of_each_model(list(MODELS) if rest == ["all"] else rest or QUICK).round(2).to_string())
        return
    for name in (first, *rest):
        print(TABLES[name]().round(3).to_string(), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
