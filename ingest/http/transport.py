"""One request, bounded in pace, time and size."""

import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from importlib.metadata import version
from urllib.parse import urlsplit

import requests
import urllib3
from requests.utils import get_environ_proxies, select_proxy

from ingest.errors import SourceError

AGENT = "fangjia"
TIMEOUTS_PER_REPLY = 6

_pace_lock = threading.Lock()
# Shared by all sources, since two of them call one host from different threads.
_last_turn: dict[str, float] = {}


class PassingFault(Exception):
    """A fault that another try may not meet."""


class Silence(PassingFault):
    """No answer in time."""


@dataclass(frozen=True)
class Reply:
    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes


class Transport(requests.Session):
    def __init__(self, pace: float, timeout: float, max_reply_mb: float) -> None:
        super().__init__()
        # The customary form for a robot that names itself.
        self.headers["User-Agent"] = f"Mozilla/5.0 (compatible; {AGENT}/{version('fangjia')})"
        self.pace = pace
        self.timeout = timeout
        self.max_reply_mb = max_reply_mb

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Leave redirects to the caller: requests would read their bodies with no cap."""

    def fetch(self, url: str, headers: Mapping[str, str], payload: object = None) -> Reply:
        """A GET, or with a payload a POST of JSON, through the proxy that the environment or system names."""
        self._wait_for_turn(urlsplit(url).netloc)
        try:
            with self._open(url, headers, payload) as response:
                return Reply(url, response.status_code, response.headers, self._read(response))
        except (TimeoutError, requests.Timeout, urllib3.exceptions.TimeoutError):
            raise Silence(f"timed out after {self.timeout:g} s of silence{_by_proxy(url)}") from None
        except requests.exceptions.SSLError:
            raise PassingFault("could not be reached securely (TLS failed)") from None
        except ValueError:
            proxy = _by_proxy(url)
            advice = (
                "Write its address as http://HOST:PORT or socks5://HOST:PORT."
                if proxy
                else "It named a bad address."
            )
            raise SourceError(f"{urlsplit(url).netloc} cannot be called{proxy}. {advice}") from None
        except requests.RequestException:
            raise PassingFault(f"could not be reached{_by_proxy(url)}") from None
        except urllib3.exceptions.HTTPError:
            raise PassingFault("sent a reply that was cut off or damaged") from None

    def _wait_for_turn(self, host: str) -> None:
        with _pace_lock:
            now = time.monotonic()
            turn = _last_turn[host] = max(now, _last_turn.get(host, now - self.pace) + self.pace)
        time.sleep(turn - now)

    def _open(self, url: str, headers: Mapping[str, str], payload: object) -> requests.Response:
        """Wait on a thread, because a socket timeout bounds neither DNS nor headers that drip."""
        opened: Future[requests.Response] = Future()

        method = "GET" if payload is None else "POST"

        def send() -> None:
            try:
                opened.set_result(
                    self.request(
                        method, url, headers=headers, json=payload, timeout=self.timeout, stream=True
                    )
                )
            except Exception as error:
                opened.set_exception(error)

        threading.Thread(target=send, daemon=True).start()
        return opened.result(self.timeout)

    def _read(self, response: requests.Response) -> bytes:
        allowed = self.timeout * TIMEOUTS_PER_REPLY
        deadline = time.monotonic() + allowed
        body = bytearray()
        while chunk := response.raw.read1(1 << 16, decode_content=True):
            body += chunk
            if len(body) > self.max_reply_mb * 1e6:
                raise SourceError(
                    f"{urlsplit(response.url).netloc} sent more than {self.max_reply_mb:g} MB in one reply. "
                    "If that is to be expected, raise collect.max_reply_mb."
                )
            if time.monotonic() > deadline:
                raise PassingFault(f"timed out: its reply was not complete after {allowed:g} s")
        return bytes(body)


def _by_proxy(url: str) -> str:
    """Names the proxy in use, without its login."""
    proxy = select_proxy(url, get_environ_proxies(url))
    return f" through the proxy {proxy.rpartition('@')[2]}" if proxy else ""
