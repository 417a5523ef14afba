"""A run: holds the lock, gathers a summary and leaves a record however it ends."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import count
from threading import Event

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from flows.alerts import notify
from flows.errors import describe
from flows.progress import log
from flows.settings import Settings
from storage.database import writing
from storage.lock import run_lock
from storage.runs import begin_run, claim_killed, update_run


@dataclass
class Run:
    id: int
    settings: Settings
    engine: Engine
    # The Prefect ids of earlier runs that were found killed, by run.
    killed: dict[int, str]
    lines: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    ended_early: str = ""
    ended: Event = field(default_factory=Event)

    @property
    def status(self) -> str:
        return self.ended_early or ("partial" if self.problems else "completed")

    @property
    def summary(self) -> str:
        return "\n".join(
            [f"Run {self.id} {self.status}.", *self.lines, *(f"Problem: {p}" for p in self.problems)]
        )


@contextmanager
def recorded_run(settings: Settings, flow: str, flow_run_id: str) -> Iterator[Run]:
    engine = settings.database()
    with _turn(engine):
        now = settings.now().isoformat()
        with writing(engine) as connection:
            killed = claim_killed(connection, now)
            run_id = begin_run(
                connection,
                flow=flow,
                flow_run_id=flow_run_id,
                started_at=now,
                version=version("fangjia"),
                seed=settings.seed,
                settings=settings.model_dump_json(exclude={"database_url", "webhook_url"}),
            )
        run = Run(run_id, settings, engine, killed)
        for earlier in killed:
            notify(settings, earlier, "killed", f"Run {earlier} was killed before it ended.")
        try:
            yield run
        except BaseException as error:
            # Ctrl-C and SIGTERM arrive as exceptions outside `Exception`.
            run.ended_early = "failed" if isinstance(error, Exception) else "killed"
            run.problems.append(describe(error) if isinstance(error, Exception) else "A signal stopped it.")
            with suppress(
                DBAPIError
            ):  # A full disk may refuse this too; the next run then closes the record.
                _finish(run)
            raise
        _finish(run)


def _finish(run: Run) -> None:
    run.ended.set()
    if run.problems:
        notify(run.settings, run.id, run.status, run.summary)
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
