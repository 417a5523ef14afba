"""The record of imported files, and taking one back."""

from sqlalchemy import Connection, delete, exists, insert, select, update

from storage.chain import rebuild_levels
from storage.history import STANDING
from storage.revisions import ConflictError
from storage.schema import batches, findings, imports, observations, scores, series


def begin_import(connection: Connection, file: str, now: str) -> int:
    return int(
        connection.execute(
            insert(imports).values(file=file, stored_at=now).returning(imports.c.id)
        ).scalar_one()
    )


def forget_import(connection: Connection, import_id: int) -> None:
    """Drop the record of an import that brought nothing."""
    connection.execute(delete(imports).where(imports.c.id == import_id))


def withdraw(connection: Connection, import_id: int, now: str) -> int:
    """Remove and count an import's figures. What it revised counts again; forecasts stay on record."""
    standing = update(imports).where(imports.c.id == import_id, imports.c.withdrawn_at.is_(None))
    if not connection.execute(standing.values(withdrawn_at=now)).rowcount:
        raise ConflictError(
            f"There is no import {import_id} to withdraw. `fangjia status` lists the imports."
        )
    connection.execute(update(batches).where(batches.c.import_id == import_id).values(checked=False))
    its_rows = observations.c.batch_id.in_(select(batches.c.id).where(batches.c.import_id == import_id))
    indices = select(observations.c.series_id).where(its_rows, observations.c.measure.in_(["mom", "yoy"]))
    chained = connection.scalars(indices.distinct()).all()
    removed = connection.execute(delete(observations).where(its_rows)).rowcount
    rebuild_levels(connection, chained)

    emptied = STANDING & ~exists().where(observations.c.series_id == series.c.id)
    connection.execute(update(series).where(emptied).values(withdrawn_with=import_id))
    for table in (findings, scores):
        connection.execute(delete(table).where(table.c.series_id.in_(select(series.c.id).where(~STANDING))))
    return removed
