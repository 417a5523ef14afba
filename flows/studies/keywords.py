"""The study of sparrow-search SVR on search keywords (Lan, Meng and Geng)."""

from collections.abc import Mapping

import pandas as pd

from flows.report.studies import charts
from flows.report.studies.parts import Chart, Part, Section, Table
from flows.studies import learners
from flows.studies.searches import by_round, convergence_chart
from flows.studies.subject import Subject
from models.tuners.search import Search

SSA_SVR, UNTUNED = "SSA-SVR", "SVR"
TUNED = {
    SSA_SVR: "ssa-svr",
    "PSO-SVR": "pso-svr",
    "GA-SVR": "ga-svr",
    "WOA-SVR": "woa-svr",
    "GS-SVR": "grid-svr",
}
MODELS = TUNED | {UNTUNED: "ssa-svr:tuner=none"}
FITNESS = "MSE on folds"


def steps(subject: Subject) -> list[Section]:
    screening = learners.screening(subject, SSA_SVR, "keywords")
    tuned, searches = learners.tune(subject, TUNED)
    models = tuned | {UNTUNED: subject.models[UNTUNED]}
    explained = {name: subject.explain(model) for name, model in models.items()}
    return [
        screening,
        _tuners(subject, learners.parameters(explained), searches),
        learners.in_sample(subject, learners.fits(subject, explained), [SSA_SVR]),
        learners.held_out(subject, learners.one_step_forecasts(subject, models), [SSA_SVR]),
    ]


def _tuners(subject: Subject, parameters: pd.DataFrame, searches: Mapping[str, Search]) -> Section:
    words = subject.words
    parts: list[Part] = [
        words("note:tuners", **dict(subject.models[SSA_SVR])),
        Table("tuners", parameters),
        Chart("sparrows", convergence_chart(searches[SSA_SVR], FITNESS, words)),
    ]
    for which in ("best", "mean"):
        curves = {name: by_round(search)[f"{which} fitness"] for name, search in searches.items()}
        rounds = pd.DataFrame(curves).reset_index(names="round")
        parts += [
            Chart(f"{which}_fitness", charts.on_log_scale(charts.lines(rounds, FITNESS, words))),
            Table(f"{which}_fitness", rounds, on_page=False),
        ]
    return Section("tuners", parts)
