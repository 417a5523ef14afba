"""The record of imported files, and taking one back."""

from sqlalchemy import Connection, delete, exists, insert, select, update

from storage import schema
from storage.chain import rebuild_levels
from storage.revisions import ConflictError
from storage.schema import batches, findings, imports, observations, series


def begin_import(connection: Connection, file: str, now: str) -> int:
    return connection.execute(
        insert(imports).values(file=file, stored_at=now).returning(imports.c.id)
    ).scalar_one()


def withdraw(connection: Connection, import_id: int, now: str) -> int:
    """Remove an import's figures and count them. What it had revised counts again; forecasts stay on record."""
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

    emptied = select(series.c.id).where(~exists().where(observations.c.series_id == series.c.id))
    for table in (findings, schema.scores):
        connection.execute(delete(table).where(table.c.series_id.in_(emptied)))
    never_forecast = ~exists().where(schema.fits.c.series_id == series.c.id)
    connection.execute(delete(series).where(series.c.id.in_(emptied.correlate(None)), never_forecast))
    return removed
