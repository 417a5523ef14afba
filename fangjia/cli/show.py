"""Prints a region's current forecasts. It imports neither pandas nor NumPy, so that it starts quickly."""

import codecs
import json
import sys
import unicodedata
from typing import Literal

from sqlalchemy import Engine

from fangjia.cli.terminal import CONTROL_CODES, note, plain, print_table, say
from flows.steps.export import write_csv
from flows.steps.reading.current import Current, current_forecasts
from storage.queries import Record

Format = Literal["table", "csv", "json"]

HEADER = ["month", "forecast", "change", "80% interval", "95% interval", "chance of fall"]
DISTRICT_HEADER = ["district", "price", "in", "change", "by", "caveat"]


def show(engine: Engine, region: str, format: Format = "table") -> None:
    own, districts = current_forecasts(engine, region)
    for series in own:
        for remark in series.remarks:
            (say if format == "table" else note)(f"{series.name}: {remark}", "yellow")
        if format == "table":
            _print_forecast(series)
    rows = [row for series in own for row in series.forecast.rows]
    if format == "csv":
        write_csv(sys.stdout, own[0].forecast.header, (map(_printable, row) for row in rows), "\n")
    elif format == "json":
        _print_json(rows)
    elif districts:
        lines = map(_district_line, districts)
        print_table("Districts (name one after the city to see its months)", DISTRICT_HEADER, lines)


def _print_forecast(series: Current) -> None:
    if not (rows := series.forecast.rows):
        say()
        return
    lines = [
        (
            row.month,
            _price(row, row.forecast),
            f"{row.change_pct:+z.2f}%",
            f"{_price(row, row.lo80)} - {_price(row, row.hi80)}",
            f"{_price(row, row.lo95)} - {_price(row, row.hi95)}",
            f"{row.p_fall:.0%}",
        )
        for row in rows
    ]
    base = f" ({series.base_month} = 100)" if series.base_month else ""
    print_table(f"{series.name}, from {_start(rows[0])} in {rows[0].origin}{base}", HEADER, lines, labels=1)
    decembers = [row for row in rows if row.month.endswith("-12") and row.yoy is not None]
    if decembers:
        years = ", ".join(f"{row.month[:4]} {row.yoy - 100:+z.2f}%" for row in decembers)
        say(f"December on December: {years}\n")


def _district_line(series: Current) -> list[str]:
    name = series.name.partition(" ")[2]
    if not series.forecast.rows:
        return [name, "", "", "", "", "no forecast"]
    last = series.forecast.rows[:12][-1]
    return [name, _start(last), last.origin, f"{last.change_pct:+z.2f}%", last.month, last.caveat]


def _price(row: Record, value: float) -> str:
    decimals = 0 if row.origin_value >= 1000 else 2 if row.origin_value >= 10 else 4
    return f"{value:,.{decimals}f}"


def _start(row: Record) -> str:
    return _encodable(f"{_price(row, row.origin_value)} {row.unit}".strip())


def _printable(value: object) -> object:
    return _encodable(plain(value)) if isinstance(value, str) else value


def _encodable(text: str) -> str:
    """GBK has no ², so there m² is written m2."""
    return "".join(c if c.encode(_encoding(), "ignore") else unicodedata.normalize("NFKC", c) for c in text)


def _encoding() -> str:
    return codecs.lookup(sys.stdout.encoding or "utf-8").name


def _print_json(rows: list[Record]) -> None:
    # JSON is UTF-8. In ASCII it reads the same under every other encoding.
    document = json.dumps([row._asdict() for row in rows], ensure_ascii=_encoding() != "utf-8", indent=2)
    print(CONTROL_CODES.sub(lambda code: f"\\u{ord(code[0]):04x}", document))
