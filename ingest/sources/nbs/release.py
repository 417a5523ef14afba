"""The statistics bureau's monthly release of the 70-city index, and the list that links to it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from urllib.parse import urljoin, urlsplit

from lxml import etree

from ingest.http.pages import DAY, WrongReplyError, add_months, day_in, month_in, require_whole, soup_of
from ingest.regions.names import city_name

LIST_PATH = "/sj/zxfb/"
TITLE = re.compile(r"\d{4}年\d{1,2}月份?70个大中城市.{0,40}住宅销售价格变动情况")
CAPTION = re.compile(r"附?表\d+[:：]?")
MARKETS = {"新建商品住宅": "new", "二手住宅": "resale"}
CHUNK = 1 << 15
MEASURES = {"环比": "mom", "同比": "yoy"}

# Values by city, market and measure.
Figures = dict[tuple[str, str, str], float]


@dataclass(frozen=True)
class Release:
    month: str
    published: date | None
    figures: Figures


def read_list(html: str) -> tuple[dict[str, str], int]:
    """The path of each housing release on a page of the list, by month, and the list's count of pages."""
    items = soup_of(html).select("li a[title][href]")
    if not items:
        raise ValueError("it lists no releases")
    paths = {
        month_in(str(item["title"])): urlsplit(urljoin(LIST_PATH, str(item["href"]))).path
        for item in items
        if TITLE.fullmatch("".join(str(item["title"]).split()))
    }
    pages = re.search(r"createPageHTML\(\s*(\d+)", html)
    return paths, int(pages[1]) if pages else 1


def read_release(html: str) -> Release:
    require_whole(html)
    months, figures = set(), Figures()
    cities: dict[str, set[str]] = {}
    for caption, rows in _captioned_tables(html):
        market = next((market for words, market in MARKETS.items() if words in caption), None)
        if market is None or "70个" not in caption or "分类" in caption or "对比" in caption:
            continue
        months.add(month_in(caption))
        for city, measure, value in _read_table(rows):
            figures[city, market, measure] = value
            cities.setdefault(market, set()).add(city)
        if len(cities) == len(MARKETS):
            break
    if len(cities) < len(MARKETS):
        raise ValueError("it lacks the 70 cities' tables of new and second-hand home prices")
    if len(months) > 1:
        raise WrongReplyError("its two tables are for different months")
    month = months.pop()
    return Release(month, _published(html, month), figures)


def _captioned_tables(html: str) -> Iterator[tuple[str, list[list[str]]]]:
    """Each caption with the rows up to the next: it may be a paragraph or a row, and tables may be joined."""
    caption, rows = "", list[list[str]]()
    for element in _lines(html):
        cells = [_text(cell) for cell in element] if element.tag == "tr" else [_text(element)]
        if CAPTION.match(line := "".join(cells)):
            if rows:
                yield caption, rows
            caption, rows = line, []
        elif len(cells) > 1:
            rows.append(cells)
    yield caption, rows


def _lines(html: str) -> Iterator[etree._Element]:
    """Paragraphs and rows, parsed only as far as they are wanted: most of a page follows the two tables."""
    parser = etree.HTMLPullParser(tag=("p", "tr", "caption"), encoding="utf-8")
    for start in range(0, len(html), CHUNK):
        parser.feed(html[start : start + CHUNK].encode())
        yield from (element for _, element in parser.read_events())


def _text(element: etree._Element) -> str:
    return "".join(etree.tostring(element, method="text", encoding=str, with_tail=False).split())


def _read_table(rows: list[list[str]]) -> Iterator[tuple[str, str, float]]:
    """Cities stand side by side, each followed by two or three figures in the order of the header."""
    header = next((row for row in rows if set(MEASURES) <= set(row)), None)
    if header is None:
        raise ValueError("a table has no columns 环比 and 同比")
    labels = [label for label in header if label != "城市"]
    blocks = labels.count("环比")
    width = len(labels) // blocks
    for row in rows[rows.index(header) + 1 :]:
        if any("=100" in cell for cell in row) or not any(row[1:]) or row == header:
            continue
        if len(row) != blocks * (width + 1):
            raise ValueError(f"the row of {row[0][:20]} does not fit the header")
        for block in range(blocks):
            name, *cells = row[block * (width + 1) : (block + 1) * (width + 1)]
            for label, cell in zip(labels[block * width :], cells, strict=False):
                if label in MEASURES and cell.strip("-—"):
                    yield city_name(name.rstrip("*#")), MEASURES[label], index_in(cell)


def index_in(cell: str | float) -> float:
    """Refuses a percentage or a price that stands where an index should."""
    if not 30 < (value := float(cell)) < 300:
        raise ValueError(f"{value:g} is no index with 100 for no change")
    return value


def _published(html: str, month: str) -> date | None:
    """The first date on the page on which this month's release can have come out."""
    for found in DAY.finditer(html, 0, html.rfind("</table>")):
        if month_in(found[0]) == add_months(month, 1) and 10 <= int(found[3]) <= 28:
            return day_in(found[0])
    return None
