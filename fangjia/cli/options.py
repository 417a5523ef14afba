"""Options that several commands share."""

from typing import Annotated, Any

from typer import Argument, Option

from ingest.files import hints
from ingest.sources.settings import SITE_URLS

SITES_HELP = f"Any of {', '.join(SITE_URLS)}. [default: those in the settings]"
LAG_HELP = "Days from a month's end to its publication. [default: price 15, search 1, indicator 25]"

Region = Annotated[list[str], Argument(help="A city or district: 成都, chengdu, 北京 朝阳.")]
Sources = Annotated[list[str] | None, Option(help="Only this source; repeatable.")]
Regions = Annotated[list[str] | None, Option(help="Only this city, with its districts; repeatable.")]
Models = Annotated[list[str] | None, Option(help="A model, as svr or svr:tuner=pso; repeatable.")]

City = Annotated[str | None, Option(help="The city of a file that names none, or only its districts.")]
Market = Annotated[str | None, Option(help="new or resale, if the file does not say.")]
Sheet = Annotated[str | None, Option(help="The workbook's sheet to read.")]
Column = Annotated[str | None, Option(help="The value column to read.")]
Unit = Annotated[str | None, Option(help="The unit of the prices, such as 万元/㎡, USD or index.")]
Measure = Annotated[
    hints.Measure | None, Option(help="Levels, an index with 100 = no change, or percent changes.")
]
DateOrder = Annotated[hints.DateOrder | None, Option(help="How to read a date such as 01/02/2024.")]
Decimal = Annotated[hints.Decimal | None, Option(help="The decimal mark in a number such as 1.234.")]
Frequency = Annotated[hints.Frequency | None, Option(help="How often the file's figures come.")]
Duplicates = Annotated[hints.Duplicates | None, Option(help="Which value counts where a date has several.")]
LagDays = Annotated[int | None, Option(min=0, max=730, help=LAG_HELP)]


def hints_from(arguments: dict[str, Any]) -> hints.Hints:
    return hints.Hints(**{name: arguments.get(name) for name in vars(hints.Hints())})


def split(values: list[str] | None) -> list[str] | None:
    """Names may be given one by one, or joined by commas."""
    return [name.strip() for value in values or [] for name in value.split(",") if name.strip()] or None
