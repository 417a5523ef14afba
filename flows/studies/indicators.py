"""The study of SVR, BP-Adaboost and ARIMA on many indicators (Piao, Wu, Jiang and Li)."""

from typing import cast, get_args

import numpy as np
import pandas as pd

from flows.report.studies import charts
from flows.report.studies.parts import Chart, Part, Section, Table
from flows.studies import learners
from flows.studies.subject import Subject, Tables, accuracy
from models.methods.svr.model import SupportVectors
from models.methods.svr.solver import Kernel

BP, BP_ADABOOST, ARIMA = "BP", "BP-Adaboost", "ARIMA"
KERNELS = {
    f"{name}-{kernel.replace('rbf', 'RBF')}": f"paper-{name.lower()}:kernel={kernel}"
    for name in ("SVR", "NuSVR")
    for kernel in get_args(Kernel)
}
MODELS = KERNELS | {BP: "paper-bp", BP_ADABOOST: "paper-bp-adaboost", ARIMA: "arima"}
C_VALUES_DRAWN = 25


def steps(subject: Subject) -> list[Section]:
    screening = learners.screening(subject, "NuSVR-RBF", "indicators")
    tuned, searches = learners.tune(subject, KERNELS)
    best = min(searches, key=lambda name: searches[name].best.loss[0])
    models = tuned | {name: subject.models[name] for name in (BP, BP_ADABOOST)}
    explained = {name: subject.explain(model) for name, model in models.items()}
    fitted = learners.fits(subject, explained)
    forecasts = learners.one_step_forecasts(subject, models | {ARIMA: subject.models[ARIMA]})
    kernels: list[Part] = [
        subject.words("note:kernels", best=best),
        Table("kernels", learners.parameters({name: explained[name] for name in KERNELS})),
        _validation_curve(subject, cast(SupportVectors, tuned[best]), best),
        _r2_by_kernel(subject, fitted, forecasts),
    ]
    return [
        screening,
        Section("kernels", kernels),
        _other_models(subject, explained[BP_ADABOOST]),
        learners.in_sample(subject, fitted, [best, BP, BP_ADABOOST]),
        learners.held_out(subject, forecasts, [best, BP, BP_ADABOOST, ARIMA]),
    ]


def _validation_curve(subject: Subject, model: SupportVectors, name: str) -> Chart:
    values = np.geomspace(model.c_min, model.c_max, C_VALUES_DRAWN)
    tables = [subject.explain(model.model_copy(update={"c": c}))["Parameters"] for c in values]
    curve = pd.DataFrame({"C": values, name: pd.concat(tables)["MSE on folds"].to_numpy()})
    figure = charts.on_log_scale(charts.lines(curve, "MSE on folds", subject.words))
    return Chart("validation_curve", figure.update_xaxes(type="log", dtick=1).update_layout(showlegend=True))


def _r2_by_kernel(subject: Subject, fitted: pd.DataFrame, forecasts: pd.DataFrame) -> Chart:
    samples = {"in sample": fitted, "held out": forecasts}
    r2 = pd.DataFrame({sample: accuracy(table).set_index("model")["r2"] for sample, table in samples.items()})
    figure = charts.bars(r2.loc[list(KERNELS)].reset_index(), "r2", subject.words)
    return Chart("kernels", figure, "in sample and held out")


def _other_models(subject: Subject, boosted: Tables) -> Section:
    note = subject.words("note:networks", **dict(subject.models[BP_ADABOOST]))
    arima, *_ = subject.explain(subject.models[ARIMA]).values()
    return Section("networks", [note, Table("networks", boosted["Networks"]), Table("arima", arima)])
