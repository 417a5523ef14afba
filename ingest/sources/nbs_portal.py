"""The statistics bureau's data portal: floor area sold and started in the country, for the year to date."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated

import pandas as pd
from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat

from ingest.batch import SIGNAL_COLUMNS, Batch
from ingest.collection.job import Job
from ingest.collection.saved import Saved
from ingest.http.pages import WrongReplyError, add_months
from ingest.regions.cities import NATION
from ingest.sources import SOURCES

PATH = "/dg/website/publicrelease/web/external/stream/esData"
ADDRESSES = re.compile(r"/stream/esData\?")
ROOT_ID = "fc982599aa684be7969d7b90b1bd0e84"
NATION_CODE = "000000000000"
SUCCESS = 20000
FIRST_YEAR = 2000
# The longest span that every known client gets whole.
YEARS_A_CALL = 2
SOLD_AREA, RESIDENTIAL_AREA = "floor_sold_ytd_10k_m2", "residential_floor_sold_ytd_10k_m2"
RESIDENTIAL_SHARE = "residential_share_of_floor_sold_ytd_pct"

# Values by indicator and month.
Figures = dict[tuple[str, str], float]
Span = tuple[str, str]


@dataclass(frozen=True)
class Table:
    """An amount and its published growth, which the amounts do not give: last year's base is revised."""

    name: str
    id: str
    amount_id: str
    growth_id: str

    @property
    def indicators(self) -> dict[str, tuple[str, str]]:
        """Our name and the portal's unit, by id."""
        return {
            self.amount_id: (f"{self.name}_ytd_10k_m2", "万平方米"),
            self.growth_id: (f"{self.name}_ytd_yoy_pct", "%"),
        }


SOLD = Table(
    "floor_sold",
    "0ae633cdb85f4a8397650831b2b27e50",
    "d353226cf0434c929b6299f8d4987754",
    "50a37fbef1d04be68f15d82b711783bf",
)
STARTED = Table(
    "floor_started",
    "cac0766314e045ea82f69886aabd31b0",
    "17660a75e3494e389bad3658ff124995",
    "d0bfd7e4b56a4bb98cea7cfd141475d9",
)
RESIDENTIAL = Table(
    "residential_floor_sold",
    "e9bb62c29eaa49f0b6e88548fc3924aa",
    "d324a9c4f1a34dd2b38a85e979a54554",
    "206c52536182472aae8e01b52aaeb201",
)
TABLES = (SOLD, STARTED, RESIDENTIAL)


class _Value(BaseModel):
    id: str = Field(alias="_id")
    value: Annotated[FiniteFloat | None, BeforeValidator(lambda text: None if text == "" else text)]
    unit: str = Field(alias="du_name")
    area: str = Field(alias="da")


class _Month(BaseModel):
    code: str = Field(pattern=r"^\d{4}(0[1-9]|1[0-2])MM$")
    values: list[_Value]

    @property
    def month(self) -> str:
        return f"{self.code[:4]}-{self.code[4:6]}"


class _Reply(BaseModel):
    state: int
    data: list[_Month] | None = None


def collect(job: Job) -> Iterator[Batch]:
    with job.visit("nbs_portal") as client:

        @cache
        def read(table: Table, span: Span) -> Figures:
            return client.read(PATH, partial(_read_span, table, span), payload=_request(table, span))

        for table in TABLES:
            with job.past_bad_page():
                for first, last in _spans(job):
                    bookmark = f"nbs_portal/{table.name}/{first}/{last}"
                    if bookmark not in job.bookmarks or int(last[:4]) >= job.today.year - 1:
                        figures = read(table, (first, last))
                        shares = _shares(figures, read(SOLD, (first, last))) if table == RESIDENTIAL else {}
                        yield _batch(figures | shares, bookmark)


def read_saved(saved: Saved) -> list[Batch] | None:
    if '"du_name"' not in saved.text or '"da"' not in saved.text:
        return None
    return [_batch(_figures(_months(saved.text), TABLES))]


def _spans(job: Job) -> list[Span]:
    """Newest first, up to last month."""
    newest = add_months(job.month, -1)
    years = range(FIRST_YEAR, int(newest[:4]) + 1, YEARS_A_CALL)
    return [(f"{year}-01", min(f"{year + YEARS_A_CALL - 1}-12", newest)) for year in reversed(years)]


def _request(table: Table, span: Span) -> dict[str, object]:
    return {
        "cid": table.id,
        "indicatorIds": list(table.indicators),
        "das": [{"text": NATION, "value": NATION_CODE}],
        "dts": ["-".join(f"{month.replace('-', '')}MM" for month in span)],
        "showType": "1",
        "daCatalogId": "",
        "rootId": ROOT_ID,
    }


def _read_span(table: Table, span: Span, text: str) -> Figures:
    months = _months(text)
    if not all(span[0] <= each.month <= span[1] for each in months):
        raise WrongReplyError(f"it is for other months than {span[0]} to {span[1]}")
    return _figures(months, (table,))


def _months(text: str) -> list[_Month]:
    reply = _Reply.model_validate_json(text)
    if reply.state != SUCCESS or reply.data is None:
        raise WrongReplyError(f"the portal gave no data, with state {reply.state}")
    return reply.data


def _figures(months: list[_Month], tables: tuple[Table, ...]) -> Figures:
    indicators = {id_: named for table in tables for id_, named in table.indicators.items()}
    values = [(each.month, value) for each in months for value in each.values if value.id in indicators]
    if not values and any(each.values for each in months):
        raise WrongReplyError(f"it holds other indicators than {', '.join(table.name for table in tables)}")
    figures = {}
    for month, value in values:
        name, unit = indicators[value.id]
        if value.area != NATION_CODE:
            raise WrongReplyError("it is not about the whole country")
        if value.unit != unit:
            raise WrongReplyError(f"{name} is not in {unit}")
        if value.value is not None:
            figures[name, month] = value.value
    return figures


def _shares(residential: Figures, sold: Figures) -> Figures:
    return {
        (RESIDENTIAL_SHARE, month): round(100 * area / total, 2)
        for (name, month), area in residential.items()
        if name == RESIDENTIAL_AREA and (total := sold.get((SOLD_AREA, month)))
    }


def _batch(figures: Figures, *bookmarks: str) -> Batch:
    rows = [("indicator", name, NATION, month, value) for (name, month), value in figures.items()]
    signals = pd.DataFrame(rows, columns=SIGNAL_COLUMNS)
    return Batch("nbs_portal", "site", SOURCES["nbs_portal"].lag_days, signals=signals, bookmarks=bookmarks)
