from flows.run import recorded_run
from flows.settings import load_settings
from flows.steps.collecting import collect_source
from ingest.sources import gotohui
from tests.flows.commands import query, value


def test_a_reader_that_crashes_fails_its_source_alone_and_keeps_what_arrived(site, monkeypatch):
    usual = gotohui.collect

    def crashing(job):
        yield next(batch for batch in usual(job) if len(batch.prices))
        raise KeyError("a secret, perhaps")

    monkeypatch.setattr(gotohui, "collect", crashing)
    settings = load_settings()
    with recorded_run(settings, "collect", "") as run:
        for source in ("gotohui", "nbs"):
            collect_source(run, source, settings.collect)
    assert query("SELECT source, status FROM source_health ORDER BY source") == [
        ("gotohui", "failed"),
        ("nbs", "ok"),
    ]
    assert value("SELECT COUNT(*) FROM prices WHERE source = 'gotohui'") > 0
    assert "KeyError in crashing" in run.summary
    assert "secret" not in run.summary
    assert value("SELECT status FROM runs") == "partial"
