"""Prints a region's current forecasts. It imports neither pandas nor NumPy, so that it starts quickly."""

import json
import sys
from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import Connection, Engine, Row, text

from fangjia.cli.terminal import CONTROL_CODES, note, plain, print_table, say
from flows.steps.export import write_csv
from ingest.errors import InputError
from ingest.regions.names import find_region, with_cities
from storage.database import reading

Format = Literal["table", "csv", "json"]
Rows = Sequence[Row[Any]]

SIMULATED = "simulated"
HEADER = ["month", "forecast", "change", "80% interval", "95% interval", "chance of fall"]

STORED = """
    SELECT id, source, city, district, market FROM series
    WHERE kind = 'price' AND withdrawn_with = 0 ORDER BY source, district, market"""
FORECAST = "SELECT * FROM latest_forecasts WHERE series_id = :id ORDER BY horizon"
REASON = (
    "SELECT reason FROM fits WHERE series_id = :id AND model = 'recommended' ORDER BY run_id DESC LIMIT 1"
)
JUMP = "SELECT detail FROM findings WHERE series_id = :id AND month = :origin AND problem = 'jump'"
NEWEST_PRICE = "SELECT MAX(month) FROM prices WHERE series_id = :id AND provisional = 0"


def show(engine: Engine, region: str, format: Format = "table") -> None:
    everything: list[Row[Any]] = []
    with reading(engine) as connection:
        for series in _series_of(connection, region):
            result = connection.execute(text(FORECAST), {"id": series.id})
            columns, rows = list(result.keys()), result.all()
            everything += rows
            name = (
                " ".join(filter(None, (series.city, series.district, series.market))) + f" ({series.source})"
            )
            for caveat in _caveats(connection, series, rows):
                (say if format == "table" else note)(f"{name}: {caveat}", "yellow")
            if format == "table":
                _print_forecast(name, rows)
    if format == "csv":
        write_csv(sys.stdout, columns, (map(_printable, row) for row in everything), "\n")
    elif format == "json":
        _print_json(everything)


def _series_of(connection: Connection, region: str) -> Rows:
    stored = connection.execute(text(STORED)).all()
    if not stored:
        raise InputError(
            "No prices are stored yet. Try `fangjia run`, `fangjia import FILE` or `fangjia demo`."
        )
    city, district = find_region(region, with_cities({(series.city, series.district) for series in stored}))
    in_city = [series for series in stored if series.city == city]
    return [series for series in in_city if series.district == district] or in_city


def _caveats(connection: Connection, series: Row[Any], rows: Rows) -> list[str]:
    caveats = ["SIMULATED. These figures are made up, not real prices."] if series.source == SIMULATED else []
    newest = connection.scalar(text(NEWEST_PRICE), {"id": series.id})
    reason = connection.scalar(text(REASON), {"id": series.id})
    if not rows:
        unexplained = "run `fangjia forecast`" if newest else "it has no price level for a finished month"
        return [*caveats, f"no forecast: {reason or unexplained}"]
    if rows[0].stale:
        caveats.append(f"STALE. It ends in {rows[0].origin}, well before the others of its source.")
    if jump := connection.scalar(text(JUMP), {"id": series.id, "origin": rows[0].origin}):
        caveats.append(f"changes are measured from an odd price: {jump}")
    if reason:
        caveats.append(f"this is an older forecast; the newest run made none: {reason}")
    elif newest and newest > rows[0].origin:
        caveats.append(f"prices now reach {newest}. Run `fangjia forecast` to use them.")
    return caveats


def _print_forecast(name: str, rows: Rows) -> None:
    if not rows:
        say()
        return
    first = rows[0]
    decimals = 0 if first.origin_value >= 1000 else 2 if first.origin_value >= 10 else 4

    def price(value: float) -> str:
        return f"{value:,.{decimals}f}"

    lines = [
        (
            row.month,
            price(row.forecast),
            f"{row.change_pct:+z.2f}%",
            f"{price(row.lo80)} - {price(row.hi80)}",
            f"{price(row.lo95)} - {price(row.hi95)}",
            f"{row.p_fall:.0%}",
        )
        for row in rows
    ]
    start = f"{price(first.origin_value)} {first.unit}".strip()
    print_table(f"{name}, from {start} in {first.origin}", HEADER, lines, labels=1)


def _printable(value: object) -> object:
    return plain(value) if isinstance(value, str) else value


def _print_json(rows: Rows) -> None:
    document = json.dumps([row._asdict() for row in rows], ensure_ascii=False, indent=2)
    print(CONTROL_CODES.sub(lambda code: f"\\u{ord(code[0]):04x}", document))
