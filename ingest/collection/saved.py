"""Pages and replies that were saved from a known site."""

from ingest.batch import Batch
from ingest.errors import InputError
from ingest.sources import SOURCES, reader_of

LARGEST_SAVED_MB = 20
BYTE_ORDER_MARKS_AND_SPACE = b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n"


def read_saved(content: bytes, city: str | None) -> list[Batch] | None:
    """Read a page or reply that was saved from a known site. None if it is from none."""
    opening = content[:1000].lstrip(BYTE_ORDER_MARKS_AND_SPACE)[:1]
    if opening not in (b"<", b"{", b"[") or len(content) > LARGEST_SAVED_MB * 1e6:
        return None
    # Imported late, so that importing a table does not pay for the HTML libraries.
    from ingest.http.pages import cause_of, decode

    text = decode(content)
    for name in SOURCES:
        try:
            batches: list[Batch] | None = reader_of(name).read_saved(text, city)
        except (ValueError, RecursionError) as error:
            raise InputError(f"This was saved from {name}, but cannot be used: {cause_of(error)}.") from None
        if batches is None:
            continue
        if all(batch.prices.empty and batch.signals.empty for batch in batches):
            raise InputError(f"This was saved from {name}, but holds no figure for a whole month.")
        return batches
    return None
