"""The default monthly run on the 140 official series against statsforecast's AutoETS plus AutoARIMA.

Ours is the whole command, with Prefect, seven models, the indicators, storing and the report.
"""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.panels import load, panel_file
from benchmarks.statsforecast_peer import time_peer
from benchmarks.timing import FANGJIA, measure
from tests.shared_data import DATA

PEER_MODELS = ["AutoETS", "AutoARIMA"]
SAMPLE = 8


def main() -> None:
    official = pd.read_csv(DATA / "prices/nbs70.csv")
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)

        def fangjia(*arguments: object) -> float:
            return measure(FANGJIA, *arguments, home=home).seconds

        official[official["month"] < official["month"].max()].to_csv(home / "earlier.csv", index=False)
        fangjia("import", home / "earlier.csv", "--source", "nbs")
        fangjia("import", DATA / "signals/macro.csv", "--kind", "indicator")
        first = fangjia("forecast")
        fangjia("import", DATA / "prices/nbs70.csv", "--source", "nbs")
        following, report = fangjia("forecast"), fangjia("report")
        megabytes = max(path.stat().st_size for path in (home / "reports").iterdir()) / 1e6
    prices = load(panel_file("nbs70")).prices
    validation = time_peer(prices, PEER_MODELS, origins=24, step=1, sample=SAMPLE)
    refit = time_peer(prices, PEER_MODELS, origins=1, step=1, sample=len(prices))
    print(
        f"first run {first:.1f} s; peer's 24 origins {validation}: {validation.seconds / first:.1f}x faster"
    )
    print(f"next month {following:.1f} s; peer's refit {refit}: {refit.seconds / following:.1f}x faster")
    print(f"fangjia report {report:.1f} s, {report / first:.0%} of the first run; {megabytes:.1f} MB")


if __name__ == "__main__":
    main()
