"""Eastmoney's data centre, which serves the official index and the macro reports in pages of rows."""

import math
from typing import Any

from pydantic import BaseModel, Field

from ingest.http.pages import WrongReplyError

PATH = "/api/data/v1/get"
NO_ROWS = 9201

Row = dict[str, Any]


class Page(BaseModel):
    pages: int = Field(ge=1, le=1000)
    count: int = Field(ge=1)
    data: list[Row] = Field(min_length=1)


class _Envelope(BaseModel):
    code: int
    message: str
    result: Page | None


def query(report: str, newest_first_by: list[str], page: int) -> dict[str, object]:
    return {
        "reportName": report,
        "columns": "ALL",
        "sortColumns": ",".join(newest_first_by),
        "sortTypes": ",".join("-1" for _ in newest_first_by),
        "pageNumber": page,
        "pageSize": 500,
        "source": "WEB",
        "client": "WEB",
    }


def is_reply(text: str) -> bool:
    return text.lstrip().startswith("{") and all(f'"{key}"' in text for key in ("result", "success", "code"))


def read_page(text: str) -> Page:
    envelope = _Envelope.model_validate_json(text)
    if envelope.code == NO_ROWS:
        raise WrongReplyError("it has no rows")
    if envelope.code or not envelope.result:
        raise WrongReplyError(
            f"Eastmoney rejected the request with code {envelope.code} ({envelope.message[:100]})"
        )
    return envelope.result


def cell(row: Row, column: str) -> Any:
    if column not in row:
        raise ValueError(f"it has no column {column}")
    return row[column]


def number(row: Row, column: str) -> float | None:
    if (value := cell(row, column)) in (None, "", "-"):
        return None
    figure = float(str(value))
    if not math.isfinite(figure):
        raise ValueError(f"{column} is no number")
    return figure
