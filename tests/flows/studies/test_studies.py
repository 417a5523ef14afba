import logging

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import fangjia
from tests.flows.studies.conftest import QUICK, market_with_keywords
from tests.models.grey_series import CHENGDU, CHENGDU_LATER, SHANGHAI
from tests.shared_data import DATA, needs_shared

IN_CHENGDU = pd.Series([*CHENGDU, *CHENGDU_LATER], pd.date_range("2017-04", periods=14, freq="MS"))
IN_SHANGHAI = pd.Series(SHANGHAI, pd.date_range("2010", periods=8, freq="YE"))


def by_state(table):
    return table.filter(regex=r"^E\d").to_numpy()


def test_the_fractional_study_gives_the_papers_tables():
    tables = fangjia.study(IN_CHENGDU, "fractional-grey").tables
    assert_allclose(tables["order_minima"], [[-0.37, 1.041], [0.03, 1.105], [1.04, 1.017]], atol=1e-3)
    curves = [[1, -0.031576, 9029.5457], [-0.37, 0.9215976, 4017.1381]]
    assert_allclose(tables["parameters"][["order", "a", "b"]], curves, atol=1e-4)
    assert_allclose(tables["bands"]["up to %"], [-0.275, 0.55, 1.375, 2.2])
    assert "".join(tables["states"].state).replace("E", "") == "243344311133"
    assert_allclose(by_state(tables["transition_matrices"])[-1], [0.2963, 0, 0.4969, 0.2068], atol=1e-4)
    assert_allclose(tables["corrected_forecasts"].forecast, [13172.479, 13487.499], atol=1e-3, rtol=0)
    mape = tables["mape"].set_index("model")
    assert_allclose(mape[:2], [[1.161, 4.073, 1.577], [1.041, 2.798, 1.292]], atol=1e-3)
    assert_allclose(mape.loc["MKFGM(1,1)"][:2], [0.224, 1.818], atol=1e-3)


def test_the_weighted_study_gives_the_papers_figures_on_annual_values():
    study = fangjia.study(IN_SHANGHAI, "weighted-markov")
    tables = study.tables
    assert_allclose(tables["parameters"].iloc[1, 2:].astype(float), [-0.0143, 7.6123, 2.8129], atol=5e-5)
    assert_allclose(tables["bands"]["up to %"], [1.2, 2.4, 3.6, 4.8, 6])
    assert_allclose(tables["lag_weights"].weight, [0.2038, 0.0268, 0.2015, 0.2933, 0.2747], atol=1e-4)
    assert_allclose(by_state(tables["state_scores"])[0], [0, 0.3364, 0.5674, 0, 0.0962], atol=1e-4)
    assert tables["outlook"].month.tolist() == ["2018", "2019", "2020"]
    assert "Recommended gave no forecast from 5 of the origins: it needs monthly prices." in study.parts
    assert "1 to 3 years ahead" in study.conclusion
    assert "too few origins" in study.conclusion


def test_quarters_are_studied_as_quarters():
    prices = pd.Series(CHENGDU, pd.date_range("2020", periods=12, freq="QE"))
    tables = fangjia.study(prices, "fractional-grey", origins="2022Q1..2022Q3").tables
    assert tables["corrected_forecasts"].month.tolist() == ["2022Q3", "2022Q4"]
    assert set(tables["rolling_forecasts"].origin) == {"2022Q1", "2022Q2", "2022Q3"}


@pytest.mark.parametrize("method", ["fractional-grey", "keywords"])
def test_held_out_prices_change_nothing_in_sample(method, quick_study):
    prices, keywords = market_with_keywords()
    prices.iloc[-3:] *= 1.1
    keywords.iloc[-3:] *= 2
    changed = fangjia.study(prices, method, keywords, holdout=3, origins="2019-11", settings=QUICK[method])
    in_sample = [part.name for part in changed.parts if hasattr(part, "frame") and part.sample == "in sample"]
    assert len(in_sample) > 5
    for name in in_sample:
        assert_frame_equal(changed.tables[name], quick_study(method).tables[name])


