"""A browser's recording of a visit (HTTP Archive 1.2): every reply in it from a site that we read.

Of a request only the address counts. Cookies and tokens are looked at solely to keep them out of notes.
"""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, urlsplit

import pandas as pd
from pydantic import BaseModel

from ingest.batch import Batch
from ingest.collection.job import note_on
from ingest.collection.saved import LARGEST_SAVED_MB, Recorded, UnnamedPlaceError, read_known, unwrapped
from ingest.errors import InputError
from ingest.http.pages import decode
from ingest.http.secrets import secrets_in, without_secrets
from ingest.sources import SOURCES, reader_of

LARGEST_HAR_MB = 200
MOST_CAUSES_IN_AN_ERROR = 5
# A reply from the browser's cache is recorded as 304, with its body.
READABLE_STATUSES = (200, 304)
PRICE_KEY = ["city", "district", "market", "month", "measure"]
SIGNAL_KEY = ["kind", "name", "region", "month"]
SEVERAL_UNNAMED = (
    "It is one of several places that nothing names. "
    "Record the city's own page too, or record each place apart and add --city."
)


class _Pair(BaseModel):
    name: str
    value: str


class _Message(BaseModel):
    headers: list[_Pair] = []
    cookies: list[_Pair] = []


class _Request(_Message):
    url: str
    method: str = "GET"


class _Content(BaseModel):
    text: str | None = None
    encoding: str | None = None


class _Response(_Message):
    status: int
    content: _Content = _Content()


class _Entry(BaseModel):
    startedDateTime: str = ""
    request: _Request
    response: _Response


def read_har(path: Path, city: str | None = None, urls: Mapping[str, str] | None = None) -> list[Batch]:
    """`city` is for the one place that the file does not name. `urls` are the sources' other addresses."""
    recording = _Recording()
    for number, entry in enumerate(_load(path), 1):
        recording.add(number, entry, urls or {})
    batches = _merged(recording.read(city))
    notes = recording.notes()
    if batches:
        return [replace(batches[0], notes=(*notes, *batches[0].notes)), *batches[1:]]
    if notes:
        raise InputError(" ".join(["No reply in it can be used.", *notes[:MOST_CAUSES_IN_AN_ERROR]]))
    raise InputError(
        f"It holds no page of figures from {', '.join(map(_domain, SOURCES))}. "
        "Open the Network tab first, then load the page, then save."
    )


def _load(path: Path) -> list[Any]:
    if path.stat().st_size > LARGEST_HAR_MB * 1e6:
        raise InputError(
            f"It is larger than the limit of {LARGEST_HAR_MB} MB for a HAR file. "
            "Clear the Network tab, and record fewer pages in each file."
        )
    content = path.read_bytes()
    try:
        entries = json.loads(content.decode(json.detect_encoding(content), "replace"))["log"]["entries"]
    except (ValueError, RecursionError, KeyError):
        entries = None
    if not isinstance(entries, list):
        raise InputError("It is a HAR file, but cut off or damaged. Save it again.")
    return entries


