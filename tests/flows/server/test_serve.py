import os
import shutil
import signal
import stat
import subprocess
from threading import Event

import psutil
import pytest
import requests
from playwright.sync_api import expect, sync_playwright
from requests.adapters import HTTPAdapter, Retry
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from flows.server.access import password, password_path, sign_in_link
from tests.flows.commands import (
    PROGRAMS,
    crowd_with_namesakes,
    fangjia,
    finish,
    prefect_query,
    processes_of_this_home,
    query,
    start,
    value,
    wait_for,
)


class Serving:
    """A running `fangjia serve`, and its owner's calls to it."""

    def __init__(self, **options):
        self.process, self.banner = start("serve", "--port", "0", **options), ""
        while "Trigger one" not in self.banner:
            line = self.process.stdout.readline()
            assert line, self.banner
            self.banner += line
        self.address = self.banner.split("UI is at ")[1].split()[0]
        self.api = f"{self.address}/api"

    def call(self, method, path, **body):
        login = tuple(password().split(":"))
        with requests.Session() as session:
            # Prefect answers 503 while its SQLite file is busy, and its own clients then try again.
            retries = Retry(total=5, status_forcelist=[503], allowed_methods=None, backoff_factor=0.2)
            session.mount("http://", HTTPAdapter(max_retries=retries))
            reply = session.request(method, f"{self.api}/{path}", json=body or None, auth=login, timeout=60)
        assert reply.ok, reply.text
        return reply.json() if reply.content else None

    def deployment(self, name):
        return self.call("GET", f"deployments/name/{name}")

    def flow_runs(self, state):
        return self.call("POST", "flow_runs/filter", flow_runs={"state": {"name": {"any_": [state]}}})

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        printed = finish(self.process)
        wait_for(lambda: not processes_of_this_home(), seconds=20)
        return printed


def assert_closed_to_strangers(address):
    api, owner = f"{address}/api", tuple(password().split(":"))

    def status(login, **headers):
        return requests.post(f"{api}/flows/filter", auth=login, headers=headers, timeout=60).status_code

    assert [status(owner), status(None), status(("fangjia", "guess"))] == [200, 401, 401]
    assert [status(owner, Origin="http://example.com"), status(owner, Host="example.com")] == [403, 403]
    events = f"{api.replace('http', 'ws')}/events/out"
    with pytest.raises(InvalidStatus):
        connect(events, origin="http://example.com", subprotocols=["prefect"], proxy=None)
    with connect(events, subprotocols=["prefect"], proxy=None) as socket:
        socket.send('{"type": "auth", "token": "guess"}')
        with pytest.raises(ConnectionClosed):
            socket.recv()


def assert_the_link_signs_in(address):
    if not (chromium := shutil.which("chromium")):
        return
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"]).new_page()
        page.goto(address)
        expect(page.locator("input[type=password]")).to_be_visible(timeout=120_000)
        page.goto(sign_in_link(address))
        page.get_by_role("link", name="Deployments").click(timeout=120_000)
        expect(page.get_by_text("fangjia-collect").first).to_be_visible(timeout=120_000)
        assert "#" not in page.url


def test_serve_catches_up_follows_its_schedule_and_takes_triggers(site, monkeypatch, home, tmp_path, proxy):
    monkeypatch.setenv("FANGJIA_MODELS", '["naive"]')
    monkeypatch.setenv("FANGJIA_SCHEDULE__REFIT", "* * * * *")
    # The stand-ins are http://, but Prefect's clients would heed this one too.
    server = Serving(cwd=crowd_with_namesakes(tmp_path / "work"), env=os.environ | {"https_proxy": proxy})
    assert stat.S_IMODE(password_path().stat().st_mode) == 0o600
    assert password().split(":")[1] not in server.banner
    assert (home / "prefect" / "ui" / "v2" / "index.html").exists()
    assert_closed_to_strangers(server.address)
    manual = server.deployment("fangjia-forecast/manual")
    assert all(field["description"] for field in manual["parameter_openapi_schema"]["properties"].values())

    wait_for(lambda: query("SELECT 1 FROM runs WHERE flow = 'collect' AND status = 'completed'"), every=0.5)
    assert value("SELECT COUNT(*) FROM forecast_history") > 0
    assert_the_link_signs_in(server.address)
    wait_for(lambda: [run for run in server.flow_runs("Completed") if run["auto_scheduled"]], every=1)
    server.call("POST", f"deployments/{server.deployment('fangjia-run/monthly')['id']}/pause_deployment")

    printed = server.banner.split("Trigger one: ")[1].strip().replace("run/monthly", "forecast/manual")
    options = (
        """-p 'regions=["beijing"]' -p 'models=["naive,gm11"]' -p horizon=3 --watch --watch-interval 2"""
    )
    client = os.environ | {"PREFECT_HOME": str(tmp_path / "client"), "DO_NOT_TRACK": "1"}
    client["PATH"] = os.pathsep.join([str(PROGRAMS), client["PATH"]])
    subprocess.run(f"{printed} {options}", shell=True, env=client, check=True, timeout=600)
    triggered = "SELECT city, MAX(horizon) FROM forecast_history WHERE model = 'gm11' GROUP BY city"
    assert query(triggered) == [("北京", 3)]
    progress = "SELECT COUNT(*) FROM log WHERE message = 'nbs: ok' GROUP BY flow_run_id"
    assert set(prefect_query(progress)) == {(1,)}

    site.faults["creprice"] = "captcha"
    fangjia("collect", "nbs", "creprice", status=3, env=os.environ | {"PREFECT_API_URL": server.api})
    assert "creprice failed" in server.flow_runs("Partial")[0]["state"]["message"]
    assert any("creprice failed" in artifact["data"] for artifact in server.call("POST", "artifacts/filter"))
    assert "already running" in fangjia("serve", status=2)
    assert "Run 1 completed." in server.stop()
    assert prefect_query("SELECT name FROM deployment WHERE paused") == [("monthly",)]


