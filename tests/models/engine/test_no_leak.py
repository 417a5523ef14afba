"""Nothing after an origin reaches any model's forecasts or intervals."""

from dataclasses import replace

import numpy as np
from pandas.testing import assert_frame_equal

from models.engine.backend import Backend
from models.engine.backtest import backtest
from tests.models.engine import test_contract as contract
from tests.models.panels import cycles
from tests.models.signal_panels import planted, with_signals

SEEN = 43

# The fixture that runs a test for every registered model.
name = contract.name


def whole():
    """Cleaning has something to decide at the origin: a jump in it, and a gap just before it."""
    panel = cycles(4, 56)
    panel.prices[0, SEEN - 1 :] *= 1.4
    panel.prices[1, SEEN - 3 : SEEN - 1] = np.nan
    panel.prices[3, :SEEN] = np.nan
    noise = np.random.default_rng(0).standard_normal((2, 56))
    unpublished = np.where(np.arange(56) < SEEN, np.nan, noise[1])
    return with_signals(panel, [planted(panel.prices[2], 2, 0.95, noise[0]), unpublished])


def test_changing_or_removing_what_follows_an_origin_changes_nothing(name):
    panel = whole()
    origin = panel.first_month + SEEN - 1
    changed = whole()
    # The jump turns out to be a spike, a series ends, and the signals go wild.
    changed.prices[0, SEEN:] /= 1.4
    changed.prices[1, SEEN:] = np.nan
    changed.prices[2:, SEEN:] *= 20
    changed.signals.values[:, SEEN:] *= -1000
    removed = with_signals(
        replace(panel.take(slice(3)), prices=panel.prices[:3, :SEEN]), panel.signals.values[0, :SEEN]
    )
    first, *others = (
        backtest(version, [origin], {name: contract.model_of(name)}, 12, Backend()).forecasts
        for version in (panel, changed, removed)
    )
    assert set(first.series) == {0, 1, 2}
    for other in others:
        assert_frame_equal(other, first, check_exact=True)
