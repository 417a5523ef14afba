"""Origins, batches, failures and the cache."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from models.engine import points
from models.engine.backend import Backend
from models.engine.backtest import backtest
from models.engine.outlook import explain, outlook
from models.model import Forecast, Model, ModelError
from models.panel import Revisions, month_number
from models.registry import build
from tests.models.engine.test_cache import Recorder
from tests.models.panels import cycles, from_changes, run
from tests.models.series import panel_of, walk
from tests.models.signal_panels import planted, with_signals

PANEL = cycles(5, 40)
LAST = PANEL.last_month
NAMES = ("damped", "recommended")


class Calendar(Model):
    """Forecasts the last month that its search saw, in thousandths."""

    searched: ClassVar = ("month",)

    def search(self, history):
        return np.full((len(history), 1), history.last_month)

    def forecast(self, history, hyperparameters, horizon):
        return Forecast(np.tile(np.nan_to_num(hyperparameters) / 1000, horizon))


def test_an_origin_depends_on_neither_other_origins_nor_batches_nor_workers(monkeypatch):
    alone = run(PANEL, [LAST - 7], *NAMES).forecasts
    monkeypatch.setattr(points, "BATCH", 2)
    several = run(PANEL, [LAST, LAST - 7, LAST - 20], *NAMES, backend=Backend(map=Recorder())).forecasts
    assert_frame_equal(several[several.origin == LAST - 7].reset_index(drop=True), alone, check_exact=True)


def test_a_short_horizon_is_the_start_of_a_years_forecast():
    year = run(PANEL, [LAST], *NAMES).forecasts
    assert_frame_equal(
        run(PANEL, [LAST], *NAMES, horizon=2).forecasts, year.query("horizon <= 2").reset_index(drop=True)
    )


def test_the_longest_horizon_works_and_a_longer_one_is_refused():
    assert (
        np.isfinite(run(PANEL.until(LAST - 30), [LAST - 30], "recommended", horizon=36).forecasts.hi95).sum()
        == 180
    )
    with pytest.raises(ModelError, match="1 to 36 months"):
        run(PANEL, [LAST], "naive", horizon=37)


@pytest.mark.parametrize(
    ("origin", "december"), [("2012-01", "2011-12"), ("2012-12", "2011-12"), ("2013-01", "2012-12")]
)
def test_a_search_sees_up_to_the_december_of_the_year_before(origin, december):
    origin = month_number(origin)
    forecasts = backtest(PANEL, [origin], {"calendar": Calendar()}, 1, Backend()).forecasts
    seen = 1000 * np.log(forecasts.forecast / PANEL.prices[:, origin - PANEL.first_month])
    assert_allclose(seen, month_number(december))


def test_a_first_price_is_forecast_as_no_change_by_every_member():
    panel = panel_of([np.nan, np.nan, 7000.0])
    assert run(panel, [panel.last_month], "pooled", "recommended").forecasts.forecast.tolist() == [7000] * 24


def test_origins_outside_the_data_are_skipped():
    result = run(PANEL, [PANEL.first_month - 5, LAST + 5], *NAMES)
    assert result.forecasts.empty
    assert set(result.outcomes.reason) == {"no price for 2009-08", "no price for 2013-09"}


RAGGED = panel_of(walk(30), np.r_[walk(26, seed=1), [np.nan] * 4], [7000.0], [np.nan], walk(13, seed=2))


def test_the_monthly_run_forecasts_each_series_from_its_own_last_month_as_a_backtest_would():
    models = build(["mkfgm", "recommended"], {})
    result = outlook(RAGGED, models, 12, Backend())
    ends = result.forecasts.query("model == 'recommended'").groupby("series").origin.max() - RAGGED.last_month
    assert ends.to_dict() == {0: 0, 1: -4, 2: 0, 4: 0}
    skipped = result.outcomes[["series", "model"]].to_numpy().tolist()
    assert sorted(skipped) == [[2, "mkfgm"], [3, "mkfgm"], [3, "recommended"]]
    past = backtest(RAGGED, [RAGGED.last_month - 4], models, 12, Backend()).forecasts
    assert_frame_equal(
        *(table[table.series == 1].reset_index(drop=True) for table in (result.forecasts, past))
    )


def test_the_monthly_run_scores_the_last_24_origins():
    panel = panel_of(100 * np.exp(0.01 * np.arange(40)))
    scores = outlook(panel, build(["naive"], {}), 12, Backend()).scores
    assert scores.origins.tolist() == list(range(24, 12, -1))
    assert_allclose(scores[["error", "naive_error"]].T, [np.arange(1, 13)] * 2)


def test_searched_parameters_are_reported_and_explained():
    parameters = outlook(PANEL, {"calendar": Calendar()}, 12, Backend()).parameters
    assert parameters[["series", "model", "name", "value"]].to_numpy().tolist() == [
        [row, "calendar", "month", month_number("2012-12")] for row in range(5)
    ]
    assert explain(PANEL, 3, Calendar(), Backend())["Search"].value.item() == month_number("2012-12")


def test_explain_says_why_there_is_no_forecast():
    tables = explain(RAGGED, 2, build(["damped"], {})["damped"], Backend())
    assert tables["No forecast"].reason.item() == "too short: 1 of the 2 months needed"


class Rising(Model):
    needs_months: ClassVar = False

    def forecast(self, history, hyperparameters, horizon):
        return Forecast(np.full((len(history), horizon), 0.1))


def test_a_series_that_has_never_moved_is_forecast_not_to():
    panel = panel_of(np.full(9, 9403.0), walk(9))
    (result,) = backtest(panel, [panel.last_month], {"rising": Rising()}, 1, Backend()).results
    assert result.changes.tolist() == [[0], [0.1]]


def test_an_origin_starts_from_the_price_that_it_saw():
    """Series 0 was revised since, and series 1 came late."""
    column, seen = PANEL.prices.shape[1] - 3, np.array([12_345, np.nan])
    revisions = Revisions(np.array([0, 1]), np.full(2, column), seen, np.full(2, LAST))
    result = run(replace(PANEL, revisions=revisions), [LAST - 2], *NAMES)
    then = PANEL.until(LAST - 2).take(np.arange(5))
    then.prices[:2, -1] = seen
    assert_frame_equal(result.forecasts, run(then, [LAST - 2], *NAMES).forecasts)
    assert set(result.forecasts.query("series == 0").origin_value) == {12_345}
    assert set(result.outcomes.series) == {1}


def test_years_go_only_to_the_models_that_can_take_them():
    years = replace(panel_of([100.0, 130, 131, 170, np.nan]), first_month=50, months_per_step=12)
    result = backtest(years, [53, 54], {"rising": Rising(), "calendar": Calendar()}, 2, Backend())
    assert_allclose(result.forecasts.forecast, 170 * np.exp(0.1))
    assert set(result.outcomes.reason) == {
        "needs monthly prices, and these are by years",
        "no price for 2024",
    }


def test_the_monthly_run_keeps_every_scored_forecast_with_what_followed():
    panel = panel_of(100 * np.exp(0.01 * np.arange(40)))
    results = outlook(panel, build(["naive"], {}), 3, Backend()).results
    assert [result.origin for result in results] == list(range(panel.last_month - 24, panel.last_month + 1))
    assert_allclose(results[-3].actual(panel), [[0.01, 0.02, np.nan]])


def test_each_screen_is_listed_under_its_own_model():
    panel = cycles(1, 50)
    panel = with_signals(panel, planted(panel.prices[0], 3, 0.99, np.random.default_rng(0).normal(size=50)))
    result = outlook(panel, build(["svr:lags=1:tuner=none", "recommended"], {}), 1, Backend())
    lags = dict(zip(result.features.model, result.features.lag, strict=True))
    assert lags == {"recommended": 3, "svr:lags=1:tuner=none": 1}
    assert set(result.signal_evidence.model) == {"recommended"}


class Company(Model):
    """Forecasts how many series it was shown, in thousandths."""

    uses_signals: ClassVar = True

    def forecast(self, history, hyperparameters, horizon):
        return Forecast(np.full((len(history), horizon), len(history) / 1000))


class PoolingCompany(Company):
    pools: ClassVar = True


@pytest.mark.parametrize(
    ("model", "signals", "shown"), [(Company(), 0, 1), (Company(), 1, 3), (PoolingCompany(), 0, 4)]
)
def test_signals_need_every_current_series_and_pooling_also_those_that_ended(
    monkeypatch, model, signals, shown
):
    monkeypatch.setattr(points, "BATCH", 1)
    panel = panel_of(walk(9), np.r_[walk(8), np.nan], walk(3), [np.nan], walk(5))
    panel = with_signals(panel, walk(9)) if signals else panel
    (result,) = backtest(panel, [panel.last_month], {"company": model}, 1, Backend()).results
    assert result.rows.tolist() == [0, 2, 4]
    assert_allclose(result.changes, shown / 1000)


def test_a_series_a_month_ahead_still_learns_from_the_others():
    """The market falls steadily, which its one noisy city could not tell by itself."""
    changes = np.random.default_rng(0).normal(-0.005, 0.002, (32, 48))
    changes[0] = np.random.default_rng(1).normal(-0.005, 0.02, 48)
    changes[0] -= changes[0].mean() - 0.001
    whole, late = from_changes(changes), from_changes(changes)
    late.prices[1:, -1] = np.nan
    full, ahead, alone = (
        run(panel, [whole.last_month], "recommended").results[0].changes[0, -1]
        for panel in (whole, late, whole.take(slice(1)))
    )
    assert abs(ahead - full) < abs(alone - full) / 3
