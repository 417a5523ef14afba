import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from ingest.errors import InputError
from ingest.files.layout import grid
from tests.ingest.files.saving import read, save_book, values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf", "no row or column of dates|not a table"),
        (b"city,month,price\n", "no row or column of dates"),
        (b'city,month,price\n"Paris,2024-01,9000\n', "quotation mark"),
        (b"PK\x03\x04 cut off", "damaged"),
        (b"\xd0\xcf\x11\xe0 cut off", "damaged"),
        (bytes(range(256)), "neither a workbook nor text|no row or column of dates"),
        (b"<html><body>Hello</body></html>", "no site that fangjia reads"),
    ],
)
def test_what_is_no_table(tmp_path, content, message):
    (tmp_path / "data.csv").write_bytes(content)
    with pytest.raises(InputError, match=f"^data.csv: .*({message})"):
        read(tmp_path / "data.csv")


def test_a_missing_file_or_a_folder(tmp_path):
    for path in (tmp_path / "none.csv", tmp_path):
        with pytest.raises(InputError, match="cannot be opened"):
            read(path)


def test_a_file_past_the_limit(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(grid.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 250 MB"):
        read(tmp_path / "large.csv")


def test_a_workbook_that_unpacks_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(grid, "MAX_UNPACKED_BYTES", 10**6)
    path = save_book(tmp_path, {"a": [["month", "北京"], ["2024-01", 9000]]})
    assert values(read(path))
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 10**6)
    with pytest.raises(InputError, match="unpacks past the limit"):
        read(path)


def test_a_stray_cell_in_the_far_corner(tmp_path):
    book = Workbook()
    book.active["A1"], book.active["XFD1048576"] = "month", 1
    book.save(tmp_path / "corner.xlsx")
    with pytest.raises(InputError, match="1,048,576 rows by 16,384 columns"):
        read(tmp_path / "corner.xlsx")


CELLS = [
    "", "", "city", "month", "price", "year", "mom", "unit",
    "指标", "合计", "北京", "朝阳区", "新房", "published", "x", "%",
    "2024-01", "2024-02", "2024-02-03", "2024Q1", "2024", "3月",
    "2024.1", "1/2/2024", "9000", "0", "1", "2", "1.5万", "-",
]  # fmt: skip


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(CELLS), min_size=2, max_size=4), min_size=1, max_size=5),
    st.sampled_from([None, "price", "indicator"]),
)
def test_any_jumble_is_read_or_refused(tmp_path_factory, rows, kind):
    path = tmp_path_factory.getbasetemp() / "jumble.csv"
    path.write_text("\n".join(map(",".join, rows)), encoding="utf-8")
    try:
        found = values(read(path, kind=kind))
    except InputError:
        return
    assert found
    assert all(abs(value) < 1e9 for value in found.values())
