"""The speed and memory of `fangjia backtest --model recommended`, as a whole command.

Speed: it and statsforecast's AutoETS forecast the same 140 official series from the same 15 origins, with
intervals, on all cores. Ours includes starting, reading and writing; the peer's time is its fitting alone.
Memory: the command and its workers together, on 3,000 simulated series of 15 years.

    python -m benchmarks.recommended [OFFICIAL_SERIES [SIMULATED_SERIES]]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.panels import origins_by_panel, panel_file
from benchmarks.statsforecast_peer import time_peer
from benchmarks.timing import FANGJIA, Cost, measure
from models.panel import month_name, month_names, month_number
from tests.models.panels import cycles

SIMULATED_MONTHS = 180


def backtest_command(prices: pd.DataFrame, origins: list[str]) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        prices.to_csv(home / "prices.csv", index=False)
        options = ["--origins", ",".join(origins), "--model", "recommended", "--output", home / "out.csv"]
        return measure(FANGJIA, "backtest", home / "prices.csv", *options, home=home)


def speed(series: int) -> None:
    origins = origins_by_panel()["nbs70"]
    wide = pd.read_csv(panel_file("nbs70")).pivot(index=["city", "market"], columns="month", values="price")
    wide = wide.iloc[:series]
    ours = backtest_command(wide.stack().rename("price").reset_index(), origins).seconds
    first, second, *_, last = map(month_number, origins)
    peer = time_peer(
        wide.loc[:, : month_name(last + 12)].to_numpy(), ["AutoETS"], len(origins), second - first
    )
    print(f"{len(wide)} series: fangjia {ours:.1f} s, AutoETS {peer:.1f} s: {peer / ours:.1f}x (target 20x)")


def memory(series: int) -> None:
    panel = cycles(series, SIMULATED_MONTHS)
    months = month_names(np.arange(panel.first_month, panel.last_month + 1))
    wide = pd.DataFrame(panel.prices, pd.Index([f"city {city}" for city in panel.city], name="city"), months)
    prices = wide.rename_axis(columns="month").stack().rename("price").reset_index()
    cost = backtest_command(prices, [str(months[-13])])
    print(f"{series:,} series: {cost.seconds:.0f} s, {cost.megabytes:,.0f} MB at the peak (target 2,000)")


def main(official_series: int = 140, simulated_series: int = 3000) -> None:
    speed(official_series)
    memory(simulated_series)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
