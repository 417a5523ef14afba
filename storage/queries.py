"""What `show`, `status`, `explain` and `export` read. It imports no pandas, so that they start quickly."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, CursorResult, Row, column, func, inspect, select, table, text

from storage.views import LAST_MONTH, backdated

Record = Row[*tuple[Any, ...]]


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Record]


# The tables that are as public as the views.
PUBLIC_TABLES = ["imports", "runs"]
# A whole view is sorted by those of these columns that it has.
ORDER = ["source", "group_name", "city", "district", "market", "kind", "name", "region",
         "run_id", "model", "measure", "month", "horizon", "batch_id", "id"]  # fmt: skip

PRICE_SERIES = """
    SELECT id, source, city, district, market FROM series
    WHERE kind = 'price' AND withdrawn_with = 0 ORDER BY source, district, market"""
FORECAST = "SELECT * FROM latest_forecasts WHERE series_id = :id ORDER BY horizon"
GROUP_FORECASTS = "SELECT * FROM group_forecasts WHERE group_name = :name ORDER BY source, market, horizon"
GROUP_CYCLE = "SELECT * FROM market_cycle WHERE group_name = :name"
# What `show` says beside a forecast. The chain is that of a level which no backfill has rescaled since.
CIRCUMSTANCES = f"""
    SELECT {LAST_MONTH} AS last_month,
           (SELECT t.reason FROM fits t
            WHERE t.series_id = s.id AND t.model = 'recommended' AND {backdated("t")} = 0
            ORDER BY t.run_id DESC LIMIT 1) AS reason,
           (SELECT f.detail FROM findings f
            WHERE f.series_id = s.id AND f.month = :origin AND f.problem = 'jump') AS jump,
           (SELECT l.chain FROM levels l
            WHERE l.series_id = s.id AND l.month = :origin AND ABS(l.value / :level - 1) < 1e-9) AS chain
    FROM series s WHERE s.id = :id"""

NEWEST_FIT = """
    SELECT t.run_id, t.panel, t.origin, r.settings, r.version FROM fits t JOIN runs r ON r.id = t.run_id
    WHERE t.series_id = :id AND t.model = :model AND t.status = 'done' AND r.backdated = 0
    ORDER BY t.run_id DESC LIMIT 1"""
INPUTS = "SELECT series_id, checksum FROM inputs WHERE run_id = :run AND panel = :panel"
# A model that screens as `recommended` does has no screen of its own.
SCREEN = """
    SELECT name, region, lag, price_correlation, change_correlation,
           CASE kept WHEN 1 THEN 'kept' ELSE reason END AS verdict
    FROM features
    WHERE run_id = :run AND series_id = :id AND model = COALESCE(
        (SELECT MIN(model) FROM features WHERE run_id = :run AND series_id = :id AND model = :model),
        'recommended')
    ORDER BY kept DESC, COALESCE(ABS(change_correlation), 0) DESC"""

SOURCES = "SELECT * FROM source_health ORDER BY source"
NEWEST_RUNS = """
    SELECT id, flow, status, REPLACE(SUBSTR(started_at, 1, 16), 'T', ' ') AS started, summary
    FROM runs ORDER BY id DESC LIMIT 5"""
STATUS_TABLES = {
    "Newest forecasts (latest_fits)": """
        SELECT source, COUNT(*) AS series, MAX(origin) AS origin, CAST(SUM(stale) AS INTEGER) AS stale, caveat
        FROM latest_fits GROUP BY source, caveat ORDER BY source, caveat""",
    "Not forecast in the newest run (model_outcomes)": """
        SELECT source, model, status, COUNT(*) AS series, MIN(reason) AS example FROM model_outcomes
        WHERE status <> 'done'
          AND run_id = (SELECT MAX(id) FROM runs WHERE fingerprint IS NOT NULL AND backdated = 0)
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


def fetch(connection: Connection, query: str, **values: object) -> Table:
    result = connection.execute(text(query), values)
    return Table(list(result.keys()), result.all())


def view_names(connection: Connection) -> list[str]:
    return sorted([*inspect(connection).get_view_names(), *PUBLIC_TABLES])


def count_rows(connection: Connection, view: str) -> int:
    return connection.execute(select(func.count()).select_from(table(view))).scalar_one()


def whole_view(connection: Connection, view: str) -> CursorResult[Any]:
    """Every row, sorted, and fetched a few at a time."""
    names = [described["name"] for described in inspect(connection).get_columns(view)]
    query = select(table(view, *map(column, names))).order_by(*(name for name in ORDER if name in names))
    return connection.execute(query.execution_options(yield_per=10_000))
