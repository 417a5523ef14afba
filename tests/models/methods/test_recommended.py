"""The skill of `pooled` and `recommended`, on simulated panels whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from models.engine.backend import Backend
from models.engine.outlook import explain, outlook
from models.methods.pooled.model import Pooled
from models.methods.recommended import Recommended
from tests.models.panels import board, cycles, from_changes, random_walks, run
from tests.models.series import forecast_prices, panel_of, seasonal_prices
from tests.models.signal_panels import persistent, planted, with_signals


def test_it_beats_both_baselines_where_there_are_cycles_and_its_intervals_hold():
    scores = board(cycles(30, 120), "damped", "recommended", back=range(12, 60, 4))
    assert scores.error["recommended"] < 0.97 * scores.error["damped"]
    assert scores.vs_naive["recommended"] < 0.9
    assert scores.coverage80.between(0.7, 0.88).all()


@pytest.mark.parametrize(("noise", "most"), [(0, 1.02), (0.04, 0.95)])
def test_it_sees_no_trend_in_random_walks_and_filters_noise_from_them(noise, most):
    scores = board(random_walks(60, 60, noise=noise), "recommended").loc["recommended"]
    assert scores.vs_naive < most
    assert 0.73 < scores.coverage80 < 0.87


def test_a_lone_series_gets_its_season():
    assert board(panel_of(seasonal_prices(84)), "recommended").vs_naive.item() < 0.4


def test_wild_swings_are_taken_for_noise():
    panel = from_changes(np.random.default_rng(0).normal(0, 0.5, (1, 20)))
    assert_allclose(forecast_prices(Pooled(), panel)[:, -1], panel.prices[:, -1], rtol=0.5)


def test_series_keep_opposite_seasons():
    random = np.random.default_rng(0)
    seasons = np.outer([1, -1] * 5, 0.02 * np.sin(np.pi * np.arange(84) / 6))
    assert (
        board(from_changes(seasons + random.normal(0, 0.004, seasons.shape)), "pooled").vs_naive.item() < 0.4
    )


def test_a_district_follows_the_rest_of_its_city():
    random = np.random.default_rng(0)
    cities = 0.01 * persistent(random, (30, 24), 0.85).repeat(6, axis=0)
    strangers = from_changes(cities + random.normal(0, 0.02, cities.shape))
    districts = replace(strangers, city=np.arange(30).repeat(6).astype(str))
    named, unnamed = (board(panel, "pooled", back=(3, 6, 9), horizon=3) for panel in (districts, strangers))
    assert named.error.item() < 0.98 * unnamed.error.item()


def test_a_long_fall_after_a_longer_rise_is_followed():
    random = np.random.default_rng(0)
    panel = from_changes(np.r_[[0.004] * 96, [-0.005] * 18] + random.normal(0, 0.003, (20, 114)))
    forecasts = run(panel, [panel.last_month], "recommended").forecasts.query("horizon == 12")
    assert -0.07 < np.log(forecasts.forecast / panel.prices[:, -1]).mean() < -0.03
    assert forecasts.p_fall.mean() > 0.75


def test_a_boom_fades_sooner_than_a_slow_rise_and_both_settle_in_the_third_year():
    noise = np.random.default_rng(0).normal(0, 0.0005, (1, 120))
    paces = [
        np.diff(Pooled().forecast(from_changes(noise + np.r_[[0] * 108, [pace] * 12]), [], 36).changes[0])
        / pace
        for pace in (0.004, 0.03)
    ]
    slow, boom = paces
    assert boom[10] < 0.5 < slow[10]
    assert abs(boom[-1]) < 0.2


def test_a_city_one_month_ahead_of_the_others_is_still_forecast_with_them():
    panel = cycles(20, 80)
    ragged = replace(panel, prices=panel.prices.copy())
    ragged.prices[1:, -1] = np.nan
    together, ahead, alone = (
        Pooled().forecast(p, [], 12).changes[0, -1] for p in (panel, ragged, panel.take([0]))
    )
    assert abs(ahead - together) < min(0.02, abs(alone - together))


def test_straight_lines_are_each_continued_whatever_their_neighbours_do():
    slopes = np.array([50.0, -30, 5])
    panel = panel_of(*10_000 + np.outer(slopes, np.arange(60)))
    assert_allclose(forecast_prices(Pooled(), panel)[:, -1], 10_000 + 71 * slopes, rtol=0.01)


def test_intervals_widen_when_a_market_turns_volatile():
    changes = np.random.default_rng(0).normal(0, 0.004, (10, 60)) * np.r_[[1] * 54, [5] * 6]
    panel = from_changes(changes)
    forecasts = run(panel, [panel.last_month - 6, panel.last_month], "recommended").forecasts
    calm, volatile = np.log(forecasts.hi80 / forecasts.lo80).groupby(forecasts.origin).mean()
    assert volatile > 2 * calm


def test_explain_shows_weights_and_parts_that_add_up_to_the_forecast():
    panel = cycles(6, 40)
    forecasts = run(panel, [panel.last_month], "recommended", "pooled").forecasts.query("series == 2")
    changes = {
        name: rows.to_numpy() / panel.prices[2, -1] for name, rows in forecasts.groupby("model").forecast
    }
    weights, members = explain(panel, 2, Recommended(), Backend()).values()
    assert weights.weight.sum() == pytest.approx(1)
    assert_allclose(
        np.log1p(members[weights.member] / 100) @ weights.weight.to_numpy(), np.log(changes["recommended"])
    )
    (parts,) = explain(panel, 2, Pooled(), Backend()).values()
    assert parts["12 ahead"].sum() == pytest.approx(100 * np.log(changes["pooled"][-1]))


def test_with_no_record_it_is_mostly_pooled():
    panel = cycles(6, 40)
    assert_allclose(forecast_prices(Recommended(), panel), forecast_prices(Pooled(), panel), rtol=0.01)


PRICES = cycles(6, 110, seed=1)
NOISE = np.random.default_rng(2).standard_normal((106, 110))
LEADING = np.array(
    [planted(prices, 3, 0.9, noise) for prices, noise in zip(PRICES.prices, NOISE, strict=False)]
)


def error(panel):
    return board(panel, "recommended", back=range(12, 36, 3)).error.item()


def test_a_hundred_random_walks_cost_under_one_percent_and_a_leading_signal_clearly_helps():
    plain = error(PRICES)
    assert error(with_signals(PRICES, NOISE[6:].cumsum(axis=1))) < 1.01 * plain
    assert error(with_signals(PRICES, LEADING, PRICES.city)) < 0.92 * plain


def test_a_signal_too_weak_to_show_in_one_city_helps_across_many():
    panel = from_changes(np.random.default_rng(0).normal(0, 0.01, (40, 72)))
    noise = np.random.default_rng(1).standard_normal((40, 72))
    weak = [planted(prices, 1, 0.3, its) for prices, its in zip(panel.prices, noise, strict=True)]
    plain, led = (
        board(each, "recommended", back=range(1, 13), horizon=1).error.item()
        for each in (panel, with_signals(panel, weak, panel.city, name="buying"))
    )
    assert led < 0.97 * plain


def test_the_evidence_credits_signals_only_where_they_helped():
    panel = with_signals(PRICES, [*LEADING[:3], *NOISE[3:6]], PRICES.city)
    backend = Backend()
    result = outlook(panel, {"recommended": Recommended()}, 12, backend)
    shown = explain(panel, 1, Recommended(), backend)["Signals, added to the blend"]
    assert shown.error_with.item() == result.signal_evidence.error_with[1]
    helped, unhelped = result.signal_evidence[:3], result.signal_evidence[3:]
    assert (helped.error_with < helped.error_without).all()
    assert (helped.weight > 0.5).all()
    assert (unhelped.weight == 0).all()
    assert result.features.query("kept")[["series", "lag"]].to_numpy().tolist() == [[0, 3], [1, 3], [2, 3]]
