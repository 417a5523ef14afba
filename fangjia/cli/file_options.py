"""The options that say how to read a file, defined once for every command that takes one."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

from typer import Option

from ingest.files.hints import DateOrder, Decimal, Duplicates, Frequency, Hints, Measure

_Text = str | None
_Texts = list[str] | None
_LAG_HELP = "Days from a month's end to its publication. [default: price 15, search 1, indicator 25]"


def _column(help_: str) -> Any:
    return Option(metavar="COLUMN", help=help_)


# By the name of the field of `Hints` that each fills.
_OPTIONS = {
    "price": Annotated[_Texts, _column("The prices; the other figures are then signals. Repeatable.")],
    "search": Annotated[_Texts, _column("A keyword's search index; repeatable.")],
    "indicator": Annotated[_Texts, _column("An economic indicator; repeatable.")],
    "date": Annotated[_Text, _column("The dates.")],
    "region": Annotated[_Text, _column("The cities or districts.")],
    "deals": Annotated[
        bool, Option("--deals", help="Each row is one deal or listing: take monthly medians.")
    ],
    "city": Annotated[_Text, Option(help="The city of a file that names none, or only its districts.")],
    "market": Annotated[_Text, Option(help="new or resale, if the file does not say.")],
    "sheet": Annotated[_Text, Option(help="The workbook's sheet to read.")],
    "column": Annotated[_Texts, _column("Read only this column, or the rows with this label; repeatable.")],
    "unit": Annotated[_Text, Option(help="The unit of the prices, such as 万元/㎡, USD or index.")],
    "measure": Annotated[
        Measure | None, Option(help="Levels, an index with 100 = no change, or percent changes.")
    ],
    "date_order": Annotated[DateOrder | None, Option(help="How to read a date such as 01/02/2024.")],
    "decimal": Annotated[Decimal | None, Option(help="The decimal mark in a number such as 1.234.")],
    "frequency": Annotated[Frequency | None, Option(help="How often the file's figures come.")],
    "duplicates": Annotated[Duplicates | None, Option(help="Which value counts where a date has several.")],
    "lag_days": Annotated[int | None, Option(min=0, max=730, help=_LAG_HELP)],
}


def with_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's `hints: Hints` parameter to Typer as the options above."""

    @wraps(command)
    def with_hints(**arguments: Any) -> None:
        hints = Hints(**{name: arguments.pop(name) for name in _OPTIONS})
        command(**arguments, hints=hints)

    own = [parameter for name, parameter in signature(command).parameters.items() if name != "hints"]
    added = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=False if name == "deals" else None, annotation=option)
        for name, option in _OPTIONS.items()
    ]
    with_hints.__signature__ = signature(command).replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    return with_hints
