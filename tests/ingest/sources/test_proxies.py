"""Sites are reached as the user's proxy settings say."""

import os
import socket

import pytest

from tests.standins.proxy import Proxy


@pytest.fixture
def proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with Proxy() as stand_in:
        yield stand_in


@pytest.mark.parametrize(
    ("variable", "scheme"),
    [("all_proxy", "socks5"), ("ALL_PROXY", "socks5h"), ("http_proxy", "http"), ("all_proxy", "http")],
)
def test_every_call_goes_through_the_proxy(site, store, proxy, monkeypatch, variable, scheme):
    monkeypatch.setenv(variable, f"{scheme}://{proxy.address}")
    assert store.run("cih") is None
    assert store.prices
    assert len(proxy.ports) == len(site.requests)


@pytest.mark.parametrize("exempt", ["*", "example.invalid,127.0.0.1"])
def test_no_proxy_keeps_its_meaning(store, proxy, monkeypatch, exempt):
    monkeypatch.setenv("all_proxy", f"socks5://{proxy.address}")
    monkeypatch.setenv("no_proxy", exempt)
    assert store.run("cih") is None
    assert not proxy.ports


def test_the_systems_proxy_is_used(site, store, proxy, monkeypatch):
    # On macOS and Windows this function reads the system's settings, unless a variable names a proxy.
    monkeypatch.setattr("requests.utils.getproxies", lambda: {"http": f"http://{proxy.address}"})
    assert store.run("cih") is None
    assert len(proxy.ports) == len(site.requests)


@pytest.mark.parametrize(
    ("scheme", "cause"),
    [("socks5", "not be reached"), ("http", "not be reached"), ("socks", "socks5://HOST")],
)
def test_an_unusable_proxy_is_named_without_its_login(site, store, proxy, monkeypatch, scheme, cause):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unanswered.getsockname()[1]}"
        monkeypatch.setenv("all_proxy", f"{scheme}://me:password@{address}")
        message = str(store.run("cih"))
    assert cause in message
    assert f"through the proxy {address}" in message
    assert "password" not in message
    assert not site.requests
