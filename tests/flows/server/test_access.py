import asyncio
import sqlite3
from contextlib import closing

import httpx
import pytest
from starlette.responses import PlainTextResponse

from fangjia.cli.commands.running import _print_banner
from flows.server.access import CHOSEN_PASSWORD, guarded, password, set_password, sign_in_link
from flows.server.own import EMPTY_DATABASE
from tests.flows.server.empty_database import migrated


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("127.0.0.1:4200", None, 200),
        ("127.0.0.1", None, 200),
        ("localhost:8080", "http://localhost:8080", 200),
        ("[::1]:4200", "http://[::1]:4200", 200),
        ("127.0.0.1:4200", "http://127.0.0.1:8888", 403),
        ("127.0.0.1:4200", "null", 403),
        ("example.com:4200", "http://example.com:4200", 403),
        ("localhost.example.com:4200", None, 403),
        ("", None, 403),
    ],
)
def test_only_a_local_address_and_the_uis_own_pages_get_through(host, origin, status):
    headers = {"Host": host} | ({"Origin": origin} if origin else {})
    client = httpx.AsyncClient(transport=httpx.ASGITransport(guarded(PlainTextResponse("in"))))
    assert asyncio.run(client.get("http://127.0.0.1/", headers=headers)).status_code == status


def test_each_home_keeps_a_password_of_its_own_unless_one_is_chosen(monkeypatch, tmp_path):
    made = set()
    for name in ("a", "b", "a"):
        (tmp_path / name / "prefect").mkdir(parents=True, exist_ok=True)
        monkeypatch.setenv("FANGJIA_HOME", str(tmp_path / name))
        made.add(set_password())
    assert len(made) == 2
    monkeypatch.setenv(CHOSEN_PASSWORD, "me:mine")
    assert set_password() == password() == "me:mine"


def test_a_terminal_is_shown_the_link_that_signs_in(home, monkeypatch, capsys):
    (home / "prefect").mkdir(parents=True)
    set_password()
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    _print_banner("http://127.0.0.1:4200/api", True, {})
    assert sign_in_link("http://127.0.0.1:4200") in capsys.readouterr().out


def test_the_empty_database_is_what_prefects_migrations_make(tmp_path, long):
    if not long:
        pytest.skip("the migrations take five seconds; needs --long")
    (tmp_path / "ours").mkdir()
    with closing(sqlite3.connect(tmp_path / "ours" / "prefect.db")) as connection:
        connection.executescript(EMPTY_DATABASE.read_text())

    def parts(folder):
        # The migrations list a table's constraints in no fixed order.
        return sorted(sorted(statement.removesuffix(" );").split(", ")) for statement in migrated(folder))

    assert parts(tmp_path / "ours") == parts(tmp_path / "theirs")