def test_the_closing_scores_are_the_backtests(quick_study):
    prices, keywords = market_with_keywords()
    models, options = ["paper-mkfgm", "recommended"], {"horizon": 2, "origins": "2019-06..2019-11"}
    expected = fangjia.backtest(prices, keywords, models=models, **options).scores.set_index("model")
    tables, names = quick_study("fractional-grey").tables, ["MKFGM(1,1)", "recommended"]
    assert_allclose(tables["rolling_scores"].set_index("model").error[names], expected.error[models])
    tests = tables["diebold_mariano"].query("`up to horizon` == 2").set_index("model")
    assert_allclose(tests["p against no change"][names], expected.p_value[models])
    assert tests["p against recommended"][names].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("changes", "claim"),
    [
        (0.01 + 0.0005 * np.sin(np.arange(50)), "so it can be claimed to beat no change"),
        (0.03 * np.sin(np.arange(50) / 2), "so it forecasts this series worse than no change"),
        (np.zeros(50), "nothing can be claimed"),
    ],
)
def test_the_conclusion_follows_the_test(changes, claim):
    prices = pd.Series(1e4 * np.exp(changes.cumsum()), pd.date_range("2015", periods=50, freq="MS"))
    assert claim in fangjia.study(prices, "weighted-markov", horizon=1).conclusion


def test_the_keywords_study_keeps_what_correlates_and_follows_each_tuner(quick_study):
    tables = quick_study("keywords").tables
    assert tables["correlations"].query("verdict == 'used'").signal.tolist() == ["买房"]
    best = tables["best_fitness"].set_index("round").ffill()
    assert_allclose(best.iloc[-1], tables["tuners"]["MSE on folds"][:5])
    assert len(tables["mean_fitness"].T.drop_duplicates()) == 6
    prices, _ = market_with_keywords()
    assert_allclose(tables["held_out"][["actual", "naive"]].T, [prices[-3:], prices[-4:-1]])


def test_the_indicators_study_scores_all_the_papers_models(quick_study):
    tables = quick_study("indicators").tables
    assert len(set(tables["kernels"]["MSE on folds"])) == 8
    assert tables["held_out_accuracy"].model[8:].tolist() == ["BP", "BP-Adaboost", "ARIMA", "naive"]
    assert tables["rolling_scores"].error.count() == 13


def test_the_lstm_study_takes_the_season_out(quick_study):
    tables = quick_study("lstm").tables
    planted = np.exp(0.02 * np.sin(np.arange(57) * np.pi / 6))
    assert_allclose(tables["adjusted"].factor, planted, atol=0.01)
    assert tables["swarm"]["round"].tolist() == [0, 1]
    assert tables["held_out_accuracy"].rmse.count() == 3


def test_a_study_says_when_no_keyword_passed_and_shows_progress(caplog):
    prices, keywords = market_with_keywords()
    prices.iloc[[20, -2]] = np.nan
    with caplog.at_level(logging.DEBUG, "fangjia"):
        study = fangjia.study(
            prices, "keywords", keywords[["租房"]], origins="2019-10", settings=QUICK["keywords"]
        )
    assert "None of the 1 passed the screen, so the models learn from the lagged prices alone." in study.parts
    assert study.tables["held_out_accuracy"].mae.count() == 7
    assert [record.done for record in caplog.records if record.message == "Searching"] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("prices", "method", "options", "message"),
    [
        (IN_CHENGDU, "grey", {}, "Choose from fractional-grey"),
        (IN_CHENGDU, "fractional-grey", {"language": "fr"}, "Choose from en, zh"),
        (IN_CHENGDU, "fractional-grey", {"holdout": 11}, "leaves 3 of the 14"),
        (IN_CHENGDU, "fractional-grey", {"horizon": 0}, "horizon must be"),
        (IN_CHENGDU, "lstm", {"holdout": 0}, "holdout of at least 1"),
        (IN_SHANGHAI, "keywords", {}, "needs monthly prices"),
        (market_with_keywords()[0], "keywords", {}, "--signals"),
    ],
)
def test_what_cannot_be_studied_is_refused_with_the_cause(prices, method, options, message):
    with pytest.raises(fangjia.InputError, match=message):
        fangjia.study(prices, method, **options)


@needs_shared
def test_guangzhous_index_beside_its_keywords(tmp_path):
    changes = pd.read_csv(DATA / "prices/nbs70.csv").query("city == '广州' and market == 'resale'")
    rows = pd.read_csv(DATA / "signals/search_guangzhou.csv")
    sheet = rows.assign(month=rows.date.str[:7]).pivot(index="month", columns="keyword", values="value")
    sheet["价格指数"] = 100 * (changes.set_index("month").mom / 100).cumprod()
    sheet.dropna().to_csv(tmp_path / "广州.csv")
    data = fangjia.read(tmp_path / "广州.csv", price="价格指数", city="广州")
    tables = fangjia.study(data.prices, "keywords", data.signals, origins="2023-11").tables
    assert len(tables["correlations"]) == 29
    assert tables["held_out"].month.iloc[[0, -1]].tolist() == ["2023-01", "2023-12"]
    errors = tables["held_out_accuracy"].set_index("model").mape
    assert errors["SSA-SVR"] < errors["naive"]
    assert len(tables["best_fitness"].T.drop_duplicates()) == 6
