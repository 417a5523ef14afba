"""Collects one source into the database."""

import time
import traceback
from dataclasses import dataclass, field

from sqlalchemy.exc import DBAPIError

from flows.progress import log
from flows.run import Run
from flows.settings import home
from flows.steps.batches import store_batch
from flows.steps.overdue import is_stale
from ingest.collection.live import collect
from ingest.collection.settings import CollectSettings
from ingest.errors import NotSetUpError, SourceError
from storage.database import reading, writing
from storage.revisions import Changes, ConflictError
from storage.runs import add_bookmarks, last_read, newest_month, read_bookmarks, record_collection

PROGRESS_SECONDS = 15


@dataclass
class Collected:
    changes: Changes = field(default_factory=Changes)
    notes: list[str] = field(default_factory=list)


def collect_source(run: Run, source: str, settings: CollectSettings) -> None:
    """Collect, and record how it went. Only a fault of our own disk or database ends the run."""
    collected = Collected()
    try:
        _store_as_it_arrives(run, source, settings, collected)
        status, message = _freshness(run, source, collected.changes)
    except NotSetUpError as error:
        status, message = "skipped", str(error)
    except (DBAPIError, OSError):
        raise
    except Exception as error:
        kept = f" Kept what had arrived: {collected.changes}." if collected.changes.written else ""
        status, message = "failed", f"{_cause(error)}{kept}{_keep_reply(run, source, error)}"
    if run.ended.is_set():
        return
    with writing(run.engine) as connection:
        record_collection(connection, run.id, source, status, message, run.settings.now().isoformat())

    line = f"{source}: {message}" if status == "ok" else f"{source} {status}: {message}"
    (run.problems if status in ("failed", "stale") else run.lines).append(line)
    run.lines.extend(f"{source}: {text}" for text in dict.fromkeys(collected.notes))
    log.info(f"{source}: {status}")


def _store_as_it_arrives(run: Run, source: str, settings: CollectSettings, collected: Collected) -> None:
    today, told = run.settings.now().date(), time.monotonic()
    with reading(run.engine) as connection:
        bookmarks, read_on = read_bookmarks(connection, source), last_read(connection, source)
    for batch in collect(source, settings, today, bookmarks):
        if run.ended.is_set():
            return
        with writing(run.engine) as connection:
            collected.changes += store_batch(connection, batch, today, last_read=read_on)
            add_bookmarks(connection, source, batch.bookmarks)
        collected.notes += batch.notes
        if time.monotonic() > told + PROGRESS_SECONDS:
            log.info(f"{source}: {collected.changes} so far")
            told = time.monotonic()


def _cause(error: Exception) -> str:
    if isinstance(error, SourceError | ConflictError):
        return str(error)
    # Nobody has checked this error's text for secrets, so only its place is given.
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"An unexpected {type(error).__name__} in {place.name}. Please report this."


def _freshness(run: Run, source: str, changes: Changes) -> tuple[str, str]:
    with reading(run.engine) as connection:
        newest = newest_month(connection, source)
    if newest is None:
        return "failed", "It answered, but with no figure for a finished month."
    if is_stale(newest, run.settings.now().date()):
        return "stale", f"It answered, but its newest month is still {newest}."
    return "ok", f"{changes}; newest month {newest}."


def _keep_reply(run: Run, source: str, error: Exception) -> str:
    if not isinstance(error, SourceError) or not error.reply:
        return ""
    path = home() / "replies" / f"run-{run.id}-{source}.txt"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(error.reply)
    return f" The reply is kept in {path}."
