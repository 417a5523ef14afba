"""Frames to and from tables."""

import pandas as pd
from sqlalchemy import Connection, Executable, Table

ROWS_AT_ONCE = 100_000


def read_frame(connection: Connection, query: Executable) -> pd.DataFrame:
    """The rows as the driver gives them, which is twice as fast as SQLAlchemy's."""
    with connection.execute(query) as result:
        return pd.DataFrame.from_records(result.cursor.fetchall(), columns=list(result.keys()))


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
