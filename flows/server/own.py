"""A Prefect server on a thread of this process, which saves importing Prefect twice and dies with a kill."""

import asyncio
import gc
import os
import socket
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy.exc import DBAPIError

from flows.errors import PrefectError
from flows.progress import log
from flows.server.access import CHOSEN_PASSWORD, guarded, set_password
from flows.server.environment import LOOPBACK, bypass_proxies
from flows.settings import Settings
from ingest.errors import InputError

if TYPE_CHECKING:
    import uvicorn

# Relative to Prefect's folder, so that no character of the home's path is read as part of a URL.
DATABASE = Path("prefect.db")
# Where Prefect's migrations arrive after five seconds. A newer Prefect migrates on from there.
EMPTY_DATABASE = Path(__file__).with_name("empty_database.sql")


@contextmanager
def own_server(settings: Settings, serve_on: int | None) -> Iterator[str]:
    """Yield the API's URL. Without the port `serve_on`, the server has no UI and runs no schedule."""
    try:
        listener = socket.create_server((LOOPBACK, serve_on or 0))
    except OSError as error:
        raise InputError(f"Port {serve_on} is not free. Choose another with --port.") from error
    address = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
    log.info("Starting Prefect")
    _configure(address, settings.history_days)
    if serve_on is None:
        # Automations are for a lasting server, and setting them up would build the whole API twice more.
        os.environ["PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED"] = "false"
    _create_database()
    gc.disable()  # What Prefect makes as it starts lives for good, so collecting would only cost time.
    import uvicorn
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.server.api.server import create_app

    app = guarded(create_app(ephemeral=serve_on is None))
    # uvicorn's own log setup would undo Prefect's, which would then attach its handlers twice.
    config = uvicorn.Config(app, log_config=None, log_level="critical", timeout_graceful_shutdown=2)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=asyncio.run, args=(_serve(server, listener),), daemon=True)
    thread.start()
    while not server.started:
        if not thread.is_alive():
            raise _did_not_start()
        time.sleep(0.02)
    gc.freeze()
    gc.enable()
    try:
        yield f"{address}/api"
    finally:
        APILogWorker.drain_all(timeout=5)
        EventsWorker.drain_all(timeout=5)
        server.should_exit = True
        thread.join(timeout=10)


def _configure(address: str, history_days: int) -> None:
    os.environ[CHOSEN_PASSWORD] = os.environ["PREFECT_API_AUTH_STRING"] = set_password()
    os.environ.update(
        PREFECT_API_URL=f"{address}/api",
        PREFECT_SERVER_CORS_ALLOWED_ORIGINS=address,
        PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{DATABASE}",
        PREFECT_SERVER_UI_API_URL="/api",
        # By default Prefect unpacks its UI where it is installed, which a service's user cannot write to.
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(Path("ui").absolute()),
        PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED="events,flow_runs",
        PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD=f"P{history_days}D",
    )
    bypass_proxies()


def _create_database() -> None:
    if DATABASE.exists():
        return
    try:
        with closing(sqlite3.connect(DATABASE)) as connection:
            connection.executescript(EMPTY_DATABASE.read_text())
    except sqlite3.Error as error:
        raise _did_not_start() from error


async def _serve(server: "uvicorn.Server", listener: socket.socket) -> None:
    from prefect.server.database import provide_database_interface
    from prefect.server.services.db_vacuum import vacuum_old_flow_runs

    await server.serve([listener])
    # Prefect schedules this only on a lasting server, which a home that cron runs never has.
    with suppress(DBAPIError):  # A full disk; the next run tries again.
        await vacuum_old_flow_runs(db=provide_database_interface())


def _did_not_start() -> PrefectError:
    return PrefectError(f"Prefect did not start. Check that the disk has room, or delete {Path.cwd()}.")
