"""A region's current forecasts, with what a reader should know about each. It imports no pandas."""

from dataclasses import dataclass
from datetime import date, timedelta

from sqlalchemy import Connection, Engine

from ingest.errors import InputError
from ingest.regions.names import find_region, with_cities
from ingest.sources import SIMULATED
from storage.database import reading
from storage.queries import CIRCUMSTANCES, FORECAST, PRICE_SERIES, Record, Table, fetch

SIMULATED_REMARK = "SIMULATED. These figures are made up, not real prices."
# Each word of the views' `caveat`, spelled out.
CAVEATS = {
    "ended": "STALE. It ends in {origin}, well before today or the others of its source.",
    "inputs changed": "STALE. Figures that it was made from have changed. Run `fangjia forecast`.",
    "short history": "short history: it rests on less than a year of prices.",
    "jump": "changes are measured from an odd price: {jump}",
}


@dataclass(frozen=True)
class Current:
    """One series."""

    name: str
    # Its rows of latest_forecasts.
    forecast: Table
    remarks: list[str]
    # The month in which a chained index is 100.
    base_month: str | None


def current_forecasts(engine: Engine, region: str) -> tuple[list[Current], list[Current]]:
    """Those of the region itself, and those of a city's districts."""
    with reading(engine) as connection:
        own, districts = series_of(connection, region)
        return [_current(connection, each) for each in own], [
            _current(connection, each) for each in districts
        ]


def series_of(connection: Connection, region: str) -> tuple[list[Record], list[Record]]:
    """A region's price series, and its districts'. A city with none of its own is shown by its districts."""
    stored = fetch(connection, PRICE_SERIES).rows
    if not stored:
        raise InputError(
            "No prices are stored yet. Try `fangjia run`, `fangjia import FILE` or `fangjia demo`."
        )
    city, district = find_region(region, with_cities({(series.city, series.district) for series in stored}))
    in_city = [series for series in stored if series.city == city]
    own = [series for series in in_city if series.district == district] or in_city
    return own, [] if district else [series for series in in_city if series not in own]


def series_name(series: Record) -> str:
    return " ".join(filter(None, (series.city, series.district, series.market, f"({series.source})")))


def _current(connection: Connection, series: Record) -> Current:
    forecast = fetch(connection, FORECAST, id=series.id)
    start = forecast.rows[0] if forecast.rows else None
    origin, level = (start.origin, start.origin_value) if start else ("", 1.0)
    [facts] = fetch(connection, CIRCUMSTANCES, id=series.id, origin=origin, level=level).rows
    remarks = [SIMULATED_REMARK] if series.source == SIMULATED else []
    if start:
        remarks += _remarks(start, facts)
    else:
        advice = (
            "run `fangjia forecast`" if facts.last_month else "it has no price level for a finished month"
        )
        remarks.append(f"no forecast: {facts.reason or advice}")
    base_month = facts.chain and f"{date.fromisoformat(f'{facts.chain}-01') - timedelta(days=1):%Y-%m}"
    return Current(series_name(series), forecast, remarks, base_month)


def _remarks(start: Record, facts: Record) -> list[str]:
    details = {"origin": start.origin, "jump": facts.jump or "a jump in its last month"}
    remarks = [CAVEATS[word].format(**details) for word in start.caveat.split(", ") if word in CAVEATS]
    if facts.reason:
        remarks.append(f"this is an older forecast; the newest run made none: {facts.reason}")
    elif facts.last_month and facts.last_month > start.origin:
        remarks.append(f"prices now reach {facts.last_month}. Run `fangjia forecast` to use them.")
    return remarks
