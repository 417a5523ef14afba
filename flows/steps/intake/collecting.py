"""Collects one source into the database."""

import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import Engine

from flows.errors import DATABASE_ERRORS
from flows.progress import log
from flows.run import Run
from flows.settings import home
from flows.steps.forecasting import stored_regions
from flows.steps.intake.batches import store_batch
from flows.steps.overdue import is_stale
from ingest.collection.live import NotCoveredError, collect
from ingest.collection.settings import CollectSettings
from ingest.errors import InputError, NotSetUpError, SourceError
from ingest.regions.cities import city_table
from ingest.regions.names import find_region, is_chinese, split_region, with_cities
from storage.database import reading, writing
from storage.figures.revisions import Changes, ConflictError
from storage.runs import add_bookmarks, last_read, newest_month, read_bookmarks, record_collection

PROGRESS_SECONDS = 15


@dataclass
class Collected:
    changes: Changes = field(default_factory=Changes)
    notes: list[str] = field(default_factory=list)


def chosen_cities(engine: Engine, names: list[str], may_be_new: bool) -> list[str]:
    """The cities of some regions. A Chinese name that we do not know `may_be_new`: a site may have it."""
    if not names:
        return []
    with reading(engine) as connection:
        known = with_cities(stored_regions(connection)) | {(city, "") for city in city_table()}
    cities = []
    for name in names:
        try:
            city, _ = find_region(name, known)
        except InputError:
            if not (may_be_new and is_chinese(name)):
                raise
            city, _ = split_region(name) or (name, "")
        cities.append(city)
    return cities


def collect_source(run: Run, source: str, cities: Sequence[str] = ()) -> tuple[str, str]:
    """Collect, and record and return a status and a message. `cities` replace those of the settings.

    Only a fault of our own disk or database ends the run.
    """
    settings = run.settings.collect.model_copy(update={"cities": tuple(cities)} if cities else {})
    collected = Collected()
    try:
        _store_as_it_arrives(run, source, settings, collected)
        status, message = _freshness(run, source, collected.changes)
    except NotSetUpError as error:
        status, message = "skipped", str(error)
    except NotCoveredError as error:
        if cities:  # What one run asks for says nothing of the source's health, so it is not recorded.
            return _tell(run, source, "skipped", str(error), notes=[])
        status, message = "failed", f"{error} Check collect.cities."
    except (*DATABASE_ERRORS, OSError):
        raise
    except Exception as error:
        kept = f" Kept what had arrived: {collected.changes}." if collected.changes.written else ""
        status, message = "failed", f"{_cause(error)}{kept}{_keep_reply(run, source, error)}"
    if run.ended.is_set():
        return "cancelled", "The run ended first."
    with writing(run.engine) as connection:
        record_collection(connection, run.id, source, status, message, run.settings.now().isoformat())
    return _tell(run, source, status, message, list(dict.fromkeys(collected.notes)))


def _tell(run: Run, source: str, status: str, message: str, notes: list[str]) -> tuple[str, str]:
    """Every note goes to the log. The summary has room for one."""
    for note in notes:
        log.info(f"{source}: {note}")
    line = f"{source}: {message}" if status == "ok" else f"{source} {status}: {message}"
    if status in ("failed", "stale"):
        run.problems.append(line)
        log.error(line)
    else:
        run.lines.append(line)
        log.info(f"{source}: {status}")
    if notes:
        run.lines.append(f"{source}: {notes[0]}" + f" ({len(notes)} notes in the log)" * (len(notes) > 1))
    return status, message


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
    if is_stale(newest, run.settings.now().date(), source):
        return "stale", f"It answered, but its newest month is still {newest}."
    return "ok", f"{changes}; newest month {newest}."


def _keep_reply(run: Run, source: str, error: Exception) -> str:
    if not isinstance(error, SourceError) or not error.reply:
        return ""
    path = home() / "replies" / f"run-{run.id}-{source}.txt"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(error.reply)
    return f" The reply is kept in {path}."
