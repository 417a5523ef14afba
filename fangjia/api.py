"""The Python API. Only `query` touches the home folder or its settings.

Prices may be a frame like the view `prices` (at least `month` and `value`), Nixtla's `unique_id, ds, y`, a
Series or a frame of columns with a date index, or a file's path. Signals and the official index may be
given in the same ways. Input that cannot be used raises `InputError`, and a bad model `ModelError`.
"""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from flows.steps.frames import reading
from flows.steps.frames.backtesting import DEFAULT_MODELS, describe_outcomes, run_backtest, steps_ahead
from flows.steps.frames.backtesting import BacktestResult as BacktestResult
from flows.steps.frames.forecasting import forecast_newest, screen_signals
from flows.steps.frames.panels import NAMES, NamedPanel, find_series, panels_of, rows_of
from flows.steps.frames.periods import dates_like
from flows.steps.frames.reading import Data as Data
from flows.steps.frames.tidying import Frame
from ingest.errors import InputError as InputError
from ingest.files.hints import Hints
from models.engine import outlook
from models.engine.backend import Backend
from models.model import ModelError as ModelError
from models.registry import build

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from flows.report.studies.parts import Study

Table = Frame | str | PathLike[str]
Settings = Mapping[str, object] | None


def read(path: str | PathLike[str], *, today: date | None = None, **options: Any) -> Data:
    """Read a table or a saved page into `.prices` and `.signals`; `.summary` says what was understood.

    The options are those of `fangjia import`, such as `city="成都"`, `price="均价"` or `deals=True`.
    A month that has not ended by `today` is provisional, and no model sees it.
    """
    if unknown := options.keys() - vars(Hints()):
        raise InputError(f"There is no option {min(unknown)!r}. The options are {', '.join(vars(Hints()))}.")
    return reading.read(Path(path), Hints(**options), today or date.today())


def forecast(
    prices: Table,
    signals: Table | None = None,
    official: Table | None = None,
    models: str | Sequence[str] = "recommended",
    horizon: int | None = None,
    *,
    settings: Settings = None,
    workers: int = 1,
) -> pd.DataFrame:
    """Forecast each series from its last month: the columns of `latest_forecasts`, and `model`.

    `horizon` is 12 months, 4 quarters or 3 years unless given. `settings` is what `--set` takes, such as
    `{"window": 24}`. A series that a model cannot forecast is left out with a warning that gives the reason.
    """
    chosen = build(_names(models), settings or {})
    with _backend(workers) as backend:
        parts = [
            forecast_newest(named, chosen, steps_ahead(named.panel, horizon), backend, date.today())
            for named in _panels(prices, signals, official)
        ]
    forecasts, outcomes = (pd.concat(frames, ignore_index=True) for frames in zip(*parts, strict=True))
    reasons = describe_outcomes(outcomes)
    if forecasts.empty:
        raise ModelError(f"Nothing could be forecast: {'; '.join(reasons)}.")
    for reason in reasons:
        warnings.warn(reason, stacklevel=2)
    return _in_kind(forecasts, prices)


def backtest(
    prices: Table,
    signals: Table | None = None,
    official: Table | None = None,
    models: str | Sequence[str] = DEFAULT_MODELS,
    horizon: int | None = None,
    *,
    origins: object = None,
    settings: Settings = None,
    workers: int = 1,
    dask_address: str = "",
) -> BacktestResult:
    """Forecast from past origins, seeing nothing after each, and score the models on the same cases.

    `origins` are the last periods seen, such as `["2023-06"]`, `"2018-01..2018-12"`, `"2022Q4"` or `2022`.
    """
    chosen = build(_names(models), settings or {})
    with _backend(workers, dask_address) as backend:
        result = run_backtest(_panels(prices, signals, official), chosen, origins, horizon, backend)
    _in_kind(result.forecasts, prices)
    return result


def screen(prices: Table, signals: Table | None = None, *, settings: Settings = None) -> pd.DataFrame:
    """Each signal's best lag, its correlations with each series, and whether it passes the screen."""
    (model,) = build(["recommended"], settings or {}).values()
    table = pd.concat([screen_signals(named, model) for named in _panels(prices, signals, None)])
    if table.empty:
        raise InputError("No signal is of these prices' months and regions, so there is nothing to screen.")
    return table.astype({"kept": int}).reset_index(drop=True)


def explain(
    prices: Table,
    signals: Table | None = None,
    official: Table | None = None,
    model: str = "recommended",
    *,
    region: str | None = None,
    market: str | None = None,
    settings: Settings = None,
) -> dict[str, pd.DataFrame]:
    """The tables behind one series' forecast, by title. Of several series, `region` and `market` pick one."""
    named, row = find_series(_panels(prices, signals, official), region, market)
    with _backend() as backend:
        return outlook.explain(named.panel, row, build([model], settings or {})[model], backend)


def scenario(
    prices: Table,
    signals: Table | None = None,
    official: Table | None = None,
    *,
    change: float,
    months: int = 12,
    market: str | None = None,
    source: str | None = None,
    group: str | Mapping[str, float] = "all",
    settings: Settings = None,
) -> pd.DataFrame:
    """Each series' path and intervals, given that a group changes by `change` percent in `months`.

    `group` is all, tier1, tier2, tier3, or weights by region. The frame's `attrs` hold the model's
    `probability` of such a change, the worst span on record (`record_change_pct`) and a `summary`.
    """
    from flows.steps.outlook.membership import check_members
    from flows.steps.outlook.scenarios import Request, run_scenario

    name, own = (group, {}) if isinstance(group, str) else ("own", {"own": group})
    request, panels = Request(change, months, name, market, source), _panels(prices, signals, official)
    chosen = request.source_among([named.source for named in panels])
    assemblies = [named.assembly for named in panels if named.source == chosen]
    check_members(own, [each.panel for each in assemblies])
    (model,) = build(["recommended"], settings or {}).values()
    with _backend() as backend:
        return run_scenario(request, chosen, assemblies, own, model, backend)


