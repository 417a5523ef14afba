"""Sorts tidy frames into panels, and gives a panel's results their names back."""

from dataclasses import dataclass, replace

import pandas as pd

from flows.steps.assembly import REGION_KEY, Assembly, assemble
from flows.steps.frames.periods import months_per_step, period_names
from flows.steps.frames.tidying import Frame, tidy_prices, tidy_signals
from ingest.errors import InputError
from ingest.regions.names import find_region
from models.panel import Panel, month_names
from storage.figures.dates import days_after

NAMES = ["source", *REGION_KEY]


@dataclass(frozen=True)
class NamedPanel:
    assembly: Assembly
    # By the panel's row: source, city, district and market as given, and unit.
    names: pd.DataFrame

    @property
    def panel(self) -> Panel:
        return self.assembly.panel

    @property
    def source(self) -> str:
        return str(self.names["source"].iloc[0])

    def named(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A frame whose `series` is the panel's row, with the names in front."""
        names = self.names.iloc[frame["series"].to_numpy(int)].reset_index(drop=True)
        return pd.concat([names, frame.reset_index(drop=True)], axis=1)

    def history(self, row: int) -> pd.DataFrame:
        """One series' `month` and `value`, from its first price to its last."""
        values = pd.Series(self.panel.prices[row] * self.assembly.scales[row])
        values = values.loc[values.first_valid_index() : values.last_valid_index()]
        months = period_names(self.panel, self.panel.first_month + values.index.to_series())
        return pd.DataFrame({"month": months, "value": values})


def panels_of(prices: Frame, signals: Frame | None = None, official: Frame | None = None) -> list[NamedPanel]:
    """A panel for each source and unit."""
    figures = tidy_prices(prices)
    others = [
        None if frame is None or frame.empty else _by_month_name(tidy(frame))
        for frame, tidy in ((signals, tidy_signals), (official, tidy_prices))
    ]
    panels = [_panel(part, *others) for _, part in figures.groupby(["source", "unit"])]
    if not panels:
        raise InputError("There is no price for a finished month.")
    return panels


def find_series(panels: list[NamedPanel], region: str | None, market: str | None) -> tuple[NamedPanel, int]:
    """The one series that a region and a market leave."""
    names = pd.concat([each.names for each in panels], keys=range(len(panels)))
    series = rows_of(names, region, market)[NAMES]
    if len(series) > 1:
        examples = "; ".join(" ".join(filter(None, names)) for names in series.head(5).to_numpy())
        raise InputError(f"{len(series):,} series match, such as {examples}. Name one by region and market.")
    place, row = series.index[0]
    return panels[place], row


def rows_of(rows: pd.DataFrame, region: str | None, market: str | None) -> pd.DataFrame:
    if region is not None:
        city, district = find_region(region, set(zip(rows["city"], rows["district"], strict=True)))
        rows = rows[(rows["city"] == city) & (rows["district"] == district)]
    if market is not None and market not in (markets := sorted(set(rows["market"]))):
        raise InputError(f"There is no market {market!r}. The markets are {', '.join(map(repr, markets))}.")
    return rows if market is None else rows[rows["market"] == market]


def _by_month_name(figures: pd.DataFrame) -> pd.DataFrame:
    codes, months = pd.factorize(figures["month"])
    return figures.assign(month=pd.Categorical.from_codes(codes, pd.Index(month_names(months))))


def _panel(prices: pd.DataFrame, signals: pd.DataFrame | None, official: pd.DataFrame | None) -> NamedPanel:
    step = months_per_step(prices["month"].to_numpy())
    if step > 1:
        # Quarters and years are laid side by side as if they were months. No model of them takes signals.
        steps = prices["month"] // step
        prices, signals, official = (
            prices.assign(month=steps, known_on=days_after(steps.to_numpy(), 0)),
            None,
            None,
        )
    assembly = assemble(_by_month_name(prices), signals, official)
    if assembly is None:
        raise InputError("The prices give no level to forecast.")
    panel = replace(assembly.panel, months_per_step=step)
    return NamedPanel(replace(assembly, panel=panel), _given_names(prices, panel))


def _given_names(prices: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    columns = [*REGION_KEY, "source", "given_city", "given_district", "market", "unit"]
    given = {
        tuple(row[:3]): row[3:] for row in prices.loc[~prices.duplicated(REGION_KEY), columns].to_numpy()
    }
    rows = zip(panel.city.tolist(), panel.district.tolist(), panel.market.tolist(), strict=True)
    return pd.DataFrame([given[row] for row in rows], columns=[*NAMES, "unit"])
