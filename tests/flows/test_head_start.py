import logging
import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor
from contextlib import closing
from functools import partial

import psutil
import pytest

from flows.head_start import HeadStart
from flows.progress import log
from ingest.errors import InputError
from tests.flows.commands import processes_of_this_home, wait_for

# Waits with a head start and a pool under way, each started as on Windows and macOS.
PARENT = """
import multiprocessing, time
from functools import partial
from flows import head_start, workers
multiprocessing.set_start_method("spawn")
head_start.HeadStart(partial(time.sleep, 600))
print(workers.Workers(2)._pool.submit(int).result(), flush=True)
time.sleep(600)
"""


def warn_and_answer():
    log.warning("odd")
    return os.getpid()


def refuse():
    raise InputError("no such region")


def die():
    os._exit(9)


def test_the_work_is_done_elsewhere_and_logged_here(caplog):
    with closing(HeadStart(warn_and_answer)) as work:
        assert work.result() != os.getpid()
    assert caplog.record_tuples == [("fangjia", logging.WARNING, "odd")]


@pytest.mark.parametrize(("work", "error"), [(refuse, InputError), (die, BrokenExecutor)])
def test_its_failure_is_raised_here(work, error):
    with closing(HeadStart(work)) as started, pytest.raises(error):
        started.result()


def test_work_that_is_no_longer_wanted_is_ended():
    earlier = set(multiprocessing.active_children())
    HeadStart(partial(time.sleep, 600)).close()
    wait_for(lambda: set(multiprocessing.active_children()) <= earlier, seconds=20)


def test_no_process_outlives_a_killed_run():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.kill()
    assert len(children) >= 2
    wait_for(lambda: not processes_of_this_home(), seconds=30)
