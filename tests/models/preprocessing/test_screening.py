from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from models.methods.leads import Leads
from models.panel import NATIONAL
from models.preprocessing.hypotheses import CHANGE, LEVEL, YEARLY_CHANGE
from models.preprocessing.screening import Rule, screen
from tests.models.panels import cycles
from tests.models.real_signals import beijing_with_unrelated_keywords, guangzhou_with_keywords
from tests.models.series import panel_of
from tests.models.signal_panels import market, persistent, planted, with_signals
from tests.shared_data import needs_shared

DEFAULT, PAPER = Rule(), Rule(screen="paper")


def noise(*shape, seed=1000):
    return np.random.default_rng(seed).standard_normal(shape)


@pytest.fixture(params=["simulated", pytest.param("beijing", marks=needs_shared)])
def decade(request):
    if request.param == "beijing":
        return beijing_with_unrelated_keywords()
    return panel_of(*(market(120, seed) for seed in range(10)))


@pytest.mark.parametrize("drift", [0, 0.5])
def test_a_shared_trend_fools_the_papers_rule_and_not_the_default(decade, drift):
    panel = with_signals(decade, (drift + noise(1000, 120)).cumsum(axis=1))
    assert screen(panel, DEFAULT).kept.mean() <= 0.05
    assert screen(panel, PAPER).kept.mean() > 0.25


@pytest.mark.parametrize("lag", [1, 3, 6])
@pytest.mark.parametrize("form", [LEVEL, CHANGE])
@pytest.mark.parametrize("persistence", [0, 0.6])
def test_a_planted_signal_is_found_at_its_lag(decade, lag, form, persistence):
    found = []
    for row, prices in enumerate(decade.prices):
        signals = planted(
            prices, lag, 0.6, persistent(np.random.default_rng(100 + row), (100, 120), persistence)
        )
        panel = with_signals(panel_of(prices), signals.cumsum(axis=1) if form == CHANGE else signals)
        selection = screen(panel, DEFAULT)
        found.append(selection.kept & (selection.lag == lag) & (selection.form == form))
    assert np.mean(found) >= 0.9


@needs_shared
def test_unrelated_keywords_stay_out():
    panel = beijing_with_unrelated_keywords()
    assert len(panel.signals.name) == 39
    assert screen(panel, DEFAULT).kept.sum() <= 2
    assert screen(panel, PAPER).kept.sum() > 10


@needs_shared
def test_guangzhous_keywords_are_all_shown_and_the_strongest_kept():
    panel = guangzhou_with_keywords()
    table = screen(panel, DEFAULT).table(panel)
    assert table.change_correlation.count() == 29
    assert set(table.name[table.kept]) == {"房价上涨"}


def test_correlations_are_pearsons_over_the_shared_months():
    prices = market(90)
    signal = 1e6 + 50 * planted(prices, 2, 0.9, noise(90))
    signal[:20] = np.nan
    panel = with_signals(panel_of(prices), signal)
    row = screen(panel, DEFAULT).table(panel).iloc[0]
    months = np.arange(26, 90)  # those for which the signal is known at all 6 lags
    changes = np.log(prices[months] / prices[months - 1])
    assert (row.lag, row.kept, row.reason) == (2, True, "leads the price by its level")
    assert row.change_correlation == pytest.approx(np.corrcoef(signal[months - 2], changes)[0, 1])
    assert row.price_correlation == pytest.approx(np.corrcoef(signal[months - 2], prices[months])[0, 1])


def test_the_papers_rule_keeps_levels_past_its_threshold_of_either_sign():
    prices = market(120)
    ahead = np.r_[prices[1:], prices[-1]]
    panel = with_signals(panel_of(prices), [ahead, -ahead, ahead + 2 * prices.std() * noise(120)])
    assert screen(panel, PAPER).kept.tolist() == [[True, True, False]]
    assert screen(panel, Rule(screen="paper", min_correlation=0.2)).kept.all()


@pytest.mark.parametrize("rule", [DEFAULT, PAPER])
@pytest.mark.parametrize(
    ("months", "value", "reason"),
    [
        (slice(-5, None), np.nan, "stale"),
        (slice(None, -20), np.nan, "too short"),
        (slice(None), 4.35, "constant"),
        (slice(-40, None), 4.35, "constant"),
        (slice(None, -1), 4.35, "constant"),
    ],
)
def test_an_unusable_signal_is_dropped_with_the_reason(rule, months, value, reason):
    prices = market(120)
    signal = planted(prices, 1, 0.95, noise(120))
    signal[months] = value
    panel = with_signals(panel_of(prices), signal)
    row = screen(panel, rule).table(panel).iloc[0]
    assert not row.kept
    assert row.reason.startswith(reason)


