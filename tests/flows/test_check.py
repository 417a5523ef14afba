"""`fangjia check`, against stand-ins alone."""

import json

import pytest
from typer.testing import CliRunner

from fangjia.cli.commands.checking import commands
from ingest.errors import InputError
from ingest.sources import SOURCES
from tests.standins.replies import Answer
from tests.standins.server import FAULTS, StandIn


@pytest.fixture
def site(monkeypatch, tmp_path):
    with StandIn(cities=8) as stand_in:
        monkeypatch.setenv("FANGJIA_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("FANGJIA_TODAY", str(stand_in.today))
        monkeypatch.setenv("FANGJIA_COLLECT__URLS", json.dumps(stand_in.urls))
        monkeypatch.setenv("FANGJIA_COLLECT__PACE", "0")
        monkeypatch.setenv("FANGJIA_COLLECT__CITIES", '["成都", "上海"]')
        for name, value in stand_in.secrets.items():
            monkeypatch.setenv(name, value)
        yield stand_in


def check(*sources):
    return CliRunner().invoke(commands, sources, catch_exceptions=False)


def kept(tmp_path):
    return {path.name: path.read_text("utf-8") for path in (tmp_path / "home").rglob("*") if path.is_file()}


def test_each_source_is_called_as_little_as_gives_a_figure_and_only_replies_are_kept(site, tmp_path):
    result = check(*SOURCES)
    assert result.exit_code == 0
    assert all(f"{source}: ok" in result.output for source in SOURCES)
    assert "2 price series, 24 values, 2025-09 to 2026-08" in result.output
    # nbs needs a list to find a release, and calls Eastmoney too. Baidu needs a key, and creprice a code.
    calls = {source: len(site.calls(source)) for source in SOURCES}
    assert calls == dict.fromkeys(SOURCES, 1) | dict.fromkeys(("nbs", "eastmoney", "baidu", "creprice"), 2)
    assert len(kept(tmp_path)) == sum(calls.values())
    assert all(name.startswith("check-") and name in result.output for name in kept(tmp_path))


def test_by_default_the_sources_in_the_settings_are_tried(site, monkeypatch):
    for name in site.secrets:
        monkeypatch.delenv(name)
    result = check()
    assert result.exit_code == 0
    assert "baidu: skipped" in result.output
    assert {call.site for call in site.requests} == {"nbs", "eastmoney", "gotohui"}


@pytest.mark.parametrize(("fault", "cause"), [("layout", "layout may have changed"), ("down", "HTTP 503")])
def test_a_failure_is_named_with_no_second_try_and_stops_no_other(site, tmp_path, fault, cause):
    site.faults["eastmoney"] = lambda *_: FAULTS[fault]
    result = check("eastmoney", "cih")
    assert result.exit_code == 1
    assert "eastmoney: failed" in result.output
    assert cause in result.output
    assert "cih: ok" in result.output
    assert len(site.calls("eastmoney")) == 1
    assert kept(tmp_path)["check-eastmoney-1.txt"] == FAULTS[fault].body


def test_no_secret_is_printed_or_kept(site, tmp_path):
    check("baidu")
    site.faults["baidu"] = lambda call, _: Answer(str(call.headers))
    told = check("baidu").output + str(kept(tmp_path))
    assert list(kept(tmp_path)) == ["check-baidu-1.txt"]
    assert "[secret]" in told
    assert "standin~login" not in told
    assert "c3RhbmQtaW4" not in told


def test_an_unknown_source_is_refused_before_any_call(site):
    with pytest.raises(InputError, match="The sources are nbs"):
        check("cih", "lianjia")
    assert not site.requests
