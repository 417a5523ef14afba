"""The grey curve against the values that its sources print."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from models.methods.grey import checks
from models.methods.grey.curve import accumulate, fit_curve, relative_errors, weights
from tests.models.grey_series import CHENGDU, CHENGDU_LATER, LIANZIYA, SHANGHAI, mape


def test_liu_sifengs_textbook_series():
    values = np.array([2.874, 3.278, 3.337, 3.390, 3.679])
    curve = fit_curve(values, 1, 3)
    assert_allclose([curve.a, curve.b], [-0.0372, 3.0653], atol=1e-4)
    assert_allclose(curve.values, [2.874, 3.2320, 3.3545, 3.4817, 3.6137, 3.7507, 3.8928, 4.0404], atol=1e-4)
    assert mape(curve.values[1:5], values[1:]) == pytest.approx(1.6022, abs=1e-4)


def test_clean_energy_use():
    """Mathematical Problems in Engineering 2022, article 5707174, table 2."""
    values = [13961.58, 16799.08, 17805.58, 19117.05, 22797.82, 25614.17, 28933.17, 32701.41, 37832.09]
    values += [40335.12, 48326.83, 50315.59, 58310.01, 64621.52, 72387.02, 77382.9, 84984.71]
    printed = [17183.32, 88328.63, 98514.72, 109875.48, 122546.36]
    assert_allclose(fit_curve(np.array(values), 1, 3).values[[1, 16, 17, 18, 19]], printed, atol=0.01, rtol=0)


def test_a_falling_series():
    """The fire counts of Mao and Sun 2011."""
    values = np.array([8000.0, 5261, 4657, 4728, 4325])
    curve = fit_curve(values, 1, 1)
    errors = -100 * relative_errors(values, curve)
    assert_allclose([errors.min(), errors.max()], [-4.597, 2.797], atol=1e-3)
    assert curve.values[-1] == pytest.approx(4090.972, abs=1e-3)


@pytest.mark.parametrize(
    ("count", "bounds"),
    [(8, (0.8007, 1.2488)), (12, (0.8574, 1.1663)), (60, (0.9677, 1.0333)), (180, (0.9890, 1.0111))],
)
def test_level_ratio_bounds(count, bounds):
    assert_allclose(checks.level_ratio_bounds(count), bounds, atol=1e-4)


@pytest.mark.parametrize(
    ("order", "fit", "forecasts", "errors"),
    [
        (
            1,
            [5.2883, 6.1051, 7.0481, 8.1367, 9.3934, 10.8443, 12.5193, 14.4530, 16.6853],
            [19.2625, 22.2377, 25.6724, 29.6377, 34.2154, 39.5002],
            [15.0823, 34.8734],
        ),
        (
            0.70602477,
            [4.1999, 5.8055, 7.1535, 8.4540, 9.7788, 11.1657, 12.6402, 14.2229, 15.9324],
            [17.7868, 19.8046, 22.0047, 24.4077, 27.0355, 29.9117],
            [10.3934, 14.7619],
        ),
    ],
)
def test_lianziya(order, fit, forecasts, errors):
    curve = fit_curve(LIANZIYA, order, 6).values
    later = [18.1, 21.3, 20.1, 22.0, 22.6, 21.4]
    assert_allclose(curve[1:], fit + forecasts, atol=2e-4)
    assert_allclose([mape(curve[1:10], LIANZIYA[1:]), mape(curve[10:], later)], errors, atol=1e-3)


def test_lianziya_parameters():
    curve = fit_curve(LIANZIYA, 1)
    assert (round(curve.a, 5), round(curve.b, 4)) == (-0.14363, 4.8889)


def test_a_negative_order():
    assert_allclose(weights(-0.37, 5), [1, -0.37, -0.11655, -0.0633, -0.0416], atol=1e-4)
    curve = fit_curve(SHANGHAI, -0.37, 2)
    assert_allclose([curve.a, curve.b], [0.962306, 3.066656], atol=1e-6)
    assert_allclose(curve.values[-4:], [8.4939, 8.7407, 8.9911, 9.2386], atol=1e-4)


def test_shanghai_with_a_two_ended_constant():
    curve = fit_curve(SHANGHAI, 1, 3, two_ended=True)
    assert_allclose([curve.a, curve.b], [-0.0143, 7.6123], atol=1e-4)
    assert_allclose(
        checks.level_ratios(SHANGHAI), [1.041, 1.021, 1.057, 0.957, 0.989, 0.937, 0.979], atol=1e-3
    )
    assert_allclose(curve.values[-3:], [8.6095, 8.7335, 8.8593], atol=1e-4)
    assert round(mape(curve.values[:8], SHANGHAI), 4) == 2.8129
    assert round(mape(fit_curve(SHANGHAI, 1).values, SHANGHAI), 4) == 2.8145


@pytest.mark.parametrize(("order", "errors"), [(1, [1.161, 4.073, 1.577]), (-0.37, [1.041, 2.798, 1.292])])
def test_chengdu_errors_on_the_fit_the_hold_out_and_both(order, errors):
    curve, actual = fit_curve(CHENGDU, order, 2).values, np.r_[CHENGDU, CHENGDU_LATER]
    parts = [slice(12), slice(12, 14), slice(14)]
    assert_allclose([mape(curve[part], actual[part]) for part in parts], errors, atol=1e-3)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.floats(1, 100), min_size=4, max_size=24), st.floats(-2, 2))
def test_the_opposite_order_undoes_an_accumulation(values, order):
    assert_allclose(accumulate(accumulate(np.array(values), order), -order), values, rtol=1e-8)
