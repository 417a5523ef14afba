"""Forecasts know their inputs and caveats, screens their model, and the track record is kept ready."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# Old runs fitted a source as one panel, and kept no checksums: the next change to their series marks them.
# What has changed already is told from the dates: state 1 is revised, and 2 is retracted.
FILL_OLD_RUNS = [
    """
    UPDATE runs SET backdated = 1
    WHERE settings LIKE '%"today":"%' AND EXISTS (
        SELECT 1 FROM runs earlier
        WHERE earlier.id < runs.id AND SUBSTR(earlier.started_at, 1, 10) > SUBSTR(runs.started_at, 1, 10))""",
    """
    UPDATE fits SET panel = own.panel
    FROM (SELECT id, MIN(id) OVER (PARTITION BY source) AS panel FROM series) own
    WHERE own.id = fits.series_id""",
    """
    UPDATE fits SET jump = 1 WHERE EXISTS (
        SELECT 1 FROM findings f
        WHERE f.series_id = fits.series_id AND f.month = fits.origin AND f.problem = 'jump')""",
    """
    UPDATE fits SET short_history = 1
    FROM (SELECT series_id, MAX(month) FILTER (WHERE nth = 12) AS twelfth
          FROM (SELECT series_id, month, ROW_NUMBER() OVER (PARTITION BY series_id ORDER BY month) AS nth
                FROM prices WHERE provisional = 0) numbered
          GROUP BY series_id) own
    WHERE own.series_id = fits.series_id AND (own.twelfth IS NULL OR own.twelfth > fits.origin)""",
    """
    INSERT INTO inputs (series_id, run_id, panel, through, checksum, state)
    SELECT t.series_id, t.run_id, t.panel, t.origin, -1,
           CASE WHEN NOT EXISTS (
                    SELECT 1 FROM observations o
                    WHERE o.series_id = t.series_id AND o.measure IN ('price', 'mom', 'yoy')
                      AND o.month = t.origin
                      AND (o.measure <> 'price' OR ABS(o.value - t.origin_value) <= 1e-9 * o.value)) THEN 2
                WHEN EXISTS (
                    SELECT 1 FROM newest_observations o
                    WHERE o.series_id = t.series_id AND o.measure IN ('price', 'mom', 'yoy')
                      AND o.month <= t.origin
                      AND (o.known_on > SUBSTR(r.started_at, 1, 10) OR o.measure = 'price'
                           AND o.month = t.origin AND ABS(o.value - t.origin_value) > 1e-9 * o.value))
                  OR EXISTS (
                    SELECT 1 FROM imports i JOIN batches b ON b.import_id = i.id
                    WHERE r.started_at BETWEEN i.stored_at AND i.withdrawn_at AND b.source = s.source) THEN 1
                ELSE 0 END
    FROM fits t JOIN runs r ON r.id = t.run_id JOIN series s ON s.id = t.series_id
    WHERE t.model = 'recommended' AND r.backdated = 0""",
    # A forecast from a price that is gone leaves the track record. Its neighbours' records stay.
    "UPDATE inputs SET panel = -series_id WHERE state = 2",
    """
    UPDATE fits SET panel = -series_id WHERE EXISTS (
        SELECT 1 FROM inputs i
        WHERE i.series_id = fits.series_id AND i.run_id = fits.run_id AND i.state = 2)""",
    # Old runs kept the screen of whichever model came first. With no variant or setting, all had the same.
    """
    UPDATE features SET model = '' WHERE run_id IN (
        SELECT run_id FROM fits WHERE model LIKE '%:%'
        UNION SELECT id FROM runs WHERE settings LIKE '%"model_settings":{"%')""",
    "DELETE FROM scores WHERE series_id IN (SELECT id FROM series WHERE withdrawn_with <> 0)",
]


def upgrade() -> None:
    op.add_column("imports", sa.Column("digest", sa.Text()))
    op.add_column("runs", _zero_unless_given("backdated"))
    for name in ("panel", "short_history", "jump"):
        op.add_column("fits", _zero_unless_given(name))
    op.create_index("fits_of_run", "fits", ["run_id"])
    for name in ("p_fall_10", "p_fall_20"):
        op.add_column("forecasts", sa.Column(name, sa.Double()))
    _add_model_to_key("features", ["run_id", "series_id", "model", "kind", "name", "region"])
    _add_model_to_key("evidence", ["run_id", "series_id", "model"])
    op.create_table(
        "inputs",
        sa.Column("series_id", sa.Integer(), sa.ForeignKey("series.id"), primary_key=True),
        sa.Column("run_id", sa.Integer(), sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("panel", sa.Integer(), primary_key=True),
        sa.Column("through", sa.Text(), nullable=False),
        sa.Column("checksum", sa.BigInteger(), nullable=False),
        _zero_unless_given("state"),
        sqlite_with_rowid=False,
    )
    op.create_index("inputs_of_panel", "inputs", ["run_id", "panel", "state"])
    op.create_table(
        "records",
        sa.Column("series_id", sa.Integer(), sa.ForeignKey("series.id"), primary_key=True),
        sa.Column("model", sa.Text(), primary_key=True),
        sa.Column("horizon", sa.Integer(), primary_key=True),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("forecasts", "inside80", "inside95")),
        *(sa.Column(name, sa.Double()) for name in ("mape", "naive_mape")),
        sa.Column("through", sa.Text(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table("view_version", sa.Column("digest", sa.Text(), primary_key=True))
    for statement in FILL_OLD_RUNS:
        op.execute(statement)


def _zero_unless_given(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.Integer(), nullable=False, server_default="0")


def _add_model_to_key(name: str, key: list[str]) -> None:
    connection = op.get_bind()
    op.add_column(name, sa.Column("model", sa.Text(), nullable=False, server_default="recommended"))
    if connection.dialect.name == "postgresql":
        op.drop_constraint(f"{name}_pkey", name)
        op.create_primary_key(f"{name}_pkey", name, key)
        return
    # SQLite cannot alter a key. Alembic's batch mode would rename a table, which fails under a view.
    table = sa.Table(name, sa.MetaData(), autoload_with=connection)
    columns = [
        sa.Column(
            c.name, c.type, *(sa.ForeignKey(k.target_fullname) for k in c.foreign_keys), nullable=c.nullable
        )
        # The key comes first, or the integrity check of older SQLites misreads the table.
        for c in sorted(table.columns, key=lambda column: column.name not in key)
    ]
    op.execute(f"CREATE TEMPORARY TABLE kept AS SELECT {', '.join(c.name for c in columns)} FROM {name}")
    op.drop_table(name)
    op.create_table(name, *columns, sa.PrimaryKeyConstraint(*key), sqlite_with_rowid=False)
    op.execute(f"INSERT INTO {name} SELECT * FROM kept")
    op.execute("DROP TABLE kept")
