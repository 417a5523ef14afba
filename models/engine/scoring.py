"""The scores of past forecasts, by series, model and horizon. Errors are in percent of log price."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from models.engine.result import Result
from models.evaluation.measures import terms
from models.panel import Panel

MEASURES = ("error", "naive_error", "coverage80", "coverage95")


def scores_by_series(panel: Panel, results: Sequence[Result], horizon: int) -> pd.DataFrame:
    """Each measure's mean over the origins whose outcome is known, and the count of those."""
    labels = list(dict.fromkeys(result.label for result in results))
    sums = np.zeros((len(panel), len(labels), horizon, 1 + len(MEASURES)))
    for result in results:
        actual = result.actual(panel)
        cases = terms(actual, result.changes, result.bounds())
        added = np.stack([np.isfinite(actual), *(cases[name] for name in MEASURES)], axis=-1)
        sums[result.rows, labels.index(result.label)] += np.where(added[..., :1], added, 0)
    series, model, step = np.nonzero(sums[..., 0])
    counts, *totals = sums[series, model, step].T
    return pd.DataFrame(
        {
            "series": series,
            "model": pd.array(labels, dtype="str")[model],
            "horizon": step + 1,
            "origins": counts.astype(np.int64),
            **{name: total / counts for name, total in zip(MEASURES, totals, strict=True)},
        }
    )
