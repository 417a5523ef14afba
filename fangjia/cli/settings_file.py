"""A settings file in which every setting is explained, and commented out at its default."""

import json
import textwrap
from collections.abc import Iterator

from pydantic import BaseModel

from flows.settings import Settings

HEADING = "# fangjia's settings. To change one, remove the # before its name.\n"
# Shown for a setting that has no value by default, since TOML cannot say so.
EXAMPLES = {"today": "2024-01-20"}


def commented_settings() -> str:
    return "\n".join([HEADING, *_lines(Settings.model_construct(), "")])


def _lines(table: BaseModel, prefix: str) -> Iterator[str]:
    values = table.model_dump(mode="json")
    inner = {name: value for name, value in table if isinstance(value, BaseModel)}
    for name, field in type(table).model_fields.items():
        if name not in inner:
            yield textwrap.fill(field.description or name, 100, initial_indent="## ", subsequent_indent="## ")
            yield f"# {name} = {EXAMPLES.get(name) or _toml(values[name])}\n"
    for name, value in inner.items():
        yield f"[{prefix}{name}]\n"
        yield from _lines(value, f"{prefix}{name}.")


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
