import re
import subprocess
import sys

import pandas as pd
import pytest

from flows.alerts import notify
from flows.settings import Settings, load_settings
from tests.flows.commands import query, value
from tests.shared_data import DATA, needs_shared


def table(tmp_path, name, *rows, header="city,month,price"):
    (tmp_path / name).write_text("\n".join([header, *rows]))
    return tmp_path / name


def test_a_dry_run_says_what_it_understood_and_stores_nothing(command, price_file):
    assert "240 new" in command("import", price_file, "--dry-run")
    assert query("SELECT * FROM prices") == query("SELECT * FROM imports") == []


def test_importing_twice_changes_nothing(command, price_file):
    command("import", price_file)
    assert "nothing new" in command("import", price_file)
    assert (value("SELECT COUNT(*) FROM revisions"), value("SELECT COUNT(*) FROM imports")) == (240, 1)


def test_a_changed_value_needs_revise_and_can_be_withdrawn(command, tmp_path):
    command("import", table(tmp_path, "a.csv", "成都,2020-01,9000", "成都,2020-02,9100"))
    other = table(tmp_path, "other.csv", "北京,2020-01,50000", "北京,2020-02,50100")
    changed = table(tmp_path, "b.csv", "成都,2020-01,9000", "成都,2020-02,9150")
    assert "--revise" in command("import", other, changed, status=2)
    assert query("SELECT value FROM prices ORDER BY month") == [(9000,), (9100,)]
    assert "fangjia withdraw 2" in command("import", changed, "--revise")
    assert value("SELECT MAX(value) FROM prices") == 9150
    command("withdraw", 2)
    assert value("SELECT MAX(value) FROM prices") == 9100
    assert "no import 2" in command("withdraw", 2, status=2)


def test_status_shows_imports_and_warnings_as_text(command, tmp_path):
    assert "Nothing is stored" in command("status")
    rows = [f"[red]x[/bold],2020-{month:02},9000" for month in (1, 2, 3, 5, 6)]
    command("import", table(tmp_path, "gappy.csv", *rows))
    printed = command("status")
    assert re.search(r"gap .* \[red\]x\[/bold\]", printed)
    assert "gappy.csv" in printed


def test_backtest_writes_names_as_the_file_spelled_them(command, price_file, tmp_path, home):
    options = ["--origins", "2021-03,2022-12", "--horizon", 3, "--model", "naive,mkfgm:order=1"]
    assert "mkfgm:order=1" in command("backtest", price_file, *options, "--output", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    assert " ".join(written).startswith(
        "city district market origin month model forecast lo80 hi80 lo95 hi95"
    )
    assert set(written["city"]) == {"成都市", "Beijing", "上海", "广州"}
    assert len(written) == 4 * 2 * 3 * 2
    naive = written[written["model"] == "naive"].merge(
        pd.read_csv(price_file), left_on=["city", "origin"], right_on=["city", "month"]
    )
    assert naive["forecast"].to_numpy() == pytest.approx(naive["price"].to_numpy())
    assert not home.exists()


def test_backtest_needs_no_option(command, price_file):
    assert "recommended" in command("backtest", price_file)


def test_backtest_takes_signals_and_sees_none_published_after_the_origin(command, price_file, tmp_path):
    history = pd.read_csv(price_file).query("city == '上海'")
    leading = history["price"].pct_change().shift(-2).fillna(0)

    def forecasts(values):
        rows = [f"rate,全国,{month},{figure}" for month, figure in zip(history["month"], values, strict=True)]
        signal = table(tmp_path, "rate.csv", *rows, header="indicator,region,date,value")
        options = [
            "--origins",
            "2022-06",
            "--model",
            "svr",
            "--signals",
            signal,
            "--output",
            tmp_path / "out.csv",
        ]
        command("backtest", price_file, *options)
        return pd.read_csv(tmp_path / "out.csv")["forecast"].tolist()

    usual = forecasts(leading)
    assert forecasts(leading.mask(history["month"] >= "2022-06", 0.02)) == usual
    assert forecasts(leading.mask(history["month"] == "2022-05", 0.02)) != usual


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "mkfmg"], "mkfgm"),
        (["--model", "mkfgm", "--set", "windw=3"], "window"),
        (["--set", "window"], "KEY=VALUE"),
        (["--origins", "March"], "2018-03"),
        (["--origins", "2030-01"], "2018-01..2022-12"),
        (["--output", "nowhere/out.csv"], "no folder"),
    ],
)
def test_backtest_names_what_is_wrong(command, price_file, options, message):
    assert message in command("backtest", price_file, *options, status=2)


def test_backtest_does_not_write_over_its_input(command, price_file):
    assert "would be lost" in command("backtest", price_file, "--output", price_file, status=2)


@needs_shared
def test_backtest_gives_the_published_chengdu_forecasts(command, tmp_path):
    options = "--origins 2018-03 --horizon 2 --model mkfgm --set window=12 --set order=-0.37 --set states=4"
    command("backtest", DATA / "prices/chengdu.csv", *options.split(), "--output", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["forecast"].tolist() == pytest.approx(
        [13172.479, 13487.499], rel=5e-4
    )


def test_explain_prints_a_grey_models_tables_before_any_run(command, price_file):
    command("import", price_file)
    assert "transition" in command("explain", "chengdu", "--model", "mkfgm").lower()
    assert "成都" in command("explain", "chengdo", status=2)


def test_the_commented_settings_file_holds_the_defaults(command, home):
    command("settings", "--write")
    path = home / "fangjia.toml"
    assert load_settings() == Settings()
    path.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", path.read_text()), "utf-8-sig")
    assert load_settings() == Settings(today="2024-01-20")
    assert "exists already" in command("settings", "--write", status=2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("langauge = 'zh'", "Nearest: language"),
        ("cities = ['成都']", "Nearest: collect.cities"),
        ("[collect]\npaec = 1", "collect.pace"),
        ("workers = -1", "Setting workers"),
        ("workers = ", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_named(command, home, text, message):
    home.mkdir()
    (home / "fangjia.toml").write_text(text)
    assert message in command("status", status=2)


def test_the_environment_overrides_the_file(home, monkeypatch):
    home.mkdir()
    (home / "fangjia.toml").write_text(
        "[collect]\npace = 3\nretries = 5\n[model_settings]\nsvr.tuner = 'pso'"
    )
    monkeypatch.setenv("FANGJIA_COLLECT__PACE", "7")
    settings = load_settings()
    assert (settings.collect.pace, settings.collect.retries) == (7, 5)
    assert settings.for_models() == {"seed": 0, "svr.tuner": "pso"}


@pytest.mark.parametrize(("kind", "field"), [("wecom", "text"), ("feishu", "content")])
def test_chat_webhooks_get_their_own_shape_and_no_mention(webhook, kind, field):
    notify(Settings(webhook_format=kind), 1, "failed", "<@all> failed")
    assert list(webhook[0][field].values()) == ["fangjia: ‹@all› failed"]


def test_commands_that_only_read_load_neither_prefect_nor_pandas():
    code = "import sys, fangjia.cli.app, fangjia.cli.show; print({'prefect', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
