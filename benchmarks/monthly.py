"""The monthly run and the demo, side by side with another revision and with statsforecast.

    python -m benchmarks.monthly [--against REVISION] [--repeats N]

The monthly run is the whole command on the 140 official series, with a warm cache and one new month: Prefect,
seven models, the indicators, groups, storing and the report. The peer only fits AutoETS and AutoARIMA once
to the same series, with its start-up left out. The demo runs in a new home.
"""

import argparse
import io
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.panels import load, panel_file
from benchmarks.statsforecast_peer import time_peer
from benchmarks.timing import measure
from tests.shared_data import DATA

ROOT = Path(__file__).parents[1]
OFFICIAL = DATA / "prices/nbs70.csv"
PEER_MODELS = ["AutoETS", "AutoARIMA"]


@dataclass(frozen=True)
class Checkout:
    """A source tree, run by this Python, and a folder for its homes."""

    source: Path
    homes: Path

    def run(self, home: str, *arguments: object) -> tuple[float, float]:
        """Seconds by the clock, and of the processors."""
        entry = tomllib.loads((self.source / "pyproject.toml").read_text())["project"]["scripts"]["fangjia"]
        module, function = entry.split(":")
        script = self.homes / "command.py"
        script.write_text(f"from {module} import {function}\nif __name__ == '__main__': {function}()")
        before = _processor_seconds()
        cost = measure(
            sys.executable, script, *arguments, home=self.homes / home, PYTHONPATH=str(self.source)
        )
        return cost.seconds, _processor_seconds() - before

    def warm_up(self) -> tuple[float, float]:
        """Forecast from all but the newest month, then store that one. Returns the cost of that first run."""
        self.homes.mkdir()
        official, earlier = pd.read_csv(OFFICIAL), self.homes / "earlier.csv"
        official[official["month"] < official["month"].max()].to_csv(earlier, index=False)
        self.run("warm", "import", earlier, "--source", "nbs")
        self.run("warm", "import", DATA / "signals/macro.csv", "--kind", "indicator")
        first = self.run("warm", "forecast")
        self.run("warm", "import", OFFICIAL, "--source", "nbs")
        return first

    def next_month(self, repeat: int) -> tuple[float, float]:
        shutil.copytree(self.homes / "warm", self.homes / f"month{repeat}")
        return self.run(f"month{repeat}", "forecast")

    def demo(self, repeat: int) -> tuple[float, float]:
        return self.run(f"demo{repeat}", "demo")


def _processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _check_out(revision: str, folder: Path) -> Path:
    archive = subprocess.run(["git", "archive", revision], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def _compare(name: str, repeats: list[list[tuple[float, float]]], against: str) -> float:
    """Print the medians of each checkout's repeats, and return our seconds."""
    ours, theirs = (
        [median(part) for part in zip(*costs, strict=True)] for costs in zip(*repeats, strict=True)
    )
    print(
        f"{name}: {ours[0]:.1f} s ({ours[1]:.1f} of processor); "
        f"{against}: {theirs[0]:.1f} s ({theirs[1]:.1f}); {ours[0] / theirs[0]:.2f} of its time",
        flush=True,
    )
    return ours[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--against", default="37cd77e", help="a git revision; by default release 0.1.0")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    repeats = range(options.repeats)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        other = _check_out(options.against, folder / "source")
        both = [Checkout(ROOT, folder / "ours"), Checkout(other, folder / "theirs")]
        _compare("first run", [[each.warm_up() for each in both]], options.against)
        month = _compare(
            "next month", [[each.next_month(n) for each in both] for n in repeats], options.against
        )
        _compare("demo", [[each.demo(n) for each in both] for n in repeats], options.against)
    peer = time_peer(load(panel_file("nbs70")).prices, PEER_MODELS, origins=1, step=1)
    print(f"one refit of {' and '.join(PEER_MODELS)}: {peer:.1f} s, {peer / month:.1f}x the next month's run")


if __name__ == "__main__":
    main()
