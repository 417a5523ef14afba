import csv

import openpyxl
import pytest
from sqlalchemy import text

from flows.steps import export as exporting
from flows.steps.export import export
from ingest.errors import InputError
from storage.database import open_database
from tests.flows.stored import HOSTILE_NAMES, fill_hostile, fill_two_runs, new_database


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return fill_two_runs(new_database(tmp_path_factory.mktemp("export")))


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_xlsx(path):
    header, *rows = openpyxl.load_workbook(path).active.iter_rows()
    return [{name.value: cell for name, cell in zip(header, row, strict=True)} for row in rows]


def test_csv_is_marked_as_utf8_and_sorted(engine, tmp_path):
    assert export(engine, tmp_path / "out.CSV") == 6 * 12

    assert (tmp_path / "out.CSV").read_bytes().startswith(b"\xef\xbb\xbfsource,city,")
    rows = read_csv(tmp_path / "out.CSV")
    assert [row["horizon"] for row in rows] == [str(horizon) for horizon in range(1, 13)] * 6
    assert (rows[11]["city"], rows[11]["month"], rows[11]["yoy"]) == ("成都", "2024-12", "")
    assert float(rows[11]["change_pct"]) == pytest.approx(-6)


def test_xlsx_keeps_months_as_text_and_figures_as_numbers(engine, tmp_path):
    export(engine, tmp_path / "new folder" / "out.xlsx")

    last = {name: cell.value for name, cell in read_xlsx(tmp_path / "new folder" / "out.xlsx")[11].items()}
    assert (last["city"], last["month"], last["horizon"], last["yoy"]) == ("成都", "2024-12", 12, None)
    assert last["forecast"] == pytest.approx(16920)


@pytest.mark.parametrize(("view", "column"), [("latest_forecasts", "city"), ("selected_features", "name")])
def test_names_like_formulas_stay_text(tmp_path, view, column):
    engine = fill_hostile(new_database(tmp_path))
    export(engine, tmp_path / "out.csv", view)
    export(engine, tmp_path / "out.xlsx", view)

    in_csv = {row[column] for row in read_csv(tmp_path / "out.csv")}
    assert in_csv >= {f"'{name}" if name[0] in "=+@" else name for name in HOSTILE_NAMES}
    assert not in_csv & {name for name in HOSTILE_NAMES if name[0] in "=+@"}
    cells = [row[column] for row in read_xlsx(tmp_path / "out.xlsx")]
    assert {cell.value for cell in cells} >= set(HOSTILE_NAMES)
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


@pytest.mark.parametrize(
    ("name", "view", "message"),
    [
        ("out.xls", "prices", r"End its name in \.csv or \.xlsx"),
        ("out.csv", "latest_forcast", "Nearest: latest_forecasts"),
        ("out.csv", "prices; DROP TABLE runs", "There is no view"),
    ],
)
def test_wrong_requests_are_refused(engine, tmp_path, name, view, message):
    with pytest.raises(InputError, match=message):
        export(engine, tmp_path / name, view)
    assert not list(tmp_path.iterdir())


def test_an_empty_view_leaves_an_earlier_export_alone(tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(InputError, match="latest_forecasts is empty"):
        export(new_database(tmp_path), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_excels_row_limit_counts_the_header(engine, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(exporting, "EXCEL_ROWS", 73)
    assert export(engine, tmp_path / "fits.xlsx") == 72

    monkeypatch.setattr(exporting, "EXCEL_ROWS", 72)
    with pytest.raises(InputError, match="72 rows, and an Excel sheet holds 71"):
        export(engine, tmp_path / "out.xlsx")
    assert not (tmp_path / "out.xlsx").exists()
    assert export(engine, tmp_path / "out.csv") == 72
    assert "Open this file with another program" in caplog.text


def test_the_database_is_never_overwritten(tmp_path):
    engine = fill_two_runs(open_database(f"sqlite:///{tmp_path / 'prices.csv'}"))
    (tmp_path / "link.xlsx").symlink_to(tmp_path / "prices.csv")

    for name in ("prices.csv", "link.xlsx"):
        with pytest.raises(InputError, match="is the database"):
            export(engine, tmp_path / name)
    with open_database(engine.url).connect() as connection:
        assert connection.scalar(text("SELECT COUNT(*) FROM runs")) == 2


def test_a_full_disk_leaves_the_earlier_file_whole(engine, tmp_path, monkeypatch):
    def fill_the_disk(file, *_):
        file.write("half")
        raise OSError(28, "No space left on device")

    (tmp_path / "out.csv").write_text("earlier")
    monkeypatch.setattr(exporting, "write_csv", fill_the_disk)
    with pytest.raises(InputError, match=r"Cannot write .*out\.csv: No space left"):
        export(engine, tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_private_file_stays_private(engine, tmp_path):
    (tmp_path / "out.csv").touch(mode=0o600)
    export(engine, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").stat().st_mode & 0o777 == 0o600
