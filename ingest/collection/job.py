"""One collection from one source."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from ingest.collection.settings import CollectSettings
from ingest.errors import SourceError
from ingest.http.client import Client, Manners, PageError
from ingest.http.pages import month_of
from ingest.regions.names import city_name

MOST_BAD_PAGES = 3
MOST_EXAMPLES = 3


@dataclass
class Job:
    settings: CollectSettings
    today: date
    bookmarks: frozenset[str] = frozenset()
    most_bad_pages: int = MOST_BAD_PAGES
    # If it is a list, every reply is added to it, free of secrets.
    replies: list[bytes] | None = None
    failures: list[SourceError] = field(default_factory=list)
    remarks: dict[str, list[str]] = field(default_factory=dict)

    @property
    def month(self) -> str:
        return month_of(self.today)

    @property
    def cities(self) -> list[str]:
        return list(dict.fromkeys(map(city_name, self.settings.cities)))

    def visit(
        self,
        site: str,
        manners: Manners | None = None,
        headers: Mapping[str, str] | None = None,
        secrets: Sequence[str] = (),
    ) -> closing[Client]:
        return closing(
            Client(self.settings.url(site), manners or self.manners, headers, secrets, self.replies)
        )

    @property
    def manners(self) -> Manners:
        settings = self.settings
        return Manners(settings.pace, settings.timeout, settings.retries, settings.max_reply_mb)

    @contextmanager
    def past_bad_page(self) -> Iterator[None]:
        """Put off the failure of one page to the end of the job. Several mean that the site has changed."""
        try:
            yield
        except PageError as error:
            if len(self.failures) + 1 >= self.most_bad_pages:
                raise
            self.failures.append(error)

    def remark(self, subject: str, *examples: str) -> None:
        """However often a subject comes up, it makes one note at the end of the job."""
        if examples:
            self.remarks.setdefault(subject, []).extend(examples)

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(note_on(subject, examples) for subject, examples in self.remarks.items())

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


def note_on(subject: str, examples: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(examples))
    rest = f" and {len(distinct) - MOST_EXAMPLES} more" if len(distinct) > MOST_EXAMPLES else ""
    return f"{subject}: {', '.join(distinct[:MOST_EXAMPLES])}{rest}."
