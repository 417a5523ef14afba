"""Tells a webhook about a run that went wrong."""

from typing import Any

import requests

from flows.progress import log
from flows.settings import Settings

# WeCom takes 2,048 bytes, and a Chinese character is three.
LONGEST_CHAT_TEXT = 650


def notify(settings: Settings, run_id: int, status: str, summary: str) -> None:
    url = settings.webhook_url.get_secret_value()
    if not url:
        return
    try:
        body = _body(settings.webhook_format, run_id, status, f"fangjia: {summary}")
        requests.post(url, json=body, timeout=10, allow_redirects=False).raise_for_status()
    except requests.RequestException as error:
        # The error's text holds the URL, and the URL holds a token.
        cause = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
        log.warning(f"The webhook did not take the message ({cause}).")


def _body(kind: str, run_id: int, status: str, text: str) -> dict[str, Any]:
    # Chat services read <...> as a link or a mention, and the text can hold names from outside.
    text = text.replace("<", "‹").replace(">", "›")
    if kind == "json":
        return {"text": text, "run_id": run_id, "status": status}
    if kind == "feishu":
        return {"msg_type": "text", "content": {"text": text}}
    return {"msgtype": "text", "text": {"content": text[:LONGEST_CHAT_TEXT]}}
