"""Frames to and from tables."""

from collections.abc import Mapping

import pandas as pd
from sqlalchemy import Connection, Executable, Table, text

from storage.queries import view_names, whole_view

ROWS_AT_ONCE = 100_000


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

    Rows go to the driver as tuples, several times faster than SQLAlchemy's dictionaries.
    """
    names = [name for name in table.columns.keys() if name in frame]  # noqa: SIM118
    mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
    statement = f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ({', '.join([mark] * len(names))})"
    for start in range(0, len(frame), ROWS_AT_ONCE):
        part = frame.iloc[start : start + ROWS_AT_ONCE]
        columns = [_values(part[name]) for name in names]
        connection.exec_driver_sql(statement, list(zip(*columns, strict=True)))


def _values(column: pd.Series) -> list[object]:
    values = column.to_numpy(dtype=object, copy=True)
    values[column.isna().to_numpy()] = None
    return list(values)
