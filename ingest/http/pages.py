"""Reading text, months and numbers out of replies. What cannot be read raises ValueError."""

import re
from collections.abc import Iterator
from datetime import date

from bs4 import BeautifulSoup, Tag, UnicodeDammit
from pydantic import ValidationError

MONTH = re.compile(r"(?<!\d)((?:19|20)\d\d)[-./年](1[0-2]|0?[1-9])(?!\d)")
DAY = re.compile(MONTH.pattern + r"[-./月](\d\d?)")
PRICE = re.compile(r"(\d{1,9}(?:\.\d+)?)(万)?(?:元(?:/(?:㎡|m²|m2|平米|平方米))?)?")
BLANK = re.compile(r"[-—–]*(?:元/.+)?|暂无.*")


class WrongReplyError(ValueError):
    """A reply that can be read, but is not what was asked for."""


def decode(body: bytes) -> str:
    text = UnicodeDammit(body, user_encodings=["utf-8", "gb18030"]).unicode_markup if body else ""
    return text or ""


def cause_of(error: Exception) -> str:
    """One line, without the excerpt of the reply that pydantic would add."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()
    return "it is nested too deeply" if isinstance(error, RecursionError) else str(error)


def require_whole(html: str) -> None:
    """A page that ends inside a table or list may end inside a number."""
    if "</html>" not in html and any(
        html.rfind(f"<{tag}") > html.rfind(f"</{tag}>") for tag in ("table", "ul")
    ):
        raise WrongReplyError("the page is cut off")


def soup_of(html: str) -> BeautifulSoup:
    require_whole(html)
    return BeautifulSoup(html, "lxml")


def text_of(tag: Tag | None) -> str:
    return "".join(tag.get_text().split()) if tag else ""


def title_of(html: str) -> str:
    found = re.search(r"<title[^>]{0,200}>([^<]*)", html, re.IGNORECASE)
    return "".join(found[1].split()) if found else ""


def links(within: Tag, address: str) -> Iterator[tuple[str, str]]:
    """The text of each link whose address matches, and what the pattern's group caught."""
    for link in within.find_all("a", href=True):
        if (found := re.search(address, str(link["href"]))) and (text := text_of(link)):
            yield text, found[1]


def month_in(text: str) -> str:
    if not (found := MONTH.search(text)):
        raise ValueError(f"{text[:40]!r} names no month")
    return f"{found[1]}-{int(found[2]):02d}"


def day_in(text: str) -> date:
    if not (found := DAY.search(text)):
        raise ValueError(f"{text[:40]!r} names no day")
    return date(*map(int, found.groups()))


def month_of(day: date) -> str:
    return f"{day:%Y-%m}"


def add_months(month: str, count: int) -> str:
    year, index = divmod(int(month[:4]) * 12 + int(month[5:]) - 1 + count, 12)
    return f"{year}-{index + 1:02d}"


def price_in(cell: object) -> float | None:
    """Yuan per square metre, or None where a site shows a dash or a zero for no figure."""
    text = "" if cell is None else re.sub(r"[\s,]", "", str(cell))
    if BLANK.fullmatch(text):
        return None
    if not (found := PRICE.fullmatch(text)):
        raise ValueError(f"{text[:40]!r} is no price")
    return round(float(found[1]) * (10_000 if found[2] else 1), 2) or None
