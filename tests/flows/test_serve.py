import os
import signal

import pytest
import requests

from tests.flows.commands import (
    crowd_with_namesakes,
    fangjia,
    finish,
    processes_of_this_home,
    query,
    start,
    value,
    wait_for,
)


def flow_runs(api, name):
    body = {"flow_runs": {"state": {"name": {"any_": [name]}}}}
    return requests.post(f"{api}/flow_runs/filter", json=body, timeout=60).json()


def serving(**options):
    server = start("serve", "--port", "0", **options)
    address = wait_for(lambda: (line := server.stdout.readline()).startswith("Serving") and line, every=0)
    return server, f"{address.split()[-1]}/api"


def test_serve_catches_up_follows_its_schedule_and_takes_triggers(site, monkeypatch, home, tmp_path):
    monkeypatch.setenv("FANGJIA_MODELS", '["naive"]')
    monkeypatch.setenv("FANGJIA_SCHEDULE__REFIT", "* * * * *")
    server, api = serving(cwd=crowd_with_namesakes(tmp_path / "work"))
    assert "<html" in requests.get(api.removesuffix("api"), timeout=60).text

    client = os.environ | {
        "PREFECT_API_URL": api,
        "PREFECT_HOME": str(tmp_path / "client"),
        "DO_NOT_TRACK": "1",
    }
    wait_for(lambda: query("SELECT 1 FROM runs WHERE flow = 'collect' AND status = 'completed'"), every=0.5)
    assert value("SELECT COUNT(*) FROM forecast_history") > 0
    trigger = [
        "deployment",
        "run",
        "fangjia-forecast/manual",
        "-p",
        'regions=["beijing"]',
        "-p",
        'models=["gm11"]',
    ]
    finish(start(*trigger, "--watch", "--watch-interval", "2", program="prefect", env=client))
    assert query("SELECT DISTINCT city FROM forecast_history WHERE model = 'gm11'") == [("北京",)]
    wait_for(lambda: [run for run in flow_runs(api, name="Completed") if run["auto_scheduled"]], every=1)

    site.faults["creprice"] = "captcha"
    fangjia("collect", "nbs", "creprice", status=3)
    assert "creprice failed" in flow_runs(api, name="Partial")[0]["state"]["message"]
    artifacts = requests.post(f"{api}/artifacts/filter", json={}, timeout=60).json()
    assert any("creprice failed" in artifact["data"] for artifact in artifacts)
    assert "already running" in fangjia("serve", status=2)

    server.send_signal(signal.SIGTERM)
    finish(server)
    wait_for(lambda: not processes_of_this_home(), seconds=10)


def test_killing_serve_ends_the_run_that_it_had_started(site, home):
    site.faults["gotohui"] = "timeout"
    server, _ = serving()
    wait_for(lambda: site.calls("gotohui"))
    server.kill()
    server.communicate()
    wait_for(lambda: not processes_of_this_home(), seconds=10)
    assert "killed" in fangjia("status")


@pytest.mark.parametrize(("name", "wrong"), [("REFIT", "monthly"), ("TIMEZONE", "Beijing")])
def test_a_wrong_schedule_is_refused_before_anything_starts(command, monkeypatch, name, wrong):
    monkeypatch.setenv(f"FANGJIA_SCHEDULE__{name}", wrong)
    assert f"schedule.{name.lower()}" in command("serve", status=2)
