"""Baidu Index replies: refusals, the cipher, and the checks that catch a wrong key."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, Field

from ingest.http.pages import WrongReplyError
from ingest.monthly import mean_of_days

NO_DATA, NOT_LOGGED_IN, BLOCKED, BAD_REQUEST, FLAGGED = 1, 10000, 10001, 10002, 10018
COPY_AGAIN = "copy FANGJIA_BAIDU_COOKIE and FANGJIA_BAIDU_CIPHER_TEXT from your browser again"
BY_BROWSING = "Browse index.baidu.com, save a HAR file from the Network tab and give it to `fangjia import`"
REFUSALS = {
    NO_DATA: "Baidu has no data for this request",
    NOT_LOGGED_IN: f"Baidu says that the login has expired. Log in at index.baidu.com and {COPY_AGAIN}",
    BLOCKED: "Baidu has blocked this account, which can last for days. Wait until index.baidu.com works in "
    "your browser again, and lower collect.baidu_budget",
    BAD_REQUEST: "Baidu refused the request, as it does when a keyword is not in its index",
    FLAGGED: f"Baidu took the calls for automated ones, and may never let fangjia in. {BY_BROWSING}",
}
PLAIN = "0123456789,.%+-"
DAYS_EACH = {"day": 1, "week": 7}


class Envelope(BaseModel):
    status: int
    data: Any = None


class Word(BaseModel):
    name: str


class Channel(BaseModel):
    start: date = Field(alias="startDate", ge=date(2000, 1, 1))
    end: date = Field(alias="endDate", le=date(2200, 1, 1))
    data: str


class Series(BaseModel):
    word: list[Word] = Field(min_length=1)
    type: Literal["day", "week"]
    all: Channel
    pc: Channel
    wise: Channel

    @property
    def keyword(self) -> str:
        return "+".join(word.name for word in self.word)


class Mean(BaseModel):
    avg: int | str | None = None


class Summary(BaseModel):
    word: list[Word]
    all: Mean


class Indexes(BaseModel):
    uniqid: str = Field(pattern=r"^\w{1,64}$")
    series: list[Series] = Field(alias="userIndexes", min_length=1)
    summaries: list[Summary] = Field(alias="generalRatio", default=[])


@dataclass(frozen=True)
class Searches:
    """A keyword's decoded values, each standing for `days_each` days."""

    keyword: str
    start: date
    end: date
    days_each: int
    values: list[int]

    def by_month(self) -> dict[str, float]:
        """The mean of days, for each month that is covered from its first day to its last."""
        days = pd.date_range(self.start, self.end)[: len(self.values) * self.days_each]
        if days.empty:
            return {}
        values = pd.Series(self.values).repeat(self.days_each).to_numpy()[: len(days)]
        means = mean_of_days(pd.DataFrame({"name": self.keyword, "date": days, "value": values}), ["name"])
        whole = means[means["finished"] & (means["month"] + "-01" >= str(self.start))]
        return dict(zip(whole["month"], whole["value"].round(2), strict=True))


def refusal(status: int) -> str:
    return REFUSALS.get(status, f"Baidu refused the call with status {status}, which is not a known one")


def decipher(data: str, key: str) -> list[int]:
    """An empty slot is a day under Baidu's threshold, and counts as 0."""
    symbols, meanings = key[: len(PLAIN)], key[len(PLAIN) :]
    if len(set(symbols)) != len(PLAIN) or sorted(meanings) != sorted(PLAIN):
        raise WrongReplyError("Baidu's decoding key is empty or malformed")
    text = data.translate(str.maketrans(symbols, meanings))
    slots = text.split(",") if text else []
    if not set(data) <= set(symbols) or not all(re.fullmatch(r"([1-9]\d{0,11}|0)?", slot) for slot in slots):
        raise WrongReplyError("Baidu's decoding key does not fit the series")
    return [int(slot or 0) for slot in slots]


def decode_indexes(indexes: Indexes, key: str) -> list[Searches]:
    decoded = []
    for series in indexes.series:
        total, pc, phones = (decipher(each.data, key) for each in (series.all, series.pc, series.wise))
        means = [each.all.avg for each in indexes.summaries if each.word == series.word]
        span = series.all.end - series.all.start
        # Both checks are known to hold only for days without gaps.
        if series.type == "day":
            parts = zip(total, pc, phones, strict=True) if len(total) == len(pc) == len(phones) else ()
            adds_up = all(whole == one + other for whole, one, other in parts if one and other)
            is_full = len(total) == span.days + 1 and all(total)
            averages = all(
                abs(m - sum(total) // len(total)) <= 1 for m in means if is_full and isinstance(m, int)
            )
            if not (adds_up and averages):
                raise WrongReplyError("the decoded figures do not add up, so Baidu's key is the wrong one")
        if len(total) > span.days // DAYS_EACH[series.type] + 2:
            raise WrongReplyError("it has more values than dates")
        decoded.append(
            Searches(series.keyword, series.all.start, series.all.end, DAYS_EACH[series.type], total)
        )
    return decoded
