"""Stores what a run worked out."""

from dataclasses import dataclass

import pandas as pd
from sqlalchemy import Connection, bindparam, delete, func, select, update

from storage import schema
from storage.frames import insert_frame


@dataclass(frozen=True)
class Results:
    """One source's share of a run: a frame for each table of the same name."""

    fits: pd.DataFrame
    forecasts: pd.DataFrame
    scores: pd.DataFrame
    features: pd.DataFrame
    evidence: pd.DataFrame
    parameters: pd.DataFrame


def store_results(connection: Connection, run_id: int, results: Results) -> None:
    """Forecasts are only ever added. Backtest scores replace those of the same series and model."""
    scores = schema.scores
    outdated = delete(scores).where(
        scores.c.series_id == bindparam("series_id"), scores.c.model == bindparam("model")
    )
    refitted = zip(results.fits["series_id"], results.fits["model"], strict=True)
    connection.execute(outdated, [{"series_id": series_id, "model": model} for series_id, model in refitted])
    for name, frame in vars(results).items():
        insert_frame(connection, schema.metadata.tables[name], frame.assign(run_id=run_id))


def unchecked_sources(connection: Connection) -> list[str]:
    """The sources whose figures have changed since their last quality check."""
    return sorted(
        connection.scalars(select(schema.batches.c.source).where(~schema.batches.c.checked).distinct())
    )


def newest_batch(connection: Connection) -> int:
    return connection.scalar(select(func.max(schema.batches.c.id))) or 0


def replace_findings(connection: Connection, source: str, findings: pd.DataFrame, up_to_batch: int) -> None:
    its_series = select(schema.series.c.id).where(schema.series.c.source == source)
    connection.execute(delete(schema.findings).where(schema.findings.c.series_id.in_(its_series)))
    insert_frame(connection, schema.findings, findings)
    seen = (schema.batches.c.source == source) & (schema.batches.c.id <= up_to_batch)
    connection.execute(update(schema.batches).where(seen).values(checked=True))
