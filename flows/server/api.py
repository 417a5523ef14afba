"""Gives flows a Prefect API: the user's, a running `serve`'s, or a server on a thread of this process.

A thread saves importing Prefect twice, and cannot outlive a killed run. Prefect reads its settings when
it is imported, so nothing may import it before `prefect_api` has been entered.
"""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from flows.errors import PrefectError
from flows.progress import log
from flows.settings import home
from ingest.errors import InputError

LOOPBACK = "127.0.0.1"
# Names the `serve` process to the runs that it starts.
SERVE_PID = "FANGJIA_SERVE_PID"
QUIET_AND_PRIVATE = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
}


@contextmanager
def prefect_api(serve_on: int | None = None) -> Iterator[str]:
    """Yield the API's URL. With the port `serve_on`, a server of our own also runs schedules and the UI."""
    folder = _prepare_environment()
    if url := os.environ.get("PREFECT_API_URL"):
        yield _joined(url)
        return
    published, lock = folder / "api-url", FileLock(folder / "server.lock")
    for attempt in count():
        with suppress(Timeout):
            lock.acquire(timeout=0.5)
            break
        if published.exists():
            if serve_on is not None:
                raise InputError(
                    f"`fangjia serve` is already running for this home, at {published.read_text()}."
                )
            yield _joined(published.read_text())
            return
        if attempt == 0:
            log.info("Another run is using this home. Waiting for it to end.")
    try:
        published.unlink(missing_ok=True)
        with _own_server(serve_on) as url:
            if serve_on is not None:
                published.write_text(url)
            yield url
    finally:
        published.unlink(missing_ok=True)
        lock.release()


def _prepare_environment() -> Path:
    folder = home() / "prefect"
    folder.mkdir(parents=True, exist_ok=True)
    no_proxy = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), LOOPBACK]))
    os.environ.pop("PREFECT_PROFILE", None)
    os.environ.update(
        QUIET_AND_PRIVATE, FANGJIA_HOME=str(home()), PREFECT_HOME=str(folder), no_proxy=no_proxy
    )
    # Prefect takes settings and modules from the working folder, where users may have their own models.py.
    os.chdir(folder)
    return folder


def _joined(url: str) -> str:
    os.environ["PREFECT_API_URL"] = url
    from prefect import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise PrefectError(
                f"The Prefect server at {client.api_url.host}:{client.api_url.port} does not answer "
                f"({type(error).__name__}). Start it, or unset PREFECT_API_URL."
            )
    return url


@contextmanager
def _own_server(serve_on: int | None) -> Iterator[str]:
    try:
        listener = socket.create_server((LOOPBACK, serve_on or 0))
    except OSError as error:
        raise InputError(f"Port {serve_on} is not free. Choose another with --port.") from error
    address = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
    # By default Prefect lets any web page that the user has open call its API.
    os.environ.update(PREFECT_API_URL=f"{address}/api", PREFECT_SERVER_CORS_ALLOWED_ORIGINS=address)
    os.environ["PREFECT_SERVER_UI_API_URL"] = "/api"
    log.info("Starting Prefect")
    import uvicorn
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.server.api.server import create_app

    config = uvicorn.Config(
        create_app(ephemeral=serve_on is None), log_level="critical", timeout_graceful_shutdown=2
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    while not server.started:
        if not thread.is_alive():
            raise PrefectError(
                f"Prefect did not start. Check that the disk has room, or delete {Path.cwd()}."
            )
        time.sleep(0.02)
    try:
        yield f"{address}/api"
    finally:
        APILogWorker.drain_all(timeout=5)
        EventsWorker.drain_all(timeout=5)
        server.should_exit = True
        thread.join(timeout=10)
