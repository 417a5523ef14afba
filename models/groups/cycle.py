"""Where prices stand in their cycle: the drawdown from the peak, and the chance that it ends."""

from typing import NamedTuple

import numpy as np

from models.panel import Floats

OUTLOOK_MONTHS = 12
# A low counts as past once this many months have followed it with no new one.
MONTHS_TO_CONFIRM = 3
# Levels that differ by less than this share are equal but for rounding.
ROUNDING = 1e-9


class Drawdown(NamedTuple):
    """Months are numbers. `back_to_month` is NaN where there is none."""

    peak_month: int
    from_peak_pct: float
    months_falling: int
    back_to_month: float


def drawdown(levels: Floats, first_month: int) -> Drawdown:
    """For one series up to its origin."""
    now = levels[-1]
    peak = np.flatnonzero(levels >= np.nanmax(levels) * (1 - ROUNDING))[-1]
    # When, on the way up to the peak, prices were last as low as they are now.
    as_low = np.flatnonzero(levels[:peak] <= now * (1 + ROUNDING))
    has_fallen_back = peak < len(levels) - 1 and len(as_low)
    fell = levels[1:] < levels[:-1] * (1 - ROUNDING)
    return Drawdown(
        peak_month=first_month + peak,
        from_peak_pct=100 * (now / levels[peak] - 1),
        months_falling=np.logical_and.accumulate(fell[::-1]).sum(),
        back_to_month=first_month + as_low[-1] if has_fallen_back else np.nan,
    )


def chance_low_is_past(paths: Floats) -> Floats:
    """Over draws (first axis): that a year from now the low lies some months back. NaN for shorter paths."""
    if paths.shape[-1] < OUTLOOK_MONTHS:
        return np.full(paths.shape[1:-1], np.nan)
    confirming = OUTLOOK_MONTHS - MONTHS_TO_CONFIRM
    earlier_low = paths[..., :confirming].min(axis=-1, initial=0)
    chance: Floats = (paths[..., confirming:OUTLOOK_MONTHS].min(axis=-1) > earlier_low).mean(axis=0)
    return chance
