"""The steps that the studies of keywords and of indicators share: screen, tune, fit and forecast."""

from collections.abc import Collection, Mapping
from typing import cast

import numpy as np
import pandas as pd

from flows.progress import counted, log
from flows.report.studies import charts
from flows.report.studies.parts import Chart, Part, Section, Table
from flows.studies.subject import Subject, Tables, accuracy
from ingest.errors import InputError
from models.methods.baselines import Naive
from models.methods.svr.model import SupportVectors
from models.model import Model
from models.panel import Panel
from models.preprocessing.screening import Verdict, screen
from models.tuners.search import Search

SIGNALS_IN_MATRIX = 8


def screening(subject: Subject, model_name: str, kind: str) -> Section:
    words, model = subject.words, cast(SupportVectors, subject.models[model_name])
    table = _correlations(subject.training, model)
    if table.empty:
        raise InputError(
            f"The {kind} study needs {kind} for this city or the nation, from before the held-out months. "
            "Name the column of prices with --price, so that the others are read as signals, "
            "or give a file of them with --signals."
        )
    used = [words.term(name) for name in table["signal"][table["verdict"] == "used"]]
    outcome = "note:signals_used" if used else "note:no_signal"
    parts: list[Part] = [
        words(f"note:screen_{kind}", **dict(model)),
        words(outcome, names=words("comma").join(used), count=len(used), total=len(table)),
        Table("correlations", table.reset_index(drop=True)),
    ]
    matrix = _correlation_matrix(subject.training, table.dropna().head(SIGNALS_IN_MATRIX))
    parts += [
        Chart("correlation_matrix", charts.correlation_matrix(matrix, words)),
        Table("correlation_matrix", matrix.reset_index(names="variable"), on_page=False),
    ]
    return Section(f"screen_{kind}", parts)


def _correlations(training: Panel, model: SupportVectors) -> pd.DataFrame:
    """By the panel's row of signals, strongest first."""
    selection = screen(training, model)
    rows = np.flatnonzero(selection.verdict[0] != Verdict.ELSEWHERE)
    table = selection.table(training).set_index(rows)
    if table.empty:
        return table
    names = table["name"]
    table["signal"] = names.mask(names.duplicated(keep=False), names + " " + table["region"])
    table["verdict"] = [Verdict(verdict).name.lower() for verdict in selection.verdict[0, rows]]
    table.loc[table["kept"] & np.isin(rows, selection.strongest(model.max_signals)), "verdict"] = "used"
    columns = ["signal", "lag", "price_correlation", "change_correlation", "verdict"]
    return table[columns].sort_values("price_correlation", key=np.abs, ascending=False)


def _correlation_matrix(training: Panel, strongest: pd.DataFrame) -> pd.DataFrame:
    """Among the price, some signals at their lags, and the price of the month before."""
    prices, values = pd.Series(training.prices[0]), pd.DataFrame(training.signals.values.T)
    lagged = [values[row].shift(lag) for row, lag in strongest["lag"].items()]
    names = ["price", *strongest["signal"], "lagged price"]
    matrix: pd.DataFrame = pd.concat([prices, *lagged, prices.shift()], axis=1, keys=names).corr()
    # As in the screen's table, which leaves out the first months.
    matrix.iloc[0, 1:-1] = matrix.iloc[1:-1, 0] = strongest["price_correlation"].to_numpy()
    return matrix


def tune(subject: Subject, names: Collection[str]) -> tuple[dict[str, Model], dict[str, Search]]:
    """Each model fixed at the C and gamma that it finds on the fitted months, and its search."""
    log.info(f"Searching C and gamma for {len(names)} models")
    models: dict[str, Model] = {}
    searches = {}
    for name in counted(names, "Searching", len(names)):
        models[name], searches[name] = cast(SupportVectors, subject.models[name]).trace(subject.training)
    return models, searches


def parameters(explained: Mapping[str, Tables]) -> pd.DataFrame:
    rows = [{"model": name, **tables["Parameters"].iloc[0]} for name, tables in explained.items()]
    return pd.DataFrame(rows).drop(columns=["tuner", "kernel"])


def fits(subject: Subject, explained: Mapping[str, Tables]) -> pd.DataFrame:
    """The training months that every model has a fit for."""
    fitted = {
        name: tables["Fit, in sample"].set_index("month")["fitted"] for name, tables in explained.items()
    }
    prices = subject.prices(subject.panel.first_month, subject.last_fitted)
    return prices.join(pd.DataFrame(fitted).dropna(), on="month", how="inner").reset_index(drop=True)


def one_step_forecasts(subject: Subject, models: Mapping[str, Model]) -> pd.DataFrame:
    log.info(f"Forecasting the {subject.holdout} held-out months")
    compared = counted({**models, "naive": Naive()}.items(), "Forecasting", len(models) + 1)
    return subject.held_out({name: subject.one_step_forecasts(model) for name, model in compared})


def in_sample(subject: Subject, fitted: pd.DataFrame, drawn: list[str]) -> Section:
    parts: list[Part] = [
        subject.words("note:in_sample"),
        Chart("fitted", charts.lines(fitted[["month", "actual", *drawn]], subject.unit, subject.words)),
        Table("fit_accuracy", accuracy(fitted)),
        Table("fitted", fitted, on_page=False),
    ]
    return Section("in_sample", parts)


def held_out(subject: Subject, forecasts: pd.DataFrame, drawn: list[str]) -> Section:
    shown = forecasts[["month", "actual", *drawn, "naive"]]
    parts: list[Part] = [
        subject.words("note:one_step", holdout=subject.holdout),
        Chart("held_out", charts.lines(shown, subject.unit, subject.words), "held out"),
        Table("held_out", shown, "held out"),
        Table("held_out_accuracy", accuracy(forecasts), "held out"),
    ]
    return Section("held_out", parts)
