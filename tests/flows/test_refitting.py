import pytest

from flows.settings import load_settings
from flows.steps.refitting import refit
from ingest.errors import InputError


def test_a_region_of_another_source_is_told_where_it_is(command, price_file, tmp_path):
    other = tmp_path / "other.csv"
    other.write_text(price_file.read_text().replace("上海", "杭州"))
    command("import", price_file, "--source", "first")
    command("import", other, "--source", "second")
    with pytest.raises(InputError, match=r"杭州 has no prices .* in first\. It is stored under second"):
        refit(load_settings(), ["first"], ["hangzhou"], ["naive"])
