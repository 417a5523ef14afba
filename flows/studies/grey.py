"""The two grey-Markov studies: fractional (Yang, Yu and Li 2019) and weighted (Zheng and Zheng)."""

import re
from collections.abc import Mapping
from typing import cast

import numpy as np
import pandas as pd

from flows.report.studies import charts
from flows.report.studies.parts import Chart, Part, Sample, Section, Table
from flows.studies.searches import convergence_chart
from flows.studies.subject import Subject, Tables, accuracy
from models.methods.grey.checks import level_ratio_bounds
from models.methods.grey.curve import fit_error
from models.methods.grey.markov import autocorrelations
from models.methods.grey.models import Fgm, Gm11, MarkovCorrected
from models.model import Model

GM, FGM, MKFGM, IGM, WMGM = "GM(1,1)", "FGM(1,1)", "MKFGM(1,1)", "IGM(1,1)", "WMGM(1,1)"
FRACTIONAL_MODELS = {GM: "gm11:limit=false", FGM: "paper-fgm", MKFGM: "paper-mkfgm"}
WEIGHTED_MODELS = {GM: "gm11:limit=false", IGM: "gm11:limit=false:two_ended=true", WMGM: "paper-wmgm"}

ORDERS_DRAWN = np.arange(-100, 201) / 100
MOST_MINIMA = 5


def fractional_grey(subject: Subject) -> list[Section]:
    fits = {name: _fit(subject, model) for name, model in subject.models.items()}
    words, chain = subject.words, fits[MKFGM]
    return [
        _level_ratios(subject, fits[GM]),
        _order_search(subject, fits[FGM]),
        _curves(subject, {name: fits[name] for name in (GM, FGM)}),
        Section("states", [*_states(subject, chain), _matrices(chain)]),
        Section("votes", [words("note:votes"), *_votes(chain)]),
        _comparison(subject, fits),
    ]


def weighted_markov(subject: Subject) -> list[Section]:
    fits = {name: _fit(subject, model) for name, model in subject.models.items()}
    words, chain = subject.words, fits[WMGM]
    curves = _curves(subject, {name: fits[name] for name in (GM, IGM)})
    counts = Table("transition_counts", _by_state(chain["Transition counts"]))
    test = Table("markov_test", chain["Markov property"])
    return [
        _level_ratios(subject, fits[GM]),
        Section("initial_value", [words("note:initial_value"), *curves.parts]),
        Section("markov_test", [*_states(subject, chain), counts, test, words("note:markov_test")]),
        Section("lag_weights", [_matrices(chain), words("note:lag_weights"), _lag_weights(chain)]),
        Section("votes", [words("note:weighted_votes"), *_votes(chain)]),
        _comparison(subject, fits),
    ]


def _fit(subject: Subject, model: Model) -> Tables:
    grey = cast(Gm11, model)
    return grey.tables(subject.training, grey.search(subject.training), subject.holdout or subject.horizon)


def _level_ratios(subject: Subject, fit: Tables) -> Section:
    window = fit["Fit"][["month", "actual", "level ratio"]]
    low, high = level_ratio_bounds(len(window))
    outside, verdict = fit["Checks"].iloc[0][["value", "verdict"]]
    first, last = window["month"].iloc[[0, -1]]
    fitted = subject.words("note:window", count=len(window), first=first, last=last)
    notes = [
        fitted + (subject.words("note:holdout", holdout=subject.holdout) if subject.holdout else ""),
        subject.words(f"note:level_ratios_{verdict}", low=low, high=high, outside=int(outside)),
    ]
    return Section("level_ratios", [*notes, Table("level_ratios", window)])


def _order_search(subject: Subject, fit: Tables) -> Section:
    words, model = subject.words, cast(Fgm, subject.models[FGM])
    order, error = fit["Parameters"].iloc[0][["order", "fit MAPE %"]]
    errors = 100 * fit_error(fit["Fit"]["actual"].to_numpy()[:, None], ORDERS_DRAWN)
    curve = charts.lines(pd.DataFrame({"order": ORDERS_DRAWN, "fit MAPE %": errors}), "fit MAPE %", words)
    curve.add_scatter(x=[order], y=[error], mode="markers", marker={"size": 10}, name=f"r = {order:g}")
    dips = 1 + np.flatnonzero((errors[1:-1] < errors[:-2]) & (errors[1:-1] <= errors[2:]))
    minima = pd.DataFrame({"order": ORDERS_DRAWN[dips], "fit MAPE %": errors[dips]})
    parts: list[Part] = [
        words(
            "note:order_searched" if model.order is None else "note:order_given",
            **{**dict(model), "order": order},
        ),
        Chart("order_errors", charts.on_log_scale(curve)),
        Table("order_minima", minima.nsmallest(MOST_MINIMA, "fit MAPE %").sort_index()),
    ]
    if model.order is None:
        swarm = convergence_chart(model.trace(subject.training), "fit MAPE %", words, scale=100)
        parts.append(Chart("swarm", swarm))
    return Section("order", parts)


