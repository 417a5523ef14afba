import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import pairwise_kernels
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.svm import SVR, NuSVR

from models.methods.svr.model import NuSvr, Svr
from models.methods.svr.solver import CrossValidation, Problem
from models.model import ModelError
from models.preprocessing.training_set import training_set
from models.registry import build
from models.tuners.registry import TUNERS
from tests.models.series import forecast_prices, panel_of
from tests.models.signal_panels import market

PANEL = panel_of(market(90))
each_kernel = pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid"])


def validation_of(model):
    return CrossValidation([Problem(model.estimator(), *training_set(PANEL, model).of(0))], model.folds)


def scaled_fit(tables, model):
    return np.log(tables["Fit, in sample"].fitted / PANEL.prices[0, 1:-1]) / training_set(PANEL, model).unit


@each_kernel
@pytest.mark.parametrize(("ours", "theirs"), [(Svr, SVR), (NuSvr, NuSVR)])
def test_the_fit_and_the_folds_agree_with_scikit_learn(kernel, ours, theirs):
    model = ours(kernel=kernel, mirror=False, tuner="none", c=2, gamma=0.05)
    reference = theirs(kernel=kernel, C=2, gamma=0.05, coef0=1)
    inputs, targets = training_set(PANEL, model).of(0)
    tables = model.explain(PANEL, model.search(PANEL), 0)
    assert_allclose(scaled_fit(tables, model), reference.fit(inputs, targets).predict(inputs), atol=5e-3)
    scores = cross_val_score(
        reference, inputs, targets, cv=TimeSeriesSplit(3), scoring="neg_mean_squared_error"
    )
    assert tables["Parameters"]["MSE on folds"].item() == pytest.approx(-scores.mean(), rel=5e-3)


@each_kernel
@pytest.mark.parametrize(("ours", "theirs"), [(Svr, SVR), (NuSvr, NuSVR)])
def test_the_default_mirror_agrees_with_scikit_learn_on_the_odd_kernel(kernel, ours, theirs):
    def odd_kernel(x, z):
        shape = {"metric": kernel, "filter_params": True, "gamma": 0.05, "coef0": 1, "degree": 3}
        return (pairwise_kernels(x, z, **shape) - pairwise_kernels(x, -z, **shape)) / 2

    def predicted(inputs, targets, new):
        signs = np.resize([1.0, -1.0], len(targets))
        reference = theirs(kernel=odd_kernel, C=2).fit(inputs * signs[:, None], targets * signs)
        return reference.predict(new) - reference.intercept_

    model = ours(kernel=kernel, tuner="none", c=2, gamma=0.05)
    inputs, targets = training_set(PANEL, model).of(0)
    tables = model.explain(PANEL, model.search(PANEL), 0)
    assert_allclose(scaled_fit(tables, model), predicted(inputs, targets, inputs), atol=5e-3)
    errors = [
        predicted(inputs[before], targets[before], inputs[held]) - targets[held]
        for before, held in TimeSeriesSplit(3).split(inputs)
    ]
    assert tables["Parameters"]["MSE on folds"].item() == pytest.approx(np.square(errors).mean(), rel=5e-3)


def test_a_hopeless_candidate_drops_out_and_can_be_finished_later():
    validation, whole = validation_of(Svr()), validation_of(Svr()).loss(1e-3, 50)
    good = validation.loss(1, 0.1)
    assert good < validation.loss(1e-3, 50, to_beat=good) < whole
    assert validation.loss(1e-3, 50) == whole


@each_kernel
@pytest.mark.parametrize("kind", [Svr, NuSvr])
def test_every_kernel_continues_a_line(kernel, kind):
    forecast = forecast_prices(kind(kernel=kernel), panel_of(10_000 + 50.0 * np.arange(60)))
    assert forecast[0, -1] == pytest.approx(13_550, rel=0.02)


@pytest.mark.parametrize("tuner", TUNERS)
def test_every_tuner_comes_close_to_the_best_of_a_fine_grid(tuner):
    model = Svr(tuner=tuner, population=20)
    ((c, gamma),) = model.search(PANEL)
    validation = validation_of(model)
    losses = [validation.loss(c, g) for c in np.geomspace(0.1, 3, 12) for g in np.geomspace(0.01, 0.3, 12)]
    assert 0.0999 < c < 3.001
    assert 0.00999 < gamma < 0.3001
    assert validation.loss(c, gamma) < 1.02 * min(losses) < np.median(losses)


def test_a_goal_ends_the_search_at_the_first_flock():
    assert (Svr(goal=100, rounds=10_000).search(PANEL) == Svr(rounds=0).search(PANEL)).all()


def test_without_a_search_the_given_parameters_are_used():
    assert np.isnan(Svr().search(panel_of(market(20), np.ones(60)))).all()
    searched = Svr(c_min=2, c_max=2, gamma_min=0.5, gamma_max=0.5)
    given = Svr(tuner="none", c=2, gamma=0.5)
    assert_allclose(forecast_prices(searched, PANEL), forecast_prices(given, PANEL))
    assert not np.allclose(forecast_prices(Svr(tuner="none"), PANEL), forecast_prices(given, PANEL))


def test_like_series_share_a_search_unless_told_not_to():
    panel = panel_of(*(market(70, seed, [-0.6, 0.2, 0.95][seed % 3]) for seed in range(15)))
    shared = Svr(rounds=1).search(panel)
    assert (shared.reshape(5, 3, 2) == shared[:3]).all()
    assert len(np.unique(shared, axis=0)) > 1
    own = Svr(rounds=1, share=False).search(panel)
    assert (own == [Svr(rounds=1).search(panel.take([row]))[0] for row in range(15)]).all()


def test_bounds_out_of_order_are_refused():
    with pytest.raises(ModelError, match="must not exceed"):
        build(["svr:c_min=5:c_max=1"], {})
