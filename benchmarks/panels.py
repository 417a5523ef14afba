"""The benchmark panels that lie beside the checkout, with their origins and the peers' recorded errors."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import pandas as pd

from fangjia.cli.backtest import read_panel
from ingest.files.hints import Hints
from models.panel import Panel
from tests.shared_data import SHARED

BENCHMARK = SHARED / "benchmark"


def panel_file(name: str) -> Path:
    return BENCHMARK / "panels" / f"{name}.csv"


def load(path: Path, hints: Hints | None = None, signals: Sequence[Path] = ()) -> Panel:
    return read_panel(path, signals, hints or Hints(), date.today())[0]


def origins_by_panel() -> dict[str, list[str]]:
    return pd.read_csv(BENCHMARK / "origins.csv").groupby("panel", sort=False).origin.agg(list).to_dict()