class _Recording:
    def __init__(self) -> None:
        self._entries: dict[int, _Entry] = {}
        self._replies: dict[str, list[Recorded]] = defaultdict(list)
        self._left_out: dict[str, list[str]] = defaultdict(list)

    def add(self, number: int, raw: Any, urls: Mapping[str, str]) -> None:
        try:
            address = urlsplit(raw["request"]["url"])
            source = _source_at(address, urls)
            entry = _Entry.model_validate(raw) if source else None
        except (LookupError, TypeError, AttributeError, ValueError):
            self._left_out["It is damaged."].append(f"entry {number}")
            return
        if not source or not entry or entry.request.method in ("OPTIONS", "HEAD"):
            return
        self._entries[number] = entry
        try:
            text = _body(entry.response)
        except InputError as error:
            self._leave_out(number, str(error))
        else:
            query = dict(parse_qsl(address.query))
            self._replies[source].append(Recorded(text, number=number, path=address.path, query=query))

    def read(self, city: str | None) -> list[Batch]:
        batches: list[Batch] = []
        unnamed: list[tuple[Recorded, str]] = []
        for source, replies in self._replies.items():
            for reply in getattr(reader_of(source), "match_up", iter)(replies):
                try:
                    batches += self._read(reply)
                except UnnamedPlaceError as error:
                    unnamed.append((reply, str(error)))
        is_one_place = len({reply.code or reply.path for reply, _ in unnamed}) == 1
        for reply, cause in unnamed:
            if city and is_one_place:
                batches += self._read(replace(reply, city=city))
            else:
                self._leave_out(reply.number, cause if is_one_place else SEVERAL_UNNAMED)
        return batches

    def notes(self) -> list[str]:
        return [f"{note_on('Left out', entries)} {cause}" for cause, entries in self._left_out.items()]

    def _read(self, reply: Recorded) -> Iterator[Batch]:
        entry = self._entries[reply.number]
        try:
            batches = read_known(reply)
        except InputError as error:
            if isinstance(error, UnnamedPlaceError) and not reply.city:
                raise
            # A cause may quote the reply, and a reply may echo a cookie.
            has_secret = without_secrets(reply.text, _secrets(entry)) != reply.text
            self._leave_out(reply.number, "It cannot be read." if has_secret else str(error))
            return
        if batches is None:
            self._leave_out(reply.number, "It holds no figures. It may be a captcha or a login page.")
        for batch in batches or ():
            was_running = batch.prices["month"] == entry.startedDateTime[: len("2026-07")]
            provisional = was_running | batch.prices.get("provisional", False)
            yield replace(batch, prices=batch.prices.assign(provisional=provisional))

    def _leave_out(self, number: int, cause: str) -> None:
        entry = self._entries[number]
        path = without_secrets(urlsplit(entry.request.url).path.partition(";")[0], _secrets(entry))
        self._left_out[cause].append(f"entry {number} ({path[:80]})")


def _domain(source: str) -> str:
    return urlsplit(SOURCES[source].url).netloc.partition(".")[2]


def _source_at(address: SplitResult, urls: Mapping[str, str]) -> str | None:
    for source in SOURCES:
        is_site = f".{address.hostname}".endswith(f".{_domain(source)}")
        is_mirror = source in urls and address.geturl().startswith(f"{urls[source]}/")
        if (is_site or is_mirror) and reader_of(source).ADDRESSES.search(f"{address.path}?{address.query}"):
            return source
    return None


def _body(response: _Response) -> str:
    text = response.content.text
    if response.status not in READABLE_STATUSES:
        raise InputError(f"It got HTTP {response.status}." if response.status > 0 else "It got no answer.")
    if not text:
        raise InputError("The browser kept no body. Save the HAR file before you leave the page.")
    if len(text) > LARGEST_SAVED_MB * 1e6:
        raise InputError(f"It is larger than the limit of {LARGEST_SAVED_MB} MB for one reply.")
    try:
        return unwrapped(decode(base64.b64decode(text)) if response.content.encoding == "base64" else text)
    except ValueError:
        raise InputError("Its base64 body is damaged.") from None


def _secrets(entry: _Entry) -> list[str]:
    messages = (entry.request, entry.response)
    named = [(pair.name, pair.value) for message in messages for pair in message.headers]
    named += parse_qsl(urlsplit(entry.request.url).query)
    values = [
        # After a new cookie come its domain and path, which are no secrets.
        value.partition(";")[0] if name.lower() == "set-cookie" else value
        for name, value in named
        if re.search("cookie|token|cipher|auth", name, re.IGNORECASE)
    ]
    return secrets_in([*values, *(pair.value for message in messages for pair in message.cookies)])


def _merged(batches: list[Batch]) -> list[Batch]:
    """One batch for each source and route. Where replies overlap, the one that was read last counts."""
    alike: dict[tuple[str, str, int], list[Batch]] = defaultdict(list)
    # The bureau's releases go first: they overrule Eastmoney's figures, but would have to revise them.
    for batch in sorted(batches, key=lambda batch: batch.route != "release"):
        alike[batch.source, batch.route, batch.lag_days].append(batch)
    return [
        replace(
            group[0],
            prices=_newest([batch.prices for batch in group], PRICE_KEY),
            signals=_newest([batch.signals for batch in group], SIGNAL_KEY),
            notes=tuple(note for batch in group for note in batch.notes),
        )
        for group in alike.values()
    ]


def _newest(frames: list[pd.DataFrame], key: list[str]) -> pd.DataFrame:
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    return pd.concat(filled).drop_duplicates(key, keep="last", ignore_index=True)
