"""Imports files."""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

from sqlalchemy import Connection

from flows.settings import Settings
from flows.steps.batches import store_batch
from ingest.errors import InputError
from ingest.files.hints import Hints
from ingest.files.reader import Reading, read_file
from storage.database import writing
from storage.imports import begin_import, forget_import, withdraw
from storage.revisions import Changes, ConflictError


def import_files(
    settings: Settings, paths: Sequence[Path], hints: Hints, revise: bool, dry_run: bool
) -> list[str]:
    """Store all of the files or none, and say what was understood."""
    readings = [(path, read_file(path, hints, today=settings.now().date())) for path in paths]
    with writing(settings.database()) as connection:
        lines = [
            line
            for path, reading in readings
            for line in _import(connection, settings, path, reading, revise, dry_run)
        ]
        if dry_run:
            connection.rollback()
    return lines


def _import(
    connection: Connection, settings: Settings, path: Path, reading: Reading, revise: bool, dry_run: bool
) -> Iterator[str]:
    now = settings.now()
    import_id = begin_import(connection, path.name, now.isoformat())
    changes = Changes()
    try:
        for batch in reading.batches:
            saved_on = None if batch.route == "file" else date.fromtimestamp(path.stat().st_mtime)
            changes += store_batch(
                connection, batch, now.date(), import_id=import_id, may_revise=revise, saved_on=saved_on
            )
    except ConflictError as error:
        raise InputError(f"{path.name}: {error} Nothing was stored.") from error
    yield path.name
    yield from (f"  {line}" for line in reading.summary)
    if dry_run:
        yield f"  Dry run, nothing stored. It would store: {changes}."
    elif changes.written:
        yield f"  Stored: {changes}. `fangjia withdraw {import_id}` takes it back."
    else:
        forget_import(connection, import_id)
        yield f"  Stored: {changes}."


def withdraw_import(settings: Settings, import_id: int) -> int:
    with writing(settings.database()) as connection:
        return withdraw(connection, import_id, settings.now().isoformat())
