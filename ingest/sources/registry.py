"""Every source. Each module has `collect(job)` and `read_saved(text, city)`."""

from collections.abc import Iterator
from datetime import date
from importlib import import_module

from ingest.batch import Batch
from ingest.errors import InputError, SourceError
from ingest.sources.settings import CollectSettings

SOURCES = {
    "nbs": "ingest.sources.nbs",
    "eastmoney": "ingest.sources.eastmoney",
    "gotohui": "ingest.sources.gotohui",
    "anjuke": "ingest.sources.anjuke",
    "creprice": "ingest.sources.creprice",
    "cih": "ingest.sources.cih",
    "baidu": "ingest.sources.baidu",
}

LARGEST_SAVED_MB = 20
BYTE_ORDER_MARKS_AND_SPACE = b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n"


def collect(name: str, settings: CollectSettings, today: date, bookmarks: frozenset[str]) -> Iterator[Batch]:
    """Yield a source's batches as they arrive, then raise SourceError if any part of it failed."""
    from ingest.sources.job import Job

    if name not in SOURCES:
        raise InputError(f"There is no source {name!r}. The sources are {', '.join(SOURCES)}.")
    job = Job(settings, today, bookmarks)
    try:
        yield from import_module(SOURCES[name]).collect(job)
    except SourceError as error:
        job.failures.append(error)
    if job.failures:
        message = " ".join(dict.fromkeys(map(str, job.failures)))
        example = next((failure for failure in job.failures if failure.reply), job.failures[0])
        raise SourceError(message, example.url, example.reply)


def read_saved(content: bytes, city: str | None) -> list[Batch] | None:
    """Read a page or reply that was saved from a known site. None if it is from none."""
    opening = content[:1000].lstrip(BYTE_ORDER_MARKS_AND_SPACE)[:1]
    if opening not in (b"<", b"{", b"[") or len(content) > LARGEST_SAVED_MB * 1e6:
        return None
    # Imported late, so that importing a table does not pay for the HTML libraries.
    from ingest.http.pages import cause_of, decode

    text = decode(content)
    for name, module in SOURCES.items():
        try:
            batches: list[Batch] | None = import_module(module).read_saved(text, city)
        except (ValueError, RecursionError) as error:
            raise InputError(f"This was saved from {name}, but cannot be used: {cause_of(error)}.") from None
        if batches is None:
            continue
        if all(batch.prices.empty and batch.signals.empty for batch in batches):
            raise InputError(f"This was saved from {name}, but holds no figure for a whole month.")
        return batches
    return None
