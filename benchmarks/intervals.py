"""Fits the constants of the intervals' widths, leaving a panel out, and shows what each of them is worth.

The point forecasts of `recommended` are made once. Each trial then refits the constants without one source's
panels and scores the benchmark's origins of those. Scores are shares of the best peer's interval score.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.panels import BENCHMARK, benchmark_panel, load, origins_by_panel
from models.engine.backend import Backend
from models.engine.rolling import Engine
from models.evaluation.measures import MISS_PENALTY
from models.methods.recommended import Recommended
from models.panel import Floats, Panel, month_number
from models.uncertainty.dependence import lasting_shares
from models.uncertainty.widths import Constants, Evidence, evidence_of, half_widths
from tests.models.panels import cycles, random_walks
from tests.shared_data import DATA

ABLATIONS = {
    "all terms": {},
    "no turn": {"turn_pace": 0.0},
    "a turn that ignores noise": {"turn_elasticity": 0.0},
    "no past errors": {"prior_strength": 1e9},
    "noise that does not grow": {"noise_growth": 0.0},
}
# The fit minimises the interval score, plus this penalty on each sample's squared coverage beyond the band.
COVERAGE_BAND, COVERAGE_PENALTY = (0.765, 0.835), 10
# Coverage is smoothed for the optimiser, over about this share of the width.
SOFTNESS = 0.04
MOST_FORECASTS = 700


@dataclass(frozen=True)
class Sample:
    """Forecasts with the absolute errors that followed. Samples of one source are left out together."""

    source: str
    evidence: Evidence
    misses: Floats

    def measured(self, constants: Constants) -> tuple[Floats, Floats]:
        known = np.isfinite(self.misses)
        return half_widths(self.evidence, self.misses.shape[1], constants)[known], self.misses[known]


def sample(
    source: str, panel: Panel, origins: Iterable[int], horizon: int, most: int | None = None
) -> Sample:
    model = Recommended()
    engine = Engine(panel, {origin: np.ones(len(panel), bool) for origin in origins}, horizon, Backend())
    parts = []
    for result in engine.results({"": model}):
        record = engine.track_record(model, result.origin)
        places = np.cumsum(engine.origins.published(result.origin).counts > 0)[result.rows] - 1
        evidence = vars(evidence_of(record, lasting_shares(record)[0])).values()
        parts.append([*(array[places] for array in evidence), np.abs(result.actual(panel) - result.changes)])
    kept = np.random.default_rng(0).permutation(sum(len(part[0]) for part in parts))[:most]
    *evidence, misses = (np.concatenate(arrays)[kept] for arrays in zip(*parts, strict=True))
    return Sample(source, Evidence(*evidence), misses)


def interval_score(widths: Floats, misses: Floats) -> float:
    return 100 * float(np.mean(2 * widths + MISS_PENALTY * np.maximum(misses - widths, 0)))


def fit(samples: list[Sample], fixed: Mapping[str, float]) -> Constants:
    start = {name: value for name, value in asdict(Constants()).items() if name not in fixed}

    def constants(logs: Floats) -> Constants:
        return Constants(**fixed, **dict(zip(start, np.exp(logs).tolist(), strict=True)))

    def loss(logs: Floats) -> float:
        measured = [each.measured(constants(logs)) for each in samples]
        coverage = np.array([expit((1 - misses / widths) / SOFTNESS).mean() for widths, misses in measured])
        beyond_band = coverage - coverage.clip(*COVERAGE_BAND)
        scores = [interval_score(*each) for each in measured]
        return float(np.log(scores).mean() + COVERAGE_PENALTY * beyond_band @ beyond_band)

    options = {"eps": 3e-3, "gtol": 1e-3, "maxiter": 20}
    return constants(minimize(loss, np.log(list(start.values())), method="BFGS", options=options).x)


def row_of(scored: Mapping[str, Sample], constants: Mapping[str, Constants]) -> dict[str, str]:
    """Each panel's score and coverage, under the constants for its source."""
    best_peers = pd.read_csv(BENCHMARK / "peers.csv").groupby("panel")["interval_score"].min()
    row, shares = {}, []
    for name, each in scored.items():
        widths, misses = each.measured(constants[each.source])
        shares.append(interval_score(widths, misses) / best_peers[name])
        row[name] = f"{shares[-1]:.3f} {np.mean(misses <= widths):.1%}"
    return {"geometric mean": f"{np.exp(np.log(shares).mean()):.3f}", **row}


def samples() -> tuple[dict[str, Sample], list[Sample]]:
    """The benchmark's panels at its origins; and besides, three years ahead and simulated panels."""
    scored = {
        name: sample(name.partition("-")[0], benchmark_panel(name), map(month_number, origins), 12)
        for name, origins in origins_by_panel().items()
    }
    official = load(DATA / "prices/nbs70_2006_2024.csv")
    others = [
        sample("nbs70", official, range(month_number("2012-01"), official.last_month, 3), 36, MOST_FORECASTS)
    ]
    for panel in (random_walks(30, 100), random_walks(30, 100, seed=1, noise=0.03), cycles(30, 120)):
        others.append(sample("simulated", panel, range(panel.first_month + 30, panel.last_month, 5), 12))
    return scored, others


def main() -> None:
    scored, others = samples()
    everything = [*scored.values(), *others]
    sources = sorted({each.source for each in scored.values()})
    print("Fitted on everything:", {name: round(x, 4) for name, x in asdict(fit(everything, {})).items()})
    rows = {"as shipped, none left out": row_of(scored, dict.fromkeys(sources, Constants()))}
    for title, fixed in ABLATIONS.items():
        left_out = {out: fit([each for each in everything if each.source != out], fixed) for out in sources}
        rows[title] = row_of(scored, left_out)
    print(pd.DataFrame(rows).T.to_string())


if __name__ == "__main__":
    main()
