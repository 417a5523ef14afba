"""Stores what a run worked out."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd
from sqlalchemy import Connection, bindparam, delete, exists, func, select, update

from storage import schema
from storage.figures.derived import count_records
from storage.figures.history import STANDING
from storage.figures.inputs import recheck_inputs
from storage.frames import insert_frame


class Edition(NamedTuple):
    """Tells whether any figure has come or gone between two moments."""

    newest_batch: int
    withdrawals: int


@dataclass(frozen=True)
class Results:
    """One panel's share of a run: a frame for each table of the same name."""

    fits: pd.DataFrame
    forecasts: pd.DataFrame
    scores: pd.DataFrame
    features: pd.DataFrame
    evidence: pd.DataFrame
    parameters: pd.DataFrame
    inputs: pd.DataFrame = field(default_factory=pd.DataFrame)


def edition(connection: Connection) -> Edition:
    return Edition(
        connection.scalar(select(func.max(schema.batches.c.id))) or 0,
        connection.scalar(select(func.count(schema.imports.c.withdrawn_at))) or 0,
    )


def store_results(
    connection: Connection, run_id: int, results: Results, read_at: Edition | None = None
) -> None:
    """Forecasts are only ever added. Backtest scores replace those of the same series and model.

    Figures that came or went since the edition at which the inputs were read mark the forecasts at once.
    """
    frames = {name: frame.assign(run_id=run_id) for name, frame in vars(results).items()}
    if connection.scalar(select(schema.runs.c.backdated).filter_by(id=run_id)):
        del frames["scores"], frames["inputs"]
    else:
        _drop_scores(connection, results.fits)
    for name, frame in frames.items():
        insert_frame(connection, schema.metadata.tables[name], frame)

    recount = _already_due(connection, run_id)
    if read_at and read_at != (now := edition(connection)):
        used = results.inputs.assign(month=results.inputs["through"])
        recount |= recheck_inputs(connection, used, now.withdrawals > read_at.withdrawals, only_run=run_id)
        forget_withdrawn_series(connection)
    count_records(connection, recount)


def _drop_scores(connection: Connection, fits: pd.DataFrame) -> None:
    scores = schema.scores
    outdated = delete(scores).where(
        scores.c.series_id == bindparam("series_id"), scores.c.model == bindparam("model")
    )
    refitted = zip(fits["series_id"], fits["model"], strict=True)
    connection.execute(outdated, [{"series_id": series_id, "model": model} for series_id, model in refitted])


def _already_due(connection: Connection, run_id: int) -> set[int]:
    """The series that a run forecast for months which are stored already, as in a replay."""
    fits, figures = schema.fits.c, schema.observations.c
    overtaken = exists().where(
        figures.series_id == fits.series_id,
        figures.measure.in_(["price", *schema.CHANGES]),
        figures.month > fits.origin,
        figures.provisional == 0,
    )
    return set(connection.scalars(select(fits.series_id).where(fits.run_id == run_id, overtaken)))


def forget_withdrawn_series(connection: Connection) -> None:
    """Of a series that a withdrawal has emptied, only the forecasts stay on record."""
    withdrawn = select(schema.series.c.id).where(~STANDING)
    for table in (schema.findings, schema.scores):
        connection.execute(delete(table).where(table.c.series_id.in_(withdrawn)))


def has_more_figures(connection: Connection, source: str, count: int) -> bool:
    figures = (
        select(schema.observations.c.series_id).join(schema.series).filter_by(source=source, kind="price")
    )
    return connection.scalar(figures.offset(count).limit(1)) is not None


def replace_findings(connection: Connection, source: str, findings: pd.DataFrame) -> None:
    its_series = select(schema.series.c.id).where(schema.series.c.source == source)
    connection.execute(delete(schema.findings).where(schema.findings.c.series_id.in_(its_series)))
    insert_frame(connection, schema.findings, findings)
    connection.execute(update(schema.batches).filter_by(source=source, checked=False).values(checked=True))
