"""A pooled leading-indicator regression: what the screened signals add to a series' own momentum.

Each keyword or indicator has one set of coefficients for the whole panel, at each horizon.
"""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from models.arrays import newest, shifted
from models.model import LEARNING_HORIZON, Forecast
from models.panel import Floats, Ints, Panel
from models.preprocessing.correlation import standardised
from models.preprocessing.hypotheses import (
    CHANGE,
    FEWEST_MONTHS,
    YEARLY_CHANGE,
    hypothesis_numbers,
    in_all_forms,
)
from models.preprocessing.screening import Screened, Selection, screen

# The strongest hypotheses used for each series.
MOST_SIGNALS = 3
# Signals are winsorised at this many standard deviations.
WINSOR_LIMIT = 4
# In months of the whole panel. It grows with the square root of the horizon, since outcomes overlap.
RIDGE_PENALTY = 2
# The share of a month's weight that survives another month.
SAMPLE_DECAY = 0.98


class Leads(Screened):
    """Its changes are an adjustment to another forecast: zero where no signal passes the screen."""

    pools: ClassVar[bool] = True
    stride: ClassVar[int] = 1

    def forecast(self, history: Panel, hyperparameters: Floats, horizon: int) -> Forecast:
        adjustments = np.zeros((len(history), LEARNING_HORIZON))
        selection = screen(history, self)
        months = min(self.screen_months, history.prices.shape[1])
        logs = np.log(newest(history.prices, months))
        for rows, signals in _groups(history, selection):
            forms = in_all_forms(history.signals.values[signals.ravel()], months)
            forms = standardised(forms).clip(-WINSOR_LIMIT, WINSOR_LIMIT).reshape(*signals.shape, -1, months)
            first = rows[0], signals[0]
            adjustments[rows] = _effects(logs[rows], forms, selection.form[first], selection.lag[first])
        # Past a year the signals add nothing more.
        return Forecast(adjustments[:, np.minimum(np.arange(horizon), LEARNING_HORIZON - 1)])


def _groups(history: Panel, selection: Selection) -> Iterator[tuple[Ints, Ints]]:
    """The series that use the same hypotheses in the same way, and their signals: series by hypothesis."""
    signals = selection.strongest(MOST_SIGNALS)
    chosen = np.arange(len(history))[:, None], signals
    kept = selection.kept[chosen]
    uses = np.dstack([hypothesis_numbers(history)[signals], selection.form[chosen], selection.lag[chosen]])
    uses[~kept] = -1
    _, group = np.unique(uses.reshape(len(history), -1), axis=0, return_inverse=True)
    for number in np.unique(group[kept.any(axis=1)]):
        rows = np.flatnonzero(group == number)
        yield rows, signals[rows][:, kept[rows[0]]]


def _effects(logs: Floats, forms: Floats, best_forms: Ints, lags: Ints) -> Floats:
    """Series by horizon. `forms` is series by signal by form by month."""
    changes = logs - shifted(logs, 1)
    latest = [forms[:, signal, form] for signal in range(len(lags)) for form in (CHANGE, YEARLY_CHANGE)]
    pending = np.zeros((len(lags), *logs.shape))
    effects = np.zeros((len(logs), LEARNING_HORIZON))
    for ahead in range(1, LEARNING_HORIZON + 1):
        # The figures already out whose effect falls due within so many months.
        for signal in np.flatnonzero(lags >= ahead):
            pending[signal] += shifted(forms[:, signal, best_forms[signal]], lags[signal] - ahead)
        outcome = shifted(logs, -ahead) - logs
        # The same months a year before, so that a seasonal signal gets no credit for the season.
        controls = [np.ones_like(logs), changes, shifted(outcome, 12)]
        inputs = [*pending / np.sqrt(np.minimum(lags, ahead))[:, None, None], *latest]
        known = np.isfinite(outcome + changes + pending.sum(axis=0))
        if known.any(axis=0).sum() >= FEWEST_MONTHS // 2:
            effects[:, ahead - 1] = added_by(
                inputs,
                controls,
                outcome,
                sample_weight=known * SAMPLE_DECAY ** np.arange(logs.shape[1])[::-1],
                ridge_penalty=RIDGE_PENALTY * np.sqrt(ahead) / known.any(axis=0).sum(),
            )
    return effects


def added_by(
    inputs: list[Floats], controls: list[Floats], outcome: Floats, sample_weight: Floats, ridge_penalty: float
) -> Floats:
    """Frisch-Waugh: regress the outcome on what the controls leave of the inputs, for the newest month.

    Each variable is series by month, and counts as 0 where it is missing.
    The penalty is set against the mean squared error.
    """
    variables = np.nan_to_num(np.stack([*controls, *inputs, outcome]), copy=False)
    newest_controls, newest_inputs = np.split(variables[:-1, :, -1].copy(), [len(controls)])
    variables *= np.sqrt(sample_weight / sample_weight.sum())
    rows = variables.reshape(len(variables), -1)
    gram, held, rest = rows @ rows.T, slice(len(controls)), slice(len(controls), None)
    explained = np.linalg.lstsq(gram[held, held], gram[held, rest])[0].T
    left = gram[rest, rest] - explained @ gram[held, rest]
    slopes = np.linalg.solve(left[:-1, :-1] + ridge_penalty * np.eye(len(inputs)), left[:-1, -1])
    added: Floats = slopes @ (newest_inputs - explained[:-1] @ newest_controls)
    return added
