"""What every registered model must do, tried through the backtest."""

from dataclasses import replace
from functools import cache
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from models import LONGEST_HORIZON
from models.engine.backend import Backend
from models.engine.backtest import backtest
from models.registry import MODELS, build
from tests.models.series import forecast_prices, panel_of
from tests.models.signal_panels import market, planted, with_signals

MONTHS, HORIZON = 60, 12
SMALL_BUDGETS = {
    "svr": ":rounds=2",
    "nusvr": ":rounds=2",
    "bp-adaboost": ":networks=3",
    "lstm": ":units=4",
    "pso-lstm": ":units=4:epochs=50:population=2:rounds=1",
}
NEURAL = ("lstm", "pso-lstm")
BOUNDS = ["lo95", "lo80", "forecast", "hi80", "hi95"]

CALM = market(MONTHS, seed=3)
LINE = 10_000 + 50.0 * np.arange(MONTHS)


def altered(months, factor):
    prices = CALM.copy()
    prices[months] *= factor
    return prices


AWKWARD = {
    "calm": CALM,
    "line": LINE,
    "constant": np.full(MONTHS, 9403.0),
    "constant year": np.full(12, 9403.0),
    "five months": np.array([100.0, 101, 99, 99, 101]),
    "one month": np.array([9403.0]),
    "thirteen months": CALM[-13:],
    "gaps": altered([20, 21, 22, 40, 55], np.nan),
    "not prices": altered([20, 21, 22, 40, 55], np.array([0, -1, 0, -2, 0])),
    "no newest price": altered(-1, 0),
    "spike": altered(-6, 20),
    "jump": altered(-1, 4 / 3),
    "step": altered(slice(-6, None), 4 / 3),
    "rare states": 9000 + 100.0 * np.array([0, 2, 2, 1, 2, 2, 2, 1, 2, 2, 1, 2, 2, 2, 2]),
    "new state last": np.r_[np.tile([9000.0, 9020], 12), 9400],
    "collapse": 10_000 - 160.0 * np.arange(MONTHS),
}
ROW = {case: row for row, case in enumerate(AWKWARD)}
NOISE = np.random.default_rng(0).standard_normal((2, MONTHS))
LEADING = planted(CALM, 2, 0.9, NOISE[0])
PANEL = panel_of(*AWKWARD.values())
PAIR = panel_of(CALM, market(MONTHS, seed=4))
SMALL = with_signals(PAIR, [LEADING, NOISE[1].cumsum()])


@pytest.fixture(params=MODELS)
def name(request):
    if request.param in NEURAL and not (find_spec("jax") and find_spec("optax")):
        pytest.skip("needs the neural extra")
    return request.param


def model_of(name):
    (model,) = build([name + SMALL_BUDGETS.get(name, "")], {}).values()
    return model


def run(name, panel, origin=PANEL.last_month):
    return backtest(panel, [origin], {name: model_of(name)}, HORIZON, Backend())


def numbers(name, panel):
    result = run(name, panel)
    assert result.outcomes.empty
    assert not result.crashes
    return result.forecasts[BOUNDS].to_numpy()


@cache
def awkward(name):
    return run(name, PANEL)


@cache
def small(name):
    return numbers(name, SMALL)


@cache
def second_alone(name):
    return numbers(name, PAIR.take([1]))[:, 2]


def forecast(name, case, column="forecast"):
    forecasts = awkward(name).forecasts
    return forecasts[column][forecasts.series == ROW[case]].to_numpy()


def test_every_series_is_forecast_or_skipped_with_its_reason(name):
    assert not awkward(name).crashes
    shortest = model_of(name).shortest
    expected = {case: "too short" for case, prices in AWKWARD.items() if len(prices) < shortest}
    expected["no newest price"] = "no price"
    outcomes = awkward(name).outcomes.set_index("series")
    assert outcomes.status.to_dict() == {ROW[case]: "skipped" for case in expected}
    assert all(outcomes.reason[ROW[case]].startswith(reason) for case, reason in expected.items())
    assert all(len(forecast(name, case)) == (case not in expected) * HORIZON for case in AWKWARD)


def test_forecasts_are_finite_positive_and_inside_their_intervals(name):
    forecasts = awkward(name).forecasts
    bounds = forecasts[BOUNDS].to_numpy()
    assert np.isfinite(bounds).all()
    assert (bounds > 0).all()
    assert (np.diff(bounds) >= 0).all()
    assert (np.diff(forecasts[["p_fall_20", "p_fall_10", "p_fall"]], prepend=0, append=1) >= 0).all()


