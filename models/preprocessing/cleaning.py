"""Makes published prices fit for a model. Each series is judged alone, on the months that it is given."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from models.arrays import quantile, shifted
from models.panel import Bools, Floats, Panel

# A move is abnormal past this many of the series' usual moves, kept within these bounds (log change).
USUAL_MOVES = 8
LIMITS = (0.10, 0.25)
# For quarters and years the bounds grow as this power of their months: a year's are 0.64 and 1.6.
STEP_EXPONENT = 0.75
# A newest month this far from all the earlier ones is an error, not a new level.
IMPOSSIBLE = np.log(2.5)


@dataclass(frozen=True)
class Cleaned:
    """Series by month. Both price arrays are NaN outside a series' first and last month."""

    # Gaps and spikes are bridged, and the months before a step are moved to the new level.
    prices: Floats
    # The same with the steps left in.
    unspiked: Floats
    spikes: Bools
    steps: Bools


def only_prices(values: Floats) -> Floats:
    """NaN for whatever cannot be a price: zero, below zero, or too extreme to compute with."""
    return np.where((values > 1e-100) & (values < 1e100), values, np.nan)


def clean(published: Floats, months_per_step: int = 1) -> Cleaned:
    prices = only_prices(published)
    limits = np.multiply(LIMITS, months_per_step**STEP_EXPONENT)
    cleaned = Cleaned(prices, prices.copy(), *np.zeros((2, *prices.shape), dtype=bool))
    if (suspect := ~_plainly_sound(prices, limits[0])).any():
        for name, mended in vars(_mended(prices[suspect], limits)).items():
            getattr(cleaned, name)[suspect] = mended
    return cleaned


def findings(panel: Panel) -> pd.DataFrame:
    """What cleaning would mend: series, month, check (spike, break, jump or gap) and detail."""
    prices = only_prices(panel.prices)
    cleaned = clean(prices, panel.months_per_step)
    known = np.isfinite(prices)
    newest = known & (np.cumsum(known[:, ::-1], axis=1)[:, ::-1] == 1)
    before = shifted(_carried(np.where(cleaned.spikes, np.nan, prices)), 1)
    moves = {
        "spike": (cleaned.spikes & ~newest, "and back again; models skip this month"),
        "break": (cleaned.steps & ~newest, "and stayed; models accept the level but see no trend in it"),
        "jump": ((cleaned.spikes | cleaned.steps) & newest, "in the newest month; not extrapolated"),
    }
    rows = [
        (row, column, check, f"{prices[row, column] / before[row, column] - 1:+.0%} {meaning}")
        for check, (flagged, meaning) in moves.items()
        for row, column in np.argwhere(flagged)
    ]
    missing = np.isfinite(cleaned.prices) & ~known
    edges = np.diff(missing.astype(int), axis=1, prepend=0, append=0)
    for (row, start), (_, end) in zip(np.argwhere(edges > 0), np.argwhere(edges < 0), strict=True):
        rows.append((row, start, "gap", f"no price for {end - start} month{'s' * int(end - start > 1)}"))
    table = pd.DataFrame(sorted(rows), columns=["series", "month", "check", "detail"])
    table = table.astype({"series": int, "month": int})
    return table.assign(month=table.month + panel.first_month)


def _plainly_sound(prices: Floats, limit: float) -> Bools:
    """Gapless, with all moves within the limit of each other and of none. Most series are."""
    moves = np.diff(np.log(prices))
    gapless = np.isfinite(moves).sum(axis=1) == np.isfinite(prices).sum(axis=1) - 1
    spread = np.fmax.reduce(moves, axis=1, initial=0) - np.fmin.reduce(moves, axis=1, initial=0)
    sound: Bools = gapless & (spread <= limit)
    return sound


def _mended(prices: Floats, limits: Floats) -> Cleaned:
    logs = np.log(prices)
    spikes, limit = _spikes(logs, limits)
    logs[spikes] = np.nan
    excess, span = _excess_moves(logs)
    steps = np.abs(excess) > limit * span**0.25
    later_steps = np.zeros_like(logs)
    later_steps[:, :-1] = np.cumsum(np.where(steps, excess, 0)[:, :0:-1], axis=1)[:, ::-1]
    inside = np.isfinite(_carried(prices)) & np.isfinite(_carried(prices[:, ::-1])[:, ::-1])
    sound = np.isfinite(logs)
    return Cleaned(
        # Sound prices pass through to the last digit.
        np.where(sound, prices * np.exp(later_steps), np.exp(_bridged(logs + later_steps, inside))),
        np.where(sound, prices, np.exp(_bridged(logs, inside))),
        spikes,
        steps,
    )


def _spikes(logs: Floats, limits: Floats) -> tuple[Bools, Floats]:
    """The months that leave both neighbours behind, and each series' limit for a normal move."""
    order, packed = _packed(logs)
    rise, fall = packed - shifted(packed, 1), packed - shifted(packed, -1)
    usual = np.nan_to_num(quantile(np.abs(rise), 0.6))
    limit = np.clip(USUAL_MOVES * usual, *limits)[:, None]
    larger, smaller = np.maximum(abs(rise), abs(fall)), np.minimum(abs(rise), abs(fall))
    # A sound month between two spikes also differs from both neighbours, but not from the wider level.
    level = quantile(np.stack([shifted(packed, k) for k in range(-3, 4)], axis=-1))
    found = (rise * fall > 0) & (larger > limit) & (smaller > larger / 2) & (abs(packed - level) > limit / 2)
    away = np.where(found, np.nan, abs(packed - packed[:, -1:]))[:, :-1]
    found[:, -1] = np.fmin.reduce(away, axis=1, initial=np.nan) > IMPOSSIBLE
    spikes = np.empty_like(found)
    np.put_along_axis(spikes, order, found, axis=1)
    return spikes, limit


def _excess_moves(logs: Floats) -> tuple[Floats, Floats]:
    """How far each move exceeds the pace of the moves around it, and how many months it spans."""
    order, packed = _packed(logs)
    span = np.maximum(order - shifted(order.astype(float), 1), 1)
    pace = (packed - shifted(packed, 1)) / span
    around = np.stack([shifted(pace, k) for k in (-3, -2, -1, 1, 2, 3)], axis=-1)
    # With under three neighbours, one of them could be the step and pass for the pace.
    expected = np.where(np.isfinite(around).sum(axis=-1) >= 3, quantile(around), 0)
    # A pause in a fast market is not a step.
    excess = np.where(abs(pace) > abs(expected), (pace - expected) * span, 0)
    unpacked = np.empty((2, *logs.shape))
    np.put_along_axis(unpacked, order[None], np.stack([excess, span]), axis=2)
    return unpacked[0], unpacked[1]


def _packed(values: Floats) -> tuple[np.ndarray, Floats]:
    """Each row's known values pushed to the right, and the columns that they came from."""
    order = np.argsort(np.isfinite(values), axis=1, kind="stable")
    return order, np.take_along_axis(values, order, axis=1)


def _carried(values: Floats) -> Floats:
    """The latest known value at each month."""
    latest = np.maximum.accumulate(np.isfinite(values) * np.arange(values.shape[1]), axis=1)
    return np.take_along_axis(values, latest, axis=1)


def _bridged(logs: Floats, inside: Bools) -> Floats:
    """Straight lines across gaps, and a flat one after the last sound month."""
    result = logs.copy()
    months = np.arange(logs.shape[1])
    known = np.isfinite(logs)
    for row in np.flatnonzero((inside & ~known).any(axis=1)):
        result[row] = np.interp(months, months[known[row]], logs[row, known[row]])
    return np.where(inside, result, np.nan)
