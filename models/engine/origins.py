"""What could be seen at each origin. All of it comes through `Panel.until`."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from models.engine.backend import fingerprint
from models.model import Model
from models.panel import Bools, Floats, Ints, Panel
from models.preprocessing.cleaning import only_prices


@dataclass(frozen=True)
class Published:
    """For each series: its price for the origin or NaN, and how many prices it had by then."""

    prices: Floats
    counts: Ints
    has_signals: bool


class Origins:
    def __init__(self, panel: Panel) -> None:
        self.panel = panel
        self.published = cache(self._published)
        self._part_digest = cache(self._part_digest_of)

    def qualified(self, model: Model, origin: int) -> Bools:
        """The series that the model can read, though they may have ended before the origin."""
        right_period = self.panel.months_per_step == 1 or not model.needs_months
        return (self.published(origin).counts >= model.shortest) & right_period

    def usable(self, model: Model, origin: int) -> Bools:
        """The series that the model can forecast from the origin."""
        return self.qualified(model, origin) & np.isfinite(self.published(origin).prices)

    def together(self, model: Model, origin: int) -> bool:
        return model.needs_whole_panel(self.published(origin).has_signals)

    def why_skipped(self, model: Model, origin: int, row: int) -> str:
        published = self.published(origin)
        periods = {1: "months", 3: "quarters", 12: "years"}[self.panel.months_per_step]
        if model.needs_months and periods != "months":
            return f"needs monthly prices, and these are by {periods}"
        if np.isnan(published.prices[row]):
            return f"no price for {self.panel.period_name(origin)}"
        return f"too short: {published.counts[row]} of the {model.shortest} {periods} needed"

    def last_december(self, origin: int) -> int:
        """The last step of the year before the origin's, when the costly searches ran."""
        return origin - origin % (12 // self.panel.months_per_step) - 1

    def on_calendar(self, model: Model, origin: int) -> bool:
        return (origin + 1) % max(model.stride // self.panel.months_per_step, 1) == 0

    def past(self, model: Model, origin: int) -> list[int]:
        """The origins whose errors are consulted, oldest first. The calendar is fixed, so runs share them."""
        return [step for step in range(origin - model.memory, origin) if self.on_calendar(model, step)]

    def digest(self, model: Model, origins: Iterable[int], rows: Ints) -> str:
        """Covers all that the model could see at some origins, and nothing that was added later."""
        seen = set(origins)
        # Rows are numbered among the series that had begun, so that a new series leaves old keys alone.
        numbers = np.cumsum(self.published(max(seen)).counts > 0)[rows]
        if model.searched:
            seen |= set(map(self.last_december, seen))
        shown = {"signals": model.uses_signals, "official": model.uses_official}
        shown |= {"prices": True, "places": any(shown.values())}
        data = [self._part_digest(origin, part) for origin in sorted(seen) for part in shown if shown[part]]
        return fingerprint(data, numbers)

    def _published(self, origin: int) -> Published:
        seen = self.panel.until(origin)
        prices = only_prices(seen.prices)
        reached = prices.size and seen.last_month == origin
        newest = prices[:, -1].copy() if reached else np.full(len(seen), np.nan)
        return Published(newest, np.isfinite(prices).sum(axis=1), len(seen.signals.name) > 0)

    def _part_digest_of(self, origin: int, part: str) -> str:
        seen = self.panel.until(origin).take(self.published(origin).counts > 0)
        if part == "signals":
            return fingerprint(*vars(seen.signals).values())
        if part == "places":
            cities = sorted({*seen.city.tolist(), *(seen.official.city.tolist() if seen.official else ())})
            return fingerprint([*map(seen.provinces.get, cities), *map(seen.tiers.get, cities)])
        priced = seen.official if part == "official" else seen
        if priced is None:
            return ""
        names = priced.city, priced.district, priced.market
        return fingerprint(priced.last_month, priced.months_per_step, *names, priced.prices)
