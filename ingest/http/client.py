"""A polite visit to one site: robots.txt, retries, redirects, and what each failure means."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar
from urllib.parse import urlencode, urljoin, urlsplit

from protego import Protego
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from ingest.errors import SourceError
from ingest.http.pages import WrongReplyError, cause_of, decode
from ingest.http.secrets import without_secrets
from ingest.http.transport import AGENT, PassingFault, Reply, Silence, Transport

T = TypeVar("T")

LONGEST_WAIT = 60
MOST_REDIRECTS = 5
BLOCK_STATUSES = (401, 403, 429, 456)
OUTAGE_STATUSES = range(501, 600)
REDIRECT_STATUSES = (301, 302, 303, 307, 308)
CAPTCHA_ADDRESS = re.compile(r"captcha|verify|antibot|wappass", re.IGNORECASE)
LOGIN_ADDRESS = re.compile(r"login|passport|signin", re.IGNORECASE)
CAPTCHA_TEXT = re.compile(r"验证码|访问验证|安全验证|访问过于频繁|xxzlGatewayUrl|captcha", re.IGNORECASE)
ON_A_BLOCK = "Try again in a day, or save the page from your browser and give it to `fangjia import`."


class PageError(SourceError):
    """One page is of no use, which says little about the site's others."""


class MissingPageError(PageError):
    pass


@dataclass(frozen=True)
class Manners:
    pace: float
    timeout: float
    retries: int
    max_reply_mb: float


