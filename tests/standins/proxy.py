"""A proxy on loopback that speaks HTTP and SOCKS5, and reaches nothing but loopback ports."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

SOCKS5, NO_LOGIN = 5, 0


class Proxy(ThreadingTCPServer):
    """`ports` lists the port of each connection that it has passed on."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.ports = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseRequestHandler):
    def handle(self):
        opening = self.request.recv(65536)
        if opening[0] == SOCKS5:
            self.request.sendall(bytes([SOCKS5, NO_LOGIN]))
            port, opening = int.from_bytes(self.request.recv(512)[-2:]), b""
            self.request.sendall(bytes([SOCKS5, 0, 0, 1, 127, 0, 0, 1, 0, 0]))
        else:
            port = urlsplit(opening.split()[1]).port
        self.server.ports.append(port)
        with socket.create_connection(("127.0.0.1", port)) as site, suppress(ConnectionError):
            site.sendall(opening)
            other = {site: self.request, self.request: site}
            while chunk := (sender := select.select(list(other), [], [])[0][0]).recv(65536):
                other[sender].sendall(chunk)
