import json

import pytest
from sqlalchemy.exc import DBAPIError

from flows.alerts import notify
from flows.run import recorded_run, settings_for_run
from flows.settings import SERVED_WITH, load_settings
from ingest.errors import InputError
from tests.flows.commands import fangjia, query, value


def settings_of(kind):
    return load_settings().model_copy(update={"webhook_format": kind})


@pytest.mark.parametrize(
    ("kind", "status", "reply", "cause"),
    [
        ("dingtalk", 200, b'{"errcode": 310000, "errmsg": "token hush-hush"}', "errcode 310000"),
        ("wecom", 200, b'{"errcode": 93000}', "errcode 93000"),
        ("feishu", 200, b'{"code": 19021}', "code 19021"),
        ("json", 302, b"", "HTTP 302"),
        ("json", 500, b"", "HTTP 500"),
    ],
)
def test_a_refused_alert_is_one_of_the_runs_problems(webhook, kind, status, reply, cause):
    webhook.status, webhook.reply = status, reply
    with recorded_run(settings_of(kind), "collect", "") as run:
        run.problems.append("nbs failed")
    assert value("SELECT summary FROM runs").endswith(f"The webhook did not take the message ({cause}).")


@pytest.mark.parametrize(
    ("kind", "reply"),
    [("wecom", b'{"errcode": 0}'), ("feishu", b'{"code": 0}'), ("json", b'{"code": 200}'), ("json", b"ok")],
)
def test_a_message_that_was_taken_is_no_problem(webhook, kind, reply):
    webhook.reply = reply
    assert notify(settings_of(kind), 1, "failed", "why") is None
    assert len(webhook) == 1


@pytest.mark.parametrize("kind", ["dingtalk", "wecom", "feishu"])
def test_a_long_summary_fits_the_robot_and_keeps_its_problems(webhook, kind):
    with recorded_run(settings_of(kind), "collect", "") as run:
        run.lines += ["成都" * 500] * 30
        run.problems.append("nbs failed")
    [body] = webhook
    assert "Problem: nbs failed" in str(body)
    assert len(json.dumps(body)) < 20_000
    assert kind != "wecom" or len(body["text"]["content"].encode()) <= 2048


def test_a_mistyped_setting_is_recorded_and_alerted(home, webhook):
    home.mkdir()
    (home / "fangjia.toml").write_text('horizen = 6\nwebhook_format = "feishu"')
    with pytest.raises(InputError):
        settings_for_run("collect")
    assert query("SELECT flow, status FROM runs") == [("collect", "failed")]
    assert "There is no setting horizen" in webhook[0]["content"]["text"]


def test_under_serve_an_unreadable_file_is_told_where_it_used_to_say(home, webhook, monkeypatch):
    monkeypatch.setenv(SERVED_WITH, load_settings().for_recording())
    monkeypatch.delenv("FANGJIA_WEBHOOK_URL")
    home.mkdir()
    (home / "fangjia.toml").write_text("webhook_url = ")
    with pytest.raises(InputError):
        settings_for_run("collect")
    assert "not valid TOML" in webhook[0]["text"]


def test_a_database_that_cannot_be_opened_is_alerted(home, webhook):
    home.mkdir()
    (home / "fangjia.db").write_text("no database" * 100)
    with pytest.raises(DBAPIError):
        settings_for_run("collect")
    assert [(message["run_id"], message["status"]) for message in webhook] == [(None, "failed")]


def test_a_prefect_that_cannot_start_is_recorded_and_alerted(home, webhook):
    (home / "prefect").mkdir(parents=True)
    (home / "prefect" / "prefect.db").write_text("no database" * 100)
    assert "Traceback" not in fangjia("forecast", status=1)
    assert "Prefect did not start" in value("SELECT summary FROM runs WHERE status = 'failed'")
    assert len(webhook) == 1
