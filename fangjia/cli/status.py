"""Prints how fresh the data is, and what has failed."""

from sqlalchemy import Connection, Engine, text

from fangjia.cli.terminal import print_table, say
from flows.settings import Settings
from flows.steps.overdue import is_stale
from flows.steps.quality import check_quality
from storage.database import reading, writing
from storage.lock import run_lock
from storage.runs import mark_killed, oldest_overtaken_origin

SECTIONS = {
    "Newest runs": """
        SELECT id AS run, flow, status, REPLACE(SUBSTR(started_at, 1, 16), 'T', ' ') AS started
        FROM runs ORDER BY id DESC LIMIT 5""",
    "Current forecasts": """
        SELECT source, COUNT(*) AS series, MAX(origin) AS origin, SUM(stale) AS stale
        FROM latest_forecasts WHERE horizon = 1 GROUP BY source ORDER BY source""",
    "Not forecast in the newest run (model_outcomes)": """
        SELECT source, model, status, COUNT(*) AS series, MIN(reason) AS example FROM model_outcomes
        WHERE status <> 'done' AND run_id = (SELECT MAX(id) FROM runs WHERE fingerprint IS NOT NULL)
        GROUP BY source, model, status ORDER BY source, model""",
    "Recommended forecasts against what happened (track_record)": """
        SELECT source, horizon, CAST(SUM(forecasts) AS INTEGER) AS forecasts,
               SUM(mape * forecasts) / SUM(forecasts) AS mape,
               SUM(naive_mape * forecasts) / SUM(forecasts) AS naive_mape
        FROM track_record WHERE model = 'recommended' AND horizon IN (1, 3, 6, 12)
        GROUP BY source, horizon ORDER BY source, horizon""",
    "Data warnings (data_warnings)": """
        SELECT source, problem, COUNT(*) AS found, COUNT(DISTINCT series_id) AS series,
               MAX(month || ' ' || city || district || ': ' || detail) AS newest
        FROM data_warnings GROUP BY source, problem ORDER BY source, problem""",
    "Newest imports (imports)": """
        SELECT id AS import, file, SUBSTR(stored_at, 1, 10) AS stored FROM imports
        WHERE withdrawn_at IS NULL ORDER BY id DESC LIMIT 10""",
}


def print_status(engine: Engine, settings: Settings) -> None:
    _notice_killed_runs(engine)
    check_quality(engine, settings.now().date())
    with reading(engine) as connection:
        _print_sources(connection, settings)
        for title, query in SECTIONS.items():
            result = connection.execute(text(query))
            if rows := result.all():
                print_table(title, list(result.keys()), rows)
        newest = connection.execute(text("SELECT status, summary FROM runs ORDER BY id DESC LIMIT 1")).first()
        if newest and newest.status in ("failed", "partial", "killed"):
            say(newest.summary, "yellow")
        if oldest_overtaken_origin(connection) is not None:
            say("Some prices are newer than their forecasts. Run `fangjia forecast`.", "yellow")


def _notice_killed_runs(engine: Engine) -> None:
    with run_lock(engine) as nobody_is_running:
        if nobody_is_running:
            with writing(engine) as connection:
                mark_killed(connection)


def _print_sources(connection: Connection, settings: Settings) -> None:
    sources = connection.execute(text("SELECT * FROM source_health ORDER BY source")).all()
    if not sources:
        say("Nothing is stored yet. Try `fangjia run`, `fangjia import FILE` or `fangjia demo`.")
        return
    today = settings.now().date()
    rows = [
        (
            row.source,
            "stale" if row.status == "ok" and is_stale(row.newest_month or "", today) else row.status,
            row.newest_month,
            (row.last_success or "never")[:10],
            None if row.status == "ok" else row.message,
        )
        for row in sources
    ]
    print_table("Sources", ["source", "status", "newest month", "last success", "note"], rows)
