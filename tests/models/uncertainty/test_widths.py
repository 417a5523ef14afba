"""The widths of the intervals, with worked values, and how series are found to move together."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from models.evaluation.measures import terms
from models.preprocessing.cleaning import clean
from models.uncertainty.dependence import lasting_shares, shares_by_month, tier_correlations
from models.uncertainty.track_record import TrackRecord
from models.uncertainty.widths import ERROR_DECAY, Constants, Evidence, evidence_of, half_widths
from tests.models.panels import from_changes, random_walks, run

CALM = np.random.default_rng(1).standard_normal((40, 110))
ROUND = Constants(noise_multiple=2, noise_growth=0.5, turn_pace=0.01, turn_elasticity=0.5, prior_strength=3)
NO_ERRORS = Evidence(
    noise=np.array([[0.02]]),
    typical_error=np.zeros((1, 1)),
    independent_errors=np.zeros((1, 1)),
    market_noise=np.array([[0.02]]),
    market_share=np.array([[0.25]]),
    newest_step=np.zeros((1, 1)),
    months_per_step=np.ones((1, 1)),
)


def first_and_fourth(**changes):
    arrays = {name: np.atleast_2d(value) for name, value in changes.items()}
    return half_widths(replace(NO_ERRORS, **arrays), 4, ROUND)[0, [0, 3]]


def test_without_errors_the_width_is_noise_plus_a_turn():
    # Noise: 2 x 0.02 x sqrt(h). Turn: 0.01 x sqrt(0.02 / 0.005) x sqrt(0.25) x h^2 / (h + 4).
    assert_allclose(first_and_fourth(), [0.04 + 0.002, 0.08 + 0.02])


def test_errors_pull_the_width_toward_what_would_have_held_them():
    # They ask for 1.9 x 0.06 = 0.114, and count as much as the prior's 0.042. Later months scale alike.
    assert_allclose(first_and_fourth(typical_error=0.06, independent_errors=3), [0.078, 0.1 * 0.078 / 0.042])


def test_it_never_narrows_again():
    assert_allclose(first_and_fourth(typical_error=[0.06, 0], independent_errors=3), [0.078, 0.078])


def test_half_of_a_step_in_the_newest_month_is_added_in_quadrature():
    assert first_and_fourth(newest_step=0.15)[1] == pytest.approx(0.125)


def record_of(changes, cities, errors):
    history = clean(from_changes(changes).prices)
    ages = np.arange(len(errors), 0, -1)
    return TrackRecord(
        np.array(cities), np.zeros(len(cities), int), history, 1, np.zeros((len(cities), 12)), errors, ages
    )


def test_worked_evidence():
    errors = np.array([[[0.04, 0.09]], [[-0.01, np.nan]]]).repeat(2, axis=1)
    evidence = evidence_of(record_of(np.full((2, 9), 0.01), ["a", "b"], errors), market_share=0.25)
    typical = ((0.2 * ERROR_DECAY + 0.1) / (ERROR_DECAY + 1)) ** 2
    assert_allclose(evidence.typical_error, [[typical, 0.09]] * 2)
    # Two series count as 2 / 1.25, and errors over two months overlap by half.
    assert_allclose(evidence.independent_errors[0], [1.6 * (1 + ERROR_DECAY), 1.6 / 2])


def test_the_shares_of_the_market_and_the_city_are_recovered():
    random, cities = np.random.default_rng(0), np.arange(60) // 2

    def shocks(market, city, months):
        parts = random.standard_normal((3, 60, months))
        return 0.01 * (
            market**0.5 * parts[0, 0] + city**0.5 * parts[1, cities] + (1 - market - city) ** 0.5 * parts[2]
        )

    record = record_of(shocks(0.6, 0.3, 3000), cities.astype(str), shocks(0.1, 0.2, 500).T[..., None])
    shares = shares_by_month(record, lasting_shares(record))
    assert_allclose(shares[:, [0, -1]].T, [[0.1, 0.2], [0.6, 0.3]], atol=0.05)


def test_a_tier_that_moves_as_one_is_found():
    changes = np.random.default_rng(0).normal(0, 0.01, (41, 3000))
    changes[1:5] += changes[0]
    record = record_of(changes[1:], np.arange(40).astype(str), np.zeros((2, 40, 1)))
    found = tier_correlations(replace(record, tier=np.repeat([1, 2, 0], [4, 18, 18])))
    assert_allclose(found[[0, 4, -1]], [0.45, 0, 0], atol=0.06)


@pytest.mark.parametrize(
    "panel",
    [random_walks(40, 110), random_walks(40, 110, noise=0.03), from_changes(0.004 * CALM)],
    ids=["walks", "noisy walks", "calm walks"],
)
def test_the_intervals_hold_in_the_first_year_and_the_third(panel):
    results = run(panel, range(panel.last_month - 72, panel.last_month - 35, 6), "naive", horizon=36).results
    held = np.mean(
        [terms(r.actual(panel), r.changes, r.bounds())["coverage80"] for r in results], axis=(0, 1)
    )
    assert 0.72 < held[:12].mean() < 0.88
    assert 0.65 < held[24:].mean() < 0.92
