"""A stored forecast knows its inputs and its age."""

import sqlite3
from contextlib import closing
from datetime import date

import pandas as pd
import pytest

from flows.steps.reading.explain import explain_region
from tests.flows.homes import Home, monthly, wandering

MARKS = "SELECT DISTINCT stale, caveat FROM latest_forecasts"
SCORED = "SELECT forecasts, naive_mape FROM track_record WHERE horizon = 1 AND city = '成都'"
STEADY = monthly("2024-05", [9000] * 24)
CHANGED, SOUND = [(1, "inputs changed")], [(0, "")]


def june_comes(home):
    home.today = "2024-07-20"
    home.import_("june.csv", {"成都": {"2024-06": 10000.0}})


def test_a_forecast_from_a_withdrawn_mistake_is_marked_overdue_and_never_scored(command, monkeypatch):
    home = Home()
    home.import_("right.csv", {"成都": STEADY})
    home.import_("typo.csv", {"成都": {"2024-05": 9500.0}}, revise=True)
    home.forecast()
    assert not home.overdue()
    home.withdraw(2)
    assert home.overdue()
    assert home.query(MARKS) == CHANGED
    monkeypatch.setenv("FANGJIA_TODAY", home.today)
    assert "STALE. Figures that it was made from have changed" in command("show", "成都")
    assert "A refit is overdue" in command("status")
    monkeypatch.delenv("FANGJIA_TODAY")

    home.forecast()
    assert (home.query(MARKS), home.overdue()) == (SOUND, False)
    june_comes(home)
    assert home.query(SCORED) == [(1, pytest.approx(10))]
    history = "SELECT DISTINCT run_id, inputs FROM forecast_history ORDER BY run_id"
    assert home.query(history) == [(1, "retracted"), (2, "intact")]


def test_a_file_that_only_corrects_takes_the_forecast_out_of_the_record():
    home = Home()
    home.import_("typo.csv", {"成都": STEADY | {"2024-05": 9500.0}})
    home.forecast()
    home.import_("right.csv", {"成都": STEADY}, revise=True)
    june_comes(home)
    assert home.query(SCORED) == []


def test_a_publishers_revision_marks_a_forecast_and_leaves_its_record():
    home = Home()
    home.collect({"成都": STEADY})
    home.forecast()
    home.collect({"成都": {"2024-05": 9100.0}})
    assert home.query(MARKS) == CHANGED
    home.today = "2024-07-20"
    home.collect({"成都": {"2024-06": 10000.0}})
    assert home.query(SCORED) == [(1, pytest.approx(10))]


@pytest.mark.parametrize(
    ("change", "marks"),
    [
        (lambda home: home.collect({"北京": {"2023-01": 9001.0}}), CHANGED),
        (lambda home: home.collect({"北京": {"2020-01": 9000.0}}), CHANGED),
        (lambda home: home.collect_signal({"2024-01": 2.0}, lag_days=25), CHANGED),
        (lambda home: home.collect({"上海": {"2024-01": 100.1}}, "nbs", "mom"), CHANGED),
        (lambda home: home.collect({"北京": STEADY}), SOUND),
        (lambda home: home.collect({"北京": {"2024-06": 9000.0}}), SOUND),
        (lambda home: home.collect_signal({"2024-05": 2.0}, lag_days=25), SOUND),
        (lambda home: home.import_("other.csv", {"成都": STEADY}), SOUND),
    ],
    ids=[
        "neighbour",
        "backfill",
        "signal",
        "official",
        "repeat",
        "next month",
        "after cut-off",
        "other panel",
    ],
)
def test_any_change_to_what_was_used_marks_it_and_no_other(change, marks):
    home = Home()
    home.collect({"成都": STEADY, "北京": STEADY})
    home.collect({"上海": monthly("2024-05", [100] * 24)}, "nbs", "mom")
    home.collect_signal(monthly("2024-04", [1] * 24), lag_days=25)
    home.forecast()
    home.today = "2024-07-01"
    change(home)
    assert home.query(f"{MARKS} WHERE city = '成都'") == marks


def test_a_change_that_is_taken_back_leaves_no_mark():
    home = Home()
    home.import_("right.csv", {"成都": STEADY})
    home.forecast()
    home.import_("typo.csv", {"成都": {"2024-01": 1.5 * 9000}}, revise=True)
    assert home.query(MARKS) == CHANGED
    home.withdraw(2)
    assert home.query(MARKS) == SOUND
    june_comes(home)
    assert len(home.query(SCORED)) == 1


def test_a_withdrawal_during_a_run_leaves_no_scores_and_marks_the_rest():
    home = Home()
    home.import_("a.csv", {"成都": STEADY}, source="agent")
    home.import_("b.csv", {"北京": STEADY}, source="agent")
    home.forecast(meanwhile=lambda: home.withdraw(2))
    assert home.column("SELECT DISTINCT city FROM model_scores") == ["成都"]
    assert home.query(MARKS) == CHANGED


