from dataclasses import replace

import numpy as np
import pytest

from models.methods.neural.bp import Bp, BpAdaboost
from models.methods.neural.bp_network import Network
from tests.models.series import forecast_prices, panel_of
from tests.models.signal_panels import market

NETWORK = Network(hidden=6, mirrored=False, epochs=300, rate=0.1, goal=0, decay=0, tolerance=0)
INPUTS = np.linspace(-2, 2, 60)[:, None]
BOWL = 0.2 + 0.15 * INPUTS[:, 0] ** 2
EQUAL = np.ones(60)
PANEL = panel_of(market(90))


def trained_outputs(network, inputs=INPUTS, targets=BOWL, sample_weight=EQUAL):
    return network.outputs(network.train(inputs, targets, sample_weight, np.random.default_rng(0)), inputs)


def error(**settings):
    return np.square(trained_outputs(replace(NETWORK, **settings)) - BOWL).mean()


def test_a_network_learns_a_curve():
    assert error() < BOWL.var() / 100


@pytest.mark.parametrize("mirrored", [False, True])
def test_back_propagation_agrees_with_finite_differences(mirrored):
    network, random = replace(NETWORK, mirrored=mirrored), np.random.default_rng(0)
    weights, inputs = random.normal(size=24 if mirrored else 31), random.normal(size=(5, 3))
    nudged = network.outputs(weights + 1e-7 * np.eye(len(weights)), inputs)
    expected = (nudged - network.outputs(weights, inputs)).T / 1e-7
    assert network.jacobian(weights, inputs) == pytest.approx(expected, abs=1e-6)


def test_training_stops_at_the_goal_or_the_last_epoch():
    assert 2 * error() < error(goal=1e-3) <= 1e-3
    assert error(epochs=2) > 1e-3


def test_decay_pulls_the_output_to_its_middle():
    assert trained_outputs(replace(NETWORK, decay=1000)) == pytest.approx(0.5, abs=0.01)


def test_important_examples_count_for_more():
    fitted = trained_outputs(NETWORK, np.ones((2, 1)), np.array([0.2, 0.6]), np.array([3.0, 1.0]))
    assert fitted == pytest.approx(0.3, abs=1e-3)


def test_the_papers_network_fits_levels_with_more_weights_than_months():
    paper = Bp(target="level", hidden=20, rate=0.1, epochs=1000, goal=1e-4, decay=0, tolerance=0)
    panel = panel_of(np.linspace(100, 130, 30))
    table = paper.explain(panel, paper.search(panel), 0)["Fit, in sample"]
    assert np.square((table.fitted - table.actual) / (1.25 * 30)).mean() <= 1e-4


def test_a_networks_weight_falls_with_the_weight_that_it_missed():
    def weights(**settings):
        model = BpAdaboost(networks=5, **settings)
        return model.explain(PANEL, model.search(PANEL), 0)["Networks"].weight.to_numpy()

    # The same hard months are missed again and again, and weigh more each time.
    assert (np.diff(weights()) < 0).all()
    assert weights().sum() == pytest.approx(1)
    assert weights(miss_points=5) == pytest.approx(0.2)
    assert weights(miss_points=0.5)[0] > 0.205


def test_one_round_of_boosting_is_one_network():
    assert (forecast_prices(BpAdaboost(networks=1), PANEL) == forecast_prices(Bp(), PANEL)).all()
