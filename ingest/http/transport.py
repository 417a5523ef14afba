"""One GET, bounded in pace, time and size."""

import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from importlib.metadata import version
from urllib.parse import urlsplit

import requests
import urllib3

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
        self.headers["User-Agent"] = f"{AGENT}/{version('fangjia')} (house price research)"
        self.pace = pace
        self.timeout = timeout
        self.max_reply_mb = max_reply_mb

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Leave redirects to the caller: requests would read their bodies with no cap."""

    def fetch(self, url: str, headers: Mapping[str, str]) -> Reply:
        self._wait_for_turn(urlsplit(url).netloc)
        try:
            with self._open(url, headers) as response:
                return Reply(url, response.status_code, response.headers, self._read(response))
        except (TimeoutError, requests.Timeout, urllib3.exceptions.TimeoutError):
            raise Silence(f"timed out after {self.timeout:g} s of silence") from None
        except requests.exceptions.SSLError:
            raise PassingFault("could not be reached securely (TLS failed)") from None
        except requests.RequestException:
            raise PassingFault("could not be reached") from None
        except urllib3.exceptions.HTTPError:
            raise PassingFault("sent a reply that was cut off or damaged") from None

    def _wait_for_turn(self, host: str) -> None:
        with _pace_lock:
            now = time.monotonic()
            turn = _last_turn[host] = max(now, _last_turn.get(host, now - self.pace) + self.pace)
        time.sleep(turn - now)

    def _open(self, url: str, headers: Mapping[str, str]) -> requests.Response:
        """Wait on a thread, because a socket timeout bounds neither DNS nor headers that drip."""
        opened: Future[requests.Response] = Future()

        def send() -> None:
            try:
                opened.set_result(self.get(url, headers=headers, timeout=self.timeout, stream=True))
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
