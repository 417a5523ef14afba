import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose

from models.methods.neural.lstm import Lstm, PsoLstm, validation_size
from tests.models.series import forecast_prices, panel_of, walk

needs_jax = pytest.mark.skipif(not find_spec("jax"), reason="the neural extra is not installed")
CYCLE = 100 * np.exp(0.03 * np.sin(2 * np.pi * np.arange(72) / 7))


def test_without_the_extra_the_model_loads_and_says_how_to_install_it():
    script = (
        "import sys; sys.modules['jax'] = None; import models.methods.neural.lstm as m; m.PsoLstm().check()"
    )
    stderr = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "ModelError: The LSTM models need the neural extra" in stderr


@needs_jax
@pytest.mark.parametrize("settings", [{}, {"target": "level", "activation": "relu"}])
def test_a_cycle_is_learned_and_fed_forward(settings):
    forecasts = forecast_prices(Lstm(epochs=300, seasonal="none", **settings), panel_of(CYCLE[:60]))
    assert_allclose(forecasts[0], CYCLE[60:], rtol=0.005)


@needs_jax
def test_padding_units_stay_silent_and_held_out_samples_teach_nothing():
    from models.methods.neural.lstm_network import first_weights, predict, train

    samples = Lstm().samples(np.log(walk(60)))
    weights, errors = train(first_weights(5, 0), samples, 10, 20, 0.01, "tanh", 114)
    without, _ = train(first_weights(5, 0), samples[:, :-10], 0, 20, 0.01, "tanh", 114)
    assert np.flatnonzero(weights["output"]).tolist() == [0, 1, 2, 3, 4]
    assert_allclose(weights["recurrent"], without["recurrent"], atol=1e-6)
    misses = predict(weights, samples[:-1, -10:], "tanh") - samples[-1, -10:]
    assert errors[-1] == pytest.approx(float(np.mean(misses**2)), rel=1e-4)


@needs_jax
def test_the_tuned_recipe_earns_its_error_and_beats_the_untuned_one():
    from models.methods.neural.lstm_network import first_weights, train

    samples = Lstm().samples(np.log(CYCLE))

    def error(epochs, units, rate):
        return train(first_weights(units, 0), samples, validation_size(samples), epochs, rate, "tanh", 114)[
            1
        ][-1]

    recipe, search = PsoLstm(units=16, population=4, rounds=2).tune(samples)
    assert error(*recipe) == search.best.loss[0] < error(30, 16, 0.01)


@needs_jax
def test_histories_of_any_length_share_one_compilation():
    from models.methods.neural.lstm_network import _train

    forecast_prices(Lstm(), panel_of(walk(30)))
    compiled = _train._cache_size()
    forecasts = forecast_prices(Lstm(units=9, epochs=7), panel_of(walk(12), walk(47), walk(200)))
    assert np.isfinite(forecasts).all()
    assert _train._cache_size() == compiled


@needs_jax
def test_a_series_shorter_than_the_lookback_fails_with_its_reason():
    model, panel = Lstm(lookback=12), panel_of(walk(12))
    assert model.forecast(panel, model.search(panel), 1).failures == {
        0: "12 months are too few for a lookback of 12"
    }
