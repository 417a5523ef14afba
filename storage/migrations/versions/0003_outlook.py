"""The table of cities, groups of series, and each series' and group's place in the cycle."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _columns(kind: type[Any], names: str, **options: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, **{"nullable": False, **options}) for name in names.split()]


def _key(name: str, parent: str) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, sa.ForeignKey(f"{parent}.id"), primary_key=True)


def upgrade() -> None:
    op.create_table(
        "cities",
        *_columns(sa.Text, "name", primary_key=True),
        *_columns(sa.Text, "pinyin province"),
        *_columns(sa.Integer, "tier", nullable=True),
    )
    op.create_table(
        "series_groups",
        *_columns(sa.Integer, "id", primary_key=True),
        *_columns(sa.Text, "source name market definition"),
        sa.UniqueConstraint("source", "name", "market", "definition", name="one_group"),
    )
    tables = {
        "group_fits": [
            _key("run_id", "runs"),
            *_columns(sa.Text, "origin"),
            *_columns(sa.Double, "origin_value weight_share"),
            *_columns(sa.Integer, "panel series short_history"),
        ],
        "group_paths": [
            _key("run_id", "runs"),
            *_columns(sa.Integer, "horizon", primary_key=True),
            *_columns(sa.Text, "month"),
            *_columns(sa.Double, "level change_pct change_lo80 change_hi80 change_lo95 change_hi95"),
            *_columns(sa.Double, "mom p_fall rising higher"),
            *_columns(sa.Integer, "rising_lo80 rising_hi80 higher_lo80 higher_hi80"),
            *_columns(sa.Double, "yoy", nullable=True),
        ],
        "group_levels": [
            *_columns(sa.Text, "month", primary_key=True),
            *_columns(sa.Double, "level"),
            *_columns(sa.Double, "mom yoy", nullable=True),
            *_columns(sa.Integer, "series rising"),
        ],
        "group_errors": [
            *_columns(sa.Integer, "horizon", primary_key=True),
            *_columns(sa.Integer, "forecasts"),
            *_columns(sa.Double, "error naive_error coverage80 coverage95"),
        ],
    }
    for name, columns in tables.items():
        op.create_table(name, _key("group_id", "series_groups"), *columns, sqlite_with_rowid=False)
    for name, parent in {"series_positions": "series", "group_positions": "series_groups"}.items():
        op.create_table(
            name,
            _key("id", parent),
            sa.Column("run_id", sa.Integer, sa.ForeignKey("runs.id"), nullable=False),
            *_columns(sa.Text, "peak_month"),
            *_columns(sa.Double, "from_peak_pct"),
            *_columns(sa.Integer, "months_falling"),
            *_columns(sa.Text, "back_to_month previous_origin month", nullable=True),
            *_columns(sa.Double, "p_low_past forecast_before forecast_now surprise_pct", nullable=True),
            *_columns(sa.Integer, "from_backtest", nullable=True),
            sqlite_with_rowid=False,
        )
