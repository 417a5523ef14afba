"""Groups' forecasts from past origins, beside what followed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from models.engine.result import Result
from models.groups.forecast import forecast_groups
from models.groups.group import Group
from models.panel import Floats


def group_cases(
    results: Sequence[Result], groups: Sequence[Group], levels: Floats, first_month: int
) -> pd.DataFrame:
    """A row for each group, origin and horizon. `levels` is group by month, and `actual` NaN past its end."""
    parts = []
    for result in results:
        start, horizon = result.origin - first_month, result.changes.shape[1]
        places = np.flatnonzero([group.members[result.rows].any() for group in groups])
        if not len(places):
            continue
        followed = np.pad(levels[places, start:], [(0, 0), (0, horizon)], constant_values=np.nan)
        forecast = forecast_groups(result, [groups[place] for place in places.tolist()])
        changes = {"forecast": forecast.median, **forecast.bounds()}
        parts.append(
            {
                "group": places.repeat(horizon),
                "origin": np.full(len(places) * horizon, result.origin),
                "horizon": np.tile(np.arange(1, horizon + 1), len(places)),
                "origin_value": followed[:, 0].repeat(horizon),
                "actual": followed[:, 1 : horizon + 1].ravel(),
                **{name: (followed[:, :1] * np.exp(change)).ravel() for name, change in changes.items()},
            }
        )
    return pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
