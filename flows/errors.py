"""Which errors the user can act on, and how they read."""

import sqlite3
from concurrent.futures import BrokenExecutor

from sqlalchemy.exc import DBAPIError

from ingest.errors import InputError
from storage.database import StorageError

FAILED, WRONG_INPUT, PARTIAL = 1, 2, 3
# Switching SQLite's journal goes past SQLAlchemy, so the driver's own errors come too.
DATABASE_ERRORS = (DBAPIError, sqlite3.Error)


class PrefectError(Exception):
    """A Prefect server that cannot be started or reached."""


def exit_status(error: BaseException) -> int | None:
    """The status for an error that needs no traceback; None for a fault of ours."""
    # Imported late: these load pandas, which the quick commands do without.
    from models.model import ModelError
    from storage.figures.revisions import ConflictError

    if isinstance(error, InputError | ModelError | ConflictError):
        return WRONG_INPUT
    return (
        FAILED
        if isinstance(error, (StorageError, PrefectError, OSError, BrokenExecutor, *DATABASE_ERRORS))
        else None
    )


def describe(error: BaseException) -> str:
    """An error in one line, without the statement and values that SQLAlchemy appends."""
    if isinstance(error, DATABASE_ERRORS):
        return f"The database reported: {str(getattr(error, 'orig', error)).strip()}"
    return str(error) if exit_status(error) else f"{type(error).__name__}: {error}".removesuffix(": ")
