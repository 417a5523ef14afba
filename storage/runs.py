"""The record of runs and of what each collection did."""

from datetime import date

from sqlalchemy import ColumnElement, Connection, func, insert, select, text, update

from storage.schema import bookmarks, collections, runs


def begin_run(connection: Connection, **details: object) -> int:
    return int(
        connection.execute(insert(runs).values(status="running", **details).returning(runs.c.id)).scalar_one()
    )


def update_run(connection: Connection, run_id: int, **details: object) -> None:
    connection.execute(update(runs).where(runs.c.id == run_id).values(**details))


def mark_killed(connection: Connection) -> None:
    """Close the runs that never ended. Only the holder of the run lock may call this."""
    summary = "The process ended before the run did."
    connection.execute(
        update(runs).where(runs.c.status == "running").values(status="killed", summary=summary)
    )


def claim_killed(connection: Connection, now: str) -> dict[int, str]:
    """The Prefect ids of the killed runs that nobody has been told about, by run."""
    mark_killed(connection)
    untold = update(runs).where(runs.c.status == "killed", runs.c.finished_at.is_(None))
    return dict(
        connection.execute(untold.values(finished_at=now).returning(runs.c.id, runs.c.flow_run_id)).all()
    )


def record_collection(
    connection: Connection, run_id: int, source: str, status: str, message: str, now: str
) -> None:
    connection.execute(
        insert(collections).values(
            run_id=run_id, source=source, status=status, message=message, finished_at=now
        )
    )


def last_read(connection: Connection, source: str) -> date | None:
    time = last_collection(connection, collections.c.source == source)
    return date.fromisoformat(time[:10]) if time else None


def newest_month(connection: Connection, source: str) -> str | None:
    query = text("SELECT newest_month FROM source_health WHERE source = :source")
    return connection.execute(query, {"source": source}).scalar()


def last_collection(connection: Connection, *where: ColumnElement[bool]) -> str | None:
    """When a source last answered."""
    answered = collections.c.status.in_(["ok", "stale"])
    time: str | None = connection.scalar(select(func.max(collections.c.finished_at)).where(answered, *where))
    return time


def oldest_overtaken_origin(connection: Connection) -> str | None:
    """The earliest origin that a newer finished month has overtaken; empty for a series never fitted."""
    query = """
        SELECT MIN(origin) FROM (
            SELECT MAX(p.month) AS newest,
                   (SELECT COALESCE(MAX(f.origin), '') FROM fits f WHERE f.series_id = p.series_id) AS origin
            FROM prices p WHERE p.provisional = 0 GROUP BY p.series_id) s
        WHERE origin < newest"""
    return connection.execute(text(query)).scalar()


def read_bookmarks(connection: Connection, source: str, *where: ColumnElement[bool]) -> frozenset[str]:
    return frozenset(connection.scalars(select(bookmarks.c.name).where(bookmarks.c.source == source, *where)))


def add_bookmarks(connection: Connection, source: str, names: tuple[str, ...]) -> None:
    if names and (new := set(names) - read_bookmarks(connection, source, bookmarks.c.name.in_(names))):
        connection.execute(insert(bookmarks), [{"source": source, "name": name} for name in new])
