"""Bounds, chances and paths are one distribution."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from models.uncertainty.distribution import HALF_WIDTH_IN_SCALES, QUANTILES, Distribution
from tests.models.panels import cycles, run

# Four cities of ten series, whose errors are a random walk: 0.4 the market's, 0.2 the city's, 0.4 their own.
MONTHS = np.arange(1, 13)
WALKS = Distribution(
    median=np.tile(-0.005 * MONTHS, (40, 1)),
    half_widths=np.tile(0.02 * np.sqrt(MONTHS), (40, 1)),
    shares=np.tile([[0.4], [0.2]], 12),
    tier_correlations=np.zeros(40),
    seeds=np.array(
        [np.zeros(40, int), 1 + np.arange(40) // 20, 100 + np.arange(40) // 10, 200 + np.arange(40)]
    ),
)


def correlations(draws):
    """Read from ranks, which heavy tails do not disturb."""
    signs = np.sign(draws - np.median(draws, axis=0))
    return np.sin(np.pi / 2 * signs.T @ signs / len(draws))


def test_worked_bounds_and_chances():
    # In month 4 the median is -0.02 and the half width 0.04. Student's t(4) has 90% below 1.533 and 97.5%
    # below 2.776; 0.7669 has 75.7% below it, and 3.272 has 1.54% above.
    bounds = {name: bound[0, 3] for name, bound in WALKS.bounds().items()}
    assert bounds == pytest.approx({"lo80": -0.06, "hi80": 0.02, "lo95": -0.09244, "hi95": 0.05244}, abs=1e-5)
    assert WALKS.chance_below(0)[0, 3] == pytest.approx(0.757, abs=1e-3)
    assert WALKS.chance_below(np.log(0.9))[0, 3] == pytest.approx(0.0154, abs=1e-4)


def test_the_paths_agree_with_the_bounds_and_the_chances():
    paths = WALKS.paths()
    assert_allclose(np.median(paths, axis=0), WALKS.median, atol=1e-9)
    for name, bound in WALKS.bounds().items():
        assert_allclose((paths < bound).mean(axis=(0, 1)), QUANTILES[name], atol=0.012)
    assert_allclose((paths < 0).mean(axis=(0, 1)), WALKS.chance_below(0)[0], atol=0.015)


def test_series_move_with_the_market_and_more_so_with_their_city():
    together = correlations(WALKS.paths()[..., -1])
    assert together[:10, 10:].mean() == pytest.approx(0.4, abs=0.05)
    assert together[:5, 5:10].mean() == pytest.approx(0.6, abs=0.05)


def test_the_cities_of_a_tier_move_together_too():
    tiered = replace(WALKS, tier_correlations=np.repeat([0.5, 0], 20))
    together = correlations(tiered.paths()[..., -1])
    assert together[:10, 10:20].mean() == pytest.approx(0.4 + 0.5 * 0.6, abs=0.05)
    assert together[20:30, 30:].mean() == pytest.approx(0.4, abs=0.05)


def test_the_range_of_a_mean_is_exact_and_the_paths_agree():
    exact = 0.02 * np.sqrt(MONTHS * (0.4 + 0.2 / 4 + 0.4 / 40))
    assert_allclose(WALKS.weighted_sums(np.full((1, 40), 1 / 40)).half_widths[0], exact)
    assert_allclose(np.quantile(WALKS.paths().mean(axis=1), 0.9, axis=0) - WALKS.median[0], exact, rtol=0.08)


def test_worked_covariances_with_a_sum():
    """One series whose responses are 1, 2 and 3, and a second in its city that is twice as wide."""
    scales = np.outer([1, 2], np.sqrt([1, 5, 14]))
    pair = replace(
        WALKS.take(np.arange(2)),
        median=0 * scales,
        half_widths=HALF_WIDTH_IN_SCALES * scales,
        shares=WALKS.shares[:, :3],
    )
    with_last = np.array([1 * 3, 2 * 3 + 1 * 2, 14])
    assert_allclose(pair.covariances(np.array([1.0, 0])), [with_last, 2 * 0.6 * with_last])


@pytest.mark.parametrize(
    ("variance", "correlation"),
    [(np.ones(12), -0.5), (MONTHS, 0), (np.cumsum(MONTHS**2), 0.957)],
    ids=["noise", "walk", "walking pace"],
)
def test_errors_carry_on_as_the_widening_implies(variance, correlation):
    """The correlation of the last two monthly changes. For a wandering pace it is sqrt(11 / 12)."""
    one = WALKS.take(np.arange(1))
    paths = replace(one, half_widths=np.sqrt(variance)[None]).paths()
    assert correlations(np.diff(paths[:, 0])[:, -2:])[0, 1] == pytest.approx(correlation, abs=0.1)


def test_a_series_has_the_same_paths_in_any_part_and_at_any_horizon():
    panel = cycles(6, 40)
    year, longest = (run(panel, [panel.last_month], "damped", horizon=h).results[0] for h in (12, 36))
    assert_allclose(longest.paths()[..., :12], year.paths(), atol=1e-6)
    assert_array_equal(year.of(np.arange(6) >= 4).paths(), year.paths()[:, 4:])


def test_the_tables_bounds_and_chances_describe_one_distribution():
    panel = cycles(1, 30)
    forecasts = run(panel, [panel.last_month], "recommended", horizon=36).forecasts
    logs = np.log(forecasts[["forecast", *QUANTILES]] / panel.prices[0, -1])
    outcome = stats.t(4, logs.forecast, (logs.hi80 - logs.forecast) / stats.t(4).ppf(0.9))
    for name, share in QUANTILES.items():
        assert_allclose(outcome.cdf(logs[name]), share)
    for name, price in {"p_fall": 1, "p_fall_10": 0.9, "p_fall_20": 0.8}.items():
        assert_allclose(forecasts[name], outcome.cdf(np.log(price)))
