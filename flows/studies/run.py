"""The five studies by name, and how one is run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version

import numpy as np
import pandas as pd

from flows.report.studies.parts import Section, Study, Table, Words
from flows.steps.frames.panels import NamedPanel
from flows.steps.frames.periods import parse_origins
from flows.studies import grey, indicators, keywords, lstm
from flows.studies.out_of_sample import BASELINES, default_origins, out_of_sample
from flows.studies.subject import Subject
from ingest.errors import InputError
from models import LONGEST_HORIZON
from models.engine.backend import Backend
from models.model import Model
from models.panel import Panel
from models.registry import build

LANGUAGES = ("en", "zh")


@dataclass(frozen=True)
class Method:
    """A paper: its steps, its models' specs by its own names for them, and how it cuts a series."""

    steps: Callable[[Subject], list[Section]]
    models: Mapping[str, str]
    proposed: str
    holdout: int
    horizon: int
    fewest_fitted: int = 27
    fewest_held_out: int = 1
    needs_months: bool = True


_GreyMethod = partial(Method, fewest_fitted=4, fewest_held_out=0, needs_months=False)
METHODS = {
    "fractional-grey": _GreyMethod(
        grey.fractional_grey, grey.FRACTIONAL_MODELS, grey.MKFGM, holdout=2, horizon=2
    ),
    "weighted-markov": _GreyMethod(
        grey.weighted_markov, grey.WEIGHTED_MODELS, grey.WMGM, holdout=0, horizon=3
    ),
    "keywords": Method(keywords.steps, keywords.MODELS, keywords.SSA_SVR, holdout=12, horizon=1),
    "indicators": Method(indicators.steps, indicators.MODELS, indicators.BP_ADABOOST, holdout=10, horizon=1),
    "lstm": Method(lstm.steps, lstm.MODELS, lstm.PSO_LSTM, holdout=12, horizon=12),
}


@dataclass(frozen=True)
class Plan:
    """What was asked for. Where it is None, the paper decides."""

    method: str
    holdout: int | None = None
    horizon: int | None = None
    origins: object = None
    settings: Mapping[str, object] = field(default_factory=dict)
    seed: int = 0
    language: str = "en"

    def __post_init__(self) -> None:
        for name, given, known in (("study", self.method, METHODS), ("language", self.language, LANGUAGES)):
            if given not in known:
                raise InputError(f"There is no {name} {given!r}. Choose from {', '.join(known)}.")
        if self.horizon is not None and not 1 <= self.horizon <= LONGEST_HORIZON:
            raise InputError(f"The horizon must be 1 to {LONGEST_HORIZON} periods, not {self.horizon}.")


def run_study(named: NamedPanel, row: int, plan: Plan, backend: Backend) -> Study:
    """Follow a paper's steps on one series of a panel, then test its models out of sample."""
    method, words, panel = METHODS[plan.method], Words(plan.language), _alone(named.panel, row)
    names = named.names.iloc[row]
    series = " ".join(filter(None, [names["city"], names["district"], words.term(names["market"])]))
    holdout = method.holdout if plan.holdout is None else plan.holdout
    _check(panel, plan.method, holdout)
    subject = Subject(
        panel,
        unit=words("price in", unit=words.term(names["unit"])) if names["unit"] else words.term("price"),
        holdout=holdout,
        horizon=plan.horizon or method.horizon,
        models=_models(method, plan, panel),
        words=words,
    )
    origins = (
        default_origins(panel, subject.horizon)
        if plan.origins is None
        else parse_origins(panel, plan.origins)
    )
    baselines = build(list(BASELINES), {"seed": plan.settings.get("seed", plan.seed)})
    sections = method.steps(subject)
    closing, conclusion = out_of_sample(subject, method.proposed, baselines, origins, backend)
    return Study(
        plan.method, series, conclusion, [*sections, *closing, _settings(subject, plan, origins)], words
    )


def _alone(panel: Panel, row: int) -> Panel:
    """One series, from its first price to its last."""
    known = np.flatnonzero(np.isfinite(panel.prices[row]))
    seen = panel.take(np.array([row])).until(panel.first_month + known[-1])
    signals = replace(seen.signals, values=seen.signals.values[:, known[0] :])
    return replace(
        seen, first_month=seen.first_month + int(known[0]), prices=seen.prices[:, known[0] :], signals=signals
    )


def _models(method: Method, plan: Plan, panel: Panel) -> dict[str, Model]:
    settings: dict[str, object] = {"seed": plan.seed}
    if panel.months_per_step == 12:  # Work on annual prices fits all the years that it has.
        settings["window"] = panel.prices.shape[1]
    built = build(list(method.models.values()), settings | dict(plan.settings))
    return {name: built[spec] for name, spec in method.models.items()}


def _check(panel: Panel, name: str, holdout: int) -> None:
    method = METHODS[name]
    if panel.months_per_step > 1 and method.needs_months:
        raise InputError(
            f"The {name} study needs monthly prices. Only the two grey studies take years and quarters."
        )
    if holdout < method.fewest_held_out:
        raise InputError(f"The {name} study needs a holdout of at least {method.fewest_held_out}.")
    known = np.isfinite(panel.prices[0])
    fitted = known[: max(len(known) - holdout, 0)].sum()
    if fitted < method.fewest_fitted:
        raise InputError(
            f"The {name} study needs {method.fewest_fitted} prices to fit, and a holdout of {holdout} "
            f"leaves {fitted} of the {known.sum()}. Give a longer series or a smaller holdout."
        )


def _settings(subject: Subject, plan: Plan, origins: list[int]) -> Section:
    panel, name = subject.panel, subject.panel.period_name
    every_origin = len(origins) > 1 and origins == list(range(origins[0], origins[-1] + 1))
    settings = {
        "--method": plan.method,
        "prices": f"{name(panel.first_month)}..{name(panel.last_month)}",
        "--holdout": subject.holdout,
        "--horizon": subject.horizon,
        "--origins": f"{name(origins[0])}..{name(origins[-1])}"
        if every_origin
        else ",".join(map(name, origins)),
        "--seed": plan.seed,
        **{f"--set {key}": value for key, value in plan.settings.items()},
        "version": f"fangjia {version('fangjia')}",
    }
    given = pd.DataFrame({"setting": list(settings), "given": map(str, settings.values())})
    models = [
        (
            label,
            METHODS[plan.method].models[label],
            " ".join(f"{key}={value}" for key, value in model if value is not None),
        )
        for label, model in subject.models.items()
    ]
    specs = pd.DataFrame(models, columns=["model", "spec", "settings"])
    return Section("settings", [Table("settings", given, ""), Table("models", specs, "")])
