"""The first tables and views."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

# Plain SQL that SQLite and PostgreSQL both accept, each view after those that it reads.
VIEWS = {
    "newest_observations": """
        SELECT o.* FROM observations o
        WHERE NOT EXISTS (
            SELECT 1 FROM observations later
            WHERE later.series_id = o.series_id AND later.measure = o.measure
              AND later.month = o.month AND later.batch_id > o.batch_id)""",
    "prices": """
        SELECT s.source, s.city, s.district, s.market, o.month, o.value, s.unit, o.provisional,
               CAST(NULL AS TEXT) AS chain, s.id AS series_id
        FROM series s JOIN newest_observations o ON o.series_id = s.id AND o.measure = 'price'
        UNION ALL
        SELECT s.source, s.city, s.district, s.market, l.month, l.value, s.unit, 0, l.chain, s.id
        FROM series s JOIN levels l ON l.series_id = s.id""",
    "signals": """
        SELECT s.source, s.kind, s.name, s.city AS region, o.month, o.value, o.provisional, o.known_on
        FROM series s JOIN newest_observations o ON o.series_id = s.id AND o.measure = 'signal'""",
    "revisions": """
        SELECT s.source, s.kind, s.city, s.district, s.market, s.name, o.measure, o.month, o.value,
               o.known_on, o.provisional, o.samples, b.route, b.stored_on, b.import_id, o.batch_id
        FROM series s JOIN observations o ON o.series_id = s.id JOIN batches b ON b.id = o.batch_id""",
    "forecast_history": """
        SELECT s.source, s.city, s.district, s.market, t.origin, t.origin_value, f.month, f.horizon,
               f.forecast, f.lo80, f.hi80, f.lo95, f.hi95,
               100 * (f.forecast / t.origin_value - 1) AS change_pct, f.p_fall, f.mom, f.yoy, t.stale,
               t.run_id, t.model,
               COALESCE(
                   (SELECT o.value FROM newest_observations o
                    WHERE o.series_id = s.id AND o.measure = 'price' AND o.month = f.month
                      AND o.provisional = 0),
                   (SELECT t.origin_value * reached.value / base.value
                    FROM levels base
                    JOIN levels reached ON reached.series_id = s.id AND reached.chain = base.chain
                    WHERE base.series_id = s.id AND base.month = t.origin AND reached.month = f.month)
               ) AS actual,
               s.unit, s.id AS series_id
        FROM series s JOIN fits t ON t.series_id = s.id
        JOIN forecasts f ON f.run_id = t.run_id AND f.series_id = t.series_id AND f.model = t.model""",
    "latest_runs": """
        SELECT s.id AS series_id,
               (SELECT MAX(t.run_id) FROM fits t
                WHERE t.series_id = s.id AND t.model = 'recommended' AND t.status = 'done'
                  AND EXISTS (SELECT 1 FROM observations o
                              WHERE o.series_id = s.id AND o.measure IN ('price', 'mom', 'yoy')
                                AND o.month = t.origin)) AS run_id
        FROM series s WHERE s.kind = 'price'""",
    "latest_forecasts": """
        SELECT h.source, h.city, h.district, h.market, h.origin, h.origin_value, h.month, h.horizon,
               h.forecast, h.lo80, h.hi80, h.lo95, h.hi95, h.change_pct, h.p_fall, h.mom, h.yoy, h.stale,
               h.unit, h.run_id, h.series_id
        FROM latest_runs r JOIN forecast_history h ON h.series_id = r.series_id AND h.run_id = r.run_id
        WHERE h.model = 'recommended'""",
    "model_outcomes": """
        SELECT t.run_id, s.source, s.city, s.district, s.market, t.model, t.origin, t.status, t.reason,
               s.id AS series_id
        FROM series s JOIN fits t ON t.series_id = s.id""",
    "model_scores": """
        SELECT s.source, s.city, s.district, s.market, c.model, c.horizon, c.origins, c.error,
               c.naive_error, c.error / NULLIF(c.naive_error, 0) AS vs_naive, c.coverage80, c.coverage95,
               c.run_id, s.id AS series_id
        FROM series s JOIN scores c ON c.series_id = s.id""",
    "track_record": """
        SELECT h.source, h.city, h.district, h.market, h.model, h.horizon, COUNT(*) AS forecasts,
               100 * AVG(ABS(h.forecast / h.actual - 1)) AS mape,
               100 * AVG(ABS(h.origin_value / h.actual - 1)) AS naive_mape,
               AVG(CASE WHEN h.actual BETWEEN h.lo80 AND h.hi80 THEN 1.0 ELSE 0.0 END) AS coverage80,
               AVG(CASE WHEN h.actual BETWEEN h.lo95 AND h.hi95 THEN 1.0 ELSE 0.0 END) AS coverage95,
               h.series_id
        FROM forecast_history h
        WHERE h.actual IS NOT NULL AND NOT EXISTS (
            SELECT 1 FROM fits earlier
            WHERE earlier.series_id = h.series_id AND earlier.model = h.model AND earlier.status = 'done'
              AND earlier.origin = h.origin AND earlier.run_id < h.run_id)
        GROUP BY h.series_id, h.source, h.city, h.district, h.market, h.model, h.horizon""",
    "selected_features": """
        SELECT f.run_id, s.source, s.city, s.district, s.market, f.kind, f.name, f.region, f.lag,
               f.price_correlation, f.change_correlation, f.kept, f.reason, s.id AS series_id
        FROM series s JOIN features f ON f.series_id = s.id""",
    "signal_evidence": """
        SELECT e.run_id, s.source, s.city, s.district, s.market, e.origins, e.error_with, e.error_without,
               e.weight, s.id AS series_id
        FROM series s JOIN evidence e ON e.series_id = s.id""",
    "model_parameters": """
        SELECT p.run_id, s.source, s.city, s.district, s.market, p.model, p.name, p.value,
               s.id AS series_id
        FROM series s JOIN parameters p ON p.series_id = s.id""",
    "data_warnings": """
        SELECT s.source, s.city, s.district, s.market, s.name, f.month, f.problem, f.detail,
               s.id AS series_id
        FROM series s JOIN findings f ON f.series_id = s.id""",
    "source_health": """
        SELECT n.source,
               (SELECT MAX((SELECT MAX(o.month) FROM observations o
                            WHERE o.series_id = s.id AND o.provisional = 0))
                FROM series s WHERE s.source = n.source) AS newest_month,
               COALESCE(
                   (SELECT MAX(c.finished_at) FROM collections c
                    WHERE c.source = n.source AND c.status IN ('ok', 'stale')),
                   (SELECT MAX(i.stored_at) FROM imports i JOIN batches b ON b.import_id = i.id
                    WHERE b.source = n.source)) AS last_success,
               failed.message AS last_error, failed.finished_at AS last_error_at,
               COALESCE(newest.status, 'imported') AS status, newest.message
        FROM (SELECT source FROM series WHERE withdrawn_with = 0 UNION SELECT source FROM collections) n
        LEFT JOIN collections newest ON newest.source = n.source AND newest.run_id = (
            SELECT MAX(c.run_id) FROM collections c WHERE c.source = n.source)
        LEFT JOIN collections failed ON failed.source = n.source AND failed.run_id = (
            SELECT MAX(c.run_id) FROM collections c
            WHERE c.source = n.source AND c.status IN ('failed', 'stale'))""",
}


def upgrade() -> None:
    op.create_table(
        "bookmarks",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("source", "name"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "imports",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("stored_at", sa.Text(), nullable=False),
        sa.Column("withdrawn_at", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("flow", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("started_at", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("settings", sa.Text(), nullable=False),
        sa.Column("flow_run_id", sa.Text(), nullable=False),
        sa.Column("seed", sa.Integer(), nullable=False),
        sa.Column("finished_at", sa.Text(), nullable=True),
        sa.Column("fingerprint", sa.Text(), nullable=True),
        sa.Column("summary", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "series",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("city", sa.Text(), nullable=False),
        sa.Column("district", sa.Text(), nullable=False),
        sa.Column("market", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("unit", sa.Text(), nullable=False),
        sa.Column("withdrawn_with", sa.Integer(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint(
            "source", "kind", "city", "district", "market", "name", "withdrawn_with", name="one_series"
        ),
    )
    op.create_table(
        "batches",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("route", sa.Text(), nullable=False),
        sa.Column("stored_on", sa.Text(), nullable=False),
        sa.Column("import_id", sa.Integer(), nullable=True),
        sa.Column("checked", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["import_id"],
            ["imports.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "collections",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("finished_at", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("run_id", "source"),
    )
    op.create_table(
        "evidence",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("origins", sa.Integer(), nullable=False),
        sa.Column("error_with", sa.Double(), nullable=True),
        sa.Column("error_without", sa.Double(), nullable=True),
        sa.Column("weight", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.ForeignKeyConstraint(
            ["series_id"],
            ["series.id"],
        ),
        sa.PrimaryKeyConstraint("run_id", "series_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "features",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("region", sa.Text(), nullable=False),
        sa.Column("lag", sa.Integer(), nullable=True),
        sa.Column("price_correlation", sa.Double(), nullable=True),
        sa.Column("change_correlation", sa.Double(), nullable=True),
        sa.Column("kept", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.ForeignKeyConstraint(
            ["series_id"],
            ["series.id"],
        ),
        sa.PrimaryKeyConstraint("run_id", "series_id", "kind", "name", "region"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "findings",
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("month", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["series_id"],
            ["series.id"],
        ),
        sa.PrimaryKeyConstraint("series_id", "month", "problem"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "fits",
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("origin_value", sa.Double(), nullable=False),
        sa.Column("stale", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.ForeignKeyConstraint(
            ["series_id"],
            ["series.id"],
        ),
        sa.PrimaryKeyConstraint("series_id", "model", "run_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "forecasts",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("horizon", sa.Integer(), nullable=False),
        sa.Column("month", sa.Text(), nullable=False),
        sa.Column("forecast", sa.Double(), nullable=False),
        sa.Column("lo80", sa.Double(), nullable=False),
        sa.Column("hi80", sa.Double(), nullable=False),
        sa.Column("lo95", sa.Double(), nullable=False),
        sa.Column("hi95", sa.Double(), nullable=False),
        sa.Column("p_fall", sa.Double(), nullable=False),
        sa.Column("mom", sa.Double(), nullable=False),
        sa.Column("yoy", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.ForeignKeyConstraint(
            ["series_id"],
            ["series.id"],
        ),
        sa.PrimaryKeyConstraint("run_id", "series_id", "model", "horizon"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "levels",
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("month", sa.Text(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.Column("chain", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["series_id"],
            ["series.id"],
        ),
        sa.PrimaryKeyConstraint("series_id", "month"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "parameters",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.ForeignKeyConstraint(
            ["series_id"],
            ["series.id"],
        ),
        sa.PrimaryKeyConstraint("run_id", "series_id", "model", "name"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "scores",
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("horizon", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("origins", sa.Integer(), nullable=False),
        sa.Column("error", sa.Double(), nullable=True),
        sa.Column("naive_error", sa.Double(), nullable=True),
        sa.Column("coverage80", sa.Double(), nullable=True),
        sa.Column("coverage95", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.ForeignKeyConstraint(
            ["series_id"],
            ["series.id"],
        ),
        sa.PrimaryKeyConstraint("series_id", "model", "horizon"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "observations",
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("month", sa.Text(), nullable=False),
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.Column("known_on", sa.Text(), nullable=False),
        sa.Column("provisional", sa.Integer(), nullable=False),
        sa.Column("samples", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["batch_id"],
            ["batches.id"],
        ),
        sa.ForeignKeyConstraint(
            ["series_id"],
            ["series.id"],
        ),
        sa.PrimaryKeyConstraint("series_id", "measure", "month", "batch_id"),
        sqlite_with_rowid=False,
    )
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
