"""Collects one source into the database."""

from flows.batches import store_batch
from flows.overdue import is_stale
from flows.run import Run
from flows.settings import home
from flows.terminal import note
from ingest.errors import NotSetUpError, SourceError
from ingest.sources.registry import collect
from ingest.sources.settings import CollectSettings
from storage.database import reading, writing
from storage.revisions import Changes, ConflictError
from storage.runs import add_bookmarks, last_read, newest_month, read_bookmarks, record_collection


def collect_source(run: Run, source: str, settings: CollectSettings) -> None:
    """Store each batch as it arrives, so that a failure loses nothing, and record how it went."""
    today = run.settings.now().date()
    with reading(run.engine) as connection:
        bookmarks, read_on = read_bookmarks(connection, source), last_read(connection, source)
    changes = Changes()
    notes: list[str] = []
    try:
        for batch in collect(source, settings, today, bookmarks):
            if run.ended.is_set():
                return
            with writing(run.engine) as connection:
                changes += store_batch(connection, batch, today, last_read=read_on)
                add_bookmarks(connection, source, batch.bookmarks)
            notes += batch.notes
        status, message = _freshness(run, source, changes)
    except NotSetUpError as error:
        status, message = "skipped", str(error)
    except (SourceError, ConflictError) as error:
        kept = f" Kept what had arrived: {changes}." if changes.written else ""
        status, message = "failed", f"{error}{kept}{_keep_reply(run, source, error)}"
    with writing(run.engine) as connection:
        record_collection(connection, run.id, source, status, message, run.settings.now().isoformat())

    line = f"{source}: {message}" if status == "ok" else f"{source} {status}: {message}"
    (run.problems if status in ("failed", "stale") else run.lines).append(line)
    run.lines.extend(f"{source}: {text}" for text in dict.fromkeys(notes))
    note(f"{source}: {status}")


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
