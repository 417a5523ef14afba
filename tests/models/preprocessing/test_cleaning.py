import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from models.preprocessing import cleaning
from models.preprocessing.cleaning import clean, findings
from tests.models.series import panel_of, walk

CALM = walk(40, noise=0.005)


def times(months, factor):
    prices = CALM.copy()
    prices[months] *= factor
    return prices


def cleaned(prices):
    return clean(np.array([prices], dtype=float)).prices[0]


def flags(prices):
    panel = panel_of(prices)
    return [(row.month - panel.first_month, row.check) for row in findings(panel).itertuples()]


@pytest.mark.parametrize("prices", [CALM, 100 * 1.15 ** np.arange(20), np.full(9, 9403.0), [5.0], [5.0, 5.1]])
def test_sound_prices_pass_through_untouched(prices):
    assert_array_equal(cleaned(prices), prices)
    assert flags(np.array(prices)) == []


@pytest.mark.parametrize("factor", [20, 1 / 20])
@pytest.mark.parametrize("months", [[0], [1], [20], [38], [39], [20, 21], [20, 22], [10, 39], [37, 38]])
def test_months_twenty_times_off_are_mended_wherever_they_fall(months, factor):
    assert_allclose(cleaned(times(months, factor)), CALM, rtol=0.03)


def test_a_step_moves_the_earlier_months_to_the_new_level():
    assert_allclose(cleaned(times(slice(30, None), 0.7)), CALM * 0.7, rtol=0.02)


def test_a_step_hidden_in_a_gap_is_no_trend():
    prices = times(-1, 1.6)
    prices[-4:-1] = np.nan
    assert_allclose(cleaned(prices), CALM * 1.6, rtol=0.03)


def test_a_return_from_a_long_run_of_wrong_prices_is_accepted():
    prices = times(slice(30, -1), 0.1)
    assert cleaned(prices)[-1] == CALM[-1]


def test_gaps_are_bridged_but_nothing_is_invented_outside_the_series():
    assert_allclose(
        cleaned([0, 100, -3, np.inf, 106.1208, np.nan]), [np.nan, 100, 102, 104.04, 106.1208, np.nan]
    )


def test_findings_name_each_fault_in_its_month():
    assert flags(times(20, 20)) == [(20, "spike")]
    assert flags(times(slice(20, None), 1.3)) == [(20, "break")]
    assert flags(times(-1, 4 / 3)) == flags(times(-1, 20)) == [(39, "jump")]
    assert flags(np.r_[times(-1, 4 / 3), np.nan]) == [(39, "jump")]
    assert findings(panel_of(times([5, 6, 7], 0))).detail.tolist() == ["no price for 3 months"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.floats(1, 1e7) | st.sampled_from([np.nan, 0, -1, np.inf]), min_size=1, max_size=30))
def test_any_series_comes_out_positive_gapless_and_the_same_beside_others(values):
    prices = np.array(values)
    priced = np.flatnonzero(np.isfinite(prices) & (prices > 0))
    result = cleaned(prices)
    expected = np.arange(priced[0], priced[-1] + 1) if len(priced) else []
    assert_array_equal(np.flatnonzero(np.isfinite(result) & (result > 0)), expected)
    assert_array_equal(clean(np.stack([CALM[: len(prices)], prices])).prices[1], result)


def test_a_years_ordinary_rise_is_no_break_but_a_mistyped_year_is_a_spike():
    years = np.array([[100.0, 101, 102, 135, 136, 137, 139, 140], [100, 104, 108, 1120, 116, 120, 125, 130]])
    assert clean(years).steps[0].any()
    yearly = clean(years, months_per_step=12)
    assert_array_equal(yearly.prices[0], years[0])
    assert np.argwhere(yearly.spikes).tolist() == [[1, 3]]


def test_the_series_that_skip_cleaning_would_have_passed_it_untouched():
    moves = np.random.default_rng(0).normal(0, 0.03, (2000, 12))
    prices = np.exp(moves.cumsum(axis=1))
    quick, thorough = clean(prices), cleaning._mended(prices, np.array(cleaning.LIMITS))
    assert thorough.steps.any()
    for name, array in vars(thorough).items():
        assert_array_equal(getattr(quick, name), array)
