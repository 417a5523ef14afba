import pytest

from flows.settings import load_settings
from ingest.errors import InputError


def load(home, text):
    home.mkdir(exist_ok=True)
    (home / "fangjia.toml").write_text(text, "utf-8")
    return load_settings()


def test_a_group_is_a_table_of_weights(home):
    settings = load(home, '[groups.loans]\n"北京" = 3.5\n"上海 浦东" = 1')
    assert settings.groups == {"loans": {"北京": 3.5, "上海 浦东": 1}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[groups.loans]", "groups.loans: .*at least 1"),
        ("[groups.loans]\nbeijing = 0", "groups.loans.beijing: .*greater than 0"),
        ("[groups.loans]\nbeijing = inf", "finite"),
        ("[groups.Tier1]\nbeijing = 1", "groups.Tier1: a group needs a name of its own"),
    ],
)
def test_a_wrong_group_is_refused(home, text, cause):
    with pytest.raises(InputError, match=cause):
        load(home, text)


@pytest.mark.parametrize(
    ("typed", "nearest"),
    [
        ("FANGJIA_HORIZEN", "FANGJIA_HORIZON"),
        ("FANGJIA_BAIDU_COOKIES", "FANGJIA_BAIDU_COOKIE"),
        ("FANGJIA_COLLECT_CITIES", "FANGJIA_COLLECT__CITIES"),
        ("FANGJIA_PORT", "FANGJIA_SCHEDULE__PORT"),
        ("FANGJIA_SCHEDULE__REFITT", "schedule.refit"),
        ("FANGJIA_HORIZON__MONTHS", "FANGJIA_HORIZON"),
    ],
)
def test_a_mistyped_variable_names_the_nearest(monkeypatch, typed, nearest):
    monkeypatch.setenv(typed, "hush")
    with pytest.raises(InputError, match=f"Nearest: {nearest}[.,]") as refused:
        load_settings()
    assert "hush" not in str(refused.value)


def test_the_documented_variables_are_allowed(monkeypatch):
    for name in ("BAIDU_COOKIE", "BAIDU_CIPHER_TEXT", "PEER_PYTHON", "HORIZON", "MODEL_SETTINGS__WINDOW"):
        monkeypatch.setenv(f"FANGJIA_{name}", "24")
    assert load_settings().horizon == 24
