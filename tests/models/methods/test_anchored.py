"""Listing prices and the official index."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from models.methods.anchored import Anchored, has_anchor, index_weights, noise_in_newest
from models.panel import NATIONAL
from tests.models.panels import board, cycles, from_changes, run
from tests.models.series import panel_of

PROVINCES = {"成都": "四川", "南充": "四川", "绵阳": "四川", "北京": "北京", "拉萨": "西藏", "洛阳": "河南"}
TIERS = {"北京": 1, "成都": 2, "南充": 3, "洛阳": 3}


def placed(panel, cities, markets="resale"):
    markets = np.full(len(panel), markets)
    return replace(panel, city=np.array(cities), market=markets, provinces=PROVINCES, tiers=TIERS)


OFFICIAL = placed(cycles(4, 110), list(TIERS))
# Thirty months of one city's asking prices: its index, magnified, with noise.
NOISE = np.random.default_rng(0).normal(0, 0.02, (1, 110))
LISTING = placed(panel_of(*OFFICIAL.prices[1:2] ** 1.4 * np.exp(NOISE)), ["成都"], "")
LISTING.prices[:, :80] = np.nan


def forecasts(panel, back=0):
    return run(panel, [panel.last_month - back], "recommended").forecasts.forecast.to_numpy()


def test_a_city_follows_its_own_index_or_else_its_province_and_tier():
    listings = placed(cycles(5, 10), ["成都", "绵阳", "拉萨", "某县", NATIONAL], "")
    expected = [[0, 1, 0, 0], [0, 0.35, 0.5, 0.15], [0, 0, 0.5, 0.5], [0, 0, 0.5, 0.5], [0.25] * 4]
    assert_allclose(index_weights(listings, OFFICIAL), expected)


def test_a_price_follows_the_index_of_its_own_market():
    official = placed(cycles(2, 10), ["成都"] * 2, ["new", "resale"])
    listings = placed(cycles(3, 10), ["成都"] * 3, ["new", "resale", ""])
    assert_array_equal(index_weights(listings, official), [[1, 0], [0, 1], [0, 1]])


def test_a_zigzag_starts_from_its_smoothed_level_and_a_trend_from_its_last_price():
    # Weights of 1, 0.75, 0.75², ... put the level of an endless zigzag at a seventh of its newest swing.
    zigzag, trend = 0.07 * (-1) ** np.arange(1, 49), 0.01 * np.arange(48)
    assert noise_in_newest(zigzag[None]) == pytest.approx(0.06, rel=1e-3)
    assert noise_in_newest(trend[None]) == 0


def test_short_noisy_series_gain_much_from_the_index_when_each_stands_alone():
    errors = {"alone": 0, "anchored": 0}
    for row, start in enumerate((20, 40, 60, 80)):
        prices = OFFICIAL.prices[row] ** 1.4 * np.exp(NOISE[0])
        listing = placed(panel_of(np.where(np.arange(110) < start, np.nan, prices)), OFFICIAL.city[[row]])
        for name, official in zip(errors, (None, OFFICIAL), strict=True):
            panel = replace(listing, official=official).until(listing.first_month + start + 29)
            errors[name] += board(panel, "recommended", back=range(12, 24)).error.item()
    assert errors["anchored"] < 0.9 * errors["alone"]


def test_the_index_counts_for_less_where_the_panel_has_gone_against_it():
    against = replace(OFFICIAL, prices=1e8 / OFFICIAL.prices, official=OFFICIAL)
    combined, alone = (
        np.log(forecasts(panel).reshape(4, 12) / against.prices[:, -1:])
        for panel in (against, replace(against, official=None))
    )
    anchored = Anchored().forecast(against, [], 12).changes
    # It starts with over half the weight.
    assert np.abs(combined - alone).sum() < 0.25 * np.abs(anchored - alone).sum()


def test_nothing_after_the_origin_in_the_index_is_seen():
    origin = LISTING.last_month - 6
    whole, cut = (replace(LISTING, official=official) for official in (OFFICIAL, OFFICIAL.until(origin)))
    assert_array_equal(forecasts(whole, back=6), forecasts(cut, back=6))


def test_an_index_that_is_not_out_yet_is_carried_on_by_its_forecast():
    steady = placed(from_changes(np.tile(np.linspace(0, -0.005, 110), (4, 1))), list(TIERS))
    late = replace(steady, prices=np.where(np.arange(110) < 108, steady.prices, np.nan))
    current, carried = (Anchored().forecast(replace(LISTING, official=o), [], 12) for o in (steady, late))
    assert_allclose(carried.changes, current.changes, rtol=0.1)


def test_an_index_is_ignored_abroad_and_when_stale_or_shuffled():
    changes = np.random.default_rng(0).permutation(np.diff(np.log(OFFICIAL.prices)), axis=1)
    shuffled = placed(from_changes(changes), list(TIERS))
    assert has_anchor(replace(LISTING, official=OFFICIAL))
    assert not has_anchor(replace(LISTING, official=OFFICIAL, city=np.array(["Ohio"])))
    assert not has_anchor(replace(LISTING, official=OFFICIAL.until(OFFICIAL.last_month - 25)))
    assert not has_anchor(replace(LISTING, official=shuffled))
