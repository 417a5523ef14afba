"""A grey model's working on series of one length, from their windows to their forecasts."""

from dataclasses import dataclass

import numpy as np

from models.methods.grey.curve import Curve
from models.methods.grey.markov import Chain
from models.panel import Floats


@dataclass(frozen=True)
class Fit:
    """Time is the first axis, except in `chain`. Prices are in units of each series' last one."""

    values: Floats
    order: Floats
    curve: Curve
    corrected: Floats
    chain: Chain | None = None
    signed: bool = True  # whether the chain's states tell an error's sign


def largest_moves(values: Floats, horizon: int) -> Floats:
    """The largest log change within 1, 2, ... months, growing in proportion once past the window."""
    logs, longest = np.log(values), len(values) - 1
    spans = range(1, min(horizon, longest) + 1)
    seen = np.maximum.accumulate([np.abs(logs[span:] - logs[:-span]).max(axis=0) for span in spans])
    return np.vstack([seen, seen[-1] * np.arange(longest + 1, horizon + 1)[:, None] / longest])
