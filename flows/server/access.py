"""Who may use our server: the holder of the home's password, by a local address, from the UI's own pages."""

import os
import secrets
from base64 import b64encode
from pathlib import Path
from urllib.parse import quote

from starlette.datastructures import Headers
from starlette.responses import HTMLResponse, PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from flows.server.environment import LOCAL_HOSTS
from flows.settings import home

# Prefect's own setting, by which a user can choose the password.
CHOSEN_PASSWORD = "PREFECT_SERVER_API_AUTH_STRING"
SIGN_IN_PATH = "/sign-in"
# Stores the password where Prefect's login form would. After a #, it never leaves the browser.
SIGN_IN_PAGE = """<!doctype html><title>fangjia</title><script>
if (location.hash) localStorage.setItem("prefect-password", decodeURIComponent(location.hash.slice(1)));
location.replace("/");
</script>"""


def password_path() -> Path:
    return home() / "prefect" / "password"


def password() -> str:
    return password_path().read_text("utf-8").strip()


def set_password() -> str:
    """The user's choice, or else the home's last, or else a new one. Prefect's form is user:secret."""
    password_path().touch(mode=0o600)
    chosen = os.environ.get(CHOSEN_PASSWORD) or password() or f"fangjia:{secrets.token_urlsafe(24)}"
    if chosen != password():
        password_path().write_text(chosen, "utf-8")
    return chosen


def sign_in_link(address: str) -> str:
    return f"{address}{SIGN_IN_PATH}#{quote(b64encode(password().encode()), safe='')}"


def guarded(app: ASGIApp) -> ASGIApp:
    """Refuse what other web pages send, websockets too. Prefect itself checks the password."""

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        answer = app
        if scope["type"] != "lifespan" and _is_foreign(Headers(scope=scope)):
            refusal = PlainTextResponse("Open this server as 127.0.0.1 or localhost.", status_code=403)
            answer = refusal if scope["type"] == "http" else WebSocketClose()
        elif scope["type"] == "http" and scope["path"] == SIGN_IN_PATH:
            answer = HTMLResponse(SIGN_IN_PAGE)
        await answer(scope, receive, send)

    return guard


def _is_foreign(headers: Headers) -> bool:
    """A page shows in `Origin`, or in `Host` if it has pointed its own name at this machine."""
    host = headers.get("host", "")
    # Any port will do, since an SSH tunnel may end at another.
    name = host.rstrip("0123456789").removesuffix(":").strip("[]") if ":" in host else host
    return name not in LOCAL_HOSTS or headers.get("origin") not in (None, f"http://{host}")
