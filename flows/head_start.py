"""Work that begins in another process while this one starts Prefect. A thread would wait on the imports."""

import multiprocessing
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from logging import DEBUG, LogRecord
from logging.handlers import QueueHandler
from queue import Empty
from typing import Generic, TypeVar

from flows.progress import log
from flows.workers import exit_with_parent

Result = TypeVar("Result")


class HeadStart(Generic[Result]):
    """Make one before any thread or connection exists: on Linux the process is forked, to share imports."""

    def __init__(self, work: Callable[[], Result]) -> None:
        self._log: multiprocessing.Queue[LogRecord] = multiprocessing.Queue()
        self._pool = ProcessPoolExecutor(1, initializer=_prepare, initargs=(self._log,))
        earlier = set(multiprocessing.active_children())
        # The process inherits this, so that no Ctrl-C reaches it before `_prepare` has run.
        usual_answer = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self._future = self._pool.submit(work)
        finally:
            signal.signal(signal.SIGINT, usual_answer)
        self._processes = set(multiprocessing.active_children()) - earlier

    def result(self) -> Result:
        """Wait for the work, and log here what it has logged there."""
        while not (self._future.done() and self._log.empty()):
            with suppress(Empty):
                log.handle(self._log.get(timeout=0.02))
        self.close()
        return self._future.result()

    def close(self) -> None:
        for process in self._processes:
            process.kill()
        # The pool's thread must be gone before Python exits, which would write to a pipe that it is closing.
        self._pool.shutdown()


def _prepare(records: "multiprocessing.Queue[LogRecord]") -> None:
    exit_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the run to answer.
    log.handlers = [QueueHandler(records)]
    log.setLevel(DEBUG)
