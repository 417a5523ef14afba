"""`fangjia import` against pandas, each as a whole command on the same file.

Prices are set beside read_csv and to_sql, deals beside read_csv and a groupby median.
The times are CPU seconds.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

MONTHS = 200
RUNS = 3
STORE_PRICES = (
    "import sqlite3, sys, pandas; "
    "pandas.read_csv(sys.argv[1]).to_sql('prices', sqlite3.connect(sys.argv[2]), index=False)"
)
TAKE_MEDIANS = (
    "import sys, pandas; deals = pandas.read_csv(sys.argv[1]); "
    "month = pandas.to_datetime(deals['成交日期']).dt.to_period('M'); "
    "deals.groupby(['区县', month])['单价(元/平)'].median()"
)


def write_prices(path: Path, rows: int) -> None:
    """Simulated districts, 20 to a city, with prices that hardly ever repeat."""
    count = rows // MONTHS
    changes = np.random.default_rng(0).normal(0.002, 0.01, (count, MONTHS))
    series = np.repeat(np.arange(count), MONTHS)
    columns = {
        "city": [f"模拟{number // 20}" for number in series],
        "district": [f"第{number % 20}区" for number in series],
        "month": np.tile(np.datetime64("2008-01") + np.arange(MONTHS), count).astype(str),
        "price": (10_000 * np.exp(changes.cumsum(axis=1))).ravel().round(2),
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def write_deals(path: Path, rows: int) -> None:
    """Simulated deals of ten years in 16 districts and 5,000 estates."""
    random = np.random.default_rng(0)
    area, price = random.uniform(40, 160, rows).round(2), random.lognormal(10.8, 0.3, rows).astype(int)
    columns = {
        "成交日期": (np.datetime64("2014-01-01") + random.integers(3650, size=rows)).astype(str),
        "区县": random.choice([f"第{number}区" for number in range(16)], rows),
        "小区": random.choice([f"模拟{number}苑" for number in range(5000)], rows),
        "户型": random.choice(["1室1厅", "2室1厅", "3室2厅"], rows),
        "面积": area,
        "总价(万)": (area * price / 1e4).round(1),
        "单价(元/平)": price,
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def cpu_seconds(command: list[str | Path], home: Path) -> float:
    before = os.times()
    subprocess.run(
        command, check=True, stdout=subprocess.DEVNULL, env={**os.environ, "FANGJIA_HOME": str(home)}
    )
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def compare(what: str, write: Callable[[Path, int], None], options: list[str], peer: str) -> None:
    fangjia = Path(sys.executable).with_name("fangjia")
    for rows in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write(path := folder / "data.csv", rows)
            times = [
                (
                    cpu_seconds([fangjia, "import", path, *options], folder / f"home{turn}"),
                    cpu_seconds([sys.executable, "-c", peer, path, folder / f"peer{turn}.db"], folder),
                )
                for turn in range(RUNS)
            ]
        ours, theirs = np.min(times, axis=0)
        print(
            f"{rows:>9,} {what}: fangjia {ours:.2f} s, pandas {theirs:.2f} s, {ours / theirs:.2f}x the time"
        )


def main() -> None:
    compare("prices", write_prices, [], STORE_PRICES)
    compare("deals", write_deals, ["--deals", "--city", "北京"], TAKE_MEDIANS)


if __name__ == "__main__":
    main()
