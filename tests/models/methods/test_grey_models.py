import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pydantic import ValidationError

from models.methods.grey.curve import fit_error
from models.methods.grey.models import Fgm, Gm11, Mkfgm, Wmgm
from tests.models.grey_series import CHENGDU, CHENGDU_LATER, LIANZIYA, SHANGHAI, mape
from tests.models.series import forecast_prices, panel_of, walk

GREY = [Gm11(), Fgm(), Mkfgm(), Wmgm(), Wmgm(cut="deviation", window=24)]
PAPER = Mkfgm(order=-0.37, edges="-1.10,-0.275,0.55,1.375,2.20")


def explained(model, values):
    panel = panel_of(values, first="2017-04")
    return model.explain(panel, model.search(panel), 0)


def orders(model, panel):
    return model.parameters(panel, model.search(panel))[:, 0]


def cells(table):
    return table.filter(regex="^to ").to_numpy()


def test_chengdu_forecasts_with_the_papers_edges():
    forecasts = forecast_prices(PAPER, panel_of(CHENGDU), 2)[0]
    assert_allclose(forecasts, [13172.479, 13487.499], atol=1e-3, rtol=0)
    assert mape(forecasts, CHENGDU_LATER) == pytest.approx(1.818, abs=1e-3)


def test_chengdu_forecasts_with_equal_bands():
    forecasts = forecast_prices(Mkfgm(window=12, order=-0.37, states=4), panel_of(CHENGDU), 2)[0]
    assert_allclose(forecasts, [13172.479, 13487.499], rtol=5e-4)
    assert mape(forecasts, CHENGDU_LATER) == pytest.approx(1.838, abs=1e-3)


def test_chengdu_tables():
    tables = explained(PAPER, CHENGDU)
    matrices = [
        [[2 / 3, 0, 1 / 3, 0], [0, 0, 0, 1], [1 / 4, 0, 1 / 2, 1 / 4], [0, 0, 2 / 3, 1 / 3]],
        [[.5278, 0, .3889, .0833], [0, 0, .6667, .3333], [.2917, 0, .5, .2083], [.1667, 0, .5556, .2778]],
        [[.4491, 0, .4259, .125], [.1667, 0, .5556, .2778], [.3194, 0, .4861, .1944], [.25, 0, .5185, .2315]],
        [[.4059, 0, .446, .1481], [.25, 0, .5185, .2315], [.3345, 0, .4792, .1863], [.2963, 0, .4969, .2068]],
    ]  # fmt: skip
    sums = [[1.3966, 0, 1.8719, 0.7315], [1.2670, 0, 1.9321, 0.8009]]
    assert_allclose(tables["Parameters"].iloc[0], [-0.37, 0.9215976, 4017.1381, 1.041], atol=5e-4)
    assert_allclose(tables["Fit"]["error %"].agg(["min", "max"]), [-1.099, 2.169], atol=1e-3)
    assert tables["Fit"].state.tolist() == [2, 4, 3, 3, 4, 4, 3, 1, 1, 1, 3, 3]
    assert_allclose(cells(tables["Transition matrices"]), np.vstack(matrices), atol=1e-4)
    assert_allclose(cells(tables["Votes for 2018-04"]).sum(axis=0), sums[0], atol=1e-4)
    assert_allclose(cells(tables["State scores"])[:2], sums, atol=1e-4)
    assert_allclose(tables["Grey forecast"].curve[:2], [13299.264, 13617.316])
    assert_allclose(tables["Grey forecast"].forecast, forecast_prices(PAPER, panel_of(CHENGDU))[0])


def test_shanghai_tables():
    tables = explained(Wmgm(signed=False, edges="0,1.2,2.4,3.6,4.8,6"), SHANGHAI)
    assert round(tables["Parameters"]["fit MAPE %"][0], 4) == 2.8129
    assert_allclose(tables["Checks"].value, [0, 0.727, 0.368], atol=1e-3)
    assert tables["Checks"].verdict.tolist() == ["passed", "unqualified", "qualified"]
    assert tables["Fit"].state.tolist() == [1, 4, 2, 5, 3, 3, 2, 3]
    assert_allclose(tables["Votes for 2017-12"].weight, [0.2038, 0.0268, 0.2015, 0.2933, 0.2747], atol=1e-4)
    assert_allclose(cells(tables["State scores"])[0], [0, 0.3364, 0.5674, 0, 0.0962], atol=1e-4)
    assert tables["Markov property"].G[0] == pytest.approx(12.3333, abs=1e-4)
    assert tables["Markov property"].verdict[0] == "not shown"
    # The last fit was too low, and the winning band's midpoint is 3%.
    assert tables["Grey forecast"].corrected[0] == pytest.approx(8.6095 / 0.97, abs=1e-4)


