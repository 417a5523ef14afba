"""How fresh the data is, and what has failed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from sqlalchemy import Engine

from flows.steps.overdue import is_stale, months_before
from storage import CURRENT_MONTHS
from storage.database import is_running, reading
from storage.queries import NEWEST_RUNS, SOURCES, STATUS_TABLES, Record, fetch
from storage.runs import KILLED_SUMMARY, any_inputs_changed, oldest_overtaken_origin, unchecked_sources

# Each table's header and rows, by title.
Tables = dict[str, tuple[Sequence[str], Sequence[Sequence[object]]]]


@dataclass(frozen=True)
class Status:
    tables: Tables
    warnings: list[str]


def read_status(engine: Engine, today: date) -> Status:
    with reading(engine) as connection:
        sources = [_source_line(source, today) for source in fetch(connection, SOURCES).rows]
        runs = fetch(connection, NEWEST_RUNS).rows
        others = {title: fetch(connection, query) for title, query in STATUS_TABLES.items()}
        overtaken, changed = oldest_overtaken_origin(connection) is not None, any_inputs_changed(connection)
        unchecked = unchecked_sources(connection)
    # The next run records a killed one. Until then, it is one that holds no lock.
    killed = any(run.status == "running" for run in runs) and not is_running(engine)
    states = ["killed" if killed and run.status == "running" else run.status for run in runs]
    run_lines = [(run.id, run.flow, state, run.started) for run, state in zip(runs, states, strict=True)]

    warnings = []
    if not sources:
        warnings.append("Nothing is stored yet. Try `fangjia run`, `fangjia import FILE` or `fangjia demo`.")
    if runs and states[0] in ("failed", "partial", "killed"):
        warnings.append(runs[0].summary or KILLED_SUMMARY)
    if unchecked:
        warnings.append(f"The next run checks the quality of what has changed in: {', '.join(unchecked)}.")
    if overtaken:
        warnings.append("Some prices are newer than their forecasts. Run `fangjia forecast`.")
    if changed:
        warnings.append(
            "A refit is overdue: the inputs of some forecasts have changed. Run `fangjia forecast`."
        )
    tables: Tables = {
        "Sources": (["source", "status", "newest month", "last success", "note"], sources),
        "Newest runs": (["run", "flow", "status", "started"], run_lines),
        **others,
    }
    return Status({title: (header, rows) for title, (header, rows) in tables.items() if rows}, warnings)


def _source_line(source: Record, today: date) -> Sequence[object]:
    newest, status = source.newest_month or "", source.status
    if status == "ok" and is_stale(newest, today, source.source):
        status = "stale"
    elif status == "imported" and newest and newest < months_before(today, CURRENT_MONTHS):
        status = "imported, stale"
    note = None if source.status == "ok" else source.message
    return source.source, status, source.newest_month, (source.last_success or "never")[:10], note
