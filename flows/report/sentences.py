"""Reasons and warnings are stored as English sentences. This says them in the report's language."""

import re
import tomllib
from functools import cache, lru_cache

from flows.report.document import ASSETS


@lru_cache(maxsize=10_000)
def translated(sentence: str, language: str) -> str:
    """A sentence that is not listed, such as a library's error, is left as it is."""
    for pattern, wordings in _sentences():
        if language in wordings and (found := pattern.fullmatch(sentence)):
            return wordings[language].format_map(found.groupdict())
    return sentence


@cache
def _sentences() -> list[tuple[re.Pattern[str], dict[str, str]]]:
    listed = tomllib.loads((ASSETS / "sentences.toml").read_text("utf-8"))
    return [(_pattern(stored), wordings) for stored, wordings in listed.items()]


def _pattern(template: str) -> re.Pattern[str]:
    """Each {name} stands for any text."""
    return re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+?)", re.escape(template)))
