"""Imports files."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

import pandas as pd
from sqlalchemy import Connection

from flows.settings import Settings
from flows.steps.intake.batches import store_batch
from flows.steps.intake.quality import check_small_sources
from ingest.batch import Batch
from ingest.errors import InputError
from ingest.files.hints import Hints
from ingest.files.reader import Reading, file_name, read_file
from storage.database import writing
from storage.figures.imports import begin_import, standing_import, withdraw
from storage.figures.revisions import Changes, ConflictError


def import_files(
    settings: Settings, paths: Sequence[Path], hints: Hints, revise: bool, dry_run: bool
) -> list[str]:
    """Store all of the files or none, and say what was understood."""
    today, urls = settings.now().date(), settings.collect.urls
    readings = [(path, read_file(path, hints, today=today, urls=urls)) for path in paths]
    with writing(settings.database()) as connection:
        lines = [
            line
            for path, reading in readings
            for line in _import(connection, settings, path, reading, revise, dry_run)
        ]
        if dry_run:
            connection.rollback()
        else:
            check_small_sources(connection)
    return lines


def _import(
    connection: Connection, settings: Settings, path: Path, reading: Reading, revise: bool, dry_run: bool
) -> Iterator[str]:
    name, now, digest = file_name(path), settings.now(), _digest(path, reading)
    twin = standing_import(connection, digest)
    with connection.begin_nested() as attempt:
        import_id, changes = begin_import(connection, name, now.isoformat(), digest), Changes()
        try:
            for batch in reading.batches:
                saved_on = _saved_on(path, batch, settings)
                changes += store_batch(
                    connection, batch, now.date(), import_id=import_id, may_revise=revise, saved_on=saved_on
                )
        except ConflictError as error:
            raise InputError(f"{name}: {error} Nothing was stored.") from error
        # Any other file is recorded even if it brings nothing new: its figures must outlast a withdrawal.
        imported_before = twin is not None and not (changes.added or changes.revised)
        if imported_before or not changes.written:
            attempt.rollback()
    yield name
    yield from (f"  {line}" for line in reading.summary)
    if dry_run:
        yield f"  Dry run, nothing stored. It would store: {changes}."
    elif imported_before:
        yield f"  Stored: {changes}. This file is import {twin}."
    elif changes.written:
        yield f"  Stored: {changes}. `fangjia withdraw {import_id}` takes it back."
    else:
        yield f"  Stored: {changes}."


def _digest(path: Path, reading: Reading) -> str:
    """The same for two imports of one file that were read in the same way."""
    digest = hashlib.sha256(bytes(Path(path.name)))
    for batch in reading.batches:
        digest.update(batch.source.encode(errors="replace"))
        for frame in (batch.prices, batch.signals):
            digest.update(pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes())
    return digest.hexdigest()


def _saved_on(path: Path, batch: Batch, settings: Settings) -> date | None:
    """The day on which a file was last written, when the month that was running cannot have been final."""
    day = date.fromtimestamp(path.stat().st_mtime)
    if batch.route != "file":
        return day
    # A table's time says nothing in a replay, nor where the table goes on past it.
    months = {*batch.prices["month"].unique(), *batch.signals["month"].unique()}
    return None if settings.today or max(months, default="") > f"{day:%Y-%m}" else day


def withdraw_import(settings: Settings, import_id: int) -> int:
    with writing(settings.database()) as connection:
        removed = withdraw(connection, import_id, settings.now().isoformat())
        check_small_sources(connection)
    return removed
