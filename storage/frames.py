"""Frames to and from tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from sqlalchemy import Connection, Executable, Table, text

from storage.queries import view_names, whole_view

ROWS_AT_ONCE = 100_000
# Well within SQLite's 32,766 values for a statement.
ROWS_A_STATEMENT = 500


def read_frame(connection: Connection, query: Executable) -> pd.DataFrame:
    """The rows as the driver gives them, which is twice as fast as SQLAlchemy's."""
    with connection.execute(query) as result:
        return pd.DataFrame.from_records(result.cursor.fetchall(), columns=list(result.keys()))


def read_query(
    connection: Connection, view_or_sql: str, parameters: Mapping[str, object] | None = None
) -> pd.DataFrame:
    """A whole view, or the rows of a user's query. From here on the connection cannot write."""
    is_sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql("PRAGMA query_only = ON" if is_sqlite else "SET TRANSACTION READ ONLY")
    if view_or_sql in view_names(connection):
        result = whole_view(connection, view_or_sql)
    else:
        result = connection.execute(text(view_or_sql), parameters)
    return pd.DataFrame.from_records(map(tuple, result), columns=list(result.keys()), coerce_float=True)


def insert_frame(connection: Connection, table: Table, frame: pd.DataFrame) -> None:
    """Insert the columns that the table has, with NaN as NULL.

    Rows go to the driver many to a statement, several times faster than SQLAlchemy's dictionaries.
    """
    names = [name for name in table.columns.keys() if name in frame]  # noqa: SIM118
    mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
    into, row = (
        f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ",
        f"({', '.join([mark] * len(names))})",
    )
    for start in range(0, len(frame), ROWS_AT_ONCE):
        part = frame.iloc[start : start + ROWS_AT_ONCE]
        cells = np.column_stack([part[name].to_numpy(dtype=object) for name in names])
        cells[part[names].isna().to_numpy()] = None
        for first in range(0, len(cells), ROWS_A_STATEMENT):
            some = cells[first : first + ROWS_A_STATEMENT]
            connection.exec_driver_sql(into + ", ".join([row] * len(some)), tuple(some.ravel().tolist()))
