"""Collecting from a live site."""

from collections.abc import Iterator
from datetime import date

from ingest.batch import Batch
from ingest.collection.settings import CollectSettings
from ingest.errors import InputError, SourceError
from ingest.sources import SOURCES, reader_of


def collect(name: str, settings: CollectSettings, today: date, bookmarks: frozenset[str]) -> Iterator[Batch]:
    """Yield a source's batches as they arrive, then raise SourceError if any part of it failed."""
    from ingest.collection.job import Job  # the HTTP and HTML libraries are slow to load

    if name not in SOURCES:
        raise InputError(f"There is no source {name!r}. The sources are {', '.join(SOURCES)}.")
    job = Job(settings, today, bookmarks)
    try:
        yield from reader_of(name).collect(job)
    except SourceError as error:
        job.failures.append(error)
    if job.failures:
        message = " ".join(dict.fromkeys(map(str, job.failures)))
        example = next((failure for failure in job.failures if failure.reply), job.failures[0])
        raise SourceError(message, example.url, example.reply)
