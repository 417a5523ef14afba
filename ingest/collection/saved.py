"""Pages and replies that were saved from a known site."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ingest.batch import Batch
from ingest.errors import InputError
from ingest.sources import SOURCES, reader_of

LARGEST_SAVED_MB = 20
BYTE_ORDER_MARKS_AND_SPACE = b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n"
# A reply that a page loaded as a script comes wrapped in a call.
_JSONP = re.compile(r"\s*[\w$.]+\(\s*(\{.*\})\s*\)[\s;]*", re.DOTALL)


class UnnamedPlaceError(InputError):
    """A page that could be read if the user named its place."""


@dataclass(frozen=True)
class Saved:
    """A page or reply, with what is known of it from elsewhere."""

    text: str
    city: str | None = None
    district: str = ""
    market: str | None = None


@dataclass(frozen=True)
class Recorded(Saved):
    """A reply in a HAR file."""

    number: int = 0
    path: str = ""
    query: Mapping[str, str] = field(default_factory=dict)
    # What the site calls its place, where the path alone does not tell places apart.
    code: str = ""


def is_har(start: bytes) -> bool:
    return bool(
        re.match(rb'\{\s*"log"\s*:\s*\{', start.replace(b"\0", b"").lstrip(BYTE_ORDER_MARKS_AND_SPACE))
    )


def has_figures(batch: Batch) -> bool:
    return not (batch.prices.empty and batch.signals.empty)


def read_saved(content: bytes, city: str | None, market: str | None = None) -> list[Batch] | None:
    """Read a page or reply that was saved from a known site. None if it is from none."""
    opening = content[:1000].lstrip(BYTE_ORDER_MARKS_AND_SPACE)
    if not re.match(rb"[<{\[]|[\w$.]+\(", opening):
        return None
    if len(content) > LARGEST_SAVED_MB * 1e6:
        raise InputError(f"It is a page or reply of more than the limit of {LARGEST_SAVED_MB} MB.")
    # Imported late, so that importing a table does not pay for the HTML libraries.
    from ingest.http.pages import decode

    return read_known(Saved(unwrapped(decode(content)), city, market=market))


def unwrapped(text: str) -> str:
    return call[1] if (call := _JSONP.fullmatch(text)) else text


def read_known(saved: Saved) -> list[Batch] | None:
    from ingest.http.pages import cause_of

    for name in SOURCES:
        try:
            batches: list[Batch] | None = reader_of(name).read_saved(saved)
        except (ValueError, RecursionError) as error:
            kind = UnnamedPlaceError if isinstance(error, UnnamedPlaceError) else InputError
            raise kind(f"This was saved from {name}, but cannot be used: {cause_of(error)}.") from None
        if batches is None:
            continue
        if not any(map(has_figures, batches)):
            raise InputError(f"This was saved from {name}, but holds no figure for a whole month.")
        return batches
    return None
