"""What the papers lack: their models from rolling origins, beside no change and `recommended`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from flows.progress import log
from flows.report import figures
from flows.report.studies import charts
from flows.report.studies.parts import Chart, Part, Section, Table
from flows.studies.subject import Subject
from models.engine.backend import Backend
from models.engine.backtest import backtest
from models.evaluation.measures import mean_scores
from models.evaluation.ranking import CASE, against_no_change, common_cases, leaderboard, with_actuals
from models.model import Model
from models.panel import Panel

USUAL_ORIGINS = 24
ORIGINS_PER_HORIZON = 3  # The test needs over two horizons' worth of origins.
FEWEST_SEEN = 4
SIGNIFICANCE = 0.05
SHORTEST_OUTLOOK = 3
HISTORY_DRAWN = 36
BASELINES = {"naive": "no change", "recommended": "recommended"}
SCORES = ["model", "forecasts", "error", "vs_naive", "bias", "mae", "rmse", "mape", "coverage80"]


def default_origins(panel: Panel, horizon: int) -> list[int]:
    """The newest ones with a price after them, among those that have seen half of the series."""
    earliest = panel.first_month + max(panel.prices.shape[1] // 2, FEWEST_SEEN) - 1
    return list(range(earliest, panel.last_month))[-max(USUAL_ORIGINS, ORIGINS_PER_HORIZON * horizon) :]


def out_of_sample(
    subject: Subject, proposed: str, baselines: dict[str, Model], origins: Sequence[int], backend: Backend
) -> tuple[list[Section], str]:
    """The closing sections, and a sentence on what can be claimed for the model that the paper proposes."""
    panel, words, models = subject.panel, subject.words, {**subject.models, **baselines}
    log.info(f"Forecasting with {len(models)} models from {len(origins)} rolling origins")
    result = backtest(
        panel, {*origins, panel.last_month}, models, max(subject.horizon, SHORTEST_OUTLOOK), backend
    )
    forecasts = with_actuals(panel, result.forecasts)
    forecasts["month"] = (forecasts["origin"] + forecasts["horizon"]).map(panel.period_name)
    cases = common_cases(forecasts[forecasts["horizon"] <= subject.horizon])
    conclusion = _conclusion(subject, cases[cases["model"] == proposed], proposed)
    left_out = [
        words(
            "note:left_out",
            model=words.term(str(model)),
            count=len(rows),
            reason=words.term(rows["reason"].iloc[0]),
        )
        for model, rows in result.outcomes.groupby("model")
    ]
    scored = _scores(subject, cases, proposed) if len(cases) else []
    newest = forecasts[
        (forecasts["origin"] == panel.last_month) & forecasts["model"].isin([proposed, "recommended"])
    ]
    tested = Section("out_of_sample", [words("note:rolling"), *left_out, *scored, conclusion])
    return [*([_outlook(subject, newest)] if len(newest) else []), tested], conclusion


def _scores(subject: Subject, cases: pd.DataFrame, proposed: str) -> list[Part]:
    words, board = subject.words, leaderboard(cases).reset_index()
    next_period = cases[cases["horizon"] == 1].pivot(
        index=["month", "actual"], columns="model", values="forecast"
    )
    next_period = next_period[board["model"]].reset_index()
    shown = [name for name in (proposed, *BASELINES) if name in next_period]
    tests = [_tests(cases, board["model"], reach) for reach in sorted({1, subject.horizon})]
    parts: list[Part] = [
        Table("rolling_scores", board[SCORES], "rolling origins"),
        words("note:scores"),
        Table("diebold_mariano", pd.concat(tests, ignore_index=True), "rolling origins"),
        words("note:diebold_mariano"),
        Chart(
            "rolling",
            charts.lines(next_period[["month", "actual", *shown]], subject.unit, words),
            "rolling origins",
        ),
    ]
    if subject.horizon > 1:
        by_horizon = mean_scores(cases, ["model", "horizon"])
        titles = {"horizon": words.term("horizon"), "error": words.term("error")}
        figure = figures.errors_by_horizon(by_horizon.reset_index(), labels=titles)
        parts.append(
            Chart("horizons", charts.for_print(charts.with_line_styles(figure, words)), "rolling origins")
        )
    columns = ["model", "origin", "horizon", "month", "forecast", "lo80", "hi80", "actual"]
    every = cases.assign(origin=cases["origin"].map(subject.panel.period_name))[columns]
    return [
        *parts,
        Table("rolling_forecasts", every.reset_index(drop=True), "rolling origins", on_page=False),
    ]


def _tests(cases: pd.DataFrame, models: pd.Series, reach: int) -> pd.DataFrame:
    """Each model against each baseline, up to a horizon. A baseline's forecasts stand in for no change."""
    table = pd.DataFrame({"model": models[models != "naive"], "up to horizon": reach}).reset_index(drop=True)
    by_model = {
        model: rows.sort_values(CASE) for model, rows in cases[cases["horizon"] <= reach].groupby("model")
    }
    for baseline, title in BASELINES.items():
        if baseline in by_model:
            rival = by_model[baseline]["forecast"].to_numpy()
            tests = [
                against_no_change(by_model[model].assign(origin_value=rival)) for model in table["model"]
            ]
            table[[f"DM against {title}", f"p against {title}"]] = tests
    return table


def _conclusion(subject: Subject, cases: pd.DataFrame, model: str) -> str:
    words = subject.words
    ratio = mean_scores(cases, ["model"])["vs_naive"].get(model, np.nan)
    if np.isnan(ratio):
        return words("claim:unscored", model=model)
    p_value = against_no_change(cases).p_value
    if np.isnan(p_value):
        verdict = "untested"
    elif p_value >= SIGNIFICANCE:
        verdict = "chance"
    else:
        verdict = "better" if ratio < 1 else "worse"
    reach = "next" if subject.horizon == 1 else "ahead"
    return words(
        "claim",
        model=model,
        origins=cases["origin"].nunique(),
        ahead=words(f"{reach}:{subject.panel.months_per_step}", horizon=subject.horizon),
        ratio=ratio,
        verdict=words(f"claim:{verdict}", p="p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"),
    )


def _outlook(subject: Subject, forecasts: pd.DataFrame) -> Section:
    panel, words = subject.panel, subject.words
    history = subject.prices(max(panel.last_month - HISTORY_DRAWN + 1, panel.first_month), panel.last_month)
    drawn = forecasts.assign(origin=panel.period_name(panel.last_month), unit=subject.unit)
    titles = words.labels | {"actual": words.term("actual")}
    fan = figures.fan_chart(drawn, history.rename(columns={"actual": "value"}), labels=titles)
    fan.for_each_trace(lambda trace: trace.update(name=words.term(trace.name)))
    fan.update_xaxes(title=words.term("month"))
    periods = [*history["month"], *forecasts["month"].unique()]
    table = forecasts[["model", "month", "forecast", "lo80", "hi80", "lo95", "hi95"]].reset_index(drop=True)
    return Section(
        "outlook",
        [
            words("note:outlook"),
            Chart("outlook", charts.for_print(fan, periods), ""),
            Table("outlook", table, ""),
        ],
    )
