import csv
import io
import json
import subprocess
import sys

import pytest
from sqlalchemy import text

from fangjia.cli.show import show
from ingest.errors import InputError
from storage.database import open_database
from storage.queries import CIRCUMSTANCES, FORECAST
from tests.databases import postgres_database
from tests.flows import stored
from tests.flows.stored import HOSTILE_NAMES, add_prices, add_run, fill_two_runs, forecast, new_database


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return fill_two_runs(new_database(tmp_path_factory.mktemp("show")))


@pytest.fixture
def shown(capsys):
    def run(*arguments):
        show(*arguments)
        return capsys.readouterr()

    return run


def test_each_series_gets_a_table_that_fits_a_terminal(engine, shown):
    lines = shown(engine, "chengdu", "table").out.splitlines()

    assert [line for line in lines if line.startswith("成都")] == [
        "成都 resale (anjuke), from 18,000 yuan/m² in 2023-12",
        "成都 new (nbs), from 101.00 index in 2023-12 (2020-12 = 100)",
        "成都 resale (nbs), from 100.00 index in 2023-12 (2020-12 = 100)",
    ]
    assert " ".join(lines[14].split()) == "2024-12 16,920 -6.00% 16,582 - 17,258 16,243 - 17,597 80%"
    assert max(map(len, lines)) <= 80


def test_a_citys_districts_are_listed(engine, shown):
    lines = [" ".join(line.split()) for line in shown(engine, "成都", "table").out.splitlines()]
    assert "锦江 resale (anjuke) 25,000 yuan/m² 2023-12 +1.20% 2024-12" in lines
    assert "Districts" not in shown(engine, "锦江", "table").out


def test_december_is_set_against_the_december_before(tmp_path, shown):
    engine = new_database(tmp_path)
    outcome = forecast(add_prices(engine, "成都", [100] * 12), 100, -0.5)
    outcome["forecasts"]["yoy"] = outcome["forecasts"]["forecast"]
    add_run(engine, outcome)
    assert "December on December: 2024 -6.00%" in shown(engine, "成都", "table").out


@pytest.mark.parametrize("format", ["table", "csv", "json"])
def test_gbk_output_is_whole(engine, monkeypatch, format):
    output = io.TextIOWrapper(io.BytesIO(), "gbk", errors="backslashreplace", write_through=True)
    monkeypatch.setattr(sys, "stdout", output)
    show(engine, "锦江", format)
    printed = output.buffer.getvalue()
    if format == "json":
        assert [json.loads(printed)[0][name] for name in ("district", "unit")] == ["锦江", "yuan/m²"]
    else:
        assert "锦江" in printed.decode("gbk")
        assert "yuan/m2" in printed.decode("gbk")


def test_csv_and_json_hold_the_same_rows(engine, shown):
    as_json = json.loads(shown(engine, "成都市锦江区", "json").out)
    as_csv = list(csv.DictReader(io.StringIO(shown(engine, "jinjiang", "csv").out)))

    assert [(row["district"], row["horizon"]) for row in as_json] == [("锦江", h) for h in range(1, 13)]
    assert as_csv == [{name: "" if v is None else str(v) for name, v in row.items()} for row in as_json]


def test_a_series_without_a_forecast_says_why_outside_the_pipe(engine, shown):
    reason = "大理 resale (anjuke): no forecast: too short: 1 of the 2 months needed"
    assert reason in shown(engine, "大理", "table").out
    assert shown(engine, "大理", "json") == ("[]\n", f"{reason}\n")
    assert shown(engine, "大理", "csv").out.startswith("source,city,")


def test_a_stale_series_is_marked(engine, shown):
    assert "STALE. It ends in 2022-12" in shown(engine, "拉萨", "table").out
    assert "STALE" not in shown(engine, "北京", "table").out


def test_simulated_and_outdated_forecasts_are_marked(tmp_path, shown):
    engine = new_database(tmp_path)
    series_id = add_prices(engine, "成都", [100] * 12, source="simulated")
    assert "no forecast: run `fangjia forecast`" in shown(engine, "成都", "table").out

    add_run(engine, forecast(series_id, 100, 1, "2023-10"))
    remarks = shown(engine, "成都", "csv").err
    assert "SIMULATED" in remarks
    assert "prices now reach 2023-12" in remarks

    add_run(engine, stored.skipped(series_id, "it broke"))
    assert "an older forecast; the newest run made none: it broke" in shown(engine, "成都", "table").out


def test_a_forecast_from_a_jump_is_marked(tmp_path, shown):
    engine = new_database(tmp_path)
    series_id = add_prices(engine, "成都", [100, 100, 400])
    stored.add_warning(engine, "file", series_id, "jump", "+300% in the newest month", "2023-12")
    add_run(engine, forecast(series_id, 400, -5, jump=1))
    assert "measured from an odd price: +300%" in shown(engine, "成都", "table").out


def test_unknown_regions_get_advice(engine, tmp_path):
    with pytest.raises(InputError, match="nearest are: 成都"):
        show(engine, "chengdo", "table")
    with pytest.raises(InputError, match="No prices are stored yet"):
        show(new_database(tmp_path), "成都", "table")


def test_names_like_markup_or_formulas_stay_text(tmp_path, shown):
    engine = stored.fill_hostile(new_database(tmp_path))
    for name in HOSTILE_NAMES:
        assert f"{name} resale (file), from 100.00 {name} in" in shown(engine, name, "table").out
        assert json.loads(shown(engine, name, "json").out)[0]["city"] == name
        row = next(csv.DictReader(io.StringIO(shown(engine, name, "csv").out)))
        assert row["city"] == (f"'{name}" if name[0] in "=+@" else name)


def test_control_codes_never_reach_the_terminal(tmp_path, shown):
    engine, unit = new_database(tmp_path), "\x1b[2J\x9b31m\u202e"
    add_run(engine, forecast(add_prices(engine, "成都", [100] * 12, unit=unit), 100, 1))

    for format in ("table", "csv", "json"):
        assert not set("\x1b\x9b\u202e") & set(shown(engine, "成都", format).out)
    assert json.loads(shown(engine, "成都", "json").out)[0]["unit"] == unit


@pytest.mark.parametrize("query", [FORECAST, CIRCUMSTANCES])
def test_queries_go_by_key(engine, query):
    with engine.connect() as connection:
        plan = [
            row.detail
            for row in connection.execute(
                text(f"EXPLAIN QUERY PLAN {query}"), {"id": 1, "origin": "", "level": 1}
            )
        ]
    assert any("series_id=?" in step for step in plan)
    assert not [step for step in plan if step.startswith("SCAN")]


def test_the_command_loads_no_heavy_library(home):
    home.mkdir()
    fill_two_runs(new_database(home))
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from fangjia.cli.app import main; main()",
        "show",
        "成都",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)

    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "sqlalchemy" in loaded
    assert not loaded & {"pandas", "numpy", "prefect", "alembic", "pypinyin", "xlsxwriter"}


def test_postgres_shows_the_same(engine, shown):
    with postgres_database() as url:
        assert shown(fill_two_runs(open_database(url, stored.REFIT_DAY)), "成都", "table") == shown(
            engine, "成都", "table"
        )
