import numpy as np
import pytest
from numpy.testing import assert_allclose

from models.groups.cycle import chance_low_is_past, drawdown
from models.groups.forecast import count_range, forecast_groups, group_paths
from models.groups.group import Group, group_history
from models.groups.scenario import condition, extreme_span
from tests.models.panels import cycles, run
from tests.models.series import panel_of

PANEL = cycles(8, 60)
GROUP = Group("book", "", np.array([4, 2, 1, 1, 0, 0, 0, 0]) / 8)
nan = np.nan


@pytest.fixture(scope="module")
def result():
    return run(PANEL, [PANEL.last_month], "recommended").results[0]


def test_history_chains_the_members_that_have_both_months():
    prices = np.array([[nan, 100, 110, 121, 121.01], [nan, nan, 50, 50, 45], [1, 2, 3, 4, 5]])
    history = group_history(Group("g", "", np.array([0.5, 0.5, 0])), prices)
    fourth = 110 * 1.1**0.5
    assert_allclose(history.levels, [nan, 100, 110, fourth, fourth * (0.9 * 121.01 / 121) ** 0.5])
    assert (history.series.tolist(), history.rising.tolist()) == ([0, 0, 1, 2, 2], [0, 0, 1, 1, 0])


def test_prices_that_zigzag_make_no_trend():
    prices = np.array([[100.0, 120] * 6 + [100], [120.0, 100] * 6 + [120]])
    assert_allclose(group_history(Group("g", "", np.array([0.5, 0.5])), prices).levels, 100)


@pytest.mark.parametrize(("ahead", "months_back"), [(1, 1), (10, 1), (19, 0)])
def test_a_group_waits_for_nearly_all_its_members(ahead, months_back):
    panel = panel_of(*([1.0, 2, 3 if row < ahead else nan] for row in range(20)))
    assert Group("g", "", np.full(20, 0.05)).origin(panel) == panel.last_month - months_back


@pytest.mark.parametrize(("ended", "months_back"), [(2, 0), (6, 3)])
def test_a_few_members_that_end_early_or_run_far_ahead_do_not_set_the_origin(ended, months_back):
    panel = panel_of(*([1.0] * 9 + [nan if row < ended else 1.0] * 3 for row in range(7)))
    assert Group("g", "", np.full(7, 1 / 7)).origin(panel) == panel.last_month - months_back


def test_a_forecast_agrees_with_its_members_and_their_paths(result, monkeypatch):
    forecast, paths = forecast_groups(result, [GROUP]), result.paths()
    assert_allclose(np.expm1(forecast.median[0]), GROUP.weights @ np.expm1(result.changes))
    monkeypatch.setattr("models.groups.forecast.SERIES_AT_ONCE", 3)
    (ours,) = group_paths(result, [GROUP])
    assert np.mean(ours.changes < forecast.bounds()["lo80"]) == pytest.approx(0.1, abs=0.02)
    assert_allclose(ours.higher, (paths[:, :4] > 0).sum(axis=1))
    assert_allclose(
        ours.rising, (np.round(100 * np.expm1(np.diff(paths[:, :4], prepend=0)), 1) > 0).sum(axis=1)
    )


def test_a_range_of_counts_leaves_out_about_a_tenth_on_each_side_and_holds_the_mean():
    counts = np.column_stack([np.arange(100), [0] * 95 + [3] * 5]).astype(float)
    assert np.array(count_range(counts)).tolist() == [[10, 0], [89, 1]]


def test_a_scenario_equal_to_the_forecast_gives_the_forecast_back(result):
    conditional = condition(result, GROUP, forecast_groups(result, [GROUP]).median[0, -1])
    assert_allclose(conditional.changes["forecast"], result.changes, atol=1e-10)
    assert conditional.probability == pytest.approx(0.5)


def test_a_scenario_is_the_paths_that_end_near_the_stated_change(result):
    forecast, paths = forecast_groups(result, [GROUP]), result.paths()
    change = forecast.bounds()["lo80"][0, -1]
    conditional = condition(result, GROUP, change)
    assert GROUP.weights @ np.exp(conditional.changes["forecast"][:, -1]) == pytest.approx(np.exp(change))
    assert conditional.probability == pytest.approx(0.1)
    near = paths[np.argsort(abs(paths[..., -1] @ GROUP.weights - change))[:100]]
    assert np.mean(near < conditional.changes["forecast"]) == pytest.approx(0.5, abs=0.06)
    inside = (conditional.changes["lo80"] < near) & (near < conditional.changes["hi80"])
    assert inside.mean() == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize("change", [0.1, 4])
def test_the_widest_scenarios_are_met_too(result, change):
    changes = condition(result, GROUP, np.log(change)).changes
    assert GROUP.weights @ np.exp(changes["forecast"][:, -1]) == pytest.approx(change)


def test_the_extreme_span_on_record():
    levels = np.array([nan, 100, 120, 110, 90, 99])
    assert extreme_span(levels, 2, falling=True) == pytest.approx((2, np.log(0.75)))
    assert extreme_span(levels, 2, falling=False) == pytest.approx((1, np.log(1.1)))
    assert extreme_span(levels, 6, falling=True) is None


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([nan, 80, 90, 100, 120, 110, 110, 100, 96], [504, -20, 2, 502]),
        ([100, 120, 120], [502, 0, 0, nan]),
        ([100, 120, 60], [501, -50, 1, nan]),
    ],
)
def test_the_fall_from_the_peak(levels, expected):
    assert_allclose(drawdown(np.array(levels, float), 500), expected)


def test_a_low_is_past_once_three_months_have_brought_no_new_one():
    months = np.arange(1, 13)
    paths = np.array([abs(months - low) - low for low in (0, 9, 10, 12)], float)
    assert chance_low_is_past(paths[None]).tolist() == [1, 1, 0, 0]
    assert np.isnan(chance_low_is_past(paths[None, :, :6])).all()
