"""What SVR and BP share: inputs, signals and the roll forward."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from models.engine.backend import Backend
from models.engine.outlook import explain
from models.methods.neural.bp import Bp, BpAdaboost
from models.methods.svr.model import NuSvr, Svr
from models.panel import Signals
from models.preprocessing.training_set import training_set
from tests.models.series import forecast_prices, panel_of
from tests.models.signal_panels import market, planted, with_signals

LEARNERS = [Svr(tuner="none"), NuSvr(tuner="none"), Bp(), BpAdaboost(networks=3)]
each_learner = pytest.mark.parametrize("model", LEARNERS, ids=lambda model: type(model).__name__)


def led_market(months=120, seed=0, lag=2):
    """Prices with no momentum of their own, a useless signal and one that leads them."""
    prices = market(months, seed, persistence=0)
    useless, noise = np.random.default_rng(seed + 100).standard_normal((2, months))
    return with_signals(panel_of(prices), [useless, planted(prices, lag, 0.95, noise)])


def test_an_examples_inputs_all_precede_its_target():
    panel = led_market(60, lag=3)
    training = training_set(panel, Svr())
    inputs, targets = training.of(0)
    changes = np.diff(np.log(panel.prices[0])) / training.unit
    assert_allclose(targets, changes[1:], atol=1e-6)
    assert_allclose(
        inputs[-1, :4], [changes[-2], changes[-4:-1].mean(), changes[-13:-1].mean(), changes[-13]], atol=1e-6
    )
    assert training.names[0][4:] == ["signal 1 (level, lag 3)"]
    assert np.corrcoef(inputs[-40:, 4], panel.signals.values[1, -43:-3])[0, 1] == pytest.approx(1)


def test_only_the_strongest_signals_are_used():
    prices = market(120, persistence=0)
    noise = np.random.default_rng(1).standard_normal((3, 120))
    panel = with_signals(panel_of(prices), planted(prices, 1, np.array([[0.6], [0.95], [0.8]]), noise))
    names = training_set(panel, Svr(max_signals=2)).names[0]
    assert names[4:] == ["signal 1 (level, lag 1)", "signal 2 (level, lag 1)"]


def test_levels_are_min_max_scaled_and_restored():
    panel = panel_of(np.linspace(100, 200, 21))
    training = training_set(panel, Svr(target="level"), horizon=2)
    assert_allclose(training.of(0)[1], np.linspace(0, 1, 21)[3:])
    assert_allclose(training.of(0)[0][0, :3], [0.1, 0.05, 0])
    assert_allclose(200 * np.exp(training.roll(lambda inputs: inputs[:, 0] - 0.1)), [[190, 180]])


def test_a_rolled_forecast_fades_and_never_outruns_the_fastest_month():
    training = training_set(panel_of(100 * np.exp(0.01 * np.arange(30))), Svr(fade=0.5), horizon=3)
    assert_allclose(training.roll(lambda inputs: 50 * inputs[:, 0]), [[0.01, 0.015, 0.0175]])


@each_learner
def test_a_leading_signal_cuts_the_error(model):
    def error(learner):
        panel = led_market(140)
        origins = range(100, 138, 2)
        forecasts = [forecast_prices(learner, panel.until(panel.first_month + at), 2)[0, 1] for at in origins]
        return np.abs(np.log(forecasts / panel.prices[0, np.add(origins, 2)])).mean()

    assert error(model) < 0.7 * error(model.model_copy(update={"max_signals": 0}))


@each_learner
def test_a_falling_market_is_a_rising_ones_mirror_image(model):
    prices = market(80)
    rising, falling = forecast_prices(model, panel_of(prices, 1 / prices))
    assert_allclose(rising * falling, 1, rtol=1e-3)


@each_learner
@pytest.mark.parametrize("settings", [{"screen": "paper"}, {"target": "level", "screen": "paper"}])
def test_a_series_with_signals_gets_the_same_numbers_in_any_batch(model, settings):
    model, led = model.model_copy(update=settings), led_market()
    panel = with_signals(panel_of(market(13), led.prices[0], market(50), np.ones(30)), led.signals.values)
    together = forecast_prices(model, panel)
    assert np.isfinite(together).all()
    assert_array_equal(together, [forecast_prices(model, panel.take([row]))[0] for row in range(4)])


@each_learner
def test_explain_names_the_signals_and_shows_the_fit_in_price_units(model):
    panel = led_market()
    tables = model.explain(panel, model.search(panel), 0)
    fit, before = tables["Fit, in sample"], panel.prices[0, 1:-1]
    assert tables["Signals used"].signal.tolist() == ["signal 1 (level, lag 2)"]
    assert fit.month.iloc[[0, -1]].tolist() == ["2010-03", "2019-12"]
    assert_array_equal(fit.actual, panel.prices[0, 2:])
    assert (fit.fitted - fit.actual).abs().mean() < 0.6 * (before - fit.actual).abs().mean()


def test_explain_says_when_no_signal_passed():
    model, panel = Svr(tuner="none"), with_signals(panel_of(market(60)), np.ones((1, 60)))
    [said] = model.explain(panel, model.search(panel), 0)["Signals used"].signal
    assert said.startswith("no keyword or indicator passed")


def test_a_keyword_too_weak_in_one_city_is_used_on_the_evidence_of_many():
    cities = panel_of(*(market(60, seed, persistence=0) for seed in range(30)))
    noise = np.random.default_rng(1).standard_normal((30, 60))
    keyword = np.array(
        [planted(prices, 1, 0.25, own) for prices, own in zip(cities.prices, noise, strict=True)]
    )
    panel = replace(cities, signals=Signals(np.full(30, "search"), np.full(30, "买房"), cities.city, keyword))

    def used(history, row):
        return (
            explain(history, row, Svr(tuner="none"), Backend())["Signals used"].signal[0].startswith("买房")
        )

    assert sum(used(panel.take([row]), 0) for row in range(6)) <= 2
    assert all(used(panel, row) for row in range(6))
