"""Baidu Index: how often housing keywords are searched. It needs the user's own login."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import islice
from urllib.parse import urlsplit

import pandas as pd

from ingest.batch import SIGNAL_COLUMNS, Batch
from ingest.collection.job import Job
from ingest.collection.saved import Recorded, Saved, UnnamedPlaceError
from ingest.errors import NotSetUpError, SourceError
from ingest.http.client import Client
from ingest.http.pages import WrongReplyError
from ingest.http.secrets import secrets_in
from ingest.regions.names import city_name
from ingest.sources.baidu.areas import AREAS
from ingest.sources.baidu.plan import LAG_DAYS, Call, Plan, unindexed_key
from ingest.sources.baidu.reply import (
    BAD_REQUEST,
    BY_BROWSING,
    NO_DATA,
    REFUSALS,
    Envelope,
    Indexes,
    Searches,
    decode_indexes,
    refusal,
)

SECRETS = {"Cookie": "FANGJIA_BAIDU_COOKIE", "Cipher-Text": "FANGJIA_BAIDU_CIPHER_TEXT"}
ADDRESSES = re.compile(r"/api/SearchApi/index\?|/ptbk\?")
SLOWER_PACE = 3
# One call for the series and one for its key.
CALLS_A_SERIES = 2


def collect(job: Job) -> Iterator[Batch]:
    with _visit(job) as client:
        plan, budget = Plan(job), job.settings.baidu_budget
        while (call := plan.next_call()) and budget >= CALLS_A_SERIES:
            answer = client.read("/api/SearchApi/index", partial(_read_series, call), _query(call))
            budget -= CALLS_A_SERIES if isinstance(answer, Indexes) else 1
            if isinstance(answer, Indexes):
                key_query = {"uniqid": answer.uniqid}
                yield _batch(call, client.read("/Interface/ptbk", partial(_read_key, answer), key_query))
                plan.finish(call)
            elif answer == NO_DATA:
                yield _batch(call, [Searches(word, call.start, call.end, 1, []) for word in call.keywords])
                plan.finish(call)
            elif len(call.keywords) > 1:
                plan.ask_singly(call)
            else:
                keyword = plan.drop(call)
                notes = (f"Baidu has no index for the keyword {keyword}.",)
                yield Batch(
                    "baidu", "site", LAG_DAYS, bookmarks=(job.stamp(unindexed_key(keyword)),), notes=notes
                )
        if call:
            note = "Baidu's budget of calls is spent. The next run goes on, newest months first."
            yield Batch("baidu", "site", LAG_DAYS, notes=(note,))


def sample(job: Job) -> Iterator[Batch]:
    """One series: a keyword that Baidu lacks would fail a call for several."""
    keywords = [keyword for group in job.settings.baidu_keywords.values() for keyword in group]
    job.settings = job.settings.model_copy(update={"baidu_keywords": {"": keywords[:1]}})
    return islice(collect(job), 1)


def match_up(replies: list[Recorded]) -> Iterator[Recorded]:
    """Give each series its key and area. Daily ones come last, so that they count over weekly ones."""
    keys = {reply.query.get("uniqid"): reply.text for reply in replies if reply.path.endswith("/ptbk")}
    series = (reply for reply in replies if not reply.path.endswith("/ptbk"))
    for reply in sorted(series, key=lambda reply: '"week"' not in reply.text):
        uniqid = re.search(r'"uniqid"\s*:\s*"(\w+)"', reply.text)
        key = keys.get(uniqid[1], "") if uniqid else ""
        code = reply.query.get("area", "")
        yield replace(reply, text=f"{reply.text}\n{key}", city=AREAS.get(code), code=code)


def read_saved(saved: Saved) -> list[Batch] | None:
    """A series reply, followed in the same file by the reply that holds its key."""
    if refused := re.match(r'[\s\[]*\{\s*"status":\s*(100\d\d)\b', saved.text):
        raise ValueError(f"it is a refusal. {refusal(int(refused[1]))}")
    if saved.text.lstrip().startswith("<") or not ('"userIndexes"' in saved.text or '"ptbk"' in saved.text):
        return None
    if '"userIndexes"' not in saved.text:
        raise ValueError("it has no keywords and dates; save the whole reply of /api/SearchApi/index")
    first, end = json.JSONDecoder().raw_decode(text := saved.text.strip())
    indexes = Indexes.model_validate(Envelope.model_validate(first).data)
    if not (rest := text[end:].strip()):
        raise ValueError("it lacks its key: the reply of /Interface/ptbk must follow it in the same file")
    searches = decode_indexes(indexes, str(Envelope.model_validate_json(rest).data))
    if not saved.city:
        raise UnnamedPlaceError("it does not name its area; name that with --city, which may be 全国")
    months = {each.keyword: each.by_month() for each in searches}
    return [Batch("baidu", "site", LAG_DAYS, signals=_frame(city_name(saved.city), months))]


def _visit(job: Job) -> closing[Client]:
    headers = {header: _secret(header, variable) for header, variable in SECRETS.items()}
    if not any(headers.values()):
        variables = " and ".join(SECRETS.values())
        raise NotSetUpError(f"Baidu Index needs your login. {BY_BROWSING}, or set {variables}.")
    for header, variable in SECRETS.items():
        if not re.fullmatch(r"[ -~]+", headers[header]):
            raise SourceError(f"{variable} must hold the {header} header of your browser's request, whole.")
    url = urlsplit(job.settings.url("baidu"))
    if url.scheme != "https" and url.hostname not in ("127.0.0.1", "::1", "localhost"):
        raise SourceError("collect.urls.baidu must start with https://, since your login is sent to it.")
    secrets = secrets_in(headers.values())
    headers["Referer"] = f"{url.geturl()}/v2/main/index.html"
    # No retries: every call counts against the account.
    careful = replace(job.manners, pace=job.manners.pace * SLOWER_PACE, retries=0)
    return job.visit("baidu", careful, headers, secrets)


def _secret(header: str, variable: str) -> str:
    """Browsers copy a header with or without its name."""
    return re.sub(rf"(?i)^{header}:\s*", "", os.environ.get(variable, "").strip())


def _query(call: Call) -> dict[str, object]:
    words = [[{"name": keyword, "wordType": 1}] for keyword in call.keywords]
    word = json.dumps(words, ensure_ascii=False, separators=(",", ":"))
    return {"area": call.area, "word": word, "startDate": call.start, "endDate": call.end}


def _read_series(call: Call, text: str) -> Indexes | int:
    """The series, or the status of a refusal that concerns this call alone."""
    envelope = Envelope.model_validate_json(text)
    if envelope.status == BAD_REQUEST or (envelope.status == NO_DATA and "no data" in text):
        return envelope.status
    indexes = Indexes.model_validate(_accepted(envelope))
    if sorted(series.keyword.lower() for series in indexes.series) != sorted(call.keywords):
        raise WrongReplyError("it is for other keywords than those asked for")
    # Weeks overhang the span.
    earliest, latest = call.start - timedelta(days=6), call.end + timedelta(days=6)
    if not all(earliest <= series.all.start <= series.all.end <= latest for series in indexes.series):
        raise WrongReplyError(f"it is for other dates than {call.start} to {call.end}")
    return indexes


def _read_key(indexes: Indexes, text: str) -> list[Searches]:
    return decode_indexes(indexes, str(_accepted(Envelope.model_validate_json(text))))


def _accepted(envelope: Envelope) -> object:
    if envelope.status in REFUSALS:
        raise SourceError(f"{refusal(envelope.status)}.")
    if envelope.status:
        raise WrongReplyError(refusal(envelope.status))
    return envelope.data


def _batch(call: Call, searches: list[Searches]) -> Batch:
    months = {each.keyword.lower(): each.by_month() for each in searches}
    empty = [each.keyword.lower() for each in searches if not each.values]
    # A series that stops short is asked for again; one that is wholly empty is not.
    bookmarks = tuple(call.bookmark(word, list(got)) for word, got in months.items() if got or word in empty)
    notes = (f"Baidu has no data on {'、'.join(empty)} in {call.region} for {call.first} to {call.last}.",)
    signals = _frame(call.region, months)
    return Batch(
        "baidu", "site", LAG_DAYS, signals=signals, bookmarks=bookmarks, notes=notes if empty else ()
    )


def _frame(region: str, months: dict[str, dict[str, float]]) -> pd.DataFrame:
    rows = [("search", keyword, region, *row) for keyword, means in months.items() for row in means.items()]
    return pd.DataFrame(rows, columns=SIGNAL_COLUMNS)
