"""What each input and setting of `recommended` is worth, and the error when a panel has no say in them.

    python -m benchmarks.ablation [WORD ...]

Each row is the error with one thing changed, over the error as shipped. Words keep only the rows that hold
them. The whole table takes about five minutes.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from itertools import product
from types import ModuleType
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.accuracy import ORIGINS, OTHER_DATA, best_peers, error, geometric_mean
from benchmarks.panels import LISTINGS, benchmark_panel
from models.engine.fitting import cleaned
from models.methods import anchored, leads, recommended
from models.methods.pooled import common_factor, features, model, regression, seasonality
from models.methods.recommended import PRIORS, Prior
from models.panel import Floats, Panel
from models.preprocessing import hypotheses

PANELS = tuple(ORIGINS)
# Some parts of `pooled` are there for kinds of data that the benchmark lacks.
FURTHER = {
    "short": "creprice, 13 months",
    "metros": "Zillow metros, 2006 to 2011",
    "national": "Case-Shiller",
    "noisy panel": "100 noisy random walks",
    "lone": "five official series, each alone",
    "walks": "ten random walks, each alone",
    "noisy": "ten noisy random walks, each alone",
}
# By module: the values tried for each setting. Where a setting can switch a part off, one of them does.
OF_POOLED = {
    common_factor: {
        "FACTOR_WINDOW": (60, 120),
        "WINSOR_LIMIT": (3, 1e9),
        "CYCLES": (common_factor.CYCLES[:-1], common_factor.CYCLES[:-2]),
        "DRIFTS": (((0, 1),), ((0, 1), (0.5, 1))),
        "SEASONS": ((0,), (0.4,)),
        "LEVEL_NOISES": ((0,),),
        "SEASON_PER_CYCLE": (0, 1),
        "SEASON_DECAY": (1,),
        "HARMONIC_POWER": (0,),
        "ERROR_DECAY": (0.95, 1),
        "TEMPERING": (0.2, 1),
        "USUAL_PACE": (0.003, 1e9),
        "NO_TREND_PRIOR": (1,),
        "BURNOUT_PACE": (0.025, 1e9),
    },
    seasonality: {"SHARED_RIDGE_PENALTY": (1e9,), "OWN_RIDGE_PENALTY": (1e9,), "LARGEST_SLOPE": (1,)},
    features: {"WINSOR_LIMIT": (1, 3), "VOLATILITY_DECAY": (0.8, 0.96), "VOLATILITY_SHRINKAGE": (0.05, 1)},
    regression: {
        "FITTED_HORIZONS": ((1, 12), tuple(range(1, 13))),
        "RIDGE_PENALTY": (3, 300),
        "GROWTH": (0.5, 1),
        "HUBER_THRESHOLD": (0.25, 2),
    },
    model: {"WINDOW": (60,)},
}
OF_OFFICIAL = {
    anchored: {
        "ELASTICITY": (1, 1.8),
        "DELAY": (1, 6),
        "PROVINCE_SHARE": (0, 1),
        "GAP_DECAY": (1e-9, 0.9),
        "NOISY_TO_SMOOTH": ((0.1, 0.5),),
    },
    recommended: {
        "PRIORS": [
            PRIORS | {"official": Prior(*prior)} for prior in ((0, 0, 1e9), (0.25, 0.25, 3), (0.5, 0.25, 1e9))
        ],
        "ERROR_DECAY": (0.97,),
    },
}
OF_SIGNALS = {
    leads: {"MOST_SIGNALS": (1, 6), "RIDGE_PENALTY": (0.5, 8), "SAMPLE_DECAY": (1,), "WINSOR_LIMIT": (2,)},
    hypotheses: {"LOG_OFFSET": (1e3,)},
    recommended: {"JUDGED_MONTHS": (6,), "CONVINCING": ((2, 3),)},
}


@dataclass(frozen=True)
class Change:
    module: ModuleType
    name: str
    value: object
    label: str

    @property
    def setting(self) -> str:
        return f"{self.module.__name__.rpartition('.')[2]}.{self.name}"


def changes_in(settings: dict) -> Iterator[Change]:
    for module, names in settings.items():
        for name, values in names.items():
            for value in values:
                shown = value["official"] if name == "PRIORS" else value
                yield Change(module, name, value, str(shown)[-40:])


def dropped_features() -> Iterator[Change]:
    history, _ = cases(PANELS[0])[0]
    for name in regression.feature_effects(history, np.ones((len(history), 2)), np.ones(2), 1):

        def the_others(*arguments, dropped=name):
            return {key: values for key, values in features.features(*arguments).items() if key != dropped}

        yield Change(regression, "features", the_others, f"without '{name}'")


@cache
def cases(name: str) -> list[tuple[Panel, Floats]]:
    """At each origin: what a model sees, and the log changes that followed."""
    panels, origins = (
        OTHER_DATA[FURTHER[name]]() if name in FURTHER else ([benchmark_panel(name)], ORIGINS[name])
    )
    found = []
    for panel, origin in product(panels, origins):
        prices = panel.prices[:, origin - panel.first_month :]
        priced = np.isfinite(prices[:, 0])
        history = cleaned(panel.until(origin).take(priced))
        actual = np.log(prices[priced, 1:] / history.prices[:, -1:])
        found.append((history, np.pad(actual, [(0, 0), (0, 12)], constant_values=np.nan)[:, :12]))
    return found


def pooled_error(name: str) -> float:
    """Without the engine, which would also fit the past origins that only intervals need."""
    misses = [
        model.Pooled().forecast(history, np.empty(0), 12).changes - actual for history, actual in cases(name)
    ]
    return 100 * np.nanmean(np.abs(np.concatenate(misses)))


def recommended_error(name: str) -> float:
    return error(benchmark_panel(name), ORIGINS[name])


def error_with(changes: Iterable[Change], measure, name: str) -> float:
    with ExitStack() as patches:
        for change in changes:
            patches.enter_context(patch.object(change.module, change.name, change.value))
        return measure(name)


def ratios(changes: list[Change], measure, panels: Iterable[str]) -> pd.DataFrame:
    index = pd.MultiIndex.from_tuples([(change.setting, change.label) for change in changes], names=["", ""])
    columns = {
        name: np.array([error_with([change], measure, name) for change in changes]) / measure(name)
        for name in panels
    }
    return pd.DataFrame(columns, index)


def left_out_errors(changes: list[Change], table: pd.DataFrame) -> pd.Series:
    """Each panel's error when every setting takes the value that was best on the other panels."""
    errors = {}
    for name in PANELS:
        elsewhere = geometric_mean(table.drop(columns=name).T).to_numpy()
        best: dict[str, Change] = {}
        for place in np.argsort(elsewhere):
            if elsewhere[place] < 1:
                best.setdefault(changes[place].setting, changes[place])
        errors[name] = error_with(best.values(), recommended_error, name)
    return pd.Series(errors) / best_peers().error


def main() -> None:
    words, changes, tables = sys.argv[1:], [], []
    for candidates, measure, panels in (
        ([*dropped_features(), *changes_in(OF_POOLED)], pooled_error, (*PANELS, *FURTHER)),
        (changes_in(OF_OFFICIAL), recommended_error, LISTINGS),
        (changes_in(OF_SIGNALS), recommended_error, ["zillow"]),
    ):
        if chosen := [change for change in candidates if all(word in change.setting for word in words)]:
            changes += chosen
            tables.append(ratios(chosen, measure, panels))
            print(
                tables[-1].assign(all=geometric_mean(tables[-1].T)).round(3).to_string(),
                end="\n\n",
                flush=True,
            )
    if not words:
        errors = left_out_errors(changes, pd.concat(tables))
        print("Of the best peer's error, with each panel left out of the choice of settings")
        print(errors.round(3).to_string(), f"all {geometric_mean(errors):.3f}", sep="\n")


if __name__ == "__main__":
    main()
