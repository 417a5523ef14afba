"""The PSO-LSTM study (Zhou and Li 2024)."""

from itertools import count
from typing import cast

import pandas as pd

from flows.progress import counted, log
from flows.report.studies import charts
from flows.report.studies.parts import Chart, Part, Section, Table
from flows.studies.searches import by_round, convergence_chart
from flows.studies.subject import Subject, accuracy
from ingest.errors import InputError
from models.methods.baselines import Naive
from models.methods.neural.lstm import Lstm, PsoLstm
from models.tuners.search import Search

LSTM, PSO_LSTM = "LSTM", "PSO-LSTM"
MODELS = {LSTM: "paper-lstm", PSO_LSTM: "paper-pso-lstm"}
FITTED_MONTHS_DRAWN = 24


def steps(subject: Subject) -> list[Section]:
    words, swarm = subject.words, cast(PsoLstm, subject.models[PSO_LSTM])
    tuned, search = _search(subject, swarm)
    models = {LSTM: subject.models[LSTM], PSO_LSTM: tuned}
    networks = [
        {"model": name, **model.model_dump(include=set(swarm.searched))} for name, model in models.items()
    ]
    tuning: list[Part] = [
        words("note:swarm", **dict(swarm)),
        Chart("swarm", convergence_chart(search, "validation MSE", words)),
        Table("swarm", by_round(search)),
        Table("hyperparameters", pd.DataFrame(networks), ""),
    ]
    forecasts = subject.held_out(
        {name: subject.forecast(model) for name, model in (models | {"naive": Naive()}).items()}
    )
    return [_seasonal_adjustment(subject, swarm), Section("swarm", tuning), _held_out(subject, forecasts)]


def _search(subject: Subject, swarm: PsoLstm) -> tuple[Lstm, Search]:
    log.info(f"Training up to {swarm.population * (swarm.rounds + 1)} networks in search of the best")
    rounds = count()
    try:
        return swarm.trace(
            subject.training, lambda tried: counted(tried, f"Round {next(rounds)}", len(tried))
        )
    except ValueError as error:
        raise InputError(f"The LSTM cannot learn these prices: {error}.") from error


def _seasonal_adjustment(subject: Subject, model: PsoLstm) -> Section:
    words, table = subject.words, model.seasonal_adjustment(subject.training, 0)
    seasonal = (table["factor"] != 1).any()
    drawn = table[["month", "actual", "adjusted"] if seasonal else ["month", "actual"]]
    parts: list[Part] = [
        words(f"note:season_{model.seasonal if seasonal else 'none'}"),
        Chart("adjusted" if seasonal else "prices", charts.lines(drawn, subject.unit, words)),
    ]
    if seasonal:
        factors = charts.lines(table[["month", "factor"]], "factor", words)
        parts += [
            Chart("factors", factors),
            Table("adjusted", table, on_page=False),
        ]
    return Section("season", parts)


def _held_out(subject: Subject, forecasts: pd.DataFrame) -> Section:
    words = subject.words
    before = subject.prices(subject.last_fitted + 1 - FITTED_MONTHS_DRAWN, subject.last_fitted)
    drawn = pd.concat([before, forecasts])
    figure = charts.lines(drawn, subject.unit, words)
    return Section(
        "held_out",
        [
            words("note:recursive", holdout=subject.holdout),
            Chart(
                "held_out",
                charts.with_holdout(figure, len(before), len(drawn), words.term("held out")),
                "held out",
            ),
            Table("held_out", forecasts, "held out"),
            Table("held_out_accuracy", accuracy(forecasts)[["model", "rmse", "mae", "mape"]], "held out"),
        ],
    )
