"""A backtest's files and tables."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from fangjia import BacktestResult, Data
from fangjia.cli.terminal import note, print_frame, say
from flows.settings import Settings
from flows.steps.assembly import REGION_KEY
from flows.steps.export import write_csv
from flows.steps.frames.reading import read_prices, read_signals
from ingest.errors import InputError
from ingest.files.hints import Hints


def read_files(prices: Path, hints: Hints, signals: Sequence[Path] | None, settings: Settings) -> Data:
    """A file of prices, with its own signals and those of other files."""
    today = settings.now().date()
    data = read_prices(prices, hints, today)
    for line in data.summary:
        note(line)
    tables = [data.signals, *(read_signals(path, today) for path in signals or [])]
    return replace(data, signals=pd.concat([table for table in tables if len(table)] or tables))


def check_output(output: Path | None, inputs: Sequence[Path | None]) -> None:
    if output is None:
        return
    if not output.parent.is_dir():
        raise InputError(f"There is no folder {output.parent} for --output.")
    if output.resolve() in {path.resolve() for path in inputs if path}:
        raise InputError("--output names an input file, which would be lost.")


def print_scores(result: BacktestResult) -> None:
    if len(result.scores):
        models = result.scores["model"]
        print_frame(f"Errors over horizons 1 to {result.forecasts['horizon'].max()}", result.scores)
        for name, scores in (("horizon", result.by_horizon), ("origin", result.by_origin)):
            errors = scores.pivot(index=name, columns="model", values="error")[models]
            print_frame(f"Error by {name}", errors)
        say("error and bias are in percent. p_value tests the error against no change (Diebold-Mariano).")
        if result.scores["p_value"].isna().all():
            say("That test needs origins that span at least two horizons.")
    for line in result.notes:
        say(line)


def write_forecasts(forecasts: pd.DataFrame, data: Data, output: Path) -> None:
    """Regions are spelled as the file spelled them, so that the two can be joined."""
    spelled = [
        data.spellings.get(key, key) for key in forecasts[REGION_KEY].itertuples(index=False, name=None)
    ]
    names = pd.DataFrame(spelled, columns=REGION_KEY)
    rows = pd.concat([names, forecasts.loc[:, "origin":], forecasts["source"]], axis=1)
    with output.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, list(rows.columns), rows.astype(object).fillna("").itertuples(index=False), "\n")
    say(f"Wrote {len(rows):,} forecasts to {output}")
