"""Tells a webhook about a run that went wrong."""

from typing import Any

from flows.progress import log
from flows.settings import Settings

# WeCom takes 2,048 bytes of text. The others take 20 KB for the whole request, in which JSON's escapes
# make a character up to six bytes.
LONGEST_WECOM_BYTES = 2048
LONGEST_CHARACTERS = 3000


def notify(settings: Settings, run_id: int | None, status: str, summary: str) -> str | None:
    """Post a summary, if there is a webhook. Returns why it did not arrive, if so."""
    url, kind = settings.webhook_url.get_secret_value(), settings.webhook_format
    if not url or not (cause := _post(url, _body(kind, run_id, status, f"fangjia: {summary}"))):
        return None
    log.warning(refusal := f"The webhook did not take the message ({cause}).")
    return refusal


def _post(url: str, body: dict[str, Any]) -> str | None:
    """The cause of a failure, in none of the error's or reply's words: they may hold the URL's token."""
    import requests  # Slow to load, and most runs have nothing to tell.

    try:
        reply = requests.post(url, json=body, timeout=10, allow_redirects=False)
    except (requests.RequestException, ValueError) as error:
        return type(error).__name__
    if reply.status_code >= requests.codes.multiple_choices:
        return f"HTTP {reply.status_code}"
    try:
        answer = reply.json()
    except ValueError:
        return None
    # Chat robots refuse with HTTP 200: DingTalk and WeCom in `errcode`, Feishu in `code`.
    field = "code" if "msg_type" in body else "errcode"
    code = answer.get(field) if isinstance(answer, dict) else None
    return f"{field} {code}" if isinstance(code, int) and code else None


def _body(kind: str, run_id: int | None, status: str, text: str) -> dict[str, Any]:
    # Chat services read <...> as a link or a mention, and the text can hold names from outside.
    text = text.replace("<", "‹").replace(">", "›")
    if kind == "json":
        return {"text": text, "run_id": run_id, "status": status}
    text = text[:LONGEST_CHARACTERS]
    if kind == "feishu":
        return {"msg_type": "text", "content": {"text": text}}
    if kind == "wecom":
        text = text.encode(errors="replace")[:LONGEST_WECOM_BYTES].decode(errors="ignore")
    return {"msgtype": "text", "text": {"content": text}}