class Client:
    """Raises SourceError for every failure. `secrets` are kept out of those errors and of `replies`."""

    def __init__(
        self,
        base_url: str,
        manners: Manners,
        headers: Mapping[str, str] | None = None,
        secrets: Sequence[str] = (),
        replies: list[bytes] | None = None,
    ) -> None:
        self._base = base_url
        self._replies = replies
        self._host = urlsplit(self._base).netloc
        self._headers = headers or {}
        self._secrets = secrets
        self._transport = Transport(manners.pace, manners.timeout, manners.max_reply_mb)
        self._retry = Retry(
            manners.retries, backoff_factor=manners.pace, status_forcelist=(500, 502, 503, 504)
        )
        self._has_answered = False
        # Not a cached_property, whose lock in Python 3.11 would make every site wait for a silent one.
        self._robots: Protego | None = None

    def close(self) -> None:
        self._transport.close()

    def read(
        self,
        path: str,
        parse: Callable[[str], T],
        query: Mapping[str, object] | None = None,
        payload: object = None,
    ) -> T:
        """Fetch a page and parse it. `parse` raises ValueError if the page is not what it should be."""
        url = self._base + path + (f"?{urlencode(query)}" if query else "")
        reply = self._follow(url, partial(self._fetch_page, payload=payload))
        if self._replies is not None:
            self._replies.append(self._body_to_keep(reply))
        self._check_status(reply)
        text = decode(reply.body)
        if not text.strip():
            raise self._error(reply, "sent an empty reply. Try again later.", PageError)
        try:
            return parse(text)
        except WrongReplyError as error:
            raise self._error(reply, f"sent a reply that was refused: {error}.", PageError) from None
        except (ValueError, RecursionError) as error:
            # Only now, since a good page may hold a login box that speaks of a captcha.
            if CAPTCHA_TEXT.search(text) or reply.headers.get("Sec-Disp-Code", "").startswith("CZ"):
                raise self._error(reply, f"asked for a captcha. {ON_A_BLOCK}") from None
            problem = f"sent a reply that cannot be read: {cause_of(error)}."
            advice = "Its layout may have changed; please report this with the reply."
            raise self._error(reply, f"{problem} {advice}", PageError) from None

    def _read_robots(self) -> Protego:
        reply = self._follow(urljoin(self._base, "/robots.txt"), lambda url: self._fetch(url, {}))
        if reply.status >= 500:
            raise self._error(reply, f"failed with HTTP {reply.status}. Try again later.")
        if reply.status == 429:
            self._check_status(reply)
        rules = Protego.parse(decode(reply.body) if reply.status == 200 else "")
        delay = rules.crawl_delay(AGENT) or 0
        if delay > LONGEST_WAIT:
            raise self._error(reply, f"wants {delay:g} s between calls, too long to collect from it.")
        self._transport.pace = max(self._transport.pace, delay)
        return rules

    def _fetch_page(self, url: str, payload: object) -> Reply:
        self._robots = self._robots or self._read_robots()
        if not self._robots.can_fetch(url, AGENT):
            advice = "Save the page from your browser and give it to `fangjia import`."
            raise SourceError(f"The robots.txt of {self._host} forbids {urlsplit(url).path}. {advice}", url)
        return self._fetch(url, self._headers, payload)

    def _follow(self, url: str, fetch: Callable[[str], Reply]) -> Reply:
        """Follow redirects within the site, but none to a captcha or login, and none with secrets."""
        for _ in range(MOST_REDIRECTS):
            reply = fetch(url)
            url = _target(reply)
            is_gate = CAPTCHA_ADDRESS.search(url) or LOGIN_ADDRESS.search(url)
            if self._secrets or is_gate or not url.startswith(urljoin(self._base, "/")):
                break
        return reply

    def _fetch(self, url: str, headers: Mapping[str, str], payload: object = None) -> Reply:
        """Retries run here, not in the adapter, so that they keep the pace and cover the body too."""
        retry = self._retry
        while True:
            try:
                reply = self._transport.fetch(url, headers, payload)
            except PassingFault as fault:
                # With no network, waiting once is enough to know.
                if not retry.total or (isinstance(fault, Silence) and not self._has_answered):
                    advice = "Check the network, or try again later."
                    raise SourceError(f"{self._host} {fault}. {advice}", url) from None
                retry = retry.increment()
                retry.sleep()
                continue
            self._has_answered = True
            wait = _retry_after(reply)
            is_passing = retry.is_retry("GET", reply.status, wait is not None)
            if not is_passing or not retry.total or (wait or 0) > LONGEST_WAIT:
                return reply
            retry = retry.increment()
            time.sleep(wait or retry.get_backoff_time())

    def _check_status(self, reply: Reply) -> None:
        if target := _target(reply):
            if CAPTCHA_ADDRESS.search(target):
                raise self._error(reply, f"asked for a captcha. {ON_A_BLOCK}")
            if LOGIN_ADDRESS.search(target):
                raise self._error(reply, f"asked for a login. {ON_A_BLOCK}")
            advice = "If the site has moved, set collect.urls."
            where = target.partition("?")[0]
            raise self._error(reply, f"redirected to {where}, which was not followed. {advice}", PageError)
        if reply.status in BLOCK_STATUSES:
            wait = _retry_after(reply)
            asked = f" and asked for a pause of {wait:.0f} s" if wait else ""
            raise self._error(reply, f"blocked the call (HTTP {reply.status}){asked}. {ON_A_BLOCK}")
        if reply.status == 404:
            raise self._error(reply, f"has no page {urlsplit(reply.url).path} (HTTP 404).", MissingPageError)
        if reply.status != 200:
            kind = SourceError if reply.status in OUTAGE_STATUSES else PageError
            raise self._error(reply, f"failed with HTTP {reply.status}. Try again later.", kind)

    def _error(self, reply: Reply, problem: str, kind: type[SourceError] = SourceError) -> SourceError:
        message = without_secrets(f"{self._host} {problem}", self._secrets)
        return kind(message, reply.url, self._body_to_keep(reply))

    def _body_to_keep(self, reply: Reply) -> bytes:
        # Latin-1 gives back every byte as it was.
        return without_secrets(reply.body.decode("latin-1"), self._secrets).encode("latin-1")


def _target(reply: Reply) -> str:
    if reply.status in REDIRECT_STATUSES and "Location" in reply.headers:
        with suppress(ValueError):
            return urljoin(reply.url, reply.headers["Location"])
    return ""


def _retry_after(reply: Reply) -> float | None:
    try:
        return Retry().parse_retry_after(reply.headers.get("Retry-After", ""))
    except InvalidHeader:
        return None
