"""Backtests a file, with no database on disk."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path

import pandas as pd

from fangjia.cli.terminal import note, print_frame, say
from flows.settings import Settings
from flows.steps.batches import store_batch
from flows.steps.export import write_csv
from flows.steps.panels import REGION_KEY, load_panel, month_names
from flows.workers import Workers
from ingest.batch import Batch
from ingest.errors import InputError
from ingest.files.hints import Hints
from ingest.files.reader import Reading, read_file
from models.engine.backend import Backend
from models.engine.backtest import backtest
from models.evaluation.scores import leaderboard
from models.panel import Panel, month_name, month_number
from models.registry import build
from storage import schema
from storage.database import connect

DEFAULT_MODELS = ("naive", "damped", "recommended")
DEFAULT_ORIGINS = 6
OUTPUT_COLUMNS = ["origin", "month", "model", "forecast", "lo80", "hi80", "lo95", "hi95"]


@dataclass(frozen=True)
class Request:
    file: Path
    hints: Hints
    signals: Sequence[Path]
    origins: str | None
    horizon: int
    models: Sequence[str] | None
    settings: Sequence[str]
    output: Path | None


def read_panel(path: Path, signal_paths: Sequence[Path], hints: Hints, today: date) -> tuple[Panel, Reading]:
    """Pass the files through a database in memory, so that they are dated and chained as stored ones are."""
    reading = read_file(path, replace(hints, kind="price"), today=today, unnamed=path.stem)
    batches = [
        *reading.batches,
        *(batch for other in signal_paths for batch in _signal_batches(other, today)),
    ]
    with connect("sqlite://").begin() as connection:
        schema.metadata.create_all(connection)
        for batch in batches:
            store_batch(connection, batch, today)
        sources = {batch.source for batch in reading.batches if len(batch.prices)}
        if len(sources) > 1:
            raise InputError(
                f"{path.name} mixes the sources {', '.join(sorted(sources))}. Backtest one at a time."
            )
        stored = load_panel(connection, sources.pop(), today) if sources else None
    if stored is None:
        raise InputError(f"{path.name} holds no price, or monthly change, for a finished month.")
    return stored.panel, reading


def _signal_batches(path: Path, today: date) -> list[Batch]:
    """Keywords if the file shows that it holds them; else indicators, whose longer lag is the safe guess."""
    batches = []
    with suppress(InputError):
        batches = read_file(path, Hints(), today=today).batches
    if not any(len(batch.signals) for batch in batches):
        batches = read_file(path, Hints(kind="indicator"), today=today).batches
    return [replace(batch, source=path.name) for batch in batches]


def choose_origins(panel: Panel, text: str | None, horizon: int) -> list[int]:
    """The months named, or some half a year apart that leave a whole horizon to score."""
    first, last = panel.first_month, panel.last_month
    if text is None:
        a_year_in = min(first + 11, max(last - 1, first))
        newest = max(last - horizon, a_year_in)
        return sorted(list(range(newest, a_year_in - 1, -6))[:DEFAULT_ORIGINS])
    origins: set[int] = set()
    for part in text.replace("，", ",").split(","):
        start, _, end = part.partition("..")
        origins.update(range(_month(start), _month(end or start) + 1))
    if not origins or min(origins) < first or max(origins) > last:
        raise InputError(
            f"--origins must lie within the file's months, {month_name(first)}..{month_name(last)}."
        )
    return sorted(origins)


def _month(text: str) -> int:
    try:
        return month_number(f"{datetime.strptime(text.strip(), '%Y-%m'):%Y-%m}")
    except ValueError:
        raise InputError(
            f"--origins takes months such as 2018-03,2018-08 or 2018-01..2018-12, not {text!r}."
        ) from None


def run_backtest(request: Request, settings: Settings) -> bool:
    """Print the leaderboard, write the forecasts, and say whether every fit succeeded."""
    models = build(
        request.models or DEFAULT_MODELS, {"seed": settings.seed, **dict(map(_pair, request.settings))}
    )
    _check_output(request)
    panel, reading = read_panel(request.file, request.signals, request.hints, settings.now().date())
    origins = choose_origins(panel, request.origins, request.horizon)
    for line in reading.summary:
        note(line)
    note(f"Backtesting {len(panel):,} series from {', '.join(map(month_name, origins))}")
    with Workers(settings.workers, settings.dask_address) as workers:
        result = backtest(panel, origins, models, request.horizon, Backend({}, workers.map))
    print_frame(f"Errors over horizons 1 to {request.horizon}", leaderboard(panel, result))
    for (model, status), group in result.outcomes.groupby(["model", "status"]):
        say(f"{model} {status} {len(group):,} time(s), first because: {group['reason'].iloc[0]}")
    if request.output:
        rows = _spelled_as_given(panel, reading, result.forecasts)
        with request.output.open("w", encoding="utf-8", newline="") as file:
            write_csv(file, list(rows.columns), rows.itertuples(index=False), "\n")
        say(f"Wrote {len(result.forecasts):,} forecasts to {request.output}")
    return not (result.outcomes["status"] == "failed").any()


def _pair(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, not {setting!r}.")
    return key.strip(), value.strip()


def _check_output(request: Request) -> None:
    if request.output is None:
        return
    if not request.output.parent.is_dir():
        raise InputError(f"There is no folder {request.output.parent} for --output.")
    if request.output.resolve() in {path.resolve() for path in (request.file, *request.signals)}:
        raise InputError("--output names an input file, which would be lost.")


def _spelled_as_given(panel: Panel, reading: Reading, forecasts: pd.DataFrame) -> pd.DataFrame:
    keys = zip(panel.city.tolist(), panel.district.tolist(), panel.market.tolist(), strict=True)
    names = pd.DataFrame([reading.spellings.get(key, key) for key in keys], columns=REGION_KEY)
    dated = forecasts.assign(
        origin=month_names(forecasts["origin"]), month=month_names(forecasts["origin"] + forecasts["horizon"])
    )
    return dated.join(names, on="series")[[*REGION_KEY, *OUTPUT_COLUMNS]]
