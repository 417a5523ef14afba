import sqlite3

import pytest

from flows.errors import FAILED, exit_status
from flows.run import recorded_run
from flows.settings import load_settings
from flows.steps.intake.collecting import chosen_cities, collect_source
from ingest.batch import Batch
from ingest.errors import InputError
from ingest.sources import gotohui
from tests.flows.commands import query, use_stand_in, value


def test_a_reader_that_crashes_fails_its_source_alone_and_keeps_what_arrived(site, monkeypatch):
    usual = gotohui.collect

    def crashing(job):
        yield next(batch for batch in usual(job) if len(batch.prices))
        raise KeyError("a secret, perhaps")

    monkeypatch.setattr(gotohui, "collect", crashing)
    settings = load_settings()
    with recorded_run(settings, "collect", "") as run:
        for source in ("gotohui", "nbs"):
            collect_source(run, source)
    assert query("SELECT source, status FROM source_health ORDER BY source") == [
        ("gotohui", "failed"),
        ("nbs", "ok"),
    ]
    assert value("SELECT COUNT(*) FROM prices WHERE source = 'gotohui'") > 0
    assert "KeyError in crashing" in run.summary
    assert "secret" not in run.summary
    assert value("SELECT status FROM runs") == "partial"


def test_a_source_has_one_note_in_the_summary_and_all_in_the_log(site, monkeypatch, caplog):
    notes = tuple(f"Page {number} is odd." for number in range(44))
    monkeypatch.setattr(gotohui, "collect", lambda job: [Batch("gotohui", "site", 0, notes=notes)])
    with caplog.at_level("INFO", "fangjia"), recorded_run(load_settings(), "collect", "") as run:
        collect_source(run, "gotohui")
    assert run.lines == ["gotohui: Page 0 is odd. (44 notes in the log)"]
    assert "Page 43 is odd." in caplog.text


def test_regions_are_collected_by_city_and_a_mistyped_one_is_refused():
    engine = load_settings().database()
    names = ["Chengdu", "北京 朝阳", "昆山"]
    assert chosen_cities(engine, names, may_be_new=True) == ["成都", "北京", "昆山"]
    with pytest.raises(InputError, match="nearest are: 成都"):
        chosen_cities(engine, ["chengdoo"], may_be_new=True)


def test_a_site_with_none_of_the_settings_cities_fails_and_says_where_to_look(site, monkeypatch):
    use_stand_in(site, monkeypatch, cities=["无此城"])
    with recorded_run(load_settings(), "collect", "") as run:
        assert collect_source(run, "gotohui", ["无此城"])[0] == "skipped"
        assert collect_source(run, "gotohui")[0] == "failed"
    assert "collect.cities" in value("SELECT message FROM collections")


def test_a_fault_of_our_own_database_ends_the_run_and_blames_no_source(site, monkeypatch):
    def full(*arguments, **options):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr("flows.steps.intake.collecting.store_batch", full)
    with pytest.raises(sqlite3.Error) as raised, recorded_run(load_settings(), "collect", "") as run:
        collect_source(run, "nbs")
    assert exit_status(raised.value) == FAILED
    assert run.problems == ["The database reported: database or disk is full"]
    assert query("SELECT * FROM collections") == []
