"""Groups, the cycle, changes of forecast and scenarios, from imported files to the views."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fangjia
from fangjia import query
from flows.run import recorded_run
from flows.settings import load_settings
from flows.steps.refitting import publish_refit, refit
from tests.databases import postgres_database
from tests.shared_data import needs_shared

CITIES = ["北京", "上海", "成都", "武汉", "三亚"]
MONTHS = pd.period_range("2021-01", "2023-12", freq="M")
SHARED_MOVE = 0.6 * np.cos(np.arange(36) / 10)
MOM = pd.DataFrame(
    (100 + SHARED_MOVE[:, None] + np.random.default_rng(0).normal(0, 0.3, (36, 5))).round(1), MONTHS, CITIES
)


@pytest.fixture
def store(command, tmp_path, home, monkeypatch):
    """Imports some months of the index, on the day of their refit."""
    home.mkdir()
    (home / "fangjia.toml").write_text('models = ["recommended"]\n[groups.loans]\n"北京" = 3\nchengdu = 1\n')

    def import_months(changes, *options, today="2024-01-20"):
        monkeypatch.setenv("FANGJIA_TODAY", today)
        rows = changes.rename_axis("month").reset_index().melt("month", var_name="city", value_name="mom")
        rows.dropna().to_csv(tmp_path / "index.csv", index=False)
        command("import", tmp_path / "index.csv", "--source", "nbs", "--market", "resale", *options)

    return import_months


@pytest.fixture(params=["sqlite", "postgres"])
def either_database(request, monkeypatch):
    if request.param == "sqlite":
        yield
        return
    with postgres_database() as url:
        monkeypatch.setenv("FANGJIA_DATABASE_URL", url)
        yield


def forecast(**choices):
    settings = load_settings()
    with recorded_run(settings, "forecast", "") as run:
        publish_refit(run, refit(settings, **choices))
    return run


def group(view, name):
    return query(f"SELECT * FROM {view} WHERE group_name = :name", {"name": name})


def by_city(column):
    return query("latest_forecasts").pivot(index="horizon", columns="city", values=column)


def test_groups_agree_with_their_members(either_database, store):
    store(MOM)
    run = forecast()
    changes, groups = by_city("change_pct"), query("group_forecasts")
    ours = groups.pivot(index="horizon", columns="group_name", values="change_pct")
    assert list(ours) == ["all", "loans", "tier1", "tier2"]
    assert_allclose(ours["all"], changes.mean(axis=1))
    assert_allclose(ours["tier2"], changes[["成都", "武汉"]].mean(axis=1))
    assert_allclose(ours["loans"], 0.75 * changes["北京"] + 0.25 * changes["成都"])
    nation = group("group_forecasts", "all").sort_values("horizon")
    assert_allclose(nation["higher"], (1 - by_city("p_fall")).sum(axis=1), atol=0.1)
    assert nation["yoy"].iloc[-1] == pytest.approx(100 + nation["change_pct"].iloc[-1])
    assert groups.eval("change_lo95 < change_lo80 < change_pct < change_hi80 < change_hi95").all()
    assert groups.eval("0 <= rising_lo80 <= rising <= rising_hi80 <= series").all()
    assert f"the mean of 5 series {ours['all'].iloc[-1]:+.1f}% by 2024-12" in run.summary

    history = group("group_history", "all").sort_values("month").iloc[1:]
    assert_allclose(history["mom"], MOM.mean(axis=1).iloc[1:], atol=0.002)
    assert history["rising"].tolist() == (MOM > 100).sum(axis=1).iloc[1:].tolist()
    assert group("group_scores", "all").sort_values("horizon")["origins"].tolist() == list(range(24, 12, -1))
    assert query("regions").set_index("city").loc["成都"].tolist() == ["chengdu", "四川", 2]

    levels = MOM["三亚"].div(100).cumprod()
    cycle = query("market_cycle").set_index("city").loc["三亚"]
    assert cycle["peak_month"] == str(levels.idxmax())
    assert cycle["from_peak_pct"] == pytest.approx(100 * (levels.iloc[-1] / levels.max() - 1))


def test_a_change_of_forecast_is_split_and_the_record_kept_through_a_backfill(either_database, store):
    store(MOM.iloc[6:-1], today="2023-12-20")
    forecast()
    first = query("forecast_changes")
    assert (len(first), *first[["from_backtest", "previous_origin"]].drop_duplicates().values[0]) == (
        9,
        1,
        "2023-10",
    )
    before, nation_before = (
        by_city("change_pct")["成都"],
        group("group_forecasts", "all").set_index("horizon"),
    )

    store(MOM)
    forecast()
    changes = query("forecast_changes")
    assert set(changes["from_backtest"]) == {0}
    row, levels = changes.set_index("city").loc["成都"], 100 * MOM["成都"].div(100).cumprod()
    assert (row["previous_origin"], row["month"]) == ("2023-11", "2024-11")
    assert row["forecast_before"] == pytest.approx(levels["2023-11"] * (1 + before[12] / 100))
    assert row["forecast_now"] == pytest.approx(by_city("forecast")["成都"][11])
    assert row["surprise_pct"] == pytest.approx(100 * (MOM["成都"].iloc[-1] / (100 + before[1]) - 1))
    assert_allclose(changes["change_pct"], changes["surprise_pct"] + changes["outlook_pct"])

    published, expected = (
        group("group_history", "all").set_index("month")["mom"]["2023-12"],
        nation_before["mom"][1],
    )
    assert group("forecast_changes", "all")["surprise_pct"].item() == pytest.approx(
        100 * (published / expected - 1)
    )
    record = group("group_track_record", "all")
    assert record[["horizon", "forecasts", "mape"]].values.tolist() == [
        [1, 1, pytest.approx(100 * abs(expected / published - 1))]
    ]


def test_groups_follow_their_inputs(store, command):
    store(MOM.iloc[:-1], today="2023-12-20")
    forecast()
    store(MOM.iloc[-1:])
    forecast()
    command("withdraw", 2)
    assert set(query("group_forecasts")["origin"]) == {"2023-11"}
    assert query("group_history")["month"].max() == "2023-11"
    store(MOM.iloc[20:22] + 1, "--revise")
    assert query("group_forecasts")[["stale", "caveat"]].drop_duplicates().values.tolist() == [
        [1, "inputs changed"]
    ]
    assert "Run `fangjia forecast`" in command("show", "tier1")


def test_one_city_ahead_does_not_speak_for_the_nation(store):
    ragged = MOM.copy()
    ragged.iloc[-1, 1:] = np.nan
    store(ragged)
    forecast()
    assert group("group_forecasts", "all")[["origin", "series"]].drop_duplicates().values.tolist() == [
        ["2023-11", 5]
    ]


def test_a_run_for_some_cities_stores_only_the_groups_that_they_fill(store):
    store(MOM)
    forecast(regions=["北京", "上海"])
    assert set(query("group_forecasts")["group_name"]) == {"tier1"}


def test_a_mistyped_member_is_a_problem_and_marks_the_group(store, home):
    store(MOM)
    (home / "fangjia.toml").write_text('models = ["recommended"]\n[groups.loans]\n"北京" = 3\nchengdo = 1\n')
    (problem,) = forecast().problems
    assert problem.startswith("Group loans: No stored region is called chengdo")
    assert group("group_forecasts", "loans").iloc[0][["weight_share", "caveat"]].tolist() == [
        0.75,
        "members missing",
    ]


def test_a_failed_forecast_gives_no_outlook(store, monkeypatch):
    monkeypatch.setattr("models.methods.pooled.model.Pooled.forecast", lambda *_: 1 / 0)
    store(MOM)
    assert "recommended failed on 5 series" in forecast().summary
    assert [len(query(view)) for view in ("group_forecasts", "market_cycle", "forecast_changes")] == [0, 0, 0]


@pytest.mark.parametrize(("horizon", "changes", "chances"), [(1, 0, 0), (6, 9, 0), (36, 9, 9)])
def test_any_horizon_gives_what_it_can(store, monkeypatch, horizon, changes, chances):
    monkeypatch.setenv("FANGJIA_HORIZON", str(horizon))
    store(MOM)
    forecast()
    assert len(query("group_forecasts")) == 4 * horizon
    assert (len(query("forecast_changes")), query("market_cycle")["p_low_past"].count()) == (changes, chances)


def test_show_takes_groups(store, command):
    store(MOM)
    assert "needs two of its cities" in command("show", "全国", status=2)
    forecast()
    last = group("group_forecasts", "all").set_index("horizon").loc[12]
    printed = command("show", "全国")
    assert f"December on December: 2024 {last['change_pct']:+.2f}%" in printed
    assert "From its peak in" in printed
    assert "tier1 resale (nbs), 2 series" in command("show", "一线城市")
    assert [row["group_name"] for row in json.loads(command("show", "loans", "--format", "json"))] == [
        "loans"
    ] * 12


def test_a_scenario_reaches_past_the_stored_horizon_and_changes_nothing(store, command, home, tmp_path):
    store(MOM)
    forecast()
    stored = (home / "fangjia.db").read_bytes()
    printed = command(
        "scenario", "--change", "-20", "--months", 24, "--group", "loans", "--output", tmp_path / "s.csv"
    )
    assert (home / "fangjia.db").read_bytes() == stored
    rows = pd.read_csv(tmp_path / "s.csv")
    last = rows[rows["month"] == "2025-12"].set_index("city")["change_pct"]
    assert (len(rows), 0.75 * last["北京"] + 0.25 * last["成都"]) == (5 * 24, pytest.approx(-20))

    api = fangjia.scenario(query("prices"), change=-20, months=24, group={"北京": 3, "成都": 1})
    assert_allclose(api[["change_pct", "lo80", "hi95"]], rows[["change_pct", "lo80", "hi95"]], rtol=1e-7)
    levels = group("group_history", "loans").sort_values("month")["level"]
    assert api.attrs["record_change_pct"] == pytest.approx(100 * levels.pct_change(24).min())
    assert f"on record: {api.attrs['record_change_pct']:+.1f}%" in printed

    expected = group("group_forecasts", "all").set_index("horizon")["change_pct"][12]
    command("scenario", f"--change={expected}", "--output", tmp_path / "s.xlsx")
    same = pd.read_excel(tmp_path / "s.xlsx", engine="openpyxl").pivot(
        index="horizon", columns="city", values="forecast"
    )
    assert_allclose(same, by_city("forecast"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--change", "-100"], "from -90 to 300"),
        (["--change", "nan"], "from -90 to 300"),
        (["--change", "5", "--months", "37"], "1 to 36 months"),
        (["--change", "5", "--group", "tier3"], "choices are: all, loans, tier1, tier2"),
        (["--change", "5", "--market", "new"], "no market 'new'"),
        (["--change", "5", "--source", "cih"], "no source 'cih'"),
        (["--change", "5", "--output", "s.pdf"], ".csv or .xlsx"),
    ],
)
def test_a_scenario_that_cannot_be_says_why(store, command, options, message):
    store(MOM)
    assert message in command("scenario", *options, status=2)


def test_a_city_without_a_series_of_its_own_counts_once_through_its_districts():
    levels = MOM.div(100).cumprod().rename_axis("month").reset_index().melt("month", var_name="district")
    prices = levels.assign(city=levels["district"].where(levels["district"] == "北京", "成都"))
    last = fangjia.scenario(prices, change=-10, months=3).query("horizon == 3")
    assert last.groupby("city")["change_pct"].mean().mean() == pytest.approx(-10)


@needs_shared
def test_tier_history_is_within_a_tenth_of_a_point_of_the_bureaus():
    from benchmarks.outlook import official_index, tier_errors

    errors = list(tier_errors(*official_index()))
    assert len(errors) == 18
    assert max(errors) < 0.1
