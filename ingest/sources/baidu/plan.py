"""Which Baidu call comes next: the newest missing months first, five keywords at a time."""

from dataclasses import dataclass
from datetime import date, timedelta

from ingest.collection.job import Job
from ingest.errors import SourceError
from ingest.http.pages import add_months, month_of
from ingest.sources import SOURCES
from ingest.sources.baidu.areas import named_area

FIRST_MONTH = "2011-01"
LAG_DAYS = SOURCES["baidu"].lag_days
KEYWORDS_A_CALL = 5
# Longer spans come back weekly.
LONGEST_SPAN = timedelta(days=365)


@dataclass(frozen=True)
class Call:
    region: str
    area: int
    keywords: tuple[str, ...]
    first: str
    last: str

    @property
    def start(self) -> date:
        return _first_day(self.first)

    @property
    def end(self) -> date:
        return _first_day(add_months(self.last, 1)) - timedelta(days=1)

    def bookmark(self, keyword: str, months: list[str]) -> str:
        """For the months given, or for the whole span if there are none."""
        first, last = (min(months), max(months)) if months else (self.first, self.last)
        return f"baidu/{self.area}/{keyword}/{first}/{last}"


def unindexed_key(keyword: str) -> str:
    return f"baidu/unindexed/{keyword}"


class Plan:
    def __init__(self, job: Job) -> None:
        self._regions = dict(map(named_area, job.settings.baidu_areas))
        listed = (keyword for group in job.settings.baidu_keywords.values() for keyword in group)
        # Baidu answers in lower case.
        keywords = list(dict.fromkeys(keyword.lower() for keyword in listed))
        months = set(_months(FIRST_MONTH, add_months(month_of(job.today - timedelta(days=LAG_DAYS - 1)), -1)))
        self._missing = {
            (area, keyword): set(months)
            for area in self._regions
            for keyword in keywords
            if job.last_stamp(unindexed_key(keyword))[0] != job.month
        }
        for area, keyword in self._missing:
            prefix = f"baidu/{area}/{keyword}/"
            for bookmark in job.bookmarks:
                if bookmark[: -len("2011-01/2011-12")] == prefix:
                    self._missing[area, keyword] -= set(_months(*bookmark.split("/")[-2:]))
        self._suspects: set[str] = set()
        self._indexed: set[str] = set()

    def next_call(self) -> Call | None:
        newest = {key: max(months) for key, months in self._missing.items() if months}
        if not newest:
            return None
        last = max(newest.values())
        due = [key for key, month in newest.items() if month == last]
        area, leader = due[0]
        trusted = [keyword for where, keyword in due if where == area and keyword not in self._suspects]
        keywords = (leader,) if leader in self._suspects else tuple(trusted[:KEYWORDS_A_CALL])
        missing = set().union(*(self._missing[area, keyword] for keyword in keywords))
        first, end = last, _first_day(add_months(last, 1))
        while (earlier := add_months(first, -1)) in missing and end - _first_day(earlier) <= LONGEST_SPAN:
            first = earlier
        return Call(self._regions[area], area, keywords, first, last)

    def finish(self, call: Call) -> None:
        self._suspects -= set(call.keywords)
        self._indexed |= set(call.keywords)
        for keyword in call.keywords:
            self._missing[call.area, keyword] -= set(_months(call.first, call.last))

    def ask_singly(self, call: Call) -> None:
        """One keyword fails a whole call, and Baidu does not say which."""
        self._suspects |= set(call.keywords)

    def drop(self, call: Call) -> str:
        """Give up the keyword that Baidu refused on its own, unless the fault must lie elsewhere."""
        (keyword,) = call.keywords
        self._missing = {key: months for key, months in self._missing.items() if key[1] != keyword}
        if keyword in self._indexed or not self._missing:
            raise SourceError(
                f"Baidu refused even {keyword} in {call.region}. Check the keywords and area codes."
            )
        return keyword


def _first_day(month: str) -> date:
    return date.fromisoformat(f"{month}-01")


def _months(first: str, last: str) -> list[str]:
    count = (int(last[:4]) - int(first[:4])) * 12 + int(last[5:]) - int(first[5:]) + 1
    return [add_months(first, step) for step in range(count)]
