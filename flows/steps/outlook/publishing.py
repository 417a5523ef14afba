"""Works out a panel's outlook, and stores those of a run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
from sqlalchemy import Connection

from flows.steps.outlook.groups import forecast_panel_groups
from flows.steps.outlook.membership import Members
from flows.steps.outlook.positions import forecast_changes, last_months_backtest, series_cycles
from flows.steps.panels import StoredPanel
from ingest.regions.cities import city_table
from models.engine.result import Result
from models.panel import Bools
from models.preprocessing.cleaning import clean
from storage import outlook as stored_outlook
from storage.outlook import GroupResults

HEADLINE_HORIZON = 12


@dataclass(frozen=True)
class PanelOutlook:
    source: str
    panel_id: int
    groups: list[GroupResults]
    # By the `series_id`.
    cycles: pd.DataFrame
    backtest: pd.DataFrame


def panel_outlook(
    stored: StoredPanel,
    wanted: Bools,
    results: Sequence[Result],
    own_groups: Mapping[str, Members],
) -> PanelOutlook:
    """A group is kept only if all its members are wanted, so that it agrees with what is stored of them."""
    panel = stored.panel
    prices = clean(panel.prices).unspiked
    groups = forecast_panel_groups(panel, prices, results, own_groups)
    return PanelOutlook(
        stored.source,
        stored.panel_id,
        [tables for group, tables in groups if wanted[group.members].all()],
        stored.with_ids(series_cycles(panel, prices, results), wanted),
        stored.with_ids(last_months_backtest(panel, results), wanted),
    )


def store_outlooks(connection: Connection, run_id: int, outlooks: Sequence[PanelOutlook]) -> list[str]:
    """Store them after the run's forecasts, and return the headlines."""
    stored_outlook.replace_cities(connection, pd.DataFrame(map(vars, city_table().values())))
    cycles, backtest = (
        pd.concat([getattr(each, name) for each in outlooks]).rename(columns={"series_id": "id"})
        for name in ("cycles", "backtest")
    )
    _store_positions(connection, run_id, "series", cycles, backtest)
    groups, headlines = {}, []
    for outlook, group in _one_for_each_name(outlooks):
        groups[stored_outlook.store_group(connection, run_id, outlook.source, outlook.panel_id, group)] = (
            group
        )
        if group.fit["name"] == "all":
            headlines.append(_headline(outlook.source, group))
    if groups:
        cycles = pd.concat([group.cycle.assign(id=key) for key, group in groups.items()])
        backtest = pd.concat([group.backtest.assign(id=key) for key, group in groups.items()])
        _store_positions(connection, run_id, "group", cycles, backtest)
    return headlines


def _store_positions(
    connection: Connection,
    run_id: int,
    kind: stored_outlook.Kind,
    cycles: pd.DataFrame,
    backtest: pd.DataFrame,
) -> None:
    now, earlier = stored_outlook.now_and_before(connection, run_id, kind)
    positions = cycles.merge(forecast_changes(now, earlier, backtest), on="id", how="left")
    stored_outlook.replace_positions(connection, run_id, kind, positions)


def _one_for_each_name(outlooks: Sequence[PanelOutlook]) -> Iterator[tuple[PanelOutlook, GroupResults]]:
    """Where a source has several panels, a group is that of the one with most of its members."""
    largest: dict[tuple[object, ...], tuple[PanelOutlook, GroupResults]] = {}
    for outlook in outlooks:
        for group in outlook.groups:
            key = outlook.source, group.fit["name"], group.fit["market"]
            if key not in largest or group.fit["series"] > largest[key][1].fit["series"]:
                largest[key] = outlook, group
    return iter(largest.values())


def _headline(source: str, group: GroupResults) -> str:
    first, last = group.forecasts.iloc[0], group.forecasts.head(HEADLINE_HORIZON).iloc[-1]
    where = f"{source} {group.fit['market']}".strip()
    return (
        f"{where}: the mean of {group.fit['series']:,} series "
        f"{last['change_pct']:+z.1f}% by {last['month']} (80%: {last['change_lo80']:+z.1f}% to "
        f"{last['change_hi80']:+z.1f}%); {first['rising']:.0f} expected to rise in {first['month']} "
        f"({first['rising_lo80']:.0f} to {first['rising_hi80']:.0f})."
    )
