"""Spreads fitting over this machine's cores, or over a Dask cluster."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cached_property, partial
from multiprocessing import get_context, parent_process
from multiprocessing.process import BaseProcess
from typing import Any

from joblib import cpu_count

from flows.progress import counted
from ingest.errors import InputError

# Starting workers takes about this long, so shorter work is over sooner without them.
POOL_START_SECONDS = 1.5
# Each worker holds the models' libraries and a panel. With no more, 3,000 series take under 2 GB in all.
MOST_DEFAULT_WORKERS = 4


def exit_with_parent() -> None:
    """End a `multiprocessing` child when its parent is gone, even if that was killed without warning."""

    def watch(parent: BaseProcess) -> None:
        parent.join()
        os._exit(1)

    if parent := parent_process():
        threading.Thread(target=watch, args=(parent,), daemon=True).start()


class Workers(ExitStack):
    """Maps a function over jobs, in order. The numbers are the same wherever a job runs."""

    def __init__(self, count: int = 0, dask_address: str = "") -> None:
        super().__init__()
        self._count = count or min(cpu_count(), MOST_DEFAULT_WORKERS)
        self._dask_address = dask_address
        self._seconds_alone = 0.0

    def map(self, function: Callable[[Any], Any], jobs: Iterable[Any]) -> Iterator[Any]:
        waiting = list(jobs)
        spread = self._on_cluster if self._dask_address else self._on_this_machine
        return counted(spread(function, waiting), "Fitting", len(waiting))

    def _on_this_machine(self, function: Callable[[Any], Any], jobs: list[Any]) -> Iterator[Any]:
        for index, job in enumerate(jobs):
            if self._count > 1 and self._seconds_alone > POOL_START_SECONDS and index < len(jobs) - 1:
                yield from self._pool.map(function, jobs[index:])
                return
            started = time.perf_counter()
            result = function(job)
            self._seconds_alone += time.perf_counter() - started
            yield result

    @cached_property
    def _pool(self) -> ProcessPoolExecutor:
        # Spawned, not forked: a fork would inherit the run lock and Prefect's threads.
        pool = ProcessPoolExecutor(self._count, get_context("spawn"), exit_with_parent)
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


def _on_one_thread(function: Callable[[Any], Any], job: Any) -> Any:
    """Threaded linear algebra adds in another order, which would change the last digits."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        return function(job)
