"""The walk back through a listing site's yearly pages, which goes on from run to run."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from ingest.batch import Batch
from ingest.collection.job import Job
from ingest.collection.listings import Place
from ingest.http.client import MissingPageError, PageError
from ingest.http.pages import add_months

FIRST_YEAR = 2010
EMPTY_YEARS_AT_START = 2
# A year's finding is one of these, or the months that its page shows, such as 08,09,10.
EMPTY, WHOLE = "empty", "whole"
# Gaps may be filled, so they are read again: every month, or every year if the site has a habit of them.
MONTHS_TO_WAIT, MONTHS_TO_WAIT_ON_A_HABIT = 1, 12
UNREADABLE = "Past years whose pages cannot be read count as empty"

# Reads a place's year. The flag says that the place is known to have figures in it.
ReadYear = Callable[[Place, int, bool], Batch]


def past_years(
    job: Job, recent: Mapping[Place, Batch], newest: int, read_year: ReadYear, is_lenient: bool = False
) -> Iterator[Batch]:
    """Read the unread years of each place with a `recent` page; then those with gaps, when they are due.

    `is_lenient` is for a site that may answer anything for a year before a place's figures.
    """
    history = _History(job, recent, range(newest, FIRST_YEAR - 1, -1), read_year, is_lenient)
    for rereading in (False, True):
        for place in recent:
            yield from history.walk(place, rereading)
    if history.unfinished:
        note = "There is more history, which the next run goes on with."
        yield history.unfinished.batch({}, notes=(note,))
    if habitual := next(filter(history.habit, recent), None):
        said = f"{habitual.source}/partial years"
        note = f"Past years show only the months {history.habit(habitual)}. They are stored as they come."
        if said not in job.bookmarks:
            yield habitual.batch({}, said, notes=(note,))


@dataclass
class _History:
    job: Job
    recent: Mapping[Place, Batch]
    years: range
    read_year: ReadYear
    is_lenient: bool
    # The findings of this run.
    found: dict[tuple[Place, int], str] = field(default_factory=dict)
    # A place at which the run's pages were spent.
    unfinished: Place | None = None

    def walk(self, place: Place, rereading: bool) -> Iterator[Batch]:
        empty_years = 0
        for year in self.years:
            if self._is_due(place, year, rereading):
                if len(self.found) >= self.job.settings.history_pages:
                    self.unfinished = place
                    return
                with self.job.past_bad_page():
                    yield self._read(place, year)
            empty_years = empty_years + 1 if self._finding(place, year) == EMPTY else 0
            if empty_years == EMPTY_YEARS_AT_START:
                return

    def habit(self, place: Place) -> str | None:
        """The months that the site shows of more than one year, if they are not all twelve."""
        findings = Counter(self._finding(place, year) for year in self.years)
        repeated = (finding for finding, years in findings.items() if years > 1)
        return next((months for months in repeated if months[:1].isdigit()), None)

    def _finding(self, place: Place, year: int) -> str:
        return self.found.get((place, year)) or self.job.last_stamp(f"{place.key}/{year}")[1]

    def _is_due(self, place: Place, year: int, rereading: bool) -> bool:
        month, finding = self.job.last_stamp(f"{place.key}/{year}")
        if (place, year) in self.found or finding == WHOLE:
            return False
        wait = MONTHS_TO_WAIT_ON_A_HABIT if self.habit(place) else MONTHS_TO_WAIT
        return not month or (rereading and add_months(month, wait) <= self.job.month)

    def _read(self, place: Place, year: int) -> Batch:
        key = f"{place.key}/{year}"
        is_shown = any(month.startswith(str(year)) for month in self.recent[place].prices["month"])
        has_figures = is_shown or self._finding(place, year) not in ("", EMPTY)
        self.found[place, year] = EMPTY
        try:
            batch = self.read_year(place, year, has_figures)
        except MissingPageError:
            batch = place.batch({})
        except PageError:
            if has_figures or not self.is_lenient:
                raise
            # It may be a passing fault, so the year is stamped only after a second try.
            batch = place.batch({}, f"{key}/unreadable")
            if batch.bookmarks[0] not in self.job.bookmarks:
                self.job.remark(UNREADABLE, f"{place.name} {year}")
                return batch
        months = sorted({month[5:] for month in batch.prices["month"]})
        self.found[place, year] = {0: EMPTY, 12: WHOLE}.get(len(months), ",".join(months))
        return replace(batch, bookmarks=(self.job.stamp(key, self.found[place, year]),))
