"""The benchmark panels that lie beside the checkout, with their origins and the peers' recorded errors."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path

import pandas as pd

from flows.steps.frames.panels import panels_of
from flows.steps.frames.reading import read_prices, read_signals
from ingest.files.hints import Hints
from models.panel import Panel
from tests.shared_data import DATA, SHARED

BENCHMARK = SHARED / "benchmark"
OFFICIAL = DATA / "prices/nbs70_2006_2024.csv"
LISTINGS = ("anjuke", "creprice", "gotohui")


def panel_file(name: str) -> Path:
    return BENCHMARK / "panels" / f"{name}.csv"


def load(path: Path, hints: Hints | None = None, signals: Sequence[Path] = ()) -> Panel:
    today = date.today()
    frames = [read_signals(other, today) for other in signals]
    prices = read_prices(path, hints or Hints(), today).prices
    return panels_of(prices, pd.concat(frames) if frames else None)[0].panel


@cache
def official_index() -> Panel:
    return load(OFFICIAL)


def with_official(panel: Panel) -> Panel:
    return replace(panel, official=official_index())


@cache
def benchmark_panel(name: str) -> Panel:
    """With its signals, if it has any, and with the official index if it holds Chinese listing prices."""
    signals = BENCHMARK / "signals" / f"{name}.csv"
    panel = load(panel_file(name), signals=[signals] if signals.exists() else [])
    return with_official(panel) if name in LISTINGS else panel


def origins_by_panel() -> dict[str, list[str]]:
    return pd.read_csv(BENCHMARK / "origins.csv").groupby("panel", sort=False).origin.agg(list).to_dict()
