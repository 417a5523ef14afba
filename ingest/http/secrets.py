"""Keeping cookies and tokens out of messages and kept replies."""

from collections.abc import Iterable
from urllib.parse import quote

SHORTEST_SECRET = 8


def secrets_in(headers: Iterable[str]) -> list[str]:
    """Each header whole, and the value of each cookie or bearer token in it; longest first."""
    found = {
        secret
        for header in headers
        for part in header.split(";")
        for secret in (header, part.split("=", 1)[-1].strip(' "'), part.rpartition("Bearer ")[2].strip())
    }
    return sorted((secret for secret in found if len(secret) >= SHORTEST_SECRET), key=len, reverse=True)


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        for form in (
            secret,
            quote(secret, "", errors="replace"),
            quote(secret, errors="replace"),
            secret.replace("/", r"\/"),
        ):
            text = text.replace(form, "[secret]")
    return text