def study(
    prices: Table,
    method: str,
    signals: Table | None = None,
    official: Table | None = None,
    *,
    output: str | PathLike[str] | None = None,
    region: str | None = None,
    market: str | None = None,
    holdout: int | None = None,
    horizon: int | None = None,
    origins: object = None,
    settings: Settings = None,
    seed: int = 0,
    language: str = "en",
    workers: int = 1,
) -> "Study":
    """Repeat a paper's study on one series: `.tables` and `.figures` by name, and a `.conclusion`.

    `method` is fractional-grey, weighted-markov, keywords, indicators or lstm. `holdout` and `horizon` are
    the paper's unless given. With `output`, a page and a workbook are written to that folder.
    """
    from flows.report.studies.writing import write_study
    from flows.studies.run import Plan, run_study

    plan = Plan(method, holdout, horizon, origins, settings or {}, seed, language)
    named, row = find_series(_panels(prices, signals, official), region, market)
    with _backend(workers) as backend:
        result = run_study(named, row, plan, backend)
    if output is not None:
        write_study(result, Path(output))
    return result


def plot(
    result: pd.DataFrame | BacktestResult,
    prices: pd.DataFrame | pd.Series | None = None,
    *,
    region: str | None = None,
    market: str | None = None,
) -> "Figure":
    """A backtest's errors by horizon, or a fan chart of forecasts that follows on from their `prices`.

    A fan chart shows the first series that `region` and `market` leave, from its newest origin.
    """
    from flows.report import figures

    if isinstance(result, BacktestResult):
        if result.by_horizon.empty:
            raise InputError(result.notes[0])
        return figures.errors_by_horizon(result.by_horizon)
    if not isinstance(result, pd.DataFrame) or result.empty or not {*NAMES, "forecast"} <= {*result}:
        raise InputError("plot takes what `forecast` or `backtest` returned, or rows of `latest_forecasts`.")
    rows = rows_of(result, region, market)
    series = rows[NAMES].drop_duplicates()
    shown = rows.merge(series.head(1))
    shown = shown[shown["origin"] == shown["origin"].max()].assign(
        model=lambda it: it.get("model", "recommended")
    )
    title = " ".join(filter(None, series.iloc[0, 1:]))
    if len(series) > 1:
        title += f" (the first of {len(series):,} series)"
    return figures.fan_chart(shown, None if prices is None else _history(prices, series.head(1)), title)


def query(view_or_sql: str, parameters: Mapping[str, object] | None = None) -> pd.DataFrame:
    """A whole view, or the rows of some SQL, from the home's database. `:name` stands for a parameter."""
    from sqlalchemy.exc import DBAPIError

    from flows.errors import describe
    from flows.settings import home, load_settings
    from storage.database import reading
    from storage.frames import read_query

    settings = load_settings()
    if not settings.database_url and not home().exists():
        raise InputError(f"There is no database in {home()}. Set FANGJIA_HOME, or start with `fangjia run`.")
    with reading(settings.database()) as connection:
        try:
            return read_query(connection, view_or_sql, parameters)
        except DBAPIError as error:
            raise InputError(f"That is no view, and as SQL it failed. {describe(error)}") from None


def _names(models: str | Sequence[str]) -> list[str]:
    names = [name.strip() for name in (models.split(",") if isinstance(models, str) else models)]
    if not names:
        raise ModelError("Name at least one model, such as recommended.")
    return names


def _panels(prices: Table, signals: Table | None, official: Table | None) -> list[NamedPanel]:
    today = date.today()
    if isinstance(signals, str | PathLike):
        signals = reading.read_signals(Path(signals), today)
    if isinstance(official, str | PathLike):
        official = reading.read_prices(Path(official), Hints(), today).prices
    if isinstance(prices, str | PathLike):
        data = reading.read_prices(Path(prices), Hints(), today)
        prices, signals = data.prices, data.signals if signals is None else signals
    return panels_of(prices, signals, official)


def _history(prices: Frame, series: pd.DataFrame) -> pd.DataFrame:
    for named in panels_of(prices):
        for row in named.names.reset_index().merge(series)["index"]:
            return named.history(row)
    raise InputError("The prices do not hold the series that was forecast.")


def _in_kind(forecasts: pd.DataFrame, prices: Table) -> pd.DataFrame:
    """Nixtla's frames get Nixtla's keys too, so that the two can be joined."""
    if isinstance(prices, pd.DataFrame) and {"unique_id", "ds"} <= {*prices}:
        ids = {str(key): key for key in prices["unique_id"].unique()}
        forecasts.insert(0, "unique_id", forecasts["city"].map(ids))
        forecasts.insert(1, "ds", dates_like(prices["ds"], forecasts["month"]))
    return forecasts


@contextmanager
def _backend(workers: int = 1, dask_address: str = "") -> Iterator[Backend]:
    """Linear algebra runs on one thread, as in the command: more would change the last digits."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        if workers == 1 and not dask_address:
            yield Backend()
            return
        from flows.workers import Workers

        with Workers(workers, dask_address) as pool:
            yield Backend(map=pool.map)