def test_a_constant_gives_the_constant(name):
    """The model is asked directly, because the engine would put a constant series right."""
    model = model_of(name)
    panel = panel_of(np.full(MONTHS, 9403.0), np.full(max(12, model.shortest), 9403.0))
    assert_allclose(forecast_prices(model, panel), 9403, rtol=1e-4)


def test_the_first_year_does_not_depend_on_the_horizon(name):
    longest = backtest(
        SMALL, [SMALL.last_month], {name: model_of(name)}, LONGEST_HORIZON, Backend()
    ).forecasts
    assert_allclose(longest.query("horizon <= 12")[BOUNDS], small(name), rtol=1e-6)


def test_short_and_odd_histories_stay_near_their_prices(name):
    for case in ("five months", "one month", "thirteen months", "rare states", "new state last"):
        assert_allclose(forecast(name, case), AWKWARD[case][-1], rtol=0.15, err_msg=case)


def test_a_line_is_continued(name):
    if name == "naive":
        assert_allclose(forecast(name, "line"), LINE[-1])
    else:
        assert forecast(name, "line")[-1] == pytest.approx(LINE[-1] + 50 * HORIZON, rel=0.02)


def test_zero_and_negative_prices_are_gaps(name):
    assert_allclose(forecast(name, "not prices"), forecast(name, "gaps"), rtol=1e-9)


@pytest.mark.parametrize("case", ["gaps", "spike"])
def test_gaps_and_spikes_are_harmless(name, case):
    assert_allclose(forecast(name, case), forecast(name, "calm"), rtol=0.03)


def test_a_lasting_step_is_a_new_level_and_no_trend(name):
    assert_allclose(forecast(name, "step"), forecast(name, "calm") * 4 / 3, rtol=0.03)


def test_a_jump_in_the_newest_month_is_not_extrapolated_and_widens_the_intervals(name):
    def width(case):
        return forecast(name, case, "hi80") / forecast(name, case, "lo80")

    assert (forecast(name, "jump") < 1.05 * forecast(name, "calm") * 4 / 3).all()
    assert (width("jump") > width("calm")).all()


def test_the_same_seed_gives_the_same_numbers_whatever_follows_the_origin(name):
    random = np.random.default_rng(1)
    longer = replace(SMALL, prices=np.hstack([SMALL.prices, random.uniform(1, 1e6, (2, 14))]))
    longer = with_signals(longer, np.hstack([SMALL.signals.values, random.normal(0, 100, (2, 14))]))
    assert_array_equal(numbers(name, longer), small(name))


def test_prices_times_1000_give_forecasts_times_1000(name):
    assert_allclose(numbers(name, replace(SMALL, prices=SMALL.prices * 1000)), small(name) * 1000, rtol=1e-5)


def test_stale_and_constant_signals_change_nothing(name):
    stale = np.where(np.arange(MONTHS) < MONTHS - 30, LEADING, np.nan)
    panel = with_signals(SMALL, [*SMALL.signals.values, stale, np.full(MONTHS, 4.35)])
    assert_allclose(numbers(name, panel), small(name), rtol=1e-9)


def test_signals_may_begin_after_the_origins_behind_the_intervals(name):
    late = np.where(np.arange(MONTHS) < MONTHS - 10, np.nan, LEADING)
    assert not run(name, with_signals(PAIR, late)).crashes


def test_a_model_that_does_not_pool_gives_a_series_the_same_forecast_alone(name):
    if model_of(name).pools:
        pytest.skip("learns across series")
    assert_array_equal(numbers(name, PAIR)[HORIZON:, 2], second_alone(name))


def test_a_series_that_cannot_be_fitted_is_recorded_and_the_rest_finish(name, monkeypatch):
    kind = type(model_of(name))
    if kind.pools:
        pytest.skip("fits no series alone")
    expected, fit = second_alone(name), kind.forecast

    def failing(self, history, hyperparameters, horizon):
        if "0" in history.city:
            raise np.linalg.LinAlgError("Singular matrix")
        return fit(self, history, hyperparameters, horizon)

    monkeypatch.setattr(kind, "forecast", failing)
    result = run(name, PAIR)
    assert result.outcomes[["series", "status"]].to_numpy().tolist() == [[0, "failed"]]
    assert "Singular matrix" in result.outcomes.reason.item()
    assert_array_equal(result.forecasts.forecast, expected)
