"""Each model's error on the benchmark panels, then `recommended` on other data and signals.

    python -m benchmarks.accuracy [MODEL ...]

Without names it runs the models that take seconds; `all` adds ARIMA and the networks, which take hours.
"""

import sys
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from benchmarks.panels import BENCHMARK, load, origins_by_panel, panel_file
from ingest.files.hints import Hints
from models.engine.backend import Backend
from models.engine.backtest import backtest
from models.evaluation.scores import leaderboard
from models.panel import Panel, month_number
from models.registry import MODELS, build
from tests.models.panels import random_walks
from tests.models.signal_panels import planted, with_signals
from tests.shared_data import DATA

QUICK = ["naive", "damped", "gm11", "fgm", "mkfgm", "wmgm", "svr", "pooled", "recommended"]


def scores(panel: Panel, origins: Sequence[int], names: Sequence[str]) -> pd.DataFrame:
    return leaderboard(panel, backtest(panel, origins, build(names, {}), 12, Backend()))


def benchmark_errors(names: Sequence[str]) -> pd.DataFrame:
    peers = pd.read_csv(BENCHMARK / "peers.csv").pivot(index="peer", columns="panel", values="error")
    ours = {
        panel: scores(load(panel_file(panel)), list(map(month_number, origins)), names).error
        for panel, origins in origins_by_panel().items()
    }
    table = pd.DataFrame(ours).reindex(names)
    table.loc["no change, as published"], table.loc["best peer"] = peers.loc["no-change"], peers.min()
    return table


def every(step: int, first: str, last: str) -> range:
    return range(month_number(first), month_number(last) + 1, step)


def other_data() -> Iterator[tuple[str, list[Panel], Sequence[int]]]:
    official, saved = load(panel_file("nbs70")), DATA / "as-saved"
    yield "nbs70, 2014 to 2016", [official], every(3, "2014-01", "2016-12")
    yield "nbs70, the fall", [official], every(3, "2021-11", "2023-08")
    lone = [official.take(np.array([row])) for row in range(0, len(official), 28)]
    yield "nbs70, five lone series", lone, every(5, "2017-02", "2022-12")
    yield "anjuke, uncleaned", [load(DATA / "prices/anjuke.csv")], every(4, "2016-06", "2018-10")
    yield "creprice, 13 months", [load(DATA / "prices/creprice.csv")], every(1, "2025-09", "2026-06")
    zillow = load(next(saved.glob("Metro_zhvi*"))).take(slice(1, None, 4))
    yield "Zillow, 2006 to 2011", [zillow], every(7, "2006-01", "2011-12")
    yield "Zillow, 2016 to 2020", [zillow], every(5, "2016-01", "2020-11")
    for column in ("median_listing_price_per_square_foot", "average_listing_price"):
        yield column, [load(next(saved.glob("RDC_*")), Hints(column=column))], every(4, "2018-09", "2022-11")
    yield "Case-Shiller", [load(saved / "CSUSHPINSA.csv", Hints(city="US"))], every(5, "2003-01", "2024-02")
    simulated = every(4, "2012-01", "2014-12")
    yield "100 random walks", [random_walks(100, 72)], simulated
    yield "100 random walks with noise", [random_walks(100, 72, noise=0.02)], simulated
    yield "ten lone random walks", [random_walks(1, 72, seed) for seed in range(10)], simulated


def other_errors() -> pd.DataFrame:
    rows = {}
    for name, panels, origins in other_data():
        boards = pd.concat(scores(panel, origins, ["damped", "recommended"]) for panel in panels)
        means = boards.assign(no_change=boards.error / boards.vs_naive).groupby("model").mean()
        ours = means.loc["recommended"]
        rows[name] = {
            "no change": ours.no_change,
            "damped": means.error["damped"],
            "recommended": ours.error,
            "vs no change": ours.error / ours.no_change,
            "coverage80": ours.coverage80,
        }
    return pd.DataFrame(rows).T


def signal_errors() -> pd.Series:
    """The error of `recommended` on the official index with each set of signals, over that with none."""
    path, origins = panel_file("nbs70"), list(map(month_number, origins_by_panel()["nbs70"]))
    plain, random = load(path), np.random.default_rng(0)
    resale, months = plain.take(plain.market == "resale"), plain.prices.shape[1]
    panels = {
        "none": plain,
        "100 random walks": with_signals(plain, random.standard_normal((100, months)).cumsum(axis=1)),
        "24 national indicators": load(path, signals=[DATA / "signals/macro.csv"]),
    }
    for correlation in (0.6, 0.9):
        leading = [planted(row, 3, correlation, random.standard_normal(months)) for row in resale.prices]
        panels[f"planted, correlation {correlation}"] = with_signals(plain, leading, resale.city)
    errors = pd.Series(
        {name: scores(panel, origins, ["recommended"]).error.item() for name, panel in panels.items()}
    )
    return errors / errors["none"]


def main() -> None:
    names = list(MODELS) if sys.argv[1:] == ["all"] else sys.argv[1:] or QUICK
    print(benchmark_errors(names).round(2).to_string(), end="\n\n")
    print(other_errors().round(2).to_string(), end="\n\n")
    print(signal_errors().round(3).to_string())


if __name__ == "__main__":
    main()
