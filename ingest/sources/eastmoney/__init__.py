"""National indicators from Eastmoney's macro reports."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import pandas as pd

from ingest.batch import SIGNAL_COLUMNS, Batch
from ingest.collection.job import Job
from ingest.collection.saved import Saved
from ingest.http.client import Client
from ingest.http.pages import WrongReplyError, add_months, day_in
from ingest.monthly import rate_in_force
from ingest.regions.names import NATION
from ingest.sources import SOURCES
from ingest.sources.eastmoney import datacenter


@dataclass(frozen=True)
class Report:
    name: str
    # The indicator that each column holds.
    indicators: dict[str, str]
    lag_days: int = SOURCES["eastmoney"].lag_days
    date_column: str = "REPORT_DATE"
    # Its rows are changes of a rate, dated by the day on which they took effect.
    is_rate: bool = False


REPORTS = (
    Report(
        "RPT_ECONOMY_CURRENCY_SUPPLY",
        {
            "BASIC_CURRENCY": "m2_100m_yuan",
            "BASIC_CURRENCY_SAME": "m2_yoy_pct",
            "CURRENCY": "m1_100m_yuan",
            "CURRENCY_SAME": "m1_yoy_pct",
        },
    ),
    # Usually out by the 13th, but holidays delay it.
    Report(
        "RPT_ECONOMY_CPI", {"NATIONAL_SAME": "cpi_yoy_pct", "NATIONAL_SEQUENTIAL": "cpi_mom_pct"}, lag_days=18
    ),
    Report(
        "RPT_ECONOMY_INDUS_GROW",
        {
            "BASE_SAME": "industrial_value_added_yoy_pct",
            "BASE_ACCUMULATE": "industrial_value_added_ytd_yoy_pct",
        },
    ),
    Report("RPT_ECONOMY_ASSET_INVEST", {"BASE_ACCUMULATE": "fai_ytd_100m_yuan"}),
    Report(
        "RPT_ECONOMY_DEPOSIT_RESERVE",
        {"INTEREST_RATE_BA": "rrr_large_pct", "INTEREST_RATE_SA": "rrr_small_medium_pct"},
        lag_days=0,
        date_column="TRADE_DATE",
        is_rate=True,
    ),
    Report(
        "RPT_ECONOMY_DEPOSIT_RATE",
        {"DEPOSIT_RATE_BA": "benchmark_deposit_1y_pct", "LOAN_RATE_SA": "benchmark_loan_1y_pct"},
        lag_days=0,
        is_rate=True,
    ),
    Report(
        "RPTA_WEB_RATE",
        {"LPR1Y": "lpr_1y_pct", "LPR5Y": "lpr_5y_pct", "RATE_2": "benchmark_loan_over_5y_pct"},
        lag_days=0,
        date_column="TRADE_DATE",
        is_rate=True,
    ),
)

# The official index is among them: `nbs` knows its replies.
ADDRESSES = re.compile(
    rf"/get\?.*=(?:{'|'.join(report.name for report in REPORTS)}|RPT_ECONOMY_HOUSE_PRICE)\b"
)

# Many reports call their figure BASE, and a saved reply does not name its report. Only all columns tell.
BASE_COLUMNS = {
    "RPT_ECONOMY_INDUS_GROW": {"BASE_SAME", "BASE_ACCUMULATE"},
    "RPT_ECONOMY_ASSET_INVEST": {"BASE", "BASE_SAME", "BASE_SEQUENTIAL", "BASE_ACCUMULATE"},
}

# Values by indicator and day.
Figures = dict[tuple[str, str], float]


def collect(job: Job) -> Iterator[Batch]:
    with job.visit("eastmoney") as client:
        for report in REPORTS:
            with job.past_bad_page():
                bookmark = f"eastmoney/{report.name}"
                pages, figures = _fetch(client, report, 1)
                # The first page reaches back years, so the others are read only once.
                for page in range(2, 1 if bookmark in job.bookmarks else pages + 1):
                    figures = _fetch(client, report, page)[1] | figures
                yield _batch(report, figures, add_months(job.month, -1), bookmark)


def read_saved(saved: Saved) -> list[Batch] | None:
    if not datacenter.is_reply(saved.text):
        return None
    columns = set(datacenter.read_page(saved.text).data[0]) - {"REPORT_DATE", "TIME"}
    for report in REPORTS:
        if columns >= set(report.indicators) and columns == BASE_COLUMNS.get(report.name, columns):
            figures = _read(report, saved.text)[1]
            # Nothing says when it was saved, so a rate is not carried past the last change.
            return [_batch(report, figures, max(day for _, day in figures)[:7])]
    raise ValueError("it is not one of the reports that fangjia reads, with all its columns")


def _fetch(client: Client, report: Report, page: int) -> tuple[int, Figures]:
    order = "TRADE_DATE" if report.name == "RPTA_WEB_RATE" else "REPORT_DATE"
    return client.read(datacenter.PATH, partial(_read, report), datacenter.query(report.name, [order], page))


def _read(report: Report, text: str) -> tuple[int, Figures]:
    page = datacenter.read_page(text)
    figures: Figures = {}
    for row in page.data:
        for column, indicator in report.indicators.items():
            if (value := datacenter.number(row, column)) is not None:
                day = day_in(str(datacenter.cell(row, report.date_column)))
                figures.setdefault((indicator, str(day if report.is_rate else day.replace(day=1))), value)
    if not figures:
        raise WrongReplyError(f"the rows of {report.name} hold no figures")
    return page.pages, figures


def _batch(report: Report, figures: Figures, through: str, *bookmarks: str) -> Batch:
    rows = pd.DataFrame([(*key, value) for key, value in figures.items()], columns=["name", "date", "value"])
    rows = (
        rate_in_force(rows, ["name"], through) if report.is_rate else rows.assign(month=rows["date"].str[:7])
    )
    signals = rows.assign(kind="indicator", region=NATION)[SIGNAL_COLUMNS]
    return Batch("eastmoney", "site", report.lag_days, signals=signals, bookmarks=bookmarks)
