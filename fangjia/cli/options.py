"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ingest.errors import InputError
from ingest.sources import SOURCES

SITES_HELP = f"Any of {', '.join(SOURCES)}. [default: those in the settings]"

Region = Annotated[
    list[str],
    Argument(help="A city or district: 成都, chengdu, 北京 朝阳. `show` also takes 全国 or a group."),
]
Sources = Annotated[list[str] | None, Option(help="Only this source; repeatable.")]
Regions = Annotated[list[str] | None, Option(help="Only this city, with its districts; repeatable.")]
Models = Annotated[list[str] | None, Option(help="A model, as svr or svr:tuner=pso; repeatable.")]

Assignments = Annotated[list[str] | None, Option("--set", help="KEY=VALUE or MODEL.KEY=VALUE; repeatable.")]
Signals = Annotated[list[Path] | None, Option(help="A table of keywords or indicators; repeatable.")]
Official = Annotated[
    Path | None, Option(help="A table of the official index, for listing prices to learn from.")
]


def assignments(values: list[str] | None) -> dict[str, str]:
    pairs = [value.partition("=") for value in values or []]
    if bare := [key for key, equals, _ in pairs if not equals]:
        raise InputError(f"--set takes KEY=VALUE, not {bare[0]!r}.")
    return {key.strip(): value.strip() for key, _, value in pairs}
