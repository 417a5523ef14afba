"""The whole `fangjia backtest` command for `recommended` against statsforecast's AutoETS.

Both forecast the 140 official series from the same 15 origins, with intervals, on all cores.
"""

import tempfile
from pathlib import Path

from benchmarks.panels import load, origins_by_panel, panel_file
from benchmarks.statsforecast_peer import time_peer
from benchmarks.timing import FANGJIA, measure
from models.panel import month_number

SAMPLE = 24


def main() -> None:
    path, origins = panel_file("nbs70"), origins_by_panel()["nbs70"]
    with tempfile.TemporaryDirectory() as home:
        options = [
            "--origins",
            ",".join(origins),
            "--model",
            "recommended",
            "--output",
            Path(home, "out.csv"),
        ]
        ours = measure(FANGJIA, "backtest", path, *options, home=Path(home))
    first, second, *_, last = map(month_number, origins)
    peer = time_peer(load(path).until(last + 12).prices, ["AutoETS"], len(origins), second - first, SAMPLE)
    print(f"fangjia backtest, recommended: {ours.seconds:.1f} s")
    print(f"statsforecast AutoETS: {peer}")
    print(f"{peer.seconds / ours.seconds:.1f}x faster (target 5x)")


if __name__ == "__main__":
    main()
