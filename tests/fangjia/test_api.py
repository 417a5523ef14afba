"""The Python API, as a notebook calls it."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fangjia
from tests.flows.commands import fangjia as installed_command

NUMBERS = ["origin_value", "forecast", "lo80", "hi80", "lo95", "hi95", "p_fall", "p_fall_10", "p_fall_20"]
MONTHS = pd.period_range("2019-01", periods=60, freq="M")
VALUES = 9000 * np.random.default_rng(0).normal(1.003, 0.006, 60).cumprod()
SERIES = pd.Series(VALUES, MONTHS.to_timestamp(), name="成都")
TIDY = pd.DataFrame({"city": "成都", "month": MONTHS.astype(str), "value": VALUES})


def python(script, folder):
    return subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True)


def index_file(folder, missing=()):
    changes = np.random.default_rng(1).normal(100.3, 0.4, (2, 60)).round(1)
    rows = [
        pd.DataFrame({"city": city, "month": MONTHS, "mom": mom}).drop(list(missing))
        for city, mom in zip(["成都", "重庆"], changes, strict=True)
    ]
    pd.concat(rows).to_csv(folder / "index.csv", index=False)
    return folder / "index.csv"


def test_it_gives_the_numbers_that_the_command_stores(price_file, tmp_path, command):
    official = index_file(tmp_path, missing=[30])
    command("import", price_file)
    command("import", official, "--source", "nbs")
    installed_command("forecast", "--model", "recommended")
    for source, arguments in {"file": (price_file, None, official), "nbs": (official,)}.items():
        sql = "SELECT * FROM latest_forecasts WHERE source = :source ORDER BY city, horizon"
        stored, made = fangjia.query(sql, {"source": source}), fangjia.forecast(*arguments)
        assert_allclose(made[[*NUMBERS, "mom", "yoy"]], stored[[*NUMBERS, "mom", "yoy"]], rtol=1e-9)
        words = ["city", "origin", "month", "stale", "caveat", "unit"]
        assert made[words].to_numpy().tolist() == stored[words].to_numpy().tolist()
    prices = fangjia.query("prices")
    assert set(prices) <= set(fangjia.read(official).prices)
    again = fangjia.forecast(prices[prices["source"] == "nbs"])
    assert_allclose(again[NUMBERS], made[NUMBERS], rtol=1e-9)


def test_it_gives_the_numbers_of_the_backtest_command(price_file, tmp_path, command):
    printed = command(
        "backtest", price_file, "--origins", "2021-06,2022-06", "--output", tmp_path / "out.csv"
    )
    written = pd.read_csv(tmp_path / "out.csv")
    result = fangjia.backtest(fangjia.read(price_file).prices, origins=["2021-06", pd.Period("2022-06")])
    assert_allclose(
        written[[*NUMBERS, "actual", "horizon"]], result.forecasts[[*NUMBERS, "actual", "horizon"]]
    )
    assert set(written["city"]) == {"成都市", "Beijing", "上海", "广州"}
    assert f"{result.scores['error'].iloc[0]:.4f}" in printed
    assert result.by_origin.groupby("origin")["forecasts"].max().to_dict() == {"2021-06": 48, "2022-06": 24}


def test_a_forecast_is_the_newest_origin_of_a_backtest():
    past = fangjia.backtest(TIDY, models="recommended", origins="2022-12").forecasts
    assert_allclose(fangjia.forecast(TIDY.head(48))[NUMBERS], past[NUMBERS], rtol=1e-12)


@pytest.mark.parametrize(
    "prices",
    [
        SERIES,
        SERIES.to_period("M"),
        SERIES.to_frame(),
        SERIES.iloc[::-1].tz_localize("Asia/Shanghai"),
        TIDY.set_index("month"),
        TIDY.rename(columns={"value": "price", "month": "date"}),
        pd.DataFrame({"unique_id": "成都", "ds": MONTHS.to_timestamp(how="end").normalize(), "y": VALUES}),
        pd.concat(
            [TIDY, pd.DataFrame({"city": "成都", "month": ["2024-01"], "value": 1.0, "provisional": 1})]
        ),
    ],
)
def test_every_shape_of_prices_gives_the_same_forecast(prices):
    expected = fangjia.forecast(TIDY, models="damped")
    pd.testing.assert_frame_equal(fangjia.forecast(prices, models="damped")[list(expected)], expected)


def test_nixtlas_frames_get_nixtlas_keys_back():
    prices = pd.DataFrame(
        {"unique_id": 7, "ds": pd.date_range("2019-01", periods=60, freq="ME"), "y": VALUES}
    )
    first = fangjia.forecast(prices, models="naive").iloc[0]
    assert (first["unique_id"], first["ds"]) == (7, pd.Timestamp("2024-01-31"))


def test_sources_and_units_do_not_learn_from_each_other():
    other = TIDY.assign(source="other", city="Ohio", value=VALUES[::-1])
    together = fangjia.forecast(pd.concat([TIDY, other]))
    assert_allclose(together[together["city"] == "成都"][NUMBERS], fangjia.forecast(TIDY)[NUMBERS])


@pytest.mark.parametrize(
    ("periods", "origin", "following"),
    [
        (range(2011, 2023), 2020, ["2021", "2022", "2023"]),
        (pd.date_range("2011", periods=12, freq="YS"), "2020", ["2021", "2022", "2023"]),
        (pd.period_range("2020Q1", periods=12, freq="Q"), "2022Q2", ["2022Q3", "2022Q4", "2023Q1", "2023Q2"]),
    ],
)
def test_years_and_quarters_go_to_the_models_that_can_take_them(periods, origin, following):
    prices = pd.DataFrame({"month": periods, "value": 5000 * 1.1 ** np.arange(12)})
    result = fangjia.backtest(prices, models=["naive", "gm11", "recommended"], origins=origin)
    grey = result.forecasts[result.forecasts["model"] == "gm11"]
    assert grey["month"].tolist() == following
    assert_allclose(grey["forecast"].iloc[:2], prices["value"].iloc[10:], rtol=0.01)
    assert result.scores["model"].tolist() == ["gm11", "naive"]
    assert result.outcomes[["model", "status"]].to_numpy().tolist() == [["recommended", "skipped"]]
    with pytest.raises(fangjia.ModelError, match="month"):
        fangjia.forecast(prices)


def test_the_command_backtests_an_annual_file(tmp_path, command):
    years = "".join(f"{2012 + step},{5000 * 1.1**step:.0f}\n" for step in range(11))
    (tmp_path / "years.csv").write_text(f"年份,房价\n{years}")
    command(
        "backtest",
        tmp_path / "years.csv",
        "--origins",
        "2021",
        "--model",
        "gm11",
        "--output",
        tmp_path / "o.csv",
    )
    assert pd.read_csv(tmp_path / "o.csv")["month"].tolist() == [2022, 2023, 2024]


def test_an_empty_board_says_why(price_file, command):
    assert "No price is known after the origins" in command("backtest", price_file, "--origins", "2022-12")


def test_a_series_that_is_left_out_is_told_of():
    with pytest.warns(UserWarning, match="gm11 skipped 1 time.*too short"):
        made = fangjia.forecast(pd.concat([TIDY, TIDY.tail(2).assign(city="重庆")]), models="gm11,naive")
    assert made.groupby("city")["caveat"].first().to_dict() == {
        "成都": "ended",
        "重庆": "ended, short history",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"prices": TIDY.drop(columns="value")}, "no column value or y or price"),
        ({"prices": pd.Series(VALUES)}, "no column month"),
        ({"prices": list(VALUES)}, "not list"),
        ({"prices": TIDY.assign(month="01/02/2020")}, "no date or period"),
        ({"prices": TIDY.assign(value="dear")}, "must be numbers"),
        ({"prices": TIDY.assign(value=-0.3)}, "below zero"),
        ({"prices": TIDY.head(0)}, "no price"),
        (
            {"prices": pd.concat([TIDY, TIDY.tail(1).assign(city="成都市")])},
            "several values for 成都 in 2023-12",
        ),
        ({"prices": "nowhere.csv"}, "nowhere.csv"),
        ({"prices": TIDY, "signals": TIDY.assign(kind="keyword")}, "search or indicator"),
        ({"prices": TIDY, "origins": "2031-01"}, "within the prices' dates, 2019-01..2023-12"),
        ({"prices": TIDY, "origins": "June"}, "Origins are periods"),
        ({"prices": TIDY, "models": "svm"}, "no model 'svm'"),
        ({"prices": TIDY, "horizon": 37}, "1 to 36"),
    ],
)
def test_bad_input_raises_an_error_that_names_the_cause(arguments, message):
    with pytest.raises((fangjia.InputError, fangjia.ModelError), match=message):
        fangjia.backtest(**arguments)


def leading_signals(folder):
    random = np.random.default_rng(2)
    demand = random.normal(0, 1, 62)
    prices = TIDY.assign(value=9000 * np.exp(0.01 * demand[:-2].cumsum()))
    signals = pd.DataFrame({"买房": 500 + 50 * demand[2:], "装修": random.normal(500, 50, 60)}, MONTHS)
    signals = signals.rename_axis("month").reset_index().melt("month", var_name="name").assign(kind="search")
    prices.rename(columns={"value": "price"}).to_csv(folder / "p.csv", index=False)
    signals.assign(region="全国").to_csv(folder / "s.csv", index=False)
    return prices, signals


def test_the_screen_keeps_the_signal_that_leads(tmp_path, command, home):
    table = fangjia.screen(*leading_signals(tmp_path)).set_index("name")
    assert table["kept"].to_dict() == {"买房": 1, "装修": 0}
    assert table.loc["买房", "lag"] == 2
    printed = command("screen", tmp_path / "p.csv", "--signals", tmp_path / "s.csv")
    assert f"{table.loc['买房', 'change_correlation']:.4f}" in printed
    assert not home.exists()
    with pytest.raises(fangjia.InputError, match="nothing to screen"):
        fangjia.screen(TIDY)


def test_explain_wants_one_series(price_file):
    with pytest.raises(fangjia.InputError, match="4 series match"):
        fangjia.explain(price_file)
    parts = fangjia.explain(price_file, model="mkfgm", region="beijing")
    alone = fangjia.explain(fangjia.read(price_file).prices.query("city == '北京'"), model="mkfgm")
    assert len(parts) > 1
    assert all(table.equals(alone[title]) for title, table in parts.items())


def test_a_fan_chart_joins_the_history_to_the_forecast_and_keeps_names_as_text():
    prices = pd.concat([TIDY, TIDY.assign(city="<a href='x'>here</a>", value=VALUES / 2)])
    forecasts = fangjia.forecast(prices, models=["damped", "naive"])
    lines = {trace.name: trace for trace in fangjia.plot(forecasts, prices, region="chengdu").data}
    ours = forecasts.query("city == '成都' and model == 'damped'")
    assert_allclose(lines["Published"].y, VALUES)
    assert_allclose(lines["damped"].y, [VALUES[-1], *ours["forecast"]])
    assert_allclose(lines["80% interval"].y[1:], ours["hi80"])
    assert (
        fangjia.plot(forecasts).layout.title.text
        == "&lt;a href='x'&gt;here&lt;/a&gt; (the first of 2 series)"
    )


def test_a_backtest_is_plotted_by_horizon():
    result = fangjia.backtest(TIDY, models="naive", origins="2022-12", horizon=3)
    (line,) = fangjia.plot(result).data
    assert_allclose(line.y, 100 * np.abs(np.log(VALUES[48:51] / VALUES[47])))


def test_a_query_cannot_write_or_make_a_home(price_file, command, home):
    with pytest.raises(fangjia.InputError, match="no database"):
        fangjia.query("prices")
    assert not home.exists()
    command("import", price_file)
    with pytest.raises(fangjia.InputError, match="readonly"):
        fangjia.query("DELETE FROM observations")
    assert len(fangjia.query("prices")) == 240


def test_the_example_runs_without_prefect_a_home_or_a_trace(tmp_path, home):
    example = Path(__file__).parents[2] / "examples" / "notebook.py"
    done = python(
        f"""
import gc, logging, os, runpy, sys
state = lambda: (dict(os.environ), os.getcwd(), gc.get_threshold(), list(logging.root.handlers))
before = state()
import fangjia
assert "pandas" not in sys.modules
runpy.run_path({str(example)!r})
assert state() == before and "prefect" not in sys.modules and "sqlalchemy" not in sys.modules
""",
        tmp_path,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "vs_naive" in done.stdout
    assert (tmp_path / "forecast.html").exists()
    assert not home.exists()


def test_a_users_own_models_file_is_named(tmp_path):
    (tmp_path / "models.py").write_text("raise SystemExit('the wrong module was imported')")
    assert f"{tmp_path / 'models.py'} hides" in python("import fangjia; fangjia.forecast", tmp_path).stderr
