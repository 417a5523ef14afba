"""Decides what each row or column of labels holds, where its caption does not settle that."""

import re

import numpy as np
import pandas as pd

from ingest.files.layout.headers import Facet
from ingest.files.layout.table import Table
from ingest.files.parsing.cells import Ints, mostly
from ingest.files.parsing.numbers import is_number
from ingest.files.parsing.words import WHOLE, market_in, measure_in, plain
from ingest.regions.names import PROVINCES, known_place

PLACE_ROLES = ("city", "region", "district", "province", "country")
SERIES_ROLES = (
    *PLACE_ROLES,
    "market",
    "keyword",
    "indicator",
    "name",
    "unit",
    "source",
    "kind",
    "header",
    "words",
)

_PART_OF_CHINA = re.compile(
    r"[东中西]部(?:地区)?|(?:华[东南北中]|[东西][南北])(?:地区)?|[一二三四]线(?:城市)?"
)


def assign_roles(table: Table) -> None:
    facets = [*table.by_date, *table.by_column]
    for facet in facets:
        if texts := [words for words in facet.texts[:200] if words and not WHOLE.fullmatch(plain(words))]:
            facet.role = _judge(facet, texts, [other for other in facets if other is not facet])
        if facet.role in ("city", "province", "keyword", "indicator", "year", "words"):
            facet.fill_down()
    days = pd.factorize(table.times.days)[0]
    _promote_needed(table.by_date, days)
    _promote_needed(table.by_column, np.zeros(table.values.shape[1], dtype=int))


def _judge(facet: Facet, texts: list[str], others: list[Facet]) -> str | None:
    taken = {other.role for other in others}
    role = None if facet.role == "market" and not any(map(market_in, texts)) else facet.role
    if role in (None, "header") and all(re.fullmatch(r"(19|20)\d\d年?", words) for words in texts):
        return "year"
    if role in (None, "name") and not taken & {"city", "region"} and mostly(map(known_place, texts)):
        return "region"
    if role is None and mostly(market_in(words) or measure_in(words) for words in texts):
        return "words"
    if role == "region" and "city" in taken:
        # Beside a city, a region is its district, unless it is larger or a floor area.
        larger = mostly(known_place(words) in PROVINCES or _PART_OF_CHINA.fullmatch(words) for words in texts)
        if larger or (plain(facet.caption) == "area" and mostly(map(is_number, texts))):
            return "aside"
    # An American county surrounds the region beside it.
    return "aside" if "region" in taken and plain(facet.caption).startswith("county") else role


def _promote_needed(facets: list[Facet], start: Ints) -> None:
    """Use an unknown label only if it tells apart series that would otherwise be one."""
    unknown = [facet for facet in facets if facet.role is None]
    if not unknown or not len(start):
        return
    keys = combine([facet for facet in facets if facet.role in (*SERIES_ROLES, "year")], start)
    for facet in unknown:
        finer = combine([facet], keys)
        if finer.max() + 1 >= 1.2 * (keys.max() + 1) and (len(facet.texts) < len(start) or not start.any()):
            facet.role, keys = "words", finer


def combine(facets: list[Facet], codes: Ints) -> Ints:
    for facet in facets:
        codes = pd.factorize(codes * len(facet.texts) + facet.codes)[0]
    return codes
