"""Origins, batches, failures and the cache."""

import pickle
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
from models.panel import month_number
from models.registry import build
from tests.models.panels import cycles, run
from tests.models.series import panel_of, walk
from tests.models.signal_panels import with_signals

PANEL = cycles(5, 40)
LAST = PANEL.last_month
NAMES = ("damped", "recommended")


class Calendar(Model):
    """Forecasts the last month that its search saw, in thousandths."""

    searched: ClassVar = ("month",)

    def search(self, history):
        return np.full((len(history), 1), history.last_month)

    def forecast(self, history, found, horizon):
        return Forecast(np.tile(np.nan_to_num(found) / 1000, horizon))


class Faulty(Model):
    def forecast(self, history, found, horizon):
        if "1" in history.city:
            raise ZeroDivisionError("by series 1")
        changes = np.array([{"2": np.inf, "3": np.nan}.get(city, 0.01) for city in history.city])
        reasons = {int(row): "no curve fits" for row in np.flatnonzero(history.city == "3")}
        return Forecast(np.outer(changes, np.ones(horizon)), reasons)


class Recorder:
    """A map that notes each job's origin, and works as separate processes would: on copies, in any order."""

    def __init__(self):
        self.origins = set()

    def __call__(self, function, jobs):
        function, jobs = pickle.loads(pickle.dumps((function, jobs)))
        self.origins |= {(job[1] if isinstance(job, tuple) else job.panel).last_month for job in jobs}
        return [function(job) for job in reversed(jobs)][::-1]


def refitted(cache, panel, *specs):
    recorder = Recorder()
    result = outlook(panel, build(specs or NAMES, {}), 12, Backend(cache, recorder))
    return recorder.origins, result


@pytest.fixture(scope="module")
def last_months_cache():
    cache = {}
    refitted(cache, PANEL.until(LAST - 1))
    return cache


def test_next_months_run_fits_the_new_month_only_and_matches_a_cold_one(last_months_cache):
    origins, warm = refitted(dict(last_months_cache), PANEL)
    assert origins == {LAST}
    cold = outlook(PANEL, build(NAMES, {}), 12, Backend())
    for name in ("forecasts", "outcomes", "scores", "features", "signal_evidence", "parameters"):
        assert_frame_equal(getattr(warm, name), getattr(cold, name), check_exact=True)


def test_the_same_data_again_fits_nothing(last_months_cache):
    assert refitted(dict(last_months_cache), PANEL.until(LAST - 1))[0] == set()


def test_a_revision_refits_the_origins_that_could_see_it(last_months_cache):
    prices = PANEL.prices.copy()
    prices[2, -4] *= 1.01
    assert refitted(dict(last_months_cache), replace(PANEL, prices=prices))[0] == set(
        range(LAST - 3, LAST + 1)
    )


def test_a_new_series_leaves_earlier_origins_cached(last_months_cache):
    grown = PANEL.take(np.array([0, 0, 1, 2, 3, 4]))
    grown.prices[0, :-1] = np.nan
    assert refitted(dict(last_months_cache), grown)[0] == {LAST}


def test_changed_settings_are_refitted(last_months_cache):
    assert len(refitted(dict(last_months_cache), PANEL.until(LAST - 1), "damped:months=6")[0]) > 24


def test_signals_refit_only_the_models_that_use_them(last_months_cache):
    panel = with_signals(PANEL, walk(40)).until(LAST - 1)
    assert refitted(dict(last_months_cache), panel, "damped")[0] == set()
    assert len(refitted(dict(last_months_cache), panel, "recommended")[0]) > 24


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


def test_each_failure_is_recorded_and_the_other_series_finish():
    result = backtest(PANEL, [LAST], {"faulty": Faulty()}, 12, Backend())
    assert set(result.forecasts.series) == {0, 4}
    assert set(result.outcomes.status) == {"failed"}
    assert dict(zip(result.outcomes.series, result.outcomes.reason, strict=True)) == {
        1: "ZeroDivisionError: by series 1",
        2: "the forecast is not finite, or changes the price a thousandfold",
        3: "no curve fits",
    }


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


def test_found_parameters_are_reported_and_explained():
    parameters = outlook(PANEL, {"calendar": Calendar()}, 12, Backend()).parameters
    assert parameters.to_numpy().tolist() == [
        [row, "calendar", "month", month_number("2012-12")] for row in range(5)
    ]
    assert explain(PANEL, 3, Calendar(), Backend())["Search"].value.item() == month_number("2012-12")


def test_explain_says_why_there_is_no_forecast():
    tables = explain(RAGGED, 2, build(["damped"], {})["damped"], Backend())
    assert tables["No forecast"].reason.item() == "too short: 1 of the 2 months needed"
