"""Stand-ins for every site, each on a loopback port of its own.

with StandIn(cities=4, months=30) as site:
    settings = site.settings()              # or CollectSettings(urls=site.urls, ...)
    site.today = date(2026, 9, 16)          # publishes more months
    site.revise("nbs", "北京", "2026-07", 99.1)
    site.first_month["gotohui"] = "2020-01" # a backfill
    site.faults["gotohui"] = "captcha"      # until removed
"""

import json
import selectors
import socket
import threading
from collections import namedtuple
from contextlib import suppress
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from ingest.collection.settings import CollectSettings
from tests.standins import baidu, listing_sites, official, portal
from tests.standins.replies import NOT_FOUND, Answer, page
from tests.standins.world import World

SITES = {
    "nbs": official.nbs,
    "eastmoney": official.eastmoney,
    "gotohui": listing_sites.gotohui,
    "anjuke": listing_sites.anjuke,
    "creprice": listing_sites.creprice,
    "cih": listing_sites.cih,
    "baidu": baidu.baidu,
    "nbs_portal": portal.portal,
}
FAULTS = {
    "captcha": page("访问验证", "<form>访问过于频繁，请输入验证码</form>"),
    "403": Answer("Forbidden by this stand-in.", 403),
    "429": Answer("Too many calls to this stand-in.", 429, {"Retry-After": "3600"}),
    "empty": Answer(),
    "layout": page("全新改版", "<div id='app'>北京 2026-01 12345</div>"),
    "down": Answer("This stand-in is down.", 503),
    "expired": baidu.refusal(10000, "not login"),
}

Request = namedtuple("Request", "site path query headers")


class StandIn(World):
    """`faults[site]` is a name in FAULTS, "timeout", "cut", or a function (request, usual answer).

    A fault spares robots.txt, unless it is "down". The nbs source calls two sites: "eastmoney" and "nbs".
    """

    secrets = baidu.SECRETS

    def __init__(self, cities=4, months=30, districts=1, today=date(2026, 8, 20), seed=0):
        super().__init__(cities, months, districts, today, seed)
        self.faults = {}
        self.robots = {}
        self.requests = []
        self.unindexed = set()
        self.old_layouts = False
        self.page_size = 500
        self.closing = threading.Event()

    def __enter__(self):
        self._servers = {name: _Server(self, name) for name in SITES}
        self.urls = {name: f"http://127.0.0.1:{each.server_port}" for name, each in self._servers.items()}
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        socket.create_connection(self._servers["nbs"].server_address).close()
        self._thread.join()
        for server in self._servers.values():
            server.server_close()

    def _serve(self):
        with selectors.DefaultSelector() as selector:
            for server in self._servers.values():
                selector.register(server, selectors.EVENT_READ)
            while not self.closing.is_set():
                for key, _ in selector.select():
                    key.fileobj.handle_request()

    def settings(self, **changes):
        """Settings that reach only these stand-ins, with no pauses."""
        return CollectSettings(**{"urls": self.urls, "pace": 0, "cities": self.cities[:4]} | changes)

    def calls(self, site):
        return [each for each in self.requests if each.site == site and each.path != "/robots.txt"]

    def answer(self, request):
        """What a site says when it has no fault."""
        if request.path == "/robots.txt":
            return Answer(self.robots[request.site]) if request.site in self.robots else NOT_FOUND
        if request.site == "baidu" and "BDUSS=" not in request.headers.get("Cookie", ""):
            return FAULTS["expired"]
        return SITES[request.site](self, request.path, request.query)


class _Server(ThreadingHTTPServer):
    def __init__(self, stand_in, site):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.stand_in, self.site = stand_in, site


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(dict(parse_qsl(urlsplit(self.path).query)))

    def do_POST(self):
        self._answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def _answer(self, query):
        stand_in = self.server.stand_in
        request = Request(self.server.site, urlsplit(self.path).path, query, dict(self.headers))
        stand_in.requests.append(request)
        fault = stand_in.faults.get(request.site)
        if request.path == "/robots.txt" and fault != "down":
            fault = None
        answer = stand_in.answer(request)
        if fault == "timeout":
            stand_in.closing.wait()
            return
        if callable(fault):
            answer = fault(request, answer)
        elif fault not in (None, "cut"):
            answer = FAULTS[fault]
        with suppress(ConnectionError):
            self._send(answer, is_cut=fault == "cut")

    def _send(self, answer, is_cut):
        """A body is text, bytes, or an iterator of bytes that is sent as it comes."""
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        headers = answer.headers
        if isinstance(body, bytes):
            headers = {"Content-Length": len(body)} | headers
            body = [body[: len(body) // 2] if is_cut else body]
        self.send_response(answer.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in body:
            self.wfile.write(chunk)

    def log_message(self, *_):
        pass