def _curves(subject: Subject, fits: Mapping[str, Tables]) -> Section:
    parameters = pd.concat({name: fit["Parameters"] for name, fit in fits.items()}, names=["model", None])
    checks = pd.concat({name: fit["Checks"].iloc[1:] for name, fit in fits.items()}, names=["model", None])
    return Section(
        "curves",
        [
            Table("parameters", parameters.reset_index("model").reset_index(drop=True)),
            Table("curves", _with_errors(_paths(subject, fits)), _sample(subject)),
            Table("grades", checks.reset_index("model").reset_index(drop=True)),
        ],
    )


def _states(subject: Subject, fit: Tables) -> list[Part]:
    unsigned = any(
        isinstance(model, MarkovCorrected) and not model.signed for model in subject.models.values()
    )
    return [
        subject.words("note:states"),
        *([subject.words("note:unsigned")] if unsigned else []),
        Table("bands", _by_state(fit["States"])),
        Table("states", _by_state(fit["Fit"][["month", "error %", "state"]])),
    ]


def _matrices(fit: Tables) -> Table:
    return Table("transition_matrices", _by_state(fit["Transition matrices"]))


def _lag_weights(fit: Tables) -> Table:
    votes = _first_votes(fit)
    correlations = autocorrelations(fit["Fit"]["fitted"].to_numpy()[None], len(votes))[0]
    weights = {"lag": votes["months back"], "autocorrelation": correlations, "weight": votes["weight"]}
    return Table("lag_weights", pd.DataFrame(weights))


def _votes(fit: Tables) -> list[Table]:
    return [
        Table("votes", _by_state(_first_votes(fit)), ""),
        Table("state_scores", _by_state(fit["State scores"]), ""),
        Table("corrected_forecasts", _by_state(fit["Grey forecast"].drop(columns="corrected")), ""),
    ]


def _first_votes(fit: Tables) -> pd.DataFrame:
    return fit[f"Votes for {fit['Grey forecast']['month'].iloc[0]}"]


def _comparison(subject: Subject, fits: Mapping[str, Tables]) -> Section:
    words, paths, sample = subject.words, _paths(subject, fits), _sample(subject)
    fitted = len(fits[GM]["Fit"])
    spans = {"fit MAPE %": paths[:fitted]}
    if subject.holdout:
        no_change = subject.training.prices[0, -1]
        spans |= {"hold-out MAPE %": paths[fitted:].assign(naive=no_change), "total MAPE %": paths}
    mapes = pd.DataFrame({title: accuracy(span).set_index("model")["mape"] for title, span in spans.items()})
    misses = paths[["month"]].join(_errors(paths).abs()).dropna(subset=GM)
    later = words.term("held out" if subject.holdout else "future")
    lines = charts.with_holdout(charts.lines(paths, subject.unit, words), fitted, len(paths), later)
    bars = charts.for_print(charts.bars(misses, "absolute error %", words), misses["month"].tolist())
    measured = sample if subject.holdout else "in sample"
    return Section(
        "comparison",
        [
            words("note:hindsight"),
            Table("fits", _with_errors(paths.drop(columns=GM)), sample),
            Table("mape", mapes.loc[[*fits, *mapes.index.difference(list(fits))]].reset_index(), measured),
            Chart("fits", lines, sample),
            Chart("errors", bars, measured),
        ],
    )


def _paths(subject: Subject, fits: Mapping[str, Tables]) -> pd.DataFrame:
    """Each model's fit and then its forecasts, beside the actual prices."""
    paths = {}
    for name, fit in fits.items():
        fitted = fit["Fit"].get("corrected in hindsight", fit["Fit"]["fitted"])
        values = np.r_[fitted, fit["Grey forecast"]["forecast"]]
        paths[name] = pd.Series(values, [*fit["Fit"]["month"], *fit["Grey forecast"]["month"]])
    ahead = subject.holdout or subject.horizon
    prices = subject.prices(subject.last_fitted + 1 - len(fits[GM]["Fit"]), subject.last_fitted + ahead)
    return prices.join(pd.DataFrame(paths), on="month")


def _errors(paths: pd.DataFrame) -> pd.DataFrame:
    return 100 * (paths.drop(columns=["month", "actual"]).div(paths["actual"], axis=0) - 1)


def _with_errors(paths: pd.DataFrame) -> pd.DataFrame:
    errors = _errors(paths)
    columns = [column for name in errors for column in (name, f"{name} error %")]
    return paths.join(errors.add_suffix(" error %"))[["month", "actual", *columns]]


def _by_state(table: pd.DataFrame) -> pd.DataFrame:
    """With the states named as the papers name them: E1, E2 and so on."""
    named = {name: "E" + table[name].astype(str) for name in ("state", "from") if name in table}
    return table.assign(**named).rename(columns=lambda name: re.sub("^to ", "E", name))


def _sample(subject: Subject) -> Sample:
    return "in sample and held out" if subject.holdout else "in sample and future"
