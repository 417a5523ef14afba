import gc
import json
import select
import socket
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pandas as pd
import pytest

from fangjia.cli.app import main
from tests.flows.commands import processes_of_this_home, use_stand_in
from tests.standins.server import StandIn


@pytest.fixture
def site(monkeypatch):
    with StandIn(cities=3, months=40) as stand_in:
        use_stand_in(stand_in, monkeypatch)
        yield stand_in
    for process in processes_of_this_home():
        process.kill()


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs a command that needs no Prefect in this process, and returns what it printed."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["fangjia", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        gc.unfreeze()
        printed = "".join(capsys.readouterr())
        assert ended.value.code == status, printed
        return printed

    return run


@pytest.fixture
def price_file(tmp_path):
    """Four cities from 2018-01 to 2022-12."""
    rng = np.random.default_rng(0)
    months = pd.period_range("2018-01", "2022-12", freq="M")
    frames = [
        pd.DataFrame({"city": city, "month": months, "price": 9000 * rng.normal(1.004, 0.005, 60).cumprod()})
        for city in ("成都市", "Beijing", "上海", "广州")
    ]
    pd.concat(frames).round({"price": 0}).to_csv(tmp_path / "prices.csv", index=False)
    return tmp_path / "prices.csv"


@pytest.fixture
def proxy():
    """The address of a SOCKS proxy that nobody may call."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"socks5://127.0.0.1:{listener.getsockname()[1]}"
        assert select.select([listener], [], [], 0)[0] == []


class Messages(list):
    status, reply = 200, b"ok"


@pytest.fixture
def webhook(monkeypatch):
    """The messages that reach a webhook on loopback, whose URL holds a token."""
    messages = Messages()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(messages.status)
            self.end_headers()
            self.wfile.write(messages.reply)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv(
            "FANGJIA_WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/send?token=hush-hush"
        )
        yield messages
        server.shutdown()
