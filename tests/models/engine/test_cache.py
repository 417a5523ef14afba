"""What is fitted again, and what is not."""

import pickle
import sys
from dataclasses import replace
from importlib import import_module
from typing import ClassVar

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from models.engine import backend
from models.engine.backend import Backend, code_version
from models.engine.backtest import backtest
from models.engine.outlook import outlook
from models.model import Forecast, Model
from models.panel import Revisions
from models.registry import build
from tests.models.panels import cycles
from tests.models.series import walk
from tests.models.signal_panels import with_signals

PANEL = cycles(5, 40)
LAST = PANEL.last_month
NAMES = ("damped", "recommended")


class Recorder:
    """A map that notes each job's origin, and works as separate processes would: on copies, in any order."""

    def __init__(self):
        self.origins = set()

    def __call__(self, function, jobs):
        function, jobs = pickle.loads(pickle.dumps((function, jobs)))
        self.origins |= {(job[1] if isinstance(job, tuple) else job.panel).last_month for job in jobs}
        return [function(job) for job in reversed(jobs)][::-1]


class Official(Model):
    uses_official: ClassVar = True

    def forecast(self, history, hyperparameters, horizon):
        return Forecast(np.zeros((len(history), horizon)))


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


def test_what_an_earlier_origin_saw_is_part_of_a_later_ones_key(last_months_cache):
    mistyped = Revisions(np.array([0]), np.array([35]), PANEL.prices[0, 35:36] * 1.05, np.array([LAST - 2]))
    panel = replace(PANEL.until(LAST - 1), revisions=mistyped)
    origins, warm = refitted(dict(last_months_cache), panel, "damped")
    assert origins == {LAST - 4, LAST - 3}
    assert_frame_equal(warm.forecasts, refitted({}, panel, "damped")[1].forecasts, check_exact=True)


@pytest.mark.parametrize(
    "change",
    [
        {"official": cycles(2, 40, seed=2)},
        {"official": None},
        {"provinces": {"0": "广东"}},
        {"tiers": {"1": 2}},
    ],
)
def test_the_official_index_and_the_places_refit_only_the_models_that_use_them(change):
    panel, cache = replace(PANEL, official=cycles(2, 40, seed=1)), {}
    for models, refits in [({"official": Official()}, True), (build(["damped"], {}), False)]:
        backtest(panel, [LAST], models, 12, Backend(cache))
        backtest(replace(panel, **change), [LAST], models, 12, Backend(cache, recorder := Recorder()))
        assert (LAST in recorder.origins) == refits


def test_a_longer_horizon_fits_only_its_own_origin_and_then_serves_the_shorter(last_months_cache):
    cache, models = dict(last_months_cache), build(NAMES, {})
    for horizon, origins in [(36, {LAST - 1}), (12, set()), (24, set())]:
        backtest(PANEL, [LAST - 1], models, horizon, Backend(cache, recorder := Recorder()))
        assert recorder.origins == origins


def test_a_library_upgrade_changes_every_key(monkeypatch):
    before = backend._package_version.__wrapped__()
    monkeypatch.setattr(backend, "version", lambda library: "99")
    assert backend._package_version.__wrapped__() != before


def test_editing_a_model_of_ones_own_changes_its_keys(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    versions = []
    for body in ("shortest = 3", "shortest = 3", "shortest = 12"):
        (tmp_path / "my_model.py").write_text(
            f"from models.model import Model\nclass Mine(Model):\n    {body}\n"
        )
        versions.append(code_version(import_module("my_model").Mine))
        del sys.modules["my_model"]
    assert versions[0] == versions[1] != versions[2]
