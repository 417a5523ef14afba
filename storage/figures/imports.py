"""The record of imported files, and taking one back."""

from datetime import date

from sqlalchemy import Connection, delete, exists, insert, select, update

from storage.figures.derived import follow_changes
from storage.figures.history import OBSERVATION_KEY, STANDING, known_by, revisions_known_by
from storage.figures.revisions import ConflictError
from storage.results import forget_withdrawn_series
from storage.schema import batches, imports, observations, series


def begin_import(connection: Connection, file: str, now: str, digest: str | None = None) -> int:
    record = insert(imports).values(file=file, stored_at=now, digest=digest)
    return int(connection.execute(record.returning(imports.c.id)).scalar_one())


def standing_import(connection: Connection, digest: str) -> int | None:
    """The import of the very same file, unless it was withdrawn."""
    same = select(imports.c.id).filter_by(digest=digest, withdrawn_at=None)
    number: int | None = connection.scalar(same)
    return number


def files_together(connection: Connection, source: str) -> dict[int, str]:
    """For each price series of a source, the first of the files that are linked to it by shared series."""
    brought = (
        select(imports.c.id, imports.c.file, observations.c.series_id)
        .select_from(observations.join(batches).join(imports))
        .where(observations.c.series_id.in_(select(series.c.id).filter_by(source=source, kind="price")))
        .distinct()
    )
    files: dict[tuple[int, str], set[int]] = {}
    for import_id, file, series_id in connection.execute(brought):
        files.setdefault((import_id, file), set()).add(series_id)
    first_file: dict[int, tuple[int, str]] = {}
    for file, ids in sorted(files.items()):
        linked = {file, *(first_file[each] for each in ids & first_file.keys())}
        members = ids | {each for each, first in first_file.items() if first in linked}
        first_file |= dict.fromkeys(members, min(linked))
    return {series_id: f"import {number}, {name}" for series_id, (number, name) in first_file.items()}


def withdraw(connection: Connection, import_id: int, now: str) -> int:
    """Remove and count an import's figures. What it revised counts again; forecasts stay on record."""
    standing = update(imports).where(imports.c.id == import_id, imports.c.withdrawn_at.is_(None))
    if not connection.execute(standing.values(withdrawn_at=now)).rowcount:
        raise ConflictError(
            f"There is no import {import_id} to withdraw. `fangjia status` lists the imports."
        )
    connection.execute(update(batches).where(batches.c.import_id == import_id).values(checked=False))
    its_rows = observations.c.batch_id.in_(select(batches.c.id).where(batches.c.import_id == import_id))
    gone = revisions_known_by(connection, date.max, its_rows)
    connection.execute(delete(observations).where(its_rows))
    emptied = STANDING & ~exists().where(observations.c.series_id == series.c.id)
    connection.execute(update(series).where(emptied).values(withdrawn_with=import_id))

    if len(final := gone[~gone["provisional"]]):
        ids = final["series_id"]
        left = known_by(
            connection, date.max, observations.c.series_id.between(int(ids.min()), int(ids.max()))
        )
        now_held = final[OBSERVATION_KEY].merge(left[~left["provisional"]], how="left")
        moved = final["value"].to_numpy() != now_held["value"].to_numpy()
        follow_changes(connection, final[moved], mistaken=True)
    forget_withdrawn_series(connection)
    return len(gone)
