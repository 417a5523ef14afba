"""The official 70-city index: its history from Eastmoney, new months and the check from the release pages."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice

import pandas as pd

from ingest.batch import INDEX, PRICE_COLUMNS, Batch
from ingest.collection.job import Job
from ingest.collection.saved import Saved
from ingest.errors import SourceError
from ingest.http.client import Client
from ingest.http.pages import WrongReplyError, add_months, month_in, title_of
from ingest.regions.names import city_name
from ingest.sources import SOURCES
from ingest.sources.eastmoney import datacenter
from ingest.sources.nbs.release import LIST_PATH, TITLE, Figures, Release, index_in, read_list, read_release

ADDRESSES = re.compile(r"/t\d+(?:_\d+)?\.html\?")
LAG_DAYS = SOURCES["nbs"].lag_days
REVISABLE_MONTHS = 12
CHECKED_RELEASES = 2
# How far back the bureau's list of releases reaches.
LISTED_MONTHS = 24
MOST_LIST_PAGES = 100
COLUMNS = {
    "FIRST_COMHOUSE_SEQUENTIAL": ("new", "mom"),
    "FIRST_COMHOUSE_SAME": ("new", "yoy"),
    "SECOND_HOUSE_SEQUENTIAL": ("resale", "mom"),
    "SECOND_HOUSE_SAME": ("resale", "yoy"),
}

Months = dict[str, Figures]


def collect(job: Job) -> Iterator[Batch]:
    return _by_both_routes(job, batches_each=None)


def sample(job: Job) -> Iterator[Batch]:
    return _by_both_routes(job, batches_each=1)


def _by_both_routes(job: Job, batches_each: int | None) -> Iterator[Batch]:
    mirrored: Months = {}
    for site, route in (("eastmoney", _from_eastmoney), ("nbs", _from_releases)):
        with job.visit(site) as client:
            try:
                yield from islice(route(job, client, mirrored), batches_each)
            except SourceError as error:
                job.failures.append(error)


def read_saved(saved: Saved) -> list[Batch] | None:
    if datacenter.is_reply(saved.text) and "COMHOUSE" in saved.text:
        return [Batch("nbs", "eastmoney", LAG_DAYS, _frame(_read_history(saved.text)[1]))]
    if "国家统计局" in title_of(saved.text) or (
        "<table" in saved.text and "70个大中城市" in saved.text and "=100" in saved.text
    ):
        return [_release_batch(read_release(saved.text))]
    if TITLE.search(saved.text) and "<table" not in saved.text and "<li" in saved.text:
        raise ValueError("it lists releases; open the one that you want and save that")
    return None


def _from_eastmoney(job: Job, client: Client, mirrored: Months) -> Iterator[Batch]:
    """Read the pages that hold a recent or missing month, and add each whole month to `mirrored`."""

    def read(page: int) -> tuple[datacenter.Page, Months]:
        query = datacenter.query("RPT_ECONOMY_HOUSE_PRICE", ["REPORT_DATE", "CITY"], page)
        return client.read(datacenter.PATH, _read_history, query)

    first, newest = read(1)
    cities = len({str(row["CITY"]) for row in first.data})
    seen: Months = defaultdict(dict)
    for page in range(1, first.pages + 1):
        # Rows come newest first, one for each city and month, so a page's months are known unread.
        start, end = (page - 1) * len(first.data), min(page * len(first.data), first.count)
        ages = range(start // cities, (end - 1) // cities + 1)
        stored = all(f"nbs/eastmoney/{add_months(max(newest), -age)}" in job.bookmarks for age in ages)
        if stored and ages.start >= REVISABLE_MONTHS:
            continue
        months = newest if page == 1 else read(page)[1]
        for month, figures in months.items():
            seen[month] |= figures
        whole = [month for month in months if len(seen[month]) == cities * len(COLUMNS)]
        mirrored.update({month: seen[month] for month in whole})
        bookmarks = tuple(f"nbs/eastmoney/{month}" for month in whole)
        yield Batch("nbs", "eastmoney", LAG_DAYS, _frame(months), bookmarks=bookmarks)


def _read_history(text: str) -> tuple[datacenter.Page, Months]:
    page = datacenter.read_page(text)
    months: Months = defaultdict(dict)
    for row in page.data:
        month = month_in(str(datacenter.cell(row, "REPORT_DATE")))
        city = city_name(str(datacenter.cell(row, "CITY")))
        for column, (market, measure) in COLUMNS.items():
            if value := datacenter.number(row, column):
                months[month][city, market, measure] = index_in(value)
    if not months:
        raise WrongReplyError("its rows hold no figures")
    return page, months


def _from_releases(job: Job, client: Client, mirrored: Months) -> Iterator[Batch]:
    recent = (add_months(job.month, -age) for age in range(1, LISTED_MONTHS + 1))
    wanted = {month for month in recent if _needs_release(job, month, mirrored)}
    count = 0
    for count, (month, path) in enumerate(_listed_releases(client), 1):
        if count <= CHECKED_RELEASES or month in wanted:
            with job.past_bad_page():
                release = client.read(path, partial(_read_release_of, month))
                bookmarks = (f"nbs/release/{month}", _checked_against(month, mirrored))
                yield _release_batch(release, bookmarks, _disagreements(release, mirrored.get(month, {})))
        if count >= CHECKED_RELEASES and month <= min(wanted, default=month):
            return
    if not count:
        raise SourceError(
            "The statistics bureau lists no release of house prices. Its titles may have changed."
        )


def _needs_release(job: Job, month: str, mirrored: Months) -> bool:
    """Either no route has given the month, or Eastmoney has changed it since its release was read."""
    if f"nbs/release/{month}" in job.bookmarks:
        return month in mirrored and _checked_against(month, mirrored) not in job.bookmarks
    return month not in mirrored and f"nbs/eastmoney/{month}" not in job.bookmarks


def _checked_against(month: str, mirrored: Months) -> str:
    checksum = zlib.crc32(repr(sorted(mirrored.get(month, {}).items())).encode())
    return f"nbs/checked/{month}/{checksum:08x}"


def _listed_releases(client: Client) -> Iterator[tuple[str, str]]:
    paths, pages = client.read(LIST_PATH, read_list)
    yield from paths.items()
    for page in range(1, min(pages, MOST_LIST_PAGES)):
        yield from client.read(f"{LIST_PATH}index_{page}.html", read_list)[0].items()


def _read_release_of(month: str, html: str) -> Release:
    release = read_release(html)
    if release.month != month:
        raise WrongReplyError(f"it is the release for {release.month}, not {month}")
    return release


def _disagreements(release: Release, mirrored: Figures) -> tuple[str, ...]:
    differing = [key for key, value in release.figures.items() if mirrored.get(key, value) != value]
    if not differing:
        return ()
    key = differing[0]
    return (
        f"Eastmoney and the release for {release.month} differ in {len(differing)} of their figures, such as "
        f"{' '.join(key)}: {mirrored[key]:g} against {release.figures[key]:g}. The release counts.",
    )


def _release_batch(release: Release, bookmarks: tuple[str, ...] = (), notes: tuple[str, ...] = ()) -> Batch:
    prices = _frame({release.month: release.figures})
    if release.published:
        prices["published"] = release.published.isoformat()
    return Batch("nbs", "release", LAG_DAYS, prices, bookmarks=bookmarks, notes=notes)


def _frame(months: Months) -> pd.DataFrame:
    rows = [
        (city, "", market, month, measure, value, INDEX)
        for month, figures in months.items()
        for (city, market, measure), value in figures.items()
    ]
    return pd.DataFrame(rows, columns=PRICE_COLUMNS)
