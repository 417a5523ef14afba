"""A group's current forecasts, for `show`. It imports no pandas."""

from dataclasses import dataclass
from itertools import groupby

from sqlalchemy import Engine

from flows.steps.reading.current import CAVEATS, SIMULATED_REMARK
from ingest.errors import InputError
from ingest.regions.cities import NATION
from ingest.regions.names import known_place, latin_key
from ingest.sources import SIMULATED
from storage.database import reading
from storage.queries import GROUP_CYCLE, GROUP_FORECASTS, Record, Table, fetch

BUILT_IN = {
    "all": ["all", "national", "nation", "70城"],
    "tier1": ["tier1", "一线", "一线城市"],
    "tier2": ["tier2", "二线", "二线城市"],
    "tier3": ["tier3", "三线", "三线城市"],
}
GROUP_CAVEATS = CAVEATS | {"members missing": "only {weight_share:.0%} of its weight has a forecast."}


@dataclass(frozen=True)
class CurrentGroup:
    """One group in one source and market."""

    name: str
    # Its rows of group_forecasts, and its row of market_cycle if it has one.
    forecast: Table
    cycle: Record | None
    remarks: list[str]


def current_groups(engine: Engine, name: str) -> list[CurrentGroup]:
    """Those that a name such as 全国, tier1 or a user's own means; none if it is no group's."""
    with reading(engine) as connection:
        header, rows = fetch(connection, GROUP_FORECASTS, name=group_named(name))
        cycles = fetch(connection, GROUP_CYCLE, name=group_named(name)).rows if rows else []
    cycle_of = {cycle.group_id: cycle for cycle in cycles}
    by_group = groupby(rows, key=lambda row: row.group_id)
    return [
        _current(Table(header, list(its_rows)), cycle_of.get(group_id)) for group_id, its_rows in by_group
    ]


def refuse_unforecast_group(name: str) -> None:
    if group_named(name) in BUILT_IN:
        raise InputError(
            f"Group {name} has no forecast. It needs two of its cities in one source, and `fangjia forecast`."
        )


def group_named(name: str) -> str:
    if known_place(name) == NATION:
        return "all"
    return next((group for group, names in BUILT_IN.items() if latin_key(name) in names), name)


def _current(forecast: Table, cycle: Record | None) -> CurrentGroup:
    start = forecast.rows[0]
    remarks = [SIMULATED_REMARK] if start.source == SIMULATED else []
    remarks += [GROUP_CAVEATS[word].format(**start._mapping) for word in start.caveat.split(", ") if word]
    name = " ".join(filter(None, (start.group_name, start.market, f"({start.source})")))
    return CurrentGroup(name, forecast, cycle, remarks)
