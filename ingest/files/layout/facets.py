"""Rows and columns of labels, and what each holds where its caption does not settle that."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ingest.files.parsing.cells import Cells, Ints, distinct, mostly, sample, spread
from ingest.files.parsing.words import DAY_NUMBER, DEVICE, WHOLE, market_in, measure_in, names_figures, plain
from ingest.regions.districts import city_around, is_district
from ingest.regions.names import PROVINCES, known_place

# "chosen" is the column that --region names.
PLACE_ROLES = ("city", "region", "district", "locality", "chosen", "province", "country")
# Those that say what is measured. A "category", such as 户型, divides the figures and is no place.
DESCRIBING_ROLES = ("keyword", "indicator", "name", "category", "words", "header", "device")
SERIES_ROLES = (*PLACE_ROLES, *DESCRIBING_ROLES, "market", "unit", "source", "kind")

_PART_OF_CHINA = re.compile(
    r"[东中西]部(?:地区)?|(?:华[东南北中]|[东西][南北])(?:地区)?|(?:新?一|[二三四])线(?:城市)?"
)


@dataclass(eq=False)
class Facet:
    """A row or column of labels. Its role comes from `words.role_of` or from here; None if unknown."""

    role: str | None
    caption: str
    cells: Cells
    # Whether it is a column of the file, and not a row of headers.
    down: bool = False

    @cached_property
    def labels(self) -> "pd.Categorical[str]":
        codes, texts = distinct(self.cells)
        return pd.Categorical.from_codes(codes, pd.Index(texts))

    def read(self, reader: Callable[[Cells], ArrayLike]) -> np.ndarray:
        """What each label says, though the reader sees each different one only once."""
        return np.asarray(reader(self.labels.categories.to_numpy(dtype=object))).take(self.labels.codes)

    def fill_down(self) -> None:
        """Repeat labels that are written once for a whole block, as a pivot table writes them."""
        filled = self.labels != ""
        repeated = (filled[1:] & (np.diff(self.labels.codes) == 0)).any()
        if filled[:1].any() and not repeated and 2 * filled.sum() <= len(filled) + 1:
            self.labels = self.labels[spread(filled)]


def assign_roles(facets: list[Facet]) -> None:
    for facet in facets:
        texts = [text for text in dict.fromkeys(sample(facet.cells, 200)) if not WHOLE.fullmatch(plain(text))]
        if texts:
            facet.role = _judge(facet, texts, {other.role for other in facets if other is not facet})
        if facet.role in ("city", "province", "keyword", "indicator", "year", "words"):
            facet.fill_down()


def _judge(facet: Facet, texts: list[str], taken: set[str | None]) -> str | None:
    role = None if facet.role == "market" and not any(map(market_in, texts)) else facet.role
    if role in (None, "header") and all(re.fullmatch(r"(19|20)\d\d年?", text) for text in texts):
        return "year" if role or not facet.caption else None
    if role == "header" and len(texts) >= 28 and all(map(DAY_NUMBER.fullmatch, texts)):
        return "day"
    if role in (None, "source") and all(DEVICE.fullmatch(plain(text)) for text in texts):
        return "device"
    placed = taken & {"city", "region"}
    if role in (None, "name", "chosen") and not placed and mostly(map(known_place, texts)):
        return "region"
    lacks_district = placed and not taken & {"district", "chosen"}
    if role is None and lacks_district and (city_around(texts) or all(map(is_district, texts))):
        return "district"
    if (
        role is None
        and facet.down
        and all(len(t) < 9 and market_in(t) and not names_figures(t) for t in texts)
    ):
        return "market"
    unheaded = not facet.caption
    if role is None and mostly(
        market_in(t) or measure_in(t) or (unheaded and names_figures(t)) for t in texts
    ):
        return "words"
    # Beside a city, a region is its district, unless it is larger. An American county surrounds a region.
    larger = mostly(known_place(text) in PROVINCES or _PART_OF_CHINA.fullmatch(text) for text in texts)
    if role == "region" and "city" in taken and larger:
        return "aside"
    return "aside" if "region" in taken and plain(facet.caption).startswith("county") else role


def promote_needed(facets: list[Facet], start: Ints, unheaded: str) -> None:
    """Use an unknown label only if it tells apart series that would otherwise be one."""
    unknown = [facet for facet in facets if facet.role is None]
    if not unknown or not len(start):
        return
    keys = combine([facet for facet in facets if facet.role in (*SERIES_ROLES, "year", "day")], start)
    for facet in unknown:
        finer, is_repeated = combine([facet], keys), len(facet.labels.categories) < len(start)
        if finer.max() + 1 >= 1.2 * (keys.max() + 1) and (is_repeated or not start.any()):
            facet.role = "category" if facet.down and facet.caption else unheaded
            keys = finer


def combine(facets: list[Facet], codes: Ints) -> Ints:
    for facet in facets:
        codes = pd.factorize(codes * len(facet.labels.categories) + facet.labels.codes)[0]
    return codes
