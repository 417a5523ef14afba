"""One series' grey fit, laid out as the papers print it. States count from 1."""

import numpy as np
import pandas as pd

from models.methods.grey import checks
from models.methods.grey.curve import accumulate, relative_errors
from models.methods.grey.fit import Fit
from models.methods.grey.markov import Chain, transition_counts
from models.panel import Floats, Panel


def tables(fit: Fit, changes: Floats, alone: Panel, seed: int) -> dict[str, pd.DataFrame]:
    count, price = len(fit.values), alone.prices[0, -1]
    months = [alone.period_name(alone.last_month + step) for step in range(1 - count, len(changes) + 1)]
    actual, curve = price * fit.values[:, 0], price * fit.curve.values[:, 0]
    errors = 100 * relative_errors(fit.values, fit.curve)[:, 0]
    parameters = {"order": fit.order, "a": fit.curve.a, "b": price * fit.curve.b}
    fitted = pd.DataFrame(
        {
            "month": months[:count],
            "actual": actual,
            "level ratio": np.r_[np.nan, checks.level_ratios(actual)],
            "accumulated": price * accumulate(fit.values, fit.order)[:, 0],
            "fitted": curve[:count],
            "error %": errors,
        }
    )
    result = {
        "Parameters": pd.DataFrame(parameters | {"fit MAPE %": np.abs(errors).mean()}),
        "Fit": fitted,
        "Checks": _checks(actual, actual - curve[:count]),
    }
    forecasts = pd.DataFrame({"month": months[count:], "curve": curve[count:]})
    if fit.chain is not None:
        states, signs = fit.chain.states[0], 1 if fit.signed else np.sign(errors)
        fitted["state"] = states + 1
        fitted["corrected in hindsight"] = curve[:count] / (1 + signs * fit.chain.midpoints[0, states])
        result |= _chain_tables(fit.chain, months[count:], seed)
        forecasts = forecasts.assign(state=fit.chain.predicted[0] + 1, corrected=price * fit.corrected[:, 0])
    return result | {"Grey forecast": forecasts.assign(forecast=price * np.exp(changes[:, 0]))}


def _checks(actual: Floats, residuals: Floats) -> pd.DataFrame:
    ratios, (low, high) = checks.level_ratios(actual), checks.level_ratio_bounds(len(actual))
    outside = int(((ratios <= low) | (ratios >= high)).sum())
    rows = [
        (f"level ratios outside {low:.4f} to {high:.4f}", float(outside), "failed" if outside else "passed")
    ]
    for name, measured in {"signed": residuals, "absolute": np.abs(residuals)}.items():
        ratio = checks.variance_ratio(actual, measured)
        rows.append((f"posterior variance ratio, {name} residuals", ratio, checks.grade(ratio)))
    return pd.DataFrame(rows, columns=["check", "value", "verdict"])


def _chain_tables(chain: Chain, months: list[str], seed: int) -> dict[str, pd.DataFrame]:
    edges, states, weights = 100 * chain.edges[0], chain.states[0], chain.weights[0]
    count = len(edges) - 1
    numbers, lags = np.arange(1, count + 1), np.arange(1, len(weights) + 1)

    def by_state(labels: dict[str, object], cells: object) -> pd.DataFrame:
        return pd.DataFrame(
            labels | dict(zip([f"to {n}" for n in numbers], np.asarray(cells).T, strict=True))
        )

    voters = states[-lags]
    bands = {"above %": edges[:-1], "up to %": edges[1:], "months": np.bincount(states, minlength=count)}
    return {
        "States": pd.DataFrame({"state": numbers} | bands),
        "Transition counts": by_state({"from": numbers}, transition_counts(chain.states, count)[0]),
        "Markov property": _markov_table(checks.markov_test(states, count, seed)),
        "Transition matrices": by_state(
            {"steps": lags.repeat(count), "from": np.tile(numbers, len(lags))},
            chain.powers[0].reshape(-1, count),
        ),
        f"Votes for {months[0]}": by_state(
            {"months back": lags, "state": voters + 1, "weight": weights}, chain.powers[0, lags - 1, voters]
        ),
        "State scores": by_state({"month": months}, chain.scores[0]),
    }


def _markov_table(test: checks.MarkovTest | None) -> pd.DataFrame:
    if test is None:
        return pd.DataFrame({"verdict": ["too little data"]})
    row = {
        "G": test.statistic,
        "degrees of freedom": test.freedom,
        "p, chi-square": test.p_chi_square,
        "p, shuffled": test.p_shuffled,
        "verdict": "Markov" if test.p_shuffled < 0.05 else "not shown",
    }
    return pd.DataFrame([row])
