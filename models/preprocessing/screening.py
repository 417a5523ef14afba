"""Which signals lead a series: Pearson correlation at lags, inside the training window.

The default rule tests each keyword across the whole panel; the papers' rule takes each series by itself.
At lag 1, a signal as it stood at one month's cut-off is set against the next month's price.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from models.arrays import newest
from models.model import Model
from models.panel import Bools, Floats, Ints, Panel
from models.preprocessing.correlation import centred, correlate, known_at_all_lags
from models.preprocessing.hypotheses import (
    CHANGE,
    FEWEST_MONTHS,
    FORMS,
    LEVEL,
    bears_on,
    in_all_forms,
    weigh_evidence,
)

IDLE_MONTHS = 24  # a signal that has not moved for this long is constant
PAIRS_AT_ONCE = 2048  # of a series and a signal; this bounds the memory


class Rule(BaseModel):
    """The screen's settings."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    screen: Literal["change", "paper"] = Field("change", description="Against price changes, or levels.")
    lags: int = Field(6, ge=1, le=24, description="The longest lead tried, in months.")
    screen_months: int = Field(120, ge=FEWEST_MONTHS, le=1200, description="The newest months screened.")
    significance: float = Field(0.1, gt=0, le=1, description="The largest adjusted p-value kept.")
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
    """Arrays of series by signal, at each signal's best lag and form. An untested signal has lag 0.

    `strength` orders the signals: it is minus the p-value, or under the papers' rule the correlation's size.
    """

    rule: Rule
    verdict: NDArray[np.int8]
    lag: NDArray[np.int8]
    form: NDArray[np.int8]
    strength: Floats

    @property
    def kept(self) -> Bools:
        return np.equal(self.verdict, Verdict.KEPT)

    def strongest(self, count: int) -> Ints:
        """Each series' kept signals in order of strength, padded to `count` with one that was not kept."""
        if not self.verdict.size:
            return np.empty((len(self.verdict), 0), dtype=np.int64)
        series, signal = np.nonzero(self.kept)
        # Few are kept, so only those are sorted.
        order = np.lexsort((-self.strength[series, signal], series))
        rank = np.arange(len(series)) - np.searchsorted(series, series)
        count = min(count, self.verdict.shape[1])
        signals = np.repeat(self.kept.argmin(axis=1)[:, None], count, axis=1)
        signals[series[rank < count], rank[rank < count]] = signal[order][rank < count]
        return signals

    def table(self, history: Panel) -> pd.DataFrame:
        """A row for each series and each signal that can bear on it, with their own correlations."""
        pairs = series, signal = np.nonzero(self.verdict != Verdict.ELSEWHERE)
        prices, changes, forms = _screened(history, self.rule)
        lag, form = self.lag[pairs].astype(np.int64), self.form[pairs].astype(np.int64)
        with_price = _at_lags(prices, forms, self.rule, series, signal, np.full(len(form), LEVEL))
        with_change = _at_lags(changes, forms, self.rule, series, signal, form)
        chosen = np.arange(len(lag)), lag - 1
        reasons = [[REASONS.get(verdict, "").format(form=form) for form in FORMS] for verdict in Verdict]
        return pd.DataFrame(
            {
                "series": series,
                "kind": history.signals.kind[signal],
                "name": history.signals.name[signal],
                "region": history.signals.region[signal],
                "lag": lag,
                "price_correlation": np.where(lag > 0, with_price[chosen], np.nan),
                "change_correlation": np.where(lag > 0, with_change[chosen], np.nan),
                "kept": self.kept[pairs],
                "reason": np.array(reasons, dtype=object)[self.verdict[pairs], form],
            }
        )


def screen(history: Panel, rule: Rule) -> Selection:
    """Judge every signal for every series, on `history` alone."""
    shape = len(history), len(history.signals.name)
    form, lag = np.zeros((2, *shape), dtype=np.int8)
    if not all(shape):
        return Selection(rule, np.empty(shape, np.int8), lag, form, np.empty(shape))
    bearing = bears_on(history)
    prices, changes, forms = _screened(history, rule)
    if rule.screen == "paper":
        pairs, strength = np.nonzero(bearing), np.full(shape, np.nan)
        sizes = np.abs(_at_lags(prices, forms, rule, pairs[0], pairs[1], np.full(len(pairs[0]), LEVEL)))
        lag[pairs], strength[pairs] = sizes.argmax(axis=1) + 1, sizes.max(axis=1)
        bar, failed = rule.min_correlation, Verdict.WEAK
    else:
        evidence = weigh_evidence(history, changes, forms, bearing, rule.lags)
        form[:], lag[:], strength = evidence.form, evidence.lag, np.broadcast_to(-evidence.p_value, shape)
        bar, failed = -rule.significance, Verdict.CHANCE

    idle = newest(history.signals.values, IDLE_MONTHS)
    has_signal = known_at_all_lags(forms[:, CHANGE], rule.lags)
    too_short = np.isfinite(changes).astype(np.float32) @ has_signal.T < FEWEST_MONTHS
    # A short series borrows the test of the others. The first fault that applies is the one given.
    faults = {
        Verdict.ELSEWHERE: ~bearing,
        Verdict.STALE: np.isnan(idle[:, -1]),
        Verdict.SHORT: np.isnan(strength) & too_short,
        Verdict.FLAT_PRICE: np.isnan(strength) & ~centred(changes).any(axis=1, keepdims=True),
        Verdict.CONSTANT: np.isnan(strength) | ~centred(idle).any(axis=1),
        failed: strength <= bar,
    }
    verdict = np.select(list(faults.values()), np.array(list(faults), np.int8), np.int8(Verdict.KEPT))
    tested = (verdict == Verdict.KEPT) | (verdict == failed)
    return Selection(rule, verdict, lag * tested, form, strength)


def _screened(history: Panel, rule: Rule) -> tuple[Floats, Floats, Floats]:
    """Prices and their log changes on the months screened, and the signals' forms from `lags` earlier."""
    months = min(rule.screen_months, max(history.prices.shape[1], FEWEST_MONTHS))
    prices = newest(history.prices, months + 1)
    changes = np.diff(np.log(prices))
    forms = in_all_forms(history.signals.values, months + rule.lags)
    return np.where(np.isnan(changes), np.nan, prices[:, 1:]), changes, forms


def _at_lags(values: Floats, forms: Floats, rule: Rule, series: Ints, signal: Ints, form: Ints) -> Floats:
    """Pair by lag: the correlation of each series with its signal. NaN if they share too few months."""
    result = np.empty((len(series), rule.lags))
    for start in range(0, len(series), PAIRS_AT_ONCE):
        part = slice(start, start + PAIRS_AT_ONCE)
        own, its = values[series[part]], forms[signal[part], form[part]]
        enough = (np.isfinite(own) & known_at_all_lags(its, rule.lags)).sum(axis=1) >= FEWEST_MONTHS
        result[part] = np.where(enough[:, None], correlate(own, its, rule.lags), np.nan)
    return result
