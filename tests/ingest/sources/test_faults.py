"""Every source against every way in which a site fails."""

import logging
import socket
import traceback

import pytest

from ingest.collection.live import collect
from ingest.collection.settings import CollectSettings
from ingest.errors import InputError
from ingest.sources import SOURCES
from tests.ingest.sources.visits import Store, after
from tests.standins.replies import Answer
from tests.standins.server import FAULTS

CAUSES = {
    "captcha": "asked for a captcha",
    "403": "HTTP 403",
    "429": "HTTP 429) and asked for a pause of 3600 s",
    "timeout": "timed out",
    "cut": "cut off",
    "empty": "empty reply",
    "layout": "layout may have changed",
    "down": "HTTP 503",
}
SMALL = {
    "baidu_keywords": {"all": ["房价", "房贷"]},
    "baidu_areas": ["北京"],
    "baidu_budget": 40,
    "retries": 0,
}


def break_source(site, source, fault):
    site.faults = dict.fromkeys({source, "eastmoney"} if source == "nbs" else {source}, fault)


@pytest.mark.parametrize("fault", CAUSES)
@pytest.mark.parametrize("source", SOURCES)
def test_a_fault_is_named_and_nothing_is_stored(site, store, source, fault):
    break_source(site, source, fault)
    error = store.run(source, timeout=0.3 if fault == "timeout" else 10, **SMALL)
    assert CAUSES[fault] in str(error)
    assert site.urls[source].removeprefix("http://") in str(error)
    assert not store.batches
    if fault in ("captcha", "403", "429"):
        assert len(site.calls(source)) == 1
        assert "fangjia import" in str(error)
    if fault == "layout":
        assert error.reply == FAULTS["layout"].body.encode()
        assert error.url.startswith(tuple(site.urls.values()))


@pytest.mark.parametrize("fault", ["captcha", "403", "429", "empty", "layout", "down"])
@pytest.mark.parametrize("source", SOURCES)
def test_a_fault_part_way_loses_nothing(site, store, source, fault):
    site.page_size = 20
    site.first_month["nbs"] = "2022-01"
    settings = SMALL | {"baidu_budget": 4}
    clean = Store(site)
    assert clean.run(source, **settings) is None

    break_source(site, source, after(2, site, FAULTS[fault]))
    assert store.run(source, **settings)
    assert store.prices or store.signals
    assert store.prices.items() <= clean.prices.items()
    assert store.signals.items() <= clean.signals.items()

    site.faults.clear()
    assert store.run(source, **settings) is None
    assert store.prices == clean.prices
    assert store.signals.items() >= clean.signals.items()


@pytest.mark.parametrize("source", SOURCES)
def test_a_source_with_no_network_says_so(store, source):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        urls = dict.fromkeys(SOURCES, f"http://127.0.0.1:{unanswered.getsockname()[1]}")
        assert "could not be reached" in str(store.run(source, urls=urls))


def echo(status, header=None):
    def fault(request, answer):
        secrets = f"{request.headers['Cookie'].split('BDUSS=')[1]}/{request.headers['Cipher-Text']}"
        return Answer(f"{request.headers} {secrets}", status, {header: f"/{secrets}"} if header else {})

    return fault


@pytest.mark.parametrize("fault", [*CAUSES, "expired", echo(200), echo(403), echo(302, "Location")])
def test_no_baidu_secret_reaches_a_log_or_an_error(site, store, caplog, fault):
    caplog.set_level(logging.DEBUG)
    site.faults["baidu"] = fault
    error = store.run("baidu", timeout=0.3 if fault == "timeout" else 10)
    told = f"{traceback.format_exception(error)} {error.url} {error.reply} {caplog.text} {store.bookmarks}"
    assert not callable(fault) or b"[secret]" in error.reply
    assert "standin~login" not in told
    assert "c3RhbmQtaW4" not in told


def test_baidu_secrets_go_only_to_baidus_own_calls(site, store):
    site.faults["baidu"] = lambda *_: Answer("", 302, {"Location": f"{site.urls['cih']}/passport/login"})
    assert "asked for a login" in str(store.run("baidu"))
    assert [(each.site, "Cookie" in each.headers) for each in site.requests] == [
        ("baidu", False),
        ("baidu", True),
    ]


def test_every_source_has_a_site_and_an_unknown_one_is_refused(site):
    assert list(SOURCES) == list(site.urls)
    with pytest.raises(InputError, match="The sources are nbs"):
        next(collect("lianjia", site.settings(), site.today, frozenset()))


@pytest.mark.parametrize(
    "settings",
    [{"urls": {"nbs": "stats"}}, {"urls": {"nbs": "http://me:word@127.0.0.1"}}, {"pace": -1}, {"cities": []}],
)
def test_unusable_settings_are_refused(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        CollectSettings(**settings)
