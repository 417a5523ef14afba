"""Groups' forecasts from past origins, beside what followed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from models.engine.backend import Arrays, Backend, code_version, fingerprint
from models.engine.result import Result
from models.groups.forecast import forecast_groups
from models.groups.group import Group
from models.panel import Floats


def group_cases(
    results: Sequence[Result], groups: Sequence[Group], levels: Floats, first_month: int, backend: Backend
) -> pd.DataFrame:
    """A row for each group, origin and horizon. `levels` is group by month, and `actual` NaN past its end."""
    parts: list[Arrays] = []
    for result in results:
        start, horizon = result.origin - first_month, result.changes.shape[1]
        places = np.flatnonzero([group.members[result.rows].any() for group in groups])
        if not len(places):
            continue
        followed = np.pad(levels[places, start:], [(0, 0), (0, horizon)], constant_values=np.nan)
        changes = _changes(result, [groups[place] for place in places], backend)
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


def _changes(result: Result, groups: Sequence[Group], backend: Backend) -> Arrays:
    """The forecast and its bounds, group by horizon. Cached: every run asks for the same origins."""
    weights = np.array([group.weights[result.rows] for group in groups])
    key = fingerprint(code_version(Group), weights, *vars(result.distribution).values())
    if (changes := backend.load(key)) is None:
        each = [{"forecast": made.change, **made.bounds()} for made in forecast_groups(result, groups)]
        changes = {name: np.array([one[name] for one in each]) for name in each[0]}
        backend.save(key, changes)
    return changes
