import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA

from models.methods.arima import Arima, fit_arma
from tests.models.series import forecast_prices, panel_of, seasonal_prices, walk

CHANGES = lfilter([1], [1, -0.7], np.random.default_rng(0).normal(0, 0.01, 119))
PRICES = 100 * np.exp(np.r_[0, CHANGES].cumsum())


@pytest.mark.parametrize(("p", "q"), [(0, 0), (1, 0), (1, 1)])
def test_a_fit_agrees_with_statsmodels_plain_arima(p, q):
    plain = ARIMA(100 * CHANGES, order=(p, 0, q), trend="n").fit()
    ours = fit_arma(100 * CHANGES, (p, q, 0))
    assert ours.aicc == pytest.approx(plain.aicc, abs=0.01)
    assert_allclose(ours.changes(6), plain.forecast(6), atol=0.01)


def test_the_search_finds_the_order_and_the_drift():
    found = Arima().search(panel_of(PRICES, walk(120, noise=0.002), walk(12)))
    assert found[0].tolist() == [1, 0, 0]
    assert found[1, 2] == 1
    assert np.isnan(found[2]).all()


def test_given_terms_are_kept():
    assert Arima(p=0, q=2, drift=True).search(panel_of(PRICES)).tolist() == [[0, 2, 1]]


def test_a_constant_stays_and_steady_growth_goes_on():
    months = np.arange(72)
    series = np.array([np.full(72, 9403), 10_000 + 50 * months, 100 * 1.01**months])
    assert_allclose(forecast_prices(Arima(), panel_of(*series[:, :60])), series[:, 60:], rtol=0.01)


def test_a_series_too_short_for_the_order_fails_alone():
    model, panel = Arima(p=6), panel_of(walk(8), PRICES)
    result = model.forecast(panel, model.search(panel), 3)
    assert result.failures == {0: "8 months are too few for ARIMA(6,1,0)"}
    assert np.isfinite(result.changes).all(axis=1).tolist() == [False, True]


def test_explain_gives_coefficients_and_seasonal_factors():
    panel = panel_of(PRICES, seasonal_prices(120))
    found = Arima().search(panel)
    assert Arima().explain(panel, found, 0)["ARIMA"]["ar.L1"][0] == pytest.approx(0.7, abs=0.1)
    factors = Arima().explain(panel, found, 1)["Seasonal factors"].set_index("month").factor
    assert factors.idxmax() == "2019-04"


def test_an_order_that_no_longer_fits_is_searched_again():
    line = 10_000 + 50 * np.arange(72)
    changes = Arima().forecast(panel_of(line[:60]), np.array([[3.0, 0, 0]]), 12).changes
    assert_allclose(line[59] * np.exp(changes[0]), line[60:], rtol=0.01)
