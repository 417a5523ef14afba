"""Prefect's settings. It reads them when it is imported, so nothing may import it before they are set."""

import os
from functools import partialmethod
from pathlib import Path
from urllib.parse import urlsplit

from flows.progress import log
from flows.settings import home

LOOPBACK = "127.0.0.1"
LOCAL_HOSTS = (LOOPBACK, "localhost", "::1")

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}
# Our log goes to the UI, but for its progress counts. Only the command line writes to the terminal.
LOGGING = {
    "PREFECT_LOGGING_EXTRA_LOGGERS": log.name,
    "PREFECT_LOGGING_HANDLERS_API_LEVEL": "INFO",
    "PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW": "ignore",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
}
# We use no blocks. Even the check of whether to register them imports every Prefect integration.
NO_BLOCKS = {
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
}


def enter_prefect_folder() -> Path:
    """Keep Prefect quiet, and its state in a folder of the home that its owner alone can open."""
    folder = home() / "prefect"
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    os.environ.pop("PREFECT_PROFILE", None)
    os.environ.update(NO_TELEMETRY | LOGGING | NO_BLOCKS, FANGJIA_HOME=str(home()), PREFECT_HOME=str(folder))
    # Prefect takes settings and modules from the working folder, where users may have their own models.py.
    os.chdir(folder)
    return folder


def bypass_proxies() -> None:
    """Have Prefect reach a server on this machine directly, whatever proxy the user has set for the sites.

    Prefect has no setting for this, and `no_proxy` would change how the sites are reached. Nothing but
    Prefect uses these clients.
    """
    if urlsplit(os.environ.get("PREFECT_API_URL", "")).hostname not in LOCAL_HOSTS:
        return
    from httpx import AsyncClient, Client
    from websockets.asyncio.client import connect

    for client, direct in (
        (Client, {"trust_env": False}),
        (AsyncClient, {"trust_env": False}),
        (connect, {"proxy": None}),
    ):
        client.__init__ = partialmethod(client.__init__, **direct)  # type: ignore[assignment, method-assign]
