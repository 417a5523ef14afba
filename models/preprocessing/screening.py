"""Which signals lead a series: Pearson correlation at lags, inside the training window.

At lag 1, a signal as it stood at one month's cut-off is set against the next month's price.
"""

from dataclasses import dataclass, fields
from enum import IntEnum
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import BaseModel, ConfigDict, Field

from models.model import Model
from models.panel import NATIONAL, Bools, Floats, Ints, Panel
from models.preprocessing.correlation import adjusted_p_value, centred, correlate, newest

FEWEST_MONTHS = 24  # shared by the price and the signal
IDLE_MONTHS = 24  # a signal that has not moved for this long is constant
LEVEL, CHANGE = 0, 1
FORMS = np.array(["level", "change"])


class Rule(BaseModel):
    """The screen's settings."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    screen: Literal["change", "paper"] = Field("change", description="Against price changes, or levels.")
    lags: int = Field(6, ge=1, le=24, description="The longest lead tried, in months.")
    screen_months: int = Field(120, ge=FEWEST_MONTHS, le=1200, description="The newest months screened.")
    significance: float = Field(0.08, gt=0, le=1, description="The largest adjusted p-value kept.")
    min_correlation: float = Field(0.7, ge=0, lt=1, description="The threshold of the paper's rule.")


class Screened(Model, Rule):
    """A model that learns from the signals that pass the screen."""

    uses_signals: ClassVar[bool] = True


class Verdict(IntEnum):
    KEPT = 0
    ELSEWHERE = 1
    STALE = 2
    SHORT = 3
    CONSTANT = 4
    FLAT_PRICE = 5
    CHANCE = 6
    WEAK = 7


REASONS = {
    Verdict.KEPT: "leads the price by its {form}",
    Verdict.STALE: "stale: no recent figure",
    Verdict.SHORT: f"too short: under {FEWEST_MONTHS} months shared with the price, at every lag",
    Verdict.CONSTANT: f"constant: over the last {IDLE_MONTHS} months, or all that it shares with the price",
    Verdict.FLAT_PRICE: "the price's change has not varied",
    Verdict.CHANCE: "no stronger than chance",
    Verdict.WEAK: "correlation with the price is under the threshold",
}


@dataclass(frozen=True)
class Selection:
    """Arrays of series by signal, at each signal's best lag and form (`LEVEL` or `CHANGE`).

    `price_correlation` sets the signal's level against the price, and `change_correlation` its best form
    against the price's log change. `strength` orders the signals. An untested signal has NaN and lag 0.
    """

    verdict: Ints
    lag: Ints
    form: Ints
    price_correlation: Floats
    change_correlation: Floats
    strength: Floats

    @property
    def kept(self) -> Bools:
        return np.equal(self.verdict, Verdict.KEPT)

    def strongest(self, count: int) -> Ints:
        """Each series' first signals, with the kept ones leading in order of strength."""
        return np.where(self.kept, -self.strength, np.inf).argsort(axis=1, kind="stable")[:, :count]

    def table(self, history: Panel) -> pd.DataFrame:
        """A row for each series and each signal that can bear on it."""
        pairs = series, signal = np.nonzero(self.verdict != Verdict.ELSEWHERE)
        reasons = [[REASONS.get(verdict, "").format(form=form) for form in FORMS] for verdict in Verdict]
        return pd.DataFrame(
            {
                "series": series,
                "kind": history.signals.kind[signal],
                "name": history.signals.name[signal],
                "region": history.signals.region[signal],
                "lag": self.lag[pairs],
                "price_correlation": self.price_correlation[pairs],
                "change_correlation": self.change_correlation[pairs],
                "kept": self.kept[pairs],
                "reason": np.array(reasons, dtype=object)[self.verdict[pairs], self.form[pairs]],
            }
        )


def in_both_forms(values: Floats) -> Floats:
    """Signals by form by month."""
    return np.stack([values, np.diff(values, prepend=np.nan)], axis=1)


def screen(history: Panel, rule: Rule) -> Selection:
    """Judge every signal for every series, on `history` alone."""
    signals = history.signals
    shape = len(history), len(signals.name)
    selection = Selection(
        np.full(shape, Verdict.ELSEWHERE.value),
        *np.zeros((2, *shape), dtype=np.int64),
        *np.full((3, *shape), np.nan),
    )
    prices = newest(history.prices, rule.screen_months + 1)
    for region in np.unique(signals.region):
        rows = np.flatnonzero((history.city == region) | (region == NATIONAL))
        if len(rows):
            columns = np.flatnonzero(signals.region == region)
            part = _judge(prices[rows], signals.values[columns], rule)
            for field in fields(Selection):
                getattr(selection, field.name)[np.ix_(rows, columns)] = getattr(part, field.name)
    return selection


def _judge(prices: Floats, values: Floats, rule: Rule) -> Selection:
    changes = np.diff(np.log(prices))
    forms = in_both_forms(newest(values, rule.screen_months + rule.lags + 1))[..., 1:-1]
    # Signal by form by lag by month. Every lag is tried on the same months, so that they can be compared.
    lagged = sliding_window_view(forms, rule.screen_months, axis=-1)[:, :, ::-1]
    lagged = np.where(np.isfinite(lagged).all(axis=(1, 2), keepdims=True), lagged, np.nan)
    with_change, months = correlate(changes, lagged)
    with_price, _ = correlate(np.where(np.isnan(changes), np.nan, prices[:, 1:]), lagged[:, :1])

    size = np.nan_to_num(np.abs(with_price if rule.screen == "paper" else with_change))
    strongest = size.max(axis=-1)
    if rule.screen == "paper":
        strength, bar, failed = strongest, rule.min_correlation, Verdict.WEAK
    else:
        strength = -adjusted_p_value(strongest, months, changes, forms, rule.lags) * len(FORMS)
        bar, failed = -rule.significance, Verdict.CHANCE
    series, signal = np.indices(months.shape)
    form = strength.argmax(axis=-1)
    lag = size[series, signal, form].argmax(axis=-1)

    idle = newest(values, IDLE_MONTHS)
    undefined = strongest.max(axis=-1) == 0
    faults = {
        Verdict.STALE: np.isnan(idle[:, -1]),
        Verdict.SHORT: months < FEWEST_MONTHS,
        Verdict.FLAT_PRICE: undefined & ~centred(changes).any(axis=1, keepdims=True),
        Verdict.CONSTANT: undefined | ~centred(idle).any(axis=1),
        failed: strength.max(axis=-1) <= bar,
    }
    verdict = np.select(list(faults.values()), list(faults), Verdict.KEPT)
    tested = np.isin(verdict, [Verdict.KEPT, failed])
    return Selection(
        verdict,
        np.where(tested, lag + 1, 0),
        form,
        np.where(tested, with_price[series, signal, LEVEL, lag], np.nan),
        np.where(tested, with_change[series, signal, form, lag], np.nan),
        np.where(tested, strength.max(axis=-1), np.nan),
    )