def test_the_search_finds_lianziyas_published_order_though_its_level_ratios_fail():
    tables = explained(Fgm(rounds=60), LIANZIYA)
    assert tables["Parameters"].order[0] == pytest.approx(0.7060, abs=1e-4)
    assert tables["Checks"].verdict[0] == "failed"


def test_the_search_passes_over_chengdus_local_minima():
    assert orders(Fgm(), panel_of(CHENGDU))[0] == pytest.approx(1.040, abs=0.01)


def test_the_default_swarm_fits_about_as_well_as_a_fine_grid():
    panel = panel_of(*[walk(12, seed) for seed in range(50)])
    found = fit_error(panel.prices.T, orders(Fgm(), panel))
    finest = fit_error(panel.prices.T[..., None], np.linspace(-1, 2, 1501)[None]).min(axis=1)
    assert found.mean() < 1.02 * finest.mean()


def test_the_order_is_searched_at_the_origin():
    panel = panel_of(walk(30))
    from_december = Fgm().search(panel.until(panel.last_month - 6))
    forecasts = panel.prices[:, -1:] * np.exp(Fgm().forecast(panel, from_december, 12).changes)
    assert_array_equal(forecasts, forecast_prices(Fgm(order=orders(Fgm(), panel)[0]), panel))


def test_on_the_calendar_a_series_too_short_in_december_is_searched_at_the_origin():
    panel = panel_of(walk(30), walk(12, seed=1))
    found = Mkfgm(calendar=True).search(panel.until(panel.last_month - 6))
    assert np.isnan(found[:, 0]).tolist() == [False, True]
    on_calendar = panel.prices[:, -1:] * np.exp(Mkfgm().forecast(panel, found, 12).changes)
    assert_array_equal(on_calendar[0], forecast_prices(Mkfgm(order=found[0, 0]), panel)[0])
    assert_array_equal(on_calendar[1], forecast_prices(Mkfgm(), panel)[1])


@pytest.mark.parametrize(
    ("values", "level"),
    [([9403] * 12, 9403), ([100] * 12, 100), ([100, 101, 99, 99, 101], 100), ([5, 2, 1, 1, 2], 1.5)],
)
def test_a_flat_curve_forecasts_its_level(values, level):
    assert_allclose(forecast_prices(Gm11(limit=False), panel_of(values)), level)


@pytest.mark.parametrize("model", GREY)
def test_a_constant_stays_and_a_line_goes_on(model):
    forecasts = forecast_prices(model, panel_of([9403] * 12, 10_000 + 50 * np.arange(60)))
    assert_allclose(forecasts[0], 9403)
    assert_allclose(forecasts[1], 10_000 + 50 * np.arange(60, 72), rtol=0.02)
    assert np.isfinite(explained(model, [9403] * 12)["Checks"].value).all()


@pytest.mark.parametrize("model", GREY)
def test_batches_and_units_change_nothing(model):
    series = [walk(months, seed) for seed, months in enumerate([40, 40, 40, 12, 7, 4])]
    together = forecast_prices(model, panel_of(*series))
    assert_array_equal(together, [forecast_prices(model, panel_of(one))[0] for one in series])
    assert_allclose(forecast_prices(model, panel_of(*[1000 * one for one in series])), 1000 * together)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sampled_from(GREY), st.lists(st.floats(100, 100_000), min_size=4, max_size=14))
def test_forecasts_move_no_further_than_the_window_did(model, values):
    changes = np.log(forecast_prices(model, panel_of(values), 3) / values[-1])
    assert (np.abs(changes) <= np.ptp(np.log(values)) + 1e-9).all()


def test_without_the_limit_a_curve_below_zero_fails_alone():
    panel = panel_of(np.arange(120, 0, -10), CHENGDU)
    model = Fgm(order=0, limit=False)
    result = model.forecast(panel, model.search(panel), 12)
    assert list(result.failures) == [0]
    assert np.isnan(result.changes).all(axis=1).tolist() == [True, False]


@pytest.mark.parametrize("edges", ["1,2", "3,2,1", "-100,0,1", "0,nan,1"])
def test_unusable_edges_are_refused(edges):
    with pytest.raises(ValidationError, match="rising percentages"):
        Mkfgm(edges=edges)
