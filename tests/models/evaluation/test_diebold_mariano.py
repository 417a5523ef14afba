import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from statsmodels.tsa.stattools import acovf

from models.evaluation.diebold_mariano import diebold_mariano


def test_a_worked_value():
    # Mean 3 and variance 2 give 3 / sqrt(2 / 5); the small-sample factor sqrt(4 / 5) makes it sqrt(18).
    statistic, p_value = diebold_mariano(np.array([1.0, 2, 3, 4, 5]))
    assert statistic == pytest.approx(np.sqrt(18))
    assert p_value == pytest.approx(0.013236, abs=1e-6)


def test_a_worked_value_with_overlap():
    # 1 plus the first cosine, which carries 8 / 2 of variance over two degrees of freedom.
    differences = 1 + np.cos(np.pi * (np.arange(8) + 0.5) / 8)
    assert diebold_mariano(differences, overlap=2) == pytest.approx((2, 1 - 2 / np.sqrt(6)))


def test_one_step_ahead_it_is_the_test_of_harvey_leybourne_and_newbold():
    differences = np.random.default_rng(0).normal(0.3, 1, 30)
    original = differences.mean() / np.sqrt(acovf(differences)[0] / 30)
    assert diebold_mariano(differences).statistic == pytest.approx(original * np.sqrt(29 / 30))


@pytest.mark.parametrize(("horizon", "origins"), [(1, 12), (1, 60), (12, 36), (12, 60), (12, 240)])
def test_equally_good_forecasts_are_told_apart_about_one_time_in_twenty(horizon, origins):
    shocks = np.random.default_rng(origins).standard_normal((2, 2000, origins + horizon - 1))
    first, second = np.abs(sliding_window_view(shocks, horizon, axis=-1).sum(axis=-1))
    rejected = np.mean([diebold_mariano(trial, horizon).p_value < 0.05 for trial in first - second])
    assert 0.02 <= rejected <= 0.08


@pytest.mark.parametrize(("differences", "overlap"), [([1.0, 2], 1), (range(24), 12), ([0.0] * 9, 1)])
def test_too_few_origins_or_equal_forecasts_give_no_verdict(differences, overlap):
    assert np.isnan(diebold_mariano(np.array(differences), overlap)).all()
