"""`fangjia import` against pandas.read_csv plus to_sql, each as a whole command on the same file."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

MONTHS = 200
PEER = (
    "import sqlite3, sys, pandas; "
    "pandas.read_csv(sys.argv[1]).to_sql('prices', sqlite3.connect(sys.argv[2]), index=False)"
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


def seconds(command: list[str | Path], home: Path) -> float:
    start = time.perf_counter()
    subprocess.run(
        command, check=True, stdout=subprocess.DEVNULL, env={**os.environ, "FANGJIA_HOME": str(home)}
    )
    return time.perf_counter() - start


def main() -> None:
    fangjia = Path(sys.executable).with_name("fangjia")
    best = []
    for rows in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_prices(path := folder / "prices.csv", rows)
            times = [
                (
                    seconds([fangjia, "import", path], folder / f"home{turn}"),
                    seconds([sys.executable, "-c", PEER, path, folder / f"peer{turn}.db"], folder),
                )
                for turn in range(3)
            ]
        ours, peer = np.min(times, axis=0)
        best.append(ours)
        print(
            f"{rows:>9,} rows: fangjia import {ours:.2f} s, read_csv "
            f"+ to_sql {peer:.2f} s, {ours / peer:.2f}x the time"
        )
    print(f"10x the rows take {best[1] / best[0]:.1f}x the time (best of three runs each)")


if __name__ == "__main__":
    main()
