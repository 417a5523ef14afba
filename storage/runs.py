"""The record of runs and of what each collection did."""

from datetime import date

from sqlalchemy import ColumnElement, Connection, func, insert, select, text, update

from storage.schema import INTACT, batches, bookmarks, collections, runs
from storage.views import LAST_MONTH, backdated, inputs_state

KILLED_SUMMARY = "The process ended before the run did."
_IN_TIME = f"{backdated('t')} = 0"


def begin_run(connection: Connection, **details: object) -> int:
    return int(
        connection.execute(insert(runs).values(status="running", **details).returning(runs.c.id)).scalar_one()
    )


def update_run(connection: Connection, run_id: int, **details: object) -> None:
    connection.execute(update(runs).where(runs.c.id == run_id).values(**details))


def claim_killed(connection: Connection, now: str) -> dict[int, str]:
    """Close the runs that never ended, and give the Prefect ids of those that nobody has been told about.

    Only the holder of the run lock may call this.
    """
    connection.execute(
        update(runs).filter_by(status="running").values(status="killed", summary=KILLED_SUMMARY)
    )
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
    query = f"""
        SELECT MIN(origin) FROM (
            SELECT {LAST_MONTH} AS newest,
                   COALESCE((SELECT t.origin FROM fits t
                             WHERE t.series_id = s.id AND t.model = 'recommended' AND {_IN_TIME}
                               AND t.origin <= {LAST_MONTH}
                             ORDER BY t.run_id DESC LIMIT 1), '') AS origin
            FROM series s WHERE s.kind = 'price') each_series
        WHERE origin < newest"""
    return connection.execute(text(query)).scalar()


def any_inputs_changed(connection: Connection) -> bool:
    """Whether the newest refit of some series that has prices was made from figures that have changed."""
    query = f"""
        SELECT 1 FROM series s
        WHERE s.kind = 'price' AND {LAST_MONTH} IS NOT NULL
          AND (SELECT {inputs_state("t")} FROM fits t
               WHERE t.series_id = s.id AND t.model = 'recommended' AND {_IN_TIME}
               ORDER BY t.run_id DESC LIMIT 1) <> {INTACT}
        LIMIT 1"""
    return connection.execute(text(query)).first() is not None


def unchecked_sources(connection: Connection) -> list[str]:
    """The sources whose figures have changed since their last quality check."""
    return sorted(connection.scalars(select(batches.c.source).where(~batches.c.checked).distinct()))


def is_backdated(connection: Connection, day: date, real_day: date) -> bool:
    """Whether a run that acts as on `day` goes back in a home's time, as a replay of its own never does."""
    in_time = select(runs.c.id).where(runs.c.backdated == 0)
    later = func.substr(runs.c.started_at, 1, 10) > day.isoformat()
    live = runs.c.settings.contains('"today":null')
    return connection.scalar(in_time.where(later | live if day < real_day else later).limit(1)) is not None


def read_bookmarks(connection: Connection, source: str, *where: ColumnElement[bool]) -> frozenset[str]:
    return frozenset(connection.scalars(select(bookmarks.c.name).where(bookmarks.c.source == source, *where)))


def add_bookmarks(connection: Connection, source: str, names: tuple[str, ...]) -> None:
    if names and (new := set(names) - read_bookmarks(connection, source, bookmarks.c.name.in_(names))):
        connection.execute(insert(bookmarks), [{"source": source, "name": name} for name in new])
