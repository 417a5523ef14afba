"""Rolling-origin backtests, scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from flows.steps.frames.panels import NAMES, NamedPanel
from flows.steps.frames.periods import parse_origins, period_names
from models.engine.backend import Backend
from models.engine.backtest import backtest
from models.evaluation.measures import mean_scores
from models.evaluation.ranking import common_cases, leaderboard, with_actuals
from models.model import Model
from models.panel import Panel

DEFAULT_MODELS = ("naive", "damped", "recommended")
DEFAULT_ORIGINS = 6
# By the months in a step: a year ahead, or three years where the steps are years.
DEFAULT_HORIZONS = {1: 12, 3: 4, 12: 3}
# By the same: how many steps the first default origin has seen, and how far apart those origins are.
FEWEST_SEEN = {1: 12, 3: 8, 12: 5}
ORIGIN_SPACING = {1: 6, 3: 2, 12: 1}
FORECAST_COLUMNS = [
    *NAMES,
    *("origin", "month", "model", "forecast", "lo80", "hi80", "lo95", "hi95", "horizon", "origin_value"),
    *("actual", "change_pct", "p_fall", "p_fall_10", "p_fall_20", "unit"),
]


@dataclass(frozen=True)
class BacktestResult:
    """The scores are of the cases that every model forecast and whose outcome is known."""

    forecasts: pd.DataFrame
    # One row for each model, best first; and for each model and horizon, or model and origin.
    scores: pd.DataFrame
    by_horizon: pd.DataFrame
    by_origin: pd.DataFrame
    # Each series that a model skipped or failed on at an origin, with the reason.
    outcomes: pd.DataFrame
    # What a reader of the scores must know, in plain sentences.
    notes: list[str]
    failed: bool


def run_backtest(
    panels: Sequence[NamedPanel],
    models: Mapping[str, Model],
    origins: object,
    horizon: int | None,
    backend: Backend,
) -> BacktestResult:
    """With no `origins` or `horizon`, each panel takes those that suit its length and frequency."""
    forecasts, outcomes, crashes, series_before = [], [], [], 0
    for named in panels:
        panel = named.panel
        reach = steps_ahead(panel, horizon)
        steps = default_origins(panel, reach) if origins is None else parse_origins(panel, origins)
        result = backtest(panel, steps, models, reach, backend)
        made = named.named(with_actuals(panel, result.forecasts))
        forecasts.append(
            made.assign(
                series=made["series"] + series_before,
                origin_name=period_names(panel, made["origin"]),
                month=period_names(panel, made["origin"] + made["horizon"]),
                change_pct=100 * (made["forecast"] / made["origin_value"] - 1),
            )
        )
        outcomes.append(
            named.named(result.outcomes.assign(origin=period_names(panel, result.outcomes["origin"])))
        )
        crashes += result.crashes
        series_before += len(panel)
    return _scored(pd.concat(forecasts, ignore_index=True), pd.concat(outcomes, ignore_index=True), crashes)


def steps_ahead(panel: Panel, horizon: int | None) -> int:
    return DEFAULT_HORIZONS[panel.months_per_step] if horizon is None else horizon


def default_origins(panel: Panel, horizon: int) -> list[int]:
    """The newest few that leave a whole horizon to score, or as much of one as the prices allow."""
    first, last, step = panel.first_month, panel.last_month, panel.months_per_step
    earliest = min(first + FEWEST_SEEN[step] - 1, max(last - 1, first))
    newest = max(last - horizon, earliest)
    return sorted(list(range(newest, earliest - 1, -ORIGIN_SPACING[step]))[:DEFAULT_ORIGINS])


def describe_outcomes(outcomes: pd.DataFrame) -> list[str]:
    return [
        f"{model} {status} {len(rows):,} time(s), first because: {rows['reason'].iloc[0]}"
        for (model, status), rows in outcomes.groupby(["model", "status"])
    ]


def _scored(forecasts: pd.DataFrame, outcomes: pd.DataFrame, crashes: list[str]) -> BacktestResult:
    cases = common_cases(forecasts)
    return BacktestResult(
        forecasts=forecasts.assign(origin=forecasts["origin_name"])[FORECAST_COLUMNS],
        scores=leaderboard(cases).reset_index(),
        by_horizon=mean_scores(cases, ["model", "horizon"]).reset_index(),
        by_origin=mean_scores(cases.assign(origin=cases["origin_name"]), ["model", "origin"]).reset_index(),
        outcomes=outcomes[[*NAMES, "model", "origin", "status", "reason"]],
        notes=[*_what_was_scored(forecasts, cases), *describe_outcomes(outcomes), *crashes],
        failed=bool(crashes or (outcomes["status"] == "failed").any()),
    )


def _what_was_scored(forecasts: pd.DataFrame, cases: pd.DataFrame) -> list[str]:
    checkable = forecasts["actual"].count()
    if forecasts.empty:
        return ["No model made a forecast, so there is nothing to score."]
    if not checkable:
        return ["No price is known after the origins, so there is nothing to score. Choose earlier origins."]
    if len(cases) < checkable:
        return [
            f"Models are ranked on the cases that all of them forecast, which leaves out "
            f"{checkable - len(cases):,} of {checkable:,} forecasts."
        ]
    return []
