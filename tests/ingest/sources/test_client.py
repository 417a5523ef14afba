import gzip
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import pytest

from ingest.collection.job import Job
from ingest.errors import SourceError
from tests.standins.replies import Answer


def get(site, *answers, path="/page", **settings):
    """Fetch from a site that gives these answers in turn."""
    if answers:
        queue = iter(answers)
        site.faults["cih"] = lambda *_: next(queue)
    with Job(site.settings(**settings), site.today).visit("cih") as client:
        return client.read(path, str)


@pytest.fixture
def pauses(monkeypatch):
    """The pauses that were asked for, without waiting for them."""
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


def test_it_says_who_it_is(site):
    assert get(site, Answer("房价")) == "房价"
    assert re.fullmatch(r"Mozilla/5\.0 \(compatible; fangjia/\S+\)", site.requests[-1].headers["User-Agent"])


def test_passing_faults_are_retried_with_growing_pauses(site, pauses):
    cut = Answer("half", headers={"Content-Length": 100})
    assert (
        get(site, Answer(status=502), cut, Answer(status=503), Answer("fine"), retries=3, pace=0.3) == "fine"
    )
    assert [pause for pause in pauses if pause in (0.6, 1.2)] == [0.6, 1.2]


def test_retries_are_limited(site):
    with pytest.raises(SourceError, match="HTTP 500"):
        get(site, *[Answer(status=500)] * 9)
    assert len(site.calls("cih")) == 3


def test_a_short_retry_after_is_waited_for(site, pauses):
    assert get(site, Answer("", 429, {"Retry-After": "7"}), Answer("fine")) == "fine"
    assert 7 in pauses


@pytest.mark.parametrize("wait", ["61", "soon", "Fri, 01 Jan 2100 00:00:00 GMT", "9" * 400])
def test_any_other_429_stops_at_once(site, wait):
    with pytest.raises(SourceError, match="HTTP 429"):
        get(site, Answer("", 429, {"Retry-After": wait}))
    assert len(site.calls("cih")) == 1


def test_threads_share_one_hosts_pace(site, pauses):
    site.faults["cih"] = lambda *_: Answer("fine")
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: get(site, pace=100), range(2))) == ["fine"] * 2
    assert [round(pause, -2) for pause in sorted(pauses)][-3:] == [100, 200, 300]


def test_robots_txt_is_obeyed(site, pauses):
    site.robots["cih"] = "User-agent: *\nCrawl-delay: 30\nDisallow: /*.html$\nAllow: /open.html"
    assert get(site, Answer("fine"), path="/open.html") == "fine"
    assert max(pauses) > 20
    with pytest.raises(SourceError, match=r"robots\.txt .* forbids /shut\.html"):
        get(site, Answer("", 302, {"Location": "/shut.html"}))
    assert [each.path for each in site.calls("cih")] == ["/open.html", "/page"]


def test_a_site_that_never_answers_is_waited_for_once(site, monkeypatch):
    monkeypatch.setattr(site, "answer", lambda request: site.closing.wait() and Answer())
    with pytest.raises(SourceError, match="timed out"):
        get(site, timeout=0.3)
    assert len(site.requests) <= 1


def test_one_silent_site_does_not_hold_up_another(site, monkeypatch):
    both_asked = threading.Barrier(2, timeout=10)

    def answer(request):
        both_asked.wait()
        return Answer("fine")

    monkeypatch.setattr(site, "answer", answer)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: get(site), range(2))) == ["fine"] * 2


def test_a_dripping_reply_is_given_up(site, monkeypatch):
    monkeypatch.setattr("ingest.http.transport.TIMEOUTS_PER_REPLY", 0.02)

    def drip():
        while not site.closing.wait(0.01):
            yield b"."

    with pytest.raises(SourceError, match="not complete after"):
        get(site, Answer(drip()), retries=0)


@pytest.mark.parametrize(
    "answer",
    [
        Answer(repeat(b"." * 10_000)),
        Answer(repeat(b"." * 10_000), 302, {"Location": "/next"}),
        Answer(gzip.compress(b"." * 5_000_000), headers={"Content-Encoding": "gzip"}),
    ],
)
def test_a_reply_past_the_size_limit_is_refused(site, answer):
    with pytest.raises(SourceError, match="more than 1 MB"):
        get(site, answer, max_reply_mb=1)


def test_a_redirect_within_the_site_is_followed(site):
    assert (
        get(
            site,
            Answer("", 301, {"Location": "/moved"}),
            Answer(gzip.compress(b"fine"), 200, {"Content-Encoding": "gzip"}),
        )
        == "fine"
    )
    with pytest.raises(SourceError, match="not followed"):
        get(site, *[Answer("", 301, {"Location": "/round"})] * 9)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("{other}/antibot/verifycode?url=x", "captcha"),
        ("/esfcommon-captcha-geetest", "captcha"),
        ("{other}/login", "login"),
        ("{other}/portal", "/portal, which was not followed"),
    ],
)
def test_other_redirects_are_reported(site, address, cause):
    with pytest.raises(SourceError, match=cause):
        get(site, Answer("", 302, {"Location": address.format(other=site.urls["anjuke"])}))
    assert [each.path for each in site.requests] == ["/robots.txt", "/page"]


def test_status_456_is_a_block(site):
    with pytest.raises(SourceError, match="blocked"):
        get(site, Answer("", 456))
