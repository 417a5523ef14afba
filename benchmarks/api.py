"""Every function of the API on a small and a large input, its import, and one series beside AutoARIMA."""

import json
import os
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

import fangjia
from benchmarks.commands import write_inputs
from benchmarks.timing import FANGJIA, measure
from tests.shared_data import DATA

SIZES = (20, 1000)
GREY_MODELS = ["gm11", "fgm", "mkfgm", "wmgm"]
# Run by the peer's Python: one warm-up, then a timed fit to each series.
AUTO_ARIMA = """
import json, sys, timeit, numpy
from statsforecast.models import AutoARIMA
series = numpy.array(json.load(sys.stdin))
fit = lambda values: AutoARIMA(season_length=12).fit(values)
fit(series[0])
print([timeit.timeit(lambda: fit(values), number=1) for values in series])
"""


def seconds(call, repeat=2):
    return min(timeit.repeat(call, number=1, repeat=repeat))


def functions(folder: Path, count: int) -> dict[str, float]:
    write_inputs(folder, count)
    measure(FANGJIA, "import", folder / "prices.csv", home=folder / "home")
    os.environ["FANGJIA_HOME"] = str(folder / "home")
    prices = fangjia.read(folder / "prices.csv").prices
    signals = fangjia.read(folder / "indicators.csv", kind="indicator").signals
    forecasts, one = fangjia.forecast(prices, models="damped"), {"region": "模拟1 甲"}
    calls = {
        "read": lambda: fangjia.read(folder / "prices.csv"),
        "forecast": lambda: fangjia.forecast(prices, signals),
        "backtest": lambda: fangjia.backtest(prices),
        "screen": lambda: fangjia.screen(prices, signals),
        "explain": lambda: fangjia.explain(prices, **one),
        "scenario": lambda: fangjia.scenario(prices, change=-20, months=36),
        "study": lambda: fangjia.study(prices, "fractional-grey", **one),
        "plot": lambda: fangjia.plot(forecasts, prices, **one),
        "query": lambda: fangjia.query("prices"),
    }
    return {name: seconds(call, repeat=2 if count == min(SIZES) else 1) for name, call in calls.items()}


def imports() -> None:
    for statement in ("import pandas", "import fangjia", "from fangjia import forecast"):
        command = [sys.executable, "-c", statement]
        print(f"{seconds(lambda command=command: subprocess.run(command, check=True), 7):.2f} s  {statement}")


def beside_auto_arima() -> None:
    prices = fangjia.read(DATA / "prices/nbs70.csv").prices.query("market == 'resale'")
    wide = prices.pivot(index="month", columns="city", values="value").iloc[:, ::7]
    peer = [os.environ.get("FANGJIA_PEER_PYTHON", sys.executable), "-I", "-c", AUTO_ARIMA]
    logs = json.dumps((100 * np.log(wide.T)).to_numpy().tolist())
    theirs = json.loads(subprocess.run(peer, input=logs, capture_output=True, text=True, check=True).stdout)
    ours = [seconds(lambda city=city: fangjia.forecast(wide[city], models=GREY_MODELS)) for city in wide]
    shares = np.divide(ours, theirs)
    print(
        f"One series, four grey models: {np.median(ours):.3f} s; AutoARIMA's fit {np.median(theirs):.2f} s. "
        f"Share over {len(ours)} series: median {np.median(shares):.2f}, worst {shares.max():.2f}."
    )


def main() -> None:
    imports()
    times = {}
    for count in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            times[f"{count} series"] = functions(Path(folder), count)
    print(pd.DataFrame(times).round(3).to_string())
    beside_auto_arima()


if __name__ == "__main__":
    main()
