import numpy as np
import pytest

from tests.flows.homes import Home, monthly, wandering

CHENGDU = "SELECT forecast FROM latest_forecasts WHERE city = '成都' ORDER BY horizon"


def prices(*cities, last="2024-05", **shape):
    return {city: monthly(last, wandering(seed, **shape)) for seed, city in enumerate(cities)}


def members(home):
    return sorted(sorted(stored.panel.city.tolist()) for stored in home.panels())


def test_an_unrelated_file_leaves_a_forecast_as_it_was():
    home = Home()
    home.import_("chengdu.csv", prices("成都", drift=-0.004))
    home.forecast(["naive"])
    alone = home.column(CHENGDU)
    home.import_("boom.csv", prices(*["北京", "上海", "广州", "深圳", "杭州", "南京"], drift=0.015))
    home.forecast(["naive"])
    assert home.column(CHENGDU) == alone


def test_files_that_share_a_series_make_one_panel_until_the_link_is_withdrawn():
    home = Home()
    home.import_("a.csv", prices("北京", "成都", last="2024-04"))
    home.import_("b.csv", prices("上海", "广州", last="2024-04"))
    home.import_("may.csv", {"成都": {"2024-05": 9000.0}})
    assert members(home) == [["上海", "广州"], ["北京", "成都"]]
    home.import_("more.csv", {"北京": {"2024-05": 9000.0}, "上海": {"2024-05": 9000.0}})
    assert members(home) == [["上海", "北京", "广州", "成都"]]
    home.withdraw(4)
    assert members(home) == [["上海", "广州"], ["北京", "成都"]]


def test_a_publishers_files_make_one_panel_for_each_unit():
    home = Home()
    home.import_("a.csv", prices("北京"), source="agent")
    home.import_("b.csv", prices("成都"), source="agent")
    home.import_("c.csv", prices("Chicago"), source="agent", unit="USD")
    assert members(home) == [["Chicago"], ["北京", "成都"]]
    assert [stored.name for stored in home.panels()] == ["agent (USD)", "agent (yuan/m²)"]


def test_a_series_has_not_ended_because_another_file_goes_on():
    home = Home("2024-06-20")
    home.import_("a.csv", prices("成都", last="2024-03"))
    home.import_("b.csv", prices("北京", "上海", "广州", last="2024-05"))
    home.today = "2024-07-20"
    home.import_("c.csv", {city: {"2024-06": 9000.0} for city in ("北京", "上海", "广州")})
    assert home.query("SELECT * FROM data_warnings WHERE problem = 'stale'") == []


def test_a_provinces_signal_is_loaded_for_its_cities():
    home = Home()
    home.collect(prices("广州"))
    for region in ("广东", "四川"):
        home.collect_signal(monthly("2024-05", range(30)), region)
    [stored] = home.panels()
    assert stored.panel.signals.region.tolist() == ["广东"]
    assert (stored.panel.provinces, stored.panel.tiers) == ({"广州": "广东"}, {"广州": 1})


def test_simulated_and_real_figures_never_meet():
    home = Home()
    home.collect({"成都": monthly("2024-05", [100.1] * 30)}, "nbs", "mom")
    for source in ("site", "simulated"):
        home.collect(prices("成都"), source)
        home.collect_signal(monthly("2024-05", range(30)), name=f"{source} rate", source=source)
    [real], [simulated] = home.panels("site"), home.panels("simulated")
    assert real.panel.signals.name.tolist() == ["site rate"]
    assert simulated.panel.signals.name.tolist() == ["simulated rate"]
    assert (real.panel.official.city.tolist(), simulated.panel.official) == (["成都"], None)


def test_only_chinese_cities_of_other_sources_get_the_official_index():
    home = Home()
    home.collect({"成都": monthly("2024-05", [100.1] * 30)}, "nbs", "mom")
    home.collect(prices("Chicago"))
    assert [stored.panel.official for stored in home.panels()] == [None, None]


def test_models_see_every_known_change_across_a_gap():
    home = Home()
    changes = monthly("2024-05", 100 + np.random.default_rng(0).normal(0, 0.5, 40).round(1))
    del changes["2023-11"]
    home.import_("index.csv", {"成都": changes}, measure="mom")
    [levels] = home.panels()[0].panel.prices
    assert len(levels) == 40
    assert np.isnan(levels[-7])
    bridged = np.where(np.isnan(levels), np.sqrt(levels[-8] * levels[-6]), levels)
    assert np.delete(100 * bridged[1:] / bridged[:-1], -7) == pytest.approx(list(changes.values())[1:])
    assert home.query("SELECT month, problem FROM data_warnings") == [("2023-11", "gap")]

    home.forecast()
    newest = home.column("SELECT value FROM prices WHERE month = '2024-05'")
    assert home.column("SELECT DISTINCT origin_value FROM latest_forecasts") == pytest.approx(newest)
    assert home.column("SELECT forecast FROM latest_forecasts WHERE horizon = 1") == pytest.approx(newest)
    assert home.column("SELECT origins FROM model_scores WHERE horizon = 1") == [22]
