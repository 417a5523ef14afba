import multiprocessing
import os
import time

import pytest

from flows import workers
from tests.databases import postgres_database
from tests.flows.commands import fangjia, finish, query, start, value, wait_for

NUMBERS = """
    SELECT source, city, district, market, model, month, forecast, lo80, hi80, lo95, hi95, p_fall
    FROM forecast_history WHERE run_id = (SELECT MAX(id) FROM runs)"""


def process_and_square(number):
    time.sleep(0.01)
    return os.getpid(), number**2


def test_long_work_is_shared_with_other_processes_and_keeps_its_order(monkeypatch):
    monkeypatch.setattr(workers, "HELPER_START_SECONDS", 0)
    with workers.Workers(2) as pool:
        processes, squares = zip(*pool.map(process_and_square, range(20)), strict=True)
    assert squares == tuple(number**2 for number in range(20))
    assert len(set(processes)) == 2
    assert processes[-1] == os.getpid()


def test_short_work_starts_no_process():
    earlier = set(multiprocessing.active_children())
    with workers.Workers(2) as pool:
        assert list(pool.map(abs, [-1, -2, -3])) == [1, 2, 3]
        assert set(multiprocessing.active_children()) <= earlier


def test_many_cores_do_not_multiply_the_memory(monkeypatch):
    monkeypatch.setattr(workers, "cpu_count", lambda: 64)
    assert workers.Workers()._count == 4


def test_postgresql_and_one_worker_give_the_same_numbers(site, monkeypatch, home):
    with postgres_database() as url:
        fangjia("run")
        local = sorted(query(NUMBERS))
        (home / "cache.db").unlink()
        monkeypatch.setenv("FANGJIA_DATABASE_URL", url)
        monkeypatch.setenv("FANGJIA_WORKERS", "1")
        fangjia("run")
        assert sorted(query(NUMBERS)) == local
        assert "nbs" in fangjia("status")
        assert "北京" in fangjia("show", "beijing")
        assert "Weights" in fangjia("explain", "beijing")


def test_a_dask_cluster_gives_the_same_numbers_and_may_lose_a_worker(site, monkeypatch, home):
    distributed = pytest.importorskip("distributed")
    fangjia("run")
    local = sorted(query(NUMBERS))
    (home / "cache.db").unlink()
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        cluster.get_client() as client,
    ):
        monkeypatch.setenv("FANGJIA_DASK_ADDRESS", cluster.scheduler_address)
        process = start("forecast")
        busy = wait_for(
            lambda: [worker for worker, tasks in client.processing().items() if tasks], every=0.01
        )
        os.kill(client.run(os.getpid, workers=busy[:1])[busy[0]], 9)
        assert process.poll() is None
        finish(process)
    assert value("SELECT MAX(run_id) FROM forecasts") == 2
    assert sorted(query(NUMBERS)) == local