@pytest.mark.parametrize(("months_old", "stale"), [(3, 0), (4, 1)])
def test_any_client_sees_a_forecast_grow_stale_by_the_calendar(home, months_old, stale):
    origin = pd.Period(pd.Timestamp.now("Asia/Shanghai").tz_localize(None), "M") - months_old
    then = Home(f"{origin + 1}-20")
    then.collect({"成都": monthly(origin, [9000] * 24)})
    then.forecast()
    with closing(sqlite3.connect(home / "fangjia.db")) as client:
        assert client.execute("SELECT DISTINCT stale FROM latest_forecasts").fetchall() == [(stale,)]
    assert then.query(MARKS) == SOUND


def test_a_file_that_ended_years_ago_is_stale_everywhere(command):
    home = Home(None)
    home.import_("old.csv", {"成都": monthly("2019-12", [9000] * 24)})
    summary = home.forecast().summary
    assert home.column("SELECT DISTINCT stale FROM forecast_history") == [1]
    assert home.query(MARKS) == [(1, "ended")]
    assert "1 are stale" in summary
    assert "file 成都: +0.0% by 2020-12 (80%: -" in summary
    assert "STALE. It ends in 2019-12" in command("show", "成都")
    assert "imported, stale" in command("status")


def test_a_short_history_and_a_jump_are_caveats():
    home = Home()
    home.import_(
        "a.csv",
        {"成都": STEADY, "大理": monthly("2024-05", [9378, 9300]), "北京": STEADY | {"2024-05": 15000.0}},
    )
    home.forecast()
    caveats = dict(home.query("SELECT DISTINCT city, caveat FROM latest_forecasts"))
    assert caveats == {"成都": "", "大理": "short history", "北京": "jump"}


@pytest.mark.parametrize("days_back", [45, 600])
def test_a_backdated_run_in_a_live_home_is_neither_current_nor_scored(days_back):
    home = Home(None)
    home.collect({"成都": monthly(pd.Period(date.today(), "M") - 1, wandering(0, 48))}, lag_days=0)
    home.forecast()
    views = ["latest_forecasts", "track_record", "model_scores"]
    before = [home.query(f"SELECT * FROM {view}") for view in views]
    backdated = Home(date.today() - pd.Timedelta(days=days_back)).forecast()
    assert [home.query(f"SELECT * FROM {view}") for view in views] == before
    assert home.column("SELECT DISTINCT backdated FROM forecast_history WHERE run_id = 2") == [1]
    assert "neither current nor" in backdated.summary
    assert not home.overdue()


def test_a_replay_that_moves_forward_builds_a_record():
    home = Home()
    home.collect({"成都": STEADY})
    for home.today in ("2024-03-20", "2024-04-20", "2024-02-20"):
        home.forecast()
    assert home.column("SELECT DISTINCT origin FROM latest_forecasts") == ["2024-03"]
    assert home.query(SCORED) == [(2, 0)]


def test_past_a_year_the_yearly_change_comes_from_the_forecast():
    home = Home(horizon=15)
    home.collect({"成都": monthly("2024-05", wandering(0, drift=0.01))})
    home.forecast(["naive"])
    prices = dict(
        home.query("SELECT month, value FROM prices UNION SELECT month, forecast FROM latest_forecasts")
    )
    yearly = dict(home.query("SELECT month, yoy FROM latest_forecasts"))
    assert len(yearly) == 15
    assert yearly == {
        month: pytest.approx(100 * prices[month] / prices[str(pd.Period(month) - 12)]) for month in yearly
    }


def test_explain_keeps_to_the_stored_run_and_says_what_has_changed():
    home = Home(model_settings={"svr": {"lags": 1}})
    prices = wandering(0, 50)
    home.collect({"成都": monthly("2024-05", prices)})
    home.collect_signal(monthly("2024-05", pd.Series(prices).pct_change().shift(-3).fillna(0)))
    home.forecast(["svr"])
    assert dict(home.query("SELECT model, lag FROM selected_features"))["recommended"] == 3

    home.options = {}
    [recommended] = explain_region(home.settings, "成都", "recommended")
    assert recommended.remarks == ["This is the stored forecast of run 1."]
    assert recommended.tables["Signals screened in that run"]["lag"].tolist() == [3]
    [svr] = explain_region(home.settings, "成都", "svr")
    assert "settings have changed" in svr.remarks[1]
    assert svr.tables["Signals screened in that run"]["lag"].tolist() == [1]

    home.collect({"成都": {"2024-01": 9000.0}, "北京": STEADY})
    [remark] = next(explain_region(home.settings, "成都", "recommended")).remarks
    assert "not the stored forecast of run 1" in remark
    assert "1 of the series and signals that it used have new or changed figures; 1 series or" in remark
