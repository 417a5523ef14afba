from math import nan

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storage.figures import chain as matrices


def chain(months, mom, yoy):
    """The month, level and first month of its chain, for each month of one series that has a level."""
    changes = np.full((2, 1, max(months) + 1), nan)
    changes[:, 0, months] = mom, yoy
    [levels], [starts] = matrices.chain(*changes)
    return [(month, levels[month], starts[month]) for month in np.flatnonzero(np.isfinite(levels))]


def test_levels_start_from_100_in_the_month_before():
    assert list(chain([5, 6], [110, 50], [nan, nan])) == [(5, 110, 5), (6, 55, 5)]


def test_a_gap_with_no_yearly_figure_starts_a_new_chain():
    assert list(chain([5, 7, 8], [110, 120, 50], [nan] * 3)) == [(5, 110, 5), (7, 120, 7), (8, 60, 7)]


def test_yearly_figures_alone_give_no_level():
    assert list(chain([5, 17], [nan, nan], [103, 104])) == []


@settings(derandomize=True, max_examples=50)
@given(st.integers(0, 1000), st.integers(13, 30), st.integers(1, 11))
def test_a_gap_is_bridged_from_the_yearly_figure(seed, start, length):
    true = 100 * np.cumprod([1, *np.random.default_rng(seed).uniform(0.97, 1.04, 50)])
    months = [month for month in range(1, 51) if not start <= month < start + length]
    mom = [100 * true[month] / true[month - 1] for month in months]
    yoy = [100 * true[month] / true[month - 12] if month >= 12 else nan for month in months]
    assert list(chain(months, mom, yoy)) == [(month, pytest.approx(true[month]), 1) for month in months]
