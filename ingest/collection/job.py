"""One collection from one source."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from ingest.collection.settings import CollectSettings
from ingest.errors import SourceError
from ingest.http.client import PageError
from ingest.http.pages import month_of
from ingest.regions.names import city_name

MOST_BAD_PAGES = 3


@dataclass
class Job:
    settings: CollectSettings
    today: date
    bookmarks: frozenset[str]
    failures: list[SourceError] = field(default_factory=list)

    @property
    def month(self) -> str:
        return month_of(self.today)

    @property
    def cities(self) -> list[str]:
        return list(dict.fromkeys(map(city_name, self.settings.cities)))

    @contextmanager
    def past_bad_page(self) -> Iterator[None]:
        """Put off the failure of one page to the end of the job. Several mean that the site has changed."""
        try:
            yield
        except PageError as error:
            if len(self.failures) + 1 >= MOST_BAD_PAGES:
                raise
            self.failures.append(error)

    def stamp(self, key: str, finding: str = "") -> str:
        """A bookmark for work that is worth doing again in another month."""
        return f"{key}|{self.month}|{finding}"

    def last_stamp(self, key: str) -> tuple[str, str]:
        """The month and finding of the key's newest stamp; both empty if it has none."""
        return self._stamps.get(key, ("", ""))

    @cached_property
    def _stamps(self) -> dict[str, tuple[str, str]]:
        parts = sorted(bookmark.rsplit("|", 2) for bookmark in self.bookmarks if bookmark.count("|") >= 2)
        return {key: (month, finding) for key, month, finding in parts}
