"""Prints the current forecasts of a region or group. It imports no pandas, so that it starts quickly."""

import codecs
import json
import sys
import unicodedata
from collections.abc import Sequence
from typing import Literal

from sqlalchemy import Engine

from fangjia.cli.terminal import CONTROL_CODES, note, plain, print_table, say
from flows.steps.export import write_csv
from flows.steps.reading.current import Current, current_forecasts
from flows.steps.reading.groups import CurrentGroup, current_groups, refuse_unforecast_group
from ingest.errors import InputError
from storage.queries import Record

Format = Literal["table", "csv", "json"]

HEADER = ["month", "forecast", "change", "80% interval", "95% interval", "chance of fall"]
GROUP_HEADER = ["month", "change", "80% interval", "on the month", "chance of fall", "rising (80%)"]
DISTRICT_HEADER = ["district", "price", "in", "change", "by", "caveat"]


def show(engine: Engine, name: str, format: Format = "table") -> None:
    """A name may be both a region's and a group's. CSV and JSON then hold the region's rows."""
    groups = current_groups(engine, name)
    try:
        own, districts = current_forecasts(engine, name)
    except InputError:
        if not groups:
            refuse_unforecast_group(name)
            raise
        own, districts = [], []
    if format == "table":
        _print_tables(own, districts, groups)
        return
    for each in own or groups:
        for remark in each.remarks:
            note(f"{each.name}: {remark}", "yellow")
    rows = [row for each in own or groups for row in each.forecast.rows]
    if format == "csv":
        write_csv(
            sys.stdout, (own or groups)[0].forecast.header, (map(_printable, row) for row in rows), "\n"
        )
    else:
        _print_json(rows)


def _print_tables(own: list[Current], districts: list[Current], groups: list[CurrentGroup]) -> None:
    for series in own:
        _print_remarks(series)
        _print_forecast(series)
    if districts:
        lines = map(_district_line, districts)
        print_table("Districts (name one after the city to see its months)", DISTRICT_HEADER, lines)
    for group in groups:
        _print_remarks(group)
        _print_group(group)


def _print_remarks(subject: Current | CurrentGroup) -> None:
    for remark in subject.remarks:
        say(f"{subject.name}: {remark}", "yellow")


def _print_group(group: CurrentGroup) -> None:
    rows = group.forecast.rows
    lines = [
        (
            row.month,
            f"{row.change_pct:+z.2f}%",
            f"{row.change_lo80:+z.2f}% to {row.change_hi80:+z.2f}%",
            f"{row.mom - 100:+z.2f}%",
            f"{row.p_fall:.0%}",
            f"{row.rising:.0f} ({row.rising_lo80} to {row.rising_hi80})",
        )
        for row in rows
    ]
    print_table(
        f"{group.name}, {rows[0].series:,} series, from {rows[0].origin}", GROUP_HEADER, lines, labels=1
    )
    if (cycle := group.cycle) and cycle.from_peak_pct < 0:
        back_to = f", back at the level of {cycle.back_to_month}" if cycle.back_to_month else ""
        say(f"From its peak in {cycle.peak_month}: {cycle.from_peak_pct:+z.2f}%{back_to}")
    _print_decembers(rows)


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
    _print_decembers(rows)


def _print_decembers(rows: Sequence[Record]) -> None:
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
