"""One run at a time on a database. The lock dies with its process, so a killed run blocks nobody."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from filelock import FileLock, Timeout
from sqlalchemy import Engine, text

from storage.database import write_ahead_log

RUN_LOCK = 0x6A6961


@contextmanager
def run_lock(engine: Engine) -> Iterator[bool]:
    """Hold the lock if it is free, and say whether it was."""
    # The log stays on for as long as a run lasts, so that its writes never wait for a reader.
    with _lock(engine) as held, write_ahead_log(engine) if held else nullcontext():
        yield held


def is_running(engine: Engine) -> bool:
    """A reader who may not touch the lock cannot tell, and takes the record's word for it."""
    try:
        with _lock(engine) as held:
            return not held
    except OSError:
        return True


@contextmanager
def _lock(engine: Engine) -> Iterator[bool]:
    if engine.name == "postgresql":
        with engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
            yield connection.execute(
                text("SELECT pg_try_advisory_lock(:key)"), {"key": RUN_LOCK}
            ).scalar_one()
        return
    with ExitStack() as stack:
        try:
            held = stack.enter_context(FileLock(f"{engine.url.database}.lock", blocking=False)).is_locked
        except Timeout:
            held = False
        yield held
