"""The tables. Users query the views, which views.py defines.

Months are YYYY-MM text, days YYYY-MM-DD, and times ISO 8601 in Beijing time.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _key(name: str, parent: str) -> Column[int]:
    return Column(name, Integer, ForeignKey(f"{parent}.id"), primary_key=True)


def _text_keys(*names: str) -> list[Column[str]]:
    return [Column(name, Text, primary_key=True) for name in names]


def _texts(*names: str, nullable: bool = False) -> list[Column[str]]:
    return [Column(name, Text, nullable=nullable) for name in names]


def _numbers(*names: str, nullable: bool = False) -> list[Column[float]]:
    return [Column(name, Double, nullable=nullable) for name in names]


def _counts(*names: str) -> list[Column[int]]:
    return [Column(name, Integer, nullable=False) for name in names]


def _zero_unless_given(*names: str) -> list[Column[int]]:
    return [Column(name, Integer, nullable=False, server_default="0") for name in names]


def _keyed_table(name: str, *columns: Column[Any] | Index) -> Table:
    """A large table, which SQLite keeps in key order with no second index."""
    return Table(name, metadata, *columns, sqlite_with_rowid=False)


# A price series has kind "price" and no name. A signal keeps its region under `city`.
SERIES_KEY = ["kind", "city", "district", "market", "name"]
series = Table(
    "series",
    metadata,
    _id(),
    *_texts("source", *SERIES_KEY, "unit"),
    # Once a withdrawn import has emptied it, a series only carries its old forecasts, and its name is free.
    *_zero_unless_given("withdrawn_with"),
    UniqueConstraint("source", *SERIES_KEY, "withdrawn_with", name="one_series"),
)

runs = Table(
    "runs",
    metadata,
    _id(),
    *_texts("flow", "status", "started_at", "version", "settings", "flow_run_id"),
    Column("seed", Integer, nullable=False),
    *_texts("finished_at", "fingerprint", "summary", nullable=True),
    # It acted as on a day that the home had left behind, so its forecasts are neither current nor scored.
    *_zero_unless_given("backdated"),
)

imports = Table(
    "imports", metadata, _id(), *_texts("file", "stored_at"), *_texts("withdrawn_at", "digest", nullable=True)
)

batches = Table(
    "batches",
    metadata,
    _id(),
    *_texts("source", "route", "stored_on"),
    Column("import_id", Integer, ForeignKey("imports.id")),
    Column("checked", Boolean, nullable=False),
)

# The measures of an index. The others are "price" and "signal".
CHANGES = ["mom", "yoy"]
# A revision is a new row. The one from the latest batch counts.
observations = _keyed_table(
    "observations",
    _key("series_id", "series"),
    *_text_keys("measure", "month"),
    _key("batch_id", "batches"),
    *_numbers("value"),
    *_texts("known_on"),
    Column("provisional", Integer, nullable=False),
    *_numbers("samples", nullable=True),
)

# Derived from the observations of an index. `chain` is the month in which an unbroken chain begins.
levels = _keyed_table(
    "levels", _key("series_id", "series"), *_text_keys("month"), *_numbers("value"), *_texts("chain")
)

bookmarks = _keyed_table("bookmarks", *_text_keys("source", "name"))

collections = Table(
    "collections",
    metadata,
    _key("run_id", "runs"),
    *_text_keys("source"),
    *_texts("status", "finished_at", "message"),
)

findings = _keyed_table(
    "findings", _key("series_id", "series"), *_text_keys("month", "problem"), *_texts("detail")
)

fits = _keyed_table(
    "fits",
    _key("series_id", "series"),
    *_text_keys("model"),
    _key("run_id", "runs"),
    *_texts("status", "reason", "origin"),
    *_numbers("origin_value"),
    Column("stale", Integer, nullable=False),
    # `panel` tells a run's panels apart, and leads to their inputs.
    *_zero_unless_given("panel", "short_history", "jump"),
    Index("fits_of_run", "run_id"),
)

# What has become of an input: nothing, its publisher changed it, or it was a mistake and was taken back.
INTACT, REVISED, RETRACTED = range(3)
# The runs of release 0.1.0 kept none.
NO_CHECKSUM = -1
# The series that a panel was made from, each up to the month `through`.
inputs = _keyed_table(
    "inputs",
    _key("series_id", "series"),
    _key("run_id", "runs"),
    Column("panel", Integer, primary_key=True),
    *_texts("through"),
    Column("checksum", BigInteger, nullable=False),
    *_zero_unless_given("state"),
    Index("inputs_of_panel", "run_id", "panel", "state"),
)

forecasts = _keyed_table(
    "forecasts",
    _key("run_id", "runs"),
    _key("series_id", "series"),
    *_text_keys("model"),
    Column("horizon", Integer, primary_key=True),
    *_texts("month"),
    *_numbers("forecast", "lo80", "hi80", "lo95", "hi95", "p_fall", "mom"),
    *_numbers("yoy", "p_fall_10", "p_fall_20", nullable=True),
)

# Derived from the forecasts and the observations: the track record.
records = _keyed_table(
    "records",
    _key("series_id", "series"),
    *_text_keys("model"),
    Column("horizon", Integer, primary_key=True),
    *_counts("forecasts", "inside80", "inside95"),
    *_numbers("mape", "naive_mape", nullable=True),
    # The last month that is counted in.
    *_texts("through"),
)

scores = _keyed_table(
    "scores",
    _key("series_id", "series"),
    *_text_keys("model"),
    Column("horizon", Integer, primary_key=True),
    Column("run_id", Integer, ForeignKey("runs.id"), nullable=False),
    Column("origins", Integer, nullable=False),
    *_numbers("error", "naive_error", "coverage80", "coverage95", nullable=True),
)

features = _keyed_table(
    "features",
    _key("run_id", "runs"),
    _key("series_id", "series"),
    *_text_keys("model", "kind", "name", "region"),
    Column("lag", Integer),
    *_numbers("price_correlation", "change_correlation", nullable=True),
    Column("kept", Integer, nullable=False),
    *_texts("reason"),
)

evidence = _keyed_table(
    "evidence",
    _key("run_id", "runs"),
    _key("series_id", "series"),
    *_text_keys("model"),
    Column("origins", Integer, nullable=False),
    *_numbers("error_with", "error_without", "weight", nullable=True),
)

parameters = _keyed_table(
    "parameters",
    _key("run_id", "runs"),
    _key("series_id", "series"),
    *_text_keys("model", "name"),
    *_numbers("value", nullable=True),
)

cities = Table(
    "cities", metadata, *_text_keys("name"), *_texts("pinyin", "province"), Column("tier", Integer)
)

# `definition` is a digest of a user's members and weights, and empty for the built-in groups.
GROUP_KEY = ["source", "name", "market", "definition"]
series_groups = Table(
    "series_groups", metadata, _id(), *_texts(*GROUP_KEY), UniqueConstraint(*GROUP_KEY, name="one_group")
)

group_fits = _keyed_table(
    "group_fits",
    _key("group_id", "series_groups"),
    _key("run_id", "runs"),
    *_texts("origin"),
    *_numbers("origin_value", "weight_share"),
    *_counts("panel", "series", "short_history"),
)

group_paths = _keyed_table(
    "group_paths",
    _key("group_id", "series_groups"),
    _key("run_id", "runs"),
    Column("horizon", Integer, primary_key=True),
    *_texts("month"),
    *_numbers("level", "change_pct", "change_lo80", "change_hi80", "change_lo95", "change_hi95"),
    *_numbers("mom", "p_fall", "rising", "higher"),
    *_counts("rising_lo80", "rising_hi80", "higher_lo80", "higher_hi80"),
    *_numbers("yoy", nullable=True),
)

# This table and the next three hold only what the newest run of each series or group worked out.
group_levels = _keyed_table(
    "group_levels",
    _key("group_id", "series_groups"),
    *_text_keys("month"),
    *_numbers("level"),
    *_numbers("mom", "yoy", nullable=True),
    *_counts("series", "rising"),
)

group_errors = _keyed_table(
    "group_errors",
    _key("group_id", "series_groups"),
    Column("horizon", Integer, primary_key=True),
    *_counts("forecasts"),
    *_numbers("error", "naive_error", "coverage80", "coverage95"),
)


def _positions(name: str, parent: str) -> Table:
    """A place in the cycle, and the change of forecast if there was an earlier one."""
    return _keyed_table(
        name,
        _key("id", parent),
        Column("run_id", Integer, ForeignKey("runs.id"), nullable=False),
        *_texts("peak_month"),
        *_numbers("from_peak_pct"),
        *_counts("months_falling"),
        *_texts("back_to_month", "previous_origin", "month", nullable=True),
        *_numbers("p_low_past", "forecast_before", "forecast_now", "surprise_pct", nullable=True),
        Column("from_backtest", Integer),
    )


series_positions = _positions("series_positions", "series")
group_positions = _positions("group_positions", "series_groups")

# A digest of the SQL that the views were last made from.
view_version = Table("view_version", metadata, *_text_keys("digest"))