def test_a_restart_after_a_kill_marks_the_run_and_keeps_a_pause(site, monkeypatch, home, webhook):
    monkeypatch.setenv("FANGJIA_MODELS", '["naive"]')
    site.faults["gotohui"] = "timeout"
    server = Serving()
    daily, monthly = server.deployment("fangjia-collect/daily"), server.deployment("fangjia-run/monthly")
    retimed = {"cron": "0 3 * * *", "timezone": "Asia/Shanghai"}
    schedule = f"deployments/{daily['id']}/schedules/{daily['schedules'][0]['id']}"
    server.call("PATCH", schedule, active=False, schedule=retimed)
    server.call("PATCH", f"deployments/{monthly['id']}", paused=True, parameters={"models": ["gm11"]})
    wait_for(lambda: site.calls("gotohui") and query("SELECT 1 FROM collections WHERE source = 'nbs'"))
    server.process.kill()
    server.process.communicate()
    wait_for(lambda: not processes_of_this_home(), seconds=20)
    assert "killed" in fangjia("status")

    server = Serving()
    assert "the settings say 30 10 * * * (Asia/Shanghai), in place of 0 3 * * *" in server.banner
    assert server.banner.count(", paused") == 2
    assert "overdue" not in server.banner
    assert server.deployment("fangjia-run/monthly")["parameters"] == {"models": ["gm11"]}
    assert [message["status"] for message in webhook] == ["killed"]
    [crashed] = server.flow_runs("Crashed")
    assert prefect_query("SELECT name FROM task_run WHERE state_type = 'RUNNING'") == []

    answering = Event()
    site.faults["gotohui"] = lambda request, answer: answering.wait() and answer
    calls = len(site.calls("gotohui"))
    retry = {"type": "SCHEDULED", "name": "AwaitingRetry"}
    server.call("POST", f"flow_runs/{crashed['id']}/set_state", state=retry, force=True)
    wait_for(lambda: len(site.calls("gotohui")) > calls)
    assert [run["id"] for run in server.flow_runs("Running")] == [crashed["id"]]
    answering.set()
    wait_for(lambda: server.flow_runs("Completed"), every=0.5)
    assert "fangjia-run/monthly is paused" in value("SELECT summary FROM runs WHERE id = 2")
    assert value("SELECT COUNT(*) FROM forecast_history") == 0

    (home / "fangjia.toml").write_text("[schedule")
    server.call("POST", f"deployments/{daily['id']}/create_flow_run", name="mistyped")
    wait_for(lambda: server.flow_runs("Failed"), every=0.5)
    assert "not valid TOML" in value("SELECT summary FROM runs WHERE id = 3 AND status = 'failed'")
    assert "not valid TOML" in webhook[-1]["text"]
    server.stop()


def test_a_one_off_runs_server_is_closed_too_and_a_signal_cancels_its_tasks(site):
    answering = Event()
    site.faults["gotohui"] = lambda request, answer: answering.wait() and answer
    process = start("collect", "gotohui")
    wait_for(lambda: site.calls("gotohui"))
    [port] = [each.laddr.port for each in psutil.Process(process.pid).net_connections() if not each.raddr]
    assert_closed_to_strangers(f"http://127.0.0.1:{port}")
    process.send_signal(signal.SIGTERM)
    wait_for(lambda: value("SELECT status FROM runs") == "killed")
    answering.set()
    finish(process, status=128 + signal.SIGTERM)
    assert prefect_query("SELECT name, state_name FROM task_run") == [("collect gotohui", "Cancelled")]


@pytest.mark.parametrize(("name", "wrong"), [("REFIT", "monthly"), ("TIMEZONE", "Beijing")])
def test_a_wrong_schedule_is_refused_before_anything_starts(command, monkeypatch, name, wrong):
    monkeypatch.setenv(f"FANGJIA_SCHEDULE__{name}", wrong)
    assert f"schedule.{name.lower()}" in command("serve", status=2)
