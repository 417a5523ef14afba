"""What every site and file is turned into."""

from dataclasses import dataclass, field

import pandas as pd

# `measure` is "price", or "mom" and "yoy" for an index (100 = no change). `month` is YYYY-MM.
PRICE_COLUMNS = ["city", "district", "market", "month", "measure", "value", "unit"]
# `kind` is "search" or "indicator". `region` is a city, a province or 全国.
SIGNAL_COLUMNS = ["kind", "name", "region", "month", "value"]

YUAN_PER_M2 = "yuan/m²"
INDEX = "index"


@dataclass(frozen=True)
class Batch:
    """Figures from one publisher by one route, stored together or not at all.

    Each key appears once and every value is finite. Optional columns: `samples`, the number of listings
    behind a price, and `published`, the day (YYYY-MM-DD) on which a figure came out. Without that day, a
    figure is taken to come out `lag_days` after its month's last day.
    """

    source: str
    route: str
    lag_days: int
    prices: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=PRICE_COLUMNS))
    signals: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=SIGNAL_COLUMNS))
    # Work that this batch completes for good, so that later collections skip it.
    bookmarks: tuple[str, ...] = ()
    # Worth telling the user, but no failure: an unindexed keyword, a city that a site does not cover.
    notes: tuple[str, ...] = ()
