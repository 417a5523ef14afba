"""Gives flows a Prefect API: the user's, a running `serve`'s, or a server of our own."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from flows.errors import PrefectError
from flows.progress import log
from flows.server.access import password, password_path
from flows.server.environment import bypass_proxies, enter_prefect_folder
from flows.server.own import own_server
from flows.settings import Settings
from ingest.errors import InputError


@contextmanager
def prefect_api(
    settings: Settings, serve_on: int | None = None, before_starting: Callable[[], None] = lambda: None
) -> Iterator[str]:
    """Yield the API's URL. With the port `serve_on`, a server of our own also runs schedules and the UI.

    `before_starting` is called if a server has to be started, once no other run is using this home.
    """
    folder = enter_prefect_folder()
    published, lock = folder / "api-url", FileLock(folder / "server.lock")
    if url := os.environ.get("PREFECT_API_URL"):
        yield _joined(url, is_ours=published.exists() and _same_server(url, published.read_text()))
        return
    for attempt in count():
        with suppress(Timeout):
            lock.acquire(timeout=0.5)
            break
        if published.exists():
            if serve_on is not None:
                raise InputError(
                    f"`fangjia serve` is already running for this home, at {published.read_text()}."
                )
            yield _joined(published.read_text(), is_ours=True)
            return
        if attempt == 0:
            log.info("Another run is using this home. Waiting for it to end.")
    try:
        published.unlink(missing_ok=True)
        before_starting()
        with own_server(settings, serve_on) as url:
            if serve_on is not None:
                published.write_text(url)
            yield url
    finally:
        published.unlink(missing_ok=True)
        lock.release()


def _same_server(url: str, ours: str) -> bool:
    return url.rstrip("/").replace("//localhost:", "//127.0.0.1:") == ours


def _joined(url: str, is_ours: bool) -> str:
    os.environ["PREFECT_API_URL"] = url
    if is_ours and password_path().exists():
        os.environ["PREFECT_API_AUTH_STRING"] = password()
    bypass_proxies()
    import httpx
    from prefect import get_client

    try:
        with get_client(sync_client=True) as client:
            client.hello()
    except httpx.HTTPStatusError as error:
        raise PrefectError(
            f"The Prefect server at {_host(url)} refused (HTTP {error.response.status_code}). "
            "Check PREFECT_API_URL, and the password in PREFECT_API_AUTH_STRING."
        ) from None
    except httpx.HTTPError as error:
        raise PrefectError(
            f"The Prefect server at {_host(url)} does not answer ({type(error).__name__}). "
            "Start it, or unset PREFECT_API_URL."
        ) from None
    except (ImportError, ValueError):
        raise PrefectError(
            f"Prefect cannot reach {_host(url)} through your proxy. Give it an http:// proxy, or none."
        ) from None
    return url


def _host(url: str) -> str:
    """Without any login that the URL holds."""
    return urlsplit(url).netloc.rpartition("@")[2]
