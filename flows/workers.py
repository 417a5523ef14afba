"""Spreads fitting over this machine's cores, or over a Dask cluster."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack
from functools import cached_property, partial
from importlib import import_module
from multiprocessing import get_context, parent_process
from multiprocessing.process import BaseProcess
from typing import Any

from joblib import cpu_count

from flows.progress import counted
from ingest.errors import InputError

# A helper takes about this long to start, so none is started for work that will be over sooner.
HELPER_START_SECONDS = 1.5
# After this long alone, the work has proved large even if it comes in small batches.
LONGEST_ALONE_SECONDS = 5.0
# Each process holds the models' libraries and a panel. With no more, 3,000 series take under 2 GB in all.
MOST_DEFAULT_WORKERS = 4


def exit_with_parent() -> None:
    """End a `multiprocessing` child when its parent is gone, even if that was killed without warning."""

    def watch(parent: BaseProcess) -> None:
        parent.join()
        os._exit(1)

    if parent := parent_process():
        threading.Thread(target=watch, args=(parent,), daemon=True).start()


class Workers(ExitStack):
    """Maps a function over jobs, in order, in `count` processes with this one.

    The numbers are the same wherever a job runs.
    """

    def __init__(self, count: int = 0, dask_address: str = "") -> None:
        super().__init__()
        self._count = count or min(cpu_count(), MOST_DEFAULT_WORKERS)
        self._dask_address = dask_address
        self._seconds_alone = 0.0
        self._helpers_ready: Future[None] | None = None

    def map(self, function: Callable[[Any], Any], jobs: Iterable[Any]) -> Iterator[Any]:
        waiting = list(jobs)
        spread = self._on_cluster if self._dask_address else self._on_this_machine
        return counted(spread(function, waiting), "Fitting", len(waiting))

    def _on_this_machine(self, function: Callable[[Any], Any], jobs: list[Any]) -> Iterator[Any]:
        """Work alone until helpers are worth starting, and go on while they start."""
        seconds = mean = 0.0
        for done, job in enumerate(jobs):
            if self._helpers_ready and (self._helpers_ready.done() or mean > HELPER_START_SECONDS):
                yield from self._with_helpers(function, jobs[done:])
                return
            started = time.perf_counter()
            result = function(job)
            took = time.perf_counter() - started
            seconds, self._seconds_alone = seconds + took, self._seconds_alone + took
            mean = seconds / (done + 1)
            seconds_left = mean * (len(jobs) - done - 1)
            if seconds_left > 2 * HELPER_START_SECONDS or self._seconds_alone > LONGEST_ALONE_SECONDS:
                self._start_helpers()
            yield result

    def _start_helpers(self) -> None:
        if self._count > 1 and not self._helpers_ready:
            modules = [name for name in list(sys.modules) if name.startswith("models.")]
            # The pool starts a process for each call that finds none idle.
            self._helpers_ready, *_ = (self._pool.submit(_import, modules) for _ in range(self._count - 1))

    def _with_helpers(self, function: Callable[[Any], Any], jobs: list[Any]) -> Iterator[Any]:
        """The helpers take jobs from the front, and this process takes them from the back."""
        waiting = deque((job, self._pool.submit(function, job)) for job in jobs)
        done_here = []
        while waiting:
            (_, first), (job, last) = waiting[0], waiting[-1]
            if not first.done() and last.cancel():
                waiting.pop()
                done_here.append(function(job))
            else:
                waiting.popleft()
                yield first.result()
        yield from reversed(done_here)

    @cached_property
    def _pool(self) -> ProcessPoolExecutor:
        # Spawned, not forked: a fork would inherit the run lock and Prefect's threads.
        pool = ProcessPoolExecutor(self._count - 1, get_context("spawn"), exit_with_parent)
        self.callback(pool.shutdown, cancel_futures=True)
        return pool

    def _on_cluster(self, function: Callable[[Any], Any], jobs: list[Any]) -> Iterator[Any]:
        # Each job travels with its task, so the scheduler can hand it on if a worker is lost.
        futures = [self._cluster.submit(partial(_on_one_thread, function, job), pure=False) for job in jobs]
        while futures:
            yield futures.pop(0).result()

    @cached_property
    def _cluster(self) -> Any:
        try:
            from prefect_dask.task_runners import DaskTaskRunner
        except ImportError as error:
            raise InputError("dask_address needs the dask extra: pip install '.[dask]'") from error
        return self.enter_context(DaskTaskRunner(address=self._dask_address)).client


def _import(modules: list[str]) -> None:
    for name in modules:
        import_module(name)


def _on_one_thread(function: Callable[[Any], Any], job: Any) -> Any:
    """Threaded linear algebra adds in another order, which would change the last digits."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        return function(job)
