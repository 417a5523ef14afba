"""Stores a run's outlook, and reads the earlier forecasts that it is compared with."""

from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd
from sqlalchemy import Connection, bindparam, delete, insert, select, text

from storage import schema
from storage.frames import insert_frame, read_frame
from storage.views import ACTUAL, GROUP_ACTUAL, backdated, inputs_state

Kind = Literal["series", "group"]

_SOUND = f"{backdated('e')} = 0 AND {inputs_state('e')} <> {schema.RETRACTED}"
_SERIES_FORECASTS = "f.run_id = t.run_id AND f.series_id = t.series_id AND f.model = t.model"
_GROUP_FORECASTS = "f.run_id = t.run_id AND f.group_id = t.group_id"
# A run's forecasts, and for each the newest from an earlier origin.
NOW_AND_BEFORE = {
    "series": (
        f"""SELECT t.series_id AS id, t.origin, t.origin_value, f.month, f.forecast
            FROM fits t CROSS JOIN forecasts f
            WHERE t.run_id = :run AND t.model = 'recommended' AND {_SERIES_FORECASTS}""",
        f"""SELECT t.series_id AS id, t.origin AS previous_origin, f.month, f.horizon, f.forecast,
                   {ACTUAL} AS actual
            FROM fits n CROSS JOIN fits t CROSS JOIN forecasts f
            WHERE n.run_id = :run AND n.model = 'recommended' AND {_SERIES_FORECASTS}
              AND t.series_id = n.series_id AND t.model = n.model AND t.run_id = (
                SELECT e.run_id FROM fits e
                WHERE e.series_id = n.series_id AND e.model = n.model AND e.status = 'done'
                  AND e.origin < n.origin AND {_SOUND} ORDER BY e.run_id DESC LIMIT 1)""",
    ),
    "group": (
        f"""SELECT t.group_id AS id, t.origin, t.origin_value, f.month, f.level AS forecast
            FROM group_fits t CROSS JOIN group_paths f WHERE t.run_id = :run AND {_GROUP_FORECASTS}""",
        f"""SELECT t.group_id AS id, t.origin AS previous_origin, f.month, f.horizon,
                   f.level AS forecast, {GROUP_ACTUAL} AS actual
            FROM group_fits n CROSS JOIN group_fits t CROSS JOIN group_paths f
            WHERE n.run_id = :run AND {_GROUP_FORECASTS} AND t.group_id = n.group_id AND t.run_id = (
                SELECT e.run_id FROM group_fits e
                WHERE e.group_id = n.group_id AND e.origin < n.origin AND {_SOUND}
                ORDER BY e.run_id DESC LIMIT 1)""",
    ),
}


@dataclass(frozen=True)
class GroupResults:
    """One group's share of a run."""

    # Its name, market and definition, and the columns of its row in `group_fits`.
    fit: dict[str, Any]
    levels: pd.DataFrame
    forecasts: pd.DataFrame
    scores: pd.DataFrame
    cycle: pd.DataFrame
    # Its forecast from the month before, in the backtest.
    backtest: pd.DataFrame


def store_group(connection: Connection, run_id: int, source: str, panel: int, group: GroupResults) -> int:
    """Forecasts are only ever added; history and scores are replaced. Returns the group's id."""
    key = {"source": source, **{name: group.fit[name] for name in ("name", "market", "definition")}}
    groups = schema.series_groups
    group_id: int = (
        connection.scalar(select(groups.c.id).filter_by(**key))
        or connection.execute(insert(groups).values(key).returning(groups.c.id)).scalar_one()
    )
    for table in (schema.group_levels, schema.group_errors):
        connection.execute(delete(table).filter_by(group_id=group_id))
    frames = {
        schema.group_fits: pd.DataFrame([group.fit | {"panel": panel}]),
        schema.group_paths: group.forecasts,
        schema.group_levels: group.levels,
        schema.group_errors: group.scores,
    }
    for table, frame in frames.items():
        insert_frame(connection, table, frame.assign(group_id=group_id, run_id=run_id))
    return group_id


def now_and_before(connection: Connection, run_id: int, kind: Kind) -> list[pd.DataFrame]:
    return [read_frame(connection, text(query).bindparams(run=run_id)) for query in NOW_AND_BEFORE[kind]]


def replace_positions(connection: Connection, run_id: int, kind: Kind, positions: pd.DataFrame) -> None:
    if positions.empty:
        return
    table = schema.metadata.tables[f"{kind}_positions"]
    outdated = delete(table).where(table.c.id == bindparam("outdated"))
    connection.execute(outdated, [{"outdated": key} for key in positions["id"].tolist()])
    insert_frame(connection, table, positions.astype({"from_backtest": "Int64"}).assign(run_id=run_id))


def replace_cities(connection: Connection, cities: pd.DataFrame) -> None:
    connection.execute(delete(schema.cities))
    insert_frame(connection, schema.cities, cities.astype({"tier": "Int64"}))
