"""How a tuner's search went."""

import pandas as pd
from plotly import graph_objects as go

from flows.report.studies import charts
from flows.report.studies.parts import Words
from models.tuners.search import Search


def by_round(search: Search, scale: float = 1) -> pd.DataFrame:
    convergence = search.convergence
    fitness = {"best fitness": convergence.best[:, 0], "mean fitness": convergence.mean[:, 0]}
    return (scale * pd.DataFrame(fitness)).reset_index(names="round")


def convergence_chart(search: Search, loss: str, words: Words, scale: float = 1) -> go.Figure:
    return charts.on_log_scale(charts.lines(by_round(search, scale), loss, words))
