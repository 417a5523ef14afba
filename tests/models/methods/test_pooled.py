"""The parts of `pooled` and of the signals' regression, on inputs small enough to work by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import toeplitz

from models.arrays import ewma, ewma_of_known
from models.methods.leads import added_by
from models.methods.pooled import common_factor as factor
from models.methods.pooled.features import mean_of_others, volatility
from models.methods.pooled.regression import robust_ridge
from models.methods.pooled.seasonality import seasonal_indices, shrunk_mean

NAN = np.nan


def test_ewma_counts_a_missing_month_as_zero_or_leaves_it_out():
    values = np.array([4, NAN, 8])
    assert_allclose(ewma(values, 0.5), [2, 1, 4.5])
    assert_allclose(ewma_of_known(values, 0.5), [4, 4, 4.5 / 0.625])


def test_the_factor_is_the_mean_with_a_wild_series_winsorised():
    # In the second month the median is 3 and the median deviation 1, so 1000 counts as 3 + 12.
    changes = np.array([[1, 2, 6, NAN, NAN], [1, 2, 3, 4, 1000]]).T
    assert_allclose(factor.common_factor(changes), [3, (1 + 2 + 3 + 4 + 15) / 5])


def test_one_kernel_gives_the_gaussian_process_mean(monkeypatch):
    grid = {"CYCLES": [(1, 0.5, 0)], "DRIFTS": [(0, 1)], "SEASONS": [0], "LEVEL_NOISES": [0]}
    for name, values in (grid | {"BURNOUT_PACE": np.inf}).items():
        monkeypatch.setattr(factor, name, values)
    # The changes' covariance is [[2, 0.5], [0.5, 2]], and [0.25, 0.5] with the next: weights 1/15 and 7/30.
    assert_allclose(factor.forecast_factor(np.array([0.015, 0.03]), 3), [0.008, 0.012, 0.014])


def test_the_mean_of_the_others_leaves_out_the_series_itself_and_missing_months():
    values = np.array([[1, 1], [7, 7], [2, NAN], [6, 5]])
    others = mean_of_others(values, np.array(["a", "b", "a", "a"]))
    assert_allclose(others, [[4, 5], [NAN, NAN], [3.5, 3], [1.5, 1]])


def test_volatility_is_drawn_a_quarter_of_the_way_to_the_panels_median():
    size, usual = volatility(np.outer([1, 2, 6], [1, -1, 1]))
    assert_allclose(usual, 2)
    assert_allclose(size[:, -1], [1.25, 2, 5])


def test_small_errors_give_the_ridge_solution_drawn_toward_the_prior():
    # Each weight is 0.5 over Huber's threshold of 0.5, so the slope is (1*2 + 2*4 + 5*1) / (1 + 4 + 5).
    slopes = robust_ridge(np.array([[1.0, 2]]), np.array([2.0, 4]), np.full(2, 0.5), np.ones(1), 5, 100)
    assert slopes == pytest.approx([1.5])


def test_an_outlier_hardly_moves_the_robust_slope():
    # The prior misses by 2 nine times and by 1000 once, so the weights are 1/2 and 1/1000.
    slopes = robust_ridge(np.ones((1, 10)), np.r_[[2.0] * 9, 1000], np.ones(10), np.zeros(1), 0, 1)
    assert slopes == pytest.approx([(9 + 1) / (4.5 + 0.001)])


@pytest.mark.parametrize(("years", "expected"), [([3, 3], 2 * 9 / 10), ([3, -1], 0)])
def test_a_season_is_shrunk_by_how_well_one_year_foretells_the_other(years, expected):
    # Two years of 3: the other's shrunk mean is 1.5, the slope 9 / (4.5 + 5.5), and the shrunk mean 6 / 3.
    values = np.reshape(years, (1, 2, 1))
    assert shrunk_mean(values, np.ones_like(values), 5.5).item() == pytest.approx(expected)


def test_seasonal_indices_start_with_the_coming_month_and_ignore_the_trend():
    season = 0.01 * np.sin(np.pi * np.arange(101 + 12) / 6)
    assert_allclose(seasonal_indices(0.02 + season[None, :101])[0], season[101:], atol=0.001)


def test_levinsons_recursion_solves_the_toeplitz_system():
    autocovariances, values = np.array([[2, 0.5, 0.25, 0.1]]), np.array([1.0, 2, -1])
    errors, variances, dual = factor.levinson(autocovariances, values)
    assert_allclose(toeplitz(autocovariances[0, :3]) @ dual[0], values)
    # The second month is forecast as a quarter of the first.
    assert_allclose([errors[0, :2], variances[0, :2]], [[1, 1.75], [2, 1.875]])


def test_a_signal_adds_only_what_the_controls_leave_of_it():
    # The signal is 5 plus news of -1 or 1, and the outcome 7 plus twice the news. The penalty halves that.
    signal, outcome = np.array([[4.0, 6, 4, 6, 8]]), np.array([[5.0, 9, 5, 9, NAN]])
    added = added_by([signal], [np.ones((1, 5))], outcome, np.isfinite(outcome) * 1.0, ridge_penalty=1)
    assert added == pytest.approx([3])
