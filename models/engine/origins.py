"""What could be seen at each origin."""

from dataclasses import replace

import numpy as np

from models.engine.backend import fingerprint
from models.model import Model
from models.panel import Bools, Floats, Ints, Panel, month_name
from models.preprocessing.cleaning import only_prices


class Origins:
    def __init__(self, panel: Panel) -> None:
        self.panel = replace(panel, prices=only_prices(panel.prices))
        self._known = np.isfinite(self.panel.prices)
        self._counts = np.cumsum(self._known, axis=1)
        self._fingerprints: dict[tuple[int, bool], str] = {}

    def prices(self, month: int) -> Floats:
        if self.panel.first_month <= month <= self.panel.last_month:
            return self.panel.prices[:, month - self.panel.first_month]
        return np.full(len(self.panel), np.nan)

    def lengths(self, origin: int) -> Ints:
        """How many prices each series had by then, or 0 if it has none for the origin itself."""
        priced = np.isfinite(self.prices(origin))
        if not priced.any():
            return np.zeros(len(priced), dtype=np.int64)
        return np.where(priced, self._counts[:, origin - self.panel.first_month], 0)

    def usable(self, model: Model, origin: int) -> Bools:
        return self.lengths(origin) >= model.shortest

    def why_skipped(self, model: Model, origin: int, rows: Ints) -> list[str]:
        gap = f"no price for {month_name(origin)}"
        return [
            f"too short: {length} of the {model.shortest} months needed" if length else gap
            for length in self.lengths(origin)[rows]
        ]

    def key(self, purpose: str, model: Model, origin: int, rows: Ints) -> str:
        """Covers all that the origin could see, and nothing that was added later."""
        begun = self._counts[:, origin - self.panel.first_month] > 0
        if (origin, model.uses_signals) not in self._fingerprints:
            seen = self.panel.until(origin).take(begun)
            signals = vars(seen.signals).values() if model.uses_signals else ()
            self._fingerprints[origin, model.uses_signals] = fingerprint(
                origin, seen.city, seen.district, seen.market, seen.prices, *signals
            )
        data = self._fingerprints[origin, model.uses_signals]
        return fingerprint(purpose, type(model).__module__, repr(model), data, np.cumsum(begun)[rows])


def december_before(origin: int) -> int:
    return origin - origin % 12 - 1


def past_origins(model: Model, origin: int) -> list[int]:
    """The origins whose errors are consulted, oldest first. The calendar is fixed, so runs share them."""
    return [month for month in range(origin - model.memory, origin) if on_calendar(model, month)]


def on_calendar(model: Model, month: int) -> bool:
    return (month + 1) % model.stride == 0
