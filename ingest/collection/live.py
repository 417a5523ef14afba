"""Collecting from a live site, in full or as a sample."""

from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import TYPE_CHECKING

from ingest.batch import Batch
from ingest.collection.saved import has_figures
from ingest.collection.settings import LARGEST_CITIES, CollectSettings
from ingest.errors import SourceError
from ingest.regions.cities import site_codes
from ingest.sources import SOURCES, reader_of

# Elsewhere it is imported late, since a run that collects nothing needs no HTTP or HTML library.
if TYPE_CHECKING:
    from ingest.collection.job import Job


class NotCoveredError(SourceError):
    """A site that works, but has none of the cities asked for."""


def collect(name: str, settings: CollectSettings, today: date, bookmarks: frozenset[str]) -> Iterator[Batch]:
    """Yield a source's batches as they arrive, then raise SourceError if any part of it failed."""
    from ingest.collection.job import Job

    job = Job(settings, today, bookmarks)
    yield from _finish(name, job, reader_of(name).collect(job))


def sample(name: str, settings: CollectSettings, today: date, replies: list[bytes]) -> Iterator[Batch]:
    """Like `collect`, but only as far as the first figures or the first fault. Fills `replies`."""
    from ingest.collection.job import Job

    reader = reader_of(name)
    # A city whose code is known needs no call to look it up.
    cities = [*filter(site_codes(name).__contains__, Job(settings, today).cities), *LARGEST_CITIES]
    least = {"cities": cities[:1], "districts": False, "history_pages": 0, "retries": 0}
    job = Job(settings.model_copy(update=least), today, most_bad_pages=1, replies=replies)
    if hasattr(reader, "sample"):
        yield from _finish(name, job, reader.sample(job))
    else:
        yield from _finish(name, job, islice((each for each in reader.collect(job) if has_figures(each)), 1))


def _finish(name: str, job: "Job", batches: Iterator[Batch]) -> Iterator[Batch]:
    try:
        yield from batches
    except SourceError as error:
        job.failures.append(error)
    if notes := job.notes:
        yield Batch(name, "site", SOURCES[name].lag_days, notes=notes)
    if len(job.failures) == 1:
        raise job.failures[0]
    if job.failures:
        message = " ".join(dict.fromkeys(map(str, job.failures)))
        example = next((failure for failure in job.failures if failure.reply), job.failures[0])
        raise SourceError(message, example.url, example.reply)