@pytest.mark.parametrize(("prices", "reason"), [(np.full(60, 9403.0), "not varied"), ([9403.0], "too short")])
def test_a_price_with_nothing_to_explain_keeps_no_signal(prices, reason):
    panel = with_signals(panel_of(prices), noise(len(prices)))
    assert reason in screen(panel, DEFAULT).table(panel).reason.item()


def test_a_signal_bears_only_on_its_own_city_unless_national():
    prices = market(120)
    signal = planted(prices, 1, 0.95, noise(120))
    panel = with_signals(panel_of(prices, prices), [signal] * 3, ["0", NATIONAL, "elsewhere"])
    selection = screen(panel, DEFAULT)
    assert_array_equal(selection.kept, [np.isin(panel.signals.region, [city, "全国"]) for city in panel.city])
    pairs = selection.table(panel)[["series", "region"]].to_numpy().tolist()
    assert pairs == [[0, "0"], [0, NATIONAL], [1, NATIONAL]]


def test_a_provinces_signal_serves_its_cities_unless_they_have_their_own():
    prices = market(120)
    signal = planted(prices, 1, 0.95, noise(120))
    panel = with_signals(panel_of(*[prices] * 3), [signal] * 2, ["四川", "1"], name="sales")
    panel = replace(panel, provinces={"0": "四川", "1": "四川", "2": "广东"})
    assert screen(panel, DEFAULT).kept.tolist() == [[True, False], [False, True], [False, False]]


def test_a_yearly_change_is_found_through_the_signals_season():
    prices = market(156, persistence=0)
    yearly = 0.1 * planted(prices, 2, 0.8, noise(156)).reshape(13, 12)
    signal = np.exp(noise(12) + yearly.cumsum(axis=0)).ravel()
    selection = screen(with_signals(panel_of(prices), signal), DEFAULT)
    assert (selection.kept.item(), selection.form.item(), selection.lag.item()) == (True, YEARLY_CHANGE, 2)


def test_weak_evidence_adds_up_over_regions_and_a_short_series_borrows_it():
    panel = panel_of(*(market(60, seed, persistence=0) for seed in range(40)))
    weak = [planted(prices, 2, 0.15, its) for prices, its in zip(panel.prices, noise(40, 60), strict=True)]
    panel.prices[0, :50] = np.nan
    apart, as_one = (screen(with_signals(panel, weak, panel.city, name), DEFAULT) for name in (None, "sales"))
    assert np.diag(apart.kept).mean() < 0.25
    assert np.diag(as_one.kept).all()
    assert (np.diag(as_one.lag) == 2).all()


def test_regions_that_move_as_one_count_as_one():
    prices, signal = market(120), planted(market(120), 1, 0.2, noise(120))
    copies = panel_of(*[prices] * 20)
    alone = screen(with_signals(panel_of(prices), signal), DEFAULT)
    together = screen(with_signals(copies, [signal] * 20, copies.city, name="sales"), DEFAULT)
    assert together.strength[0, 0] == pytest.approx(alone.strength.item())


@pytest.mark.parametrize("shared", [0, 0.7])
def test_unrelated_keywords_in_many_regions_seldom_pass(shared):
    panel, random = cycles(12, 96), np.random.default_rng(0)
    steps = shared * random.standard_normal((200, 1, 96)) + (1 - shared) * random.standard_normal(
        (200, 12, 96)
    )
    panel = with_signals(panel, steps.cumsum(axis=2).reshape(-1, 96), np.tile(panel.city, 200))
    panel = replace(panel, signals=replace(panel.signals, name=np.arange(200).repeat(12).astype(str)))
    assert screen(panel, DEFAULT).kept.any(axis=0).mean() <= DEFAULT.significance


def test_a_panel_without_signals_has_an_empty_table_and_no_adjustment():
    panel = panel_of(market(60))
    assert screen(panel, DEFAULT).table(panel).empty
    assert not Leads().forecast(panel, [], 12).changes.any()


def test_months_before_the_window_do_not_count():
    panel = with_signals(panel_of(market(120)), noise(5, 120))
    other = replace(panel, prices=panel.prices * np.where(np.arange(120) < 50, np.exp(noise(120)), 1))
    rule = Rule(screen_months=60)
    assert screen(panel, rule).table(panel).equals(screen(other, rule).table(other))


def test_the_papers_rule_takes_each_series_by_itself():
    signals = noise(9, 150).cumsum(axis=1)
    signals[:3, :70] = np.nan
    panel = with_signals(panel_of(*(market(150 - 7 * seed, seed) for seed in range(17))), signals)
    together = screen(panel, PAPER)
    for row in range(len(panel)):
        alone = screen(panel.take([row]), PAPER)
        assert_array_equal(alone.strength[0], together.strength[row])
        assert_array_equal(alone.lag[0], together.lag[row])
