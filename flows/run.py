"""A run: holds the lock, gathers a summary and leaves a record however it ends."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import count
from threading import Event

from sqlalchemy import Engine

from flows.alerts import notify
from flows.errors import DATABASE_ERRORS, describe
from flows.progress import log
from flows.settings import Settings, load_settings, recording_settings
from ingest.errors import InputError
from storage.database import StorageError, run_lock, writing
from storage.runs import begin_run, claim_killed, update_run

CANNOT_BEGIN = (InputError, StorageError, *DATABASE_ERRORS, OSError)


@dataclass
class Run:
    id: int
    settings: Settings
    engine: Engine
    # The Prefect ids of earlier runs that were found killed.
    killed: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    has_forecasts: bool = False
    ended_early: str = ""
    # The problem that an exception brought, if one ended the run.
    error: str = ""
    ended: Event = field(default_factory=Event)

    @property
    def status(self) -> str:
        return self.ended_early or ("partial" if self.problems else "completed")

    @property
    def summary(self) -> str:
        """Problems come first, since a chat message is cut short."""
        problems = (f"Problem: {problem}" for problem in self.problems)
        return "\n".join([f"Run {self.id} {self.status}.", *problems, *self.lines])

    def end_with(self, error: BaseException) -> None:
        # Ctrl-C and SIGTERM arrive as exceptions outside `Exception`.
        self.ended_early = "failed" if isinstance(error, Exception) else "killed"
        self.error = describe(error) if isinstance(error, Exception) else "A signal stopped it."
        self.problems.insert(0, self.error)


@contextmanager
def recorded_run(
    settings: Settings, flow: str, flow_run_id: str, on_end: Callable[[Run], None] = lambda run: None
) -> Iterator[Run]:
    engine = settings.database()
    with _turn(engine):
        killed = close_killed_runs(settings, engine)
        run = _begin(settings, engine, flow, flow_run_id)
        run.killed = killed
        try:
            yield run
        except BaseException as error:
            run.end_with(error)
            # A full disk may refuse this too; the next run then closes the record.
            with suppress(*DATABASE_ERRORS):
                _finish(run)
            raise
        else:
            _finish(run)
        finally:
            on_end(run)


def settings_for_run(flow: str, flow_run_id: str = "") -> Settings:
    """The settings, once they and their database have proved usable."""
    try:
        settings = load_settings()
        settings.database()
    except CANNOT_BEGIN as error:
        record_false_start(flow, flow_run_id, error)
        raise
    return settings


def record_false_start(flow: str, flow_run_id: str, error: Exception) -> None:
    """Leave a failed run and an alert, as far as can be, for a run that could not begin."""
    try:
        settings = recording_settings()
    except CANNOT_BEGIN:
        return
    try:
        run = _begin(settings, settings.database(), flow, flow_run_id)
        run.end_with(error)
        _finish(run)
    except CANNOT_BEGIN:
        notify(settings, None, "failed", f"A run could not begin. {describe(error)}")


def close_killed_runs(settings: Settings, engine: Engine) -> list[str]:
    """Record and tell of the runs that never ended, and return their Prefect ids. Hold the run lock."""
    with writing(engine) as connection:
        killed = claim_killed(connection, settings.now().isoformat())
    for run_id in killed:
        notify(settings, run_id, "killed", f"Run {run_id} was killed before it ended.")
    return list(filter(None, killed.values()))


def _begin(settings: Settings, engine: Engine, flow: str, flow_run_id: str) -> Run:
    with writing(engine) as connection:
        run_id = begin_run(
            connection,
            flow=flow,
            flow_run_id=flow_run_id,
            started_at=settings.now().isoformat(),
            version=version("fangjia"),
            seed=settings.seed,
            settings=settings.model_dump_json(exclude={"database_url", "webhook_url"}),
        )
    return Run(run_id, settings, engine)


def _finish(run: Run) -> None:
    run.ended.set()
    if run.problems and (refusal := notify(run.settings, run.id, run.status, run.summary)):
        run.problems.append(refusal)
    with writing(run.engine) as connection:
        finished_at = run.settings.now().isoformat()
        update_run(connection, run.id, status=run.status, summary=run.summary, finished_at=finished_at)


@contextmanager
def _turn(engine: Engine) -> Iterator[None]:
    for attempt in count():
        with run_lock(engine) as held:
            if held:
                yield
                return
        if attempt == 0:
            log.info("Another run is using the database. Waiting for it to end.")
        time.sleep(0.5)
