"""Do series that are a month late still inform the one that is not?

One series at a time is forecast 12 months ahead: with the whole panel, with every other series a month late,
and alone. The ratio is the late forecast's mean distance from the whole panel's over the lone forecast's.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.panels import load, origins_by_panel, panel_file
from models.engine.backend import Backend
from models.engine.backtest import backtest
from models.panel import Panel, month_number
from models.registry import build

CASES_PER_PANEL = 36


def year_ahead(panel: Panel, row: int, backend: Backend) -> float:
    (result,) = backtest(panel, [panel.last_month], build(["recommended"], {}), 12, backend).results
    return 100 * float(result.changes[result.rows == row, -1].item())


def distances(whole: Panel, origins: list[int]) -> pd.Series:
    random, backend, found = np.random.default_rng(0), Backend({}), []
    for origin in origins:
        panel = whole.until(origin)
        priced = np.flatnonzero(np.isfinite(panel.prices[:, -1]))
        for row in random.permutation(priced)[: round(CASES_PER_PANEL / len(origins))]:
            prices = panel.prices.copy()
            prices[np.arange(len(panel)) != row, -1] = np.nan
            full = year_ahead(panel, row, backend)
            late = year_ahead(replace(panel, prices=prices), row, backend)
            lone = year_ahead(panel.take(np.array([row])), 0, backend)
            found.append({"others late": abs(late - full), "alone": abs(lone - full)})
    return pd.DataFrame(found).mean()


def main() -> None:
    rows = {
        name: distances(load(panel_file(name)), list(map(month_number, origins)))
        for name, origins in origins_by_panel().items()
    }
    table = pd.DataFrame(rows).T
    table.loc["all"] = table.mean()
    print(table.assign(ratio=table["others late"] / table["alone"]).round(2), "\nTarget: a ratio under 1/3.")


if __name__ == "__main__":
    main()
