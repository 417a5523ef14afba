"""Hands what `ingest` has read to `storage`."""

from datetime import date
from typing import Any

from sqlalchemy import Connection

from ingest.batch import Batch
from storage.figures.revisions import Arrival, Changes, store_prices, store_signals


def store_batch(connection: Connection, batch: Batch, today: date, **circumstances: Any) -> Changes:
    """Store a batch's prices and signals. `circumstances` are the optional fields of `Arrival`."""
    arrival = Arrival(batch.source, batch.route, batch.lag_days, today, **circumstances)
    return store_prices(connection, arrival, batch.prices) + store_signals(connection, arrival, batch.signals)
