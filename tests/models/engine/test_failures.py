"""A failure is recorded and reported, and no other numbers take the model's name."""

from typing import ClassVar

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from models.engine.backend import Backend
from models.engine.backtest import backtest
from models.engine.outlook import explain, outlook
from models.methods.pooled.model import Pooled
from models.model import Forecast, Model
from models.registry import build
from tests.models.panels import cycles, run

PANEL = cycles(5, 30)
LAST = PANEL.last_month


class Faulty(Model):
    def forecast(self, history, hyperparameters, horizon):
        if "1" in history.city:
            raise ZeroDivisionError("by series 1")
        changes = np.array([{"2": np.inf, "3": np.nan}.get(city, 0.01) for city in history.city])
        reasons = {int(row): "no curve fits" for row in np.flatnonzero(history.city == "3")}
        return Forecast(np.outer(changes, np.ones(horizon)), reasons)


class FailedSearch(Model):
    searched: ClassVar = ("slope",)

    def search(self, history):
        raise MemoryError("too many candidates")

    def forecast(self, history, hyperparameters, horizon):
        return Forecast(np.zeros((len(history), horizon)))


@pytest.fixture
def break_pooled(monkeypatch):
    """Makes `pooled` raise on the histories that a condition picks."""
    sound = Pooled.forecast

    def breaking(condition):
        def forecast(self, history, hyperparameters, horizon):
            if condition(history):
                raise MemoryError("no room")
            return sound(self, history, hyperparameters, horizon)

        monkeypatch.setattr(Pooled, "forecast", forecast)

    return breaking


def reasons(result):
    assert set(result.outcomes.status) == {"failed"}
    return dict(zip(result.outcomes.series, result.outcomes.reason, strict=True))


def test_each_failure_is_recorded_and_the_other_series_finish():
    result = backtest(PANEL, [LAST], {"faulty": Faulty()}, 12, Backend())
    assert set(result.forecasts.series) == {0, 4}
    assert reasons(result) == {
        1: "ZeroDivisionError: by series 1",
        2: "the forecast is not finite, or changes the price a thousandfold",
        3: "no curve fits",
    }


def test_a_failed_member_fails_the_combination(break_pooled):
    break_pooled(lambda history: history.last_month == LAST)
    models = build(["recommended"], {})
    result = outlook(PANEL, models, 12, Backend())
    assert result.forecasts.empty
    assert reasons(result) == dict.fromkeys(range(5), "its member pooled failed: MemoryError: no room")
    assert "no room" in explain(PANEL, 0, models["recommended"], Backend())["No forecast"].reason.item()


def test_a_pooled_fit_that_fails_is_not_tried_on_half_the_panel(break_pooled):
    break_pooled(lambda history: len(history) > 3)
    result = run(PANEL, [LAST], "pooled")
    assert result.forecasts.empty
    assert reasons(result) == dict.fromkeys(range(5), "MemoryError: no room")


def test_a_failure_at_an_earlier_origin_is_reported(break_pooled):
    break_pooled(lambda history: history.last_month == LAST - 3)
    result = run(PANEL, [LAST], "recommended")
    assert len(result.forecasts) == 5 * 12
    (line,) = result.crashes
    assert line.startswith("Pooled failed at 1 origin")
    assert line.endswith("2012-03: MemoryError: no room")


@pytest.mark.parametrize("months_ago", [0, 3])
def test_a_passing_failure_leaves_no_trace_in_the_cache(break_pooled, months_ago):
    sound, backend = run(PANEL, [LAST], "recommended"), Backend({})
    break_pooled(lambda history: history.last_month == LAST - months_ago)
    assert run(PANEL, [LAST], "recommended", backend=backend).crashes
    break_pooled(lambda history: False)
    assert_frame_equal(run(PANEL, [LAST], "recommended", backend=backend).forecasts, sound.forecasts)


def test_no_defaults_stand_in_for_a_failed_search():
    backend = Backend({})
    result = outlook(PANEL, {"searching": FailedSearch()}, 12, backend)
    assert result.forecasts.empty
    assert set(reasons(result).values()) == {"its search failed: MemoryError: too many candidates"}
    assert reasons(outlook(PANEL, {"searching": FailedSearch()}, 12, backend)) == reasons(result)
    assert "search failed" in explain(PANEL, 0, FailedSearch(), backend)["No forecast"].reason.item()
