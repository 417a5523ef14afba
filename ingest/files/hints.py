"""What a user can say about a file, and the question that asks for it."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args, get_type_hints

from ingest.errors import InputError

Kind = Literal["price", "search", "indicator"]
DateOrder = Literal["dmy", "mdy", "ymd"]
Decimal = Literal["point", "comma"]
Measure = Literal["price", "mom", "yoy", "mom-pct", "yoy-pct"]
Frequency = Literal["daily", "weekly", "monthly", "quarterly", "survey", "changes"]
Duplicates = Literal["first", "last", "mean"]

DEFAULT_LAG_DAYS = {"price": 15, "search": 1, "indicator": 25}

_MAX_ANSWERS = 8


@dataclass(frozen=True)
class Hints:
    """Each field is the command-line option of the same name, which docs/files.md explains."""

    kind: Kind | None = None
    source: str | None = None
    # Columns, by header or by number from 1. A lone name stands for a list of one.
    price: Sequence[str] = ()
    search: Sequence[str] = ()
    indicator: Sequence[str] = ()
    column: Sequence[str] = ()
    date: str | None = None
    region: str | None = None
    deals: bool = False
    city: str | None = None
    market: str | None = None
    sheet: str | None = None
    name: str | None = None
    unit: str | None = None
    measure: Measure | None = None
    date_order: DateOrder | None = None
    decimal: Decimal | None = None
    frequency: Frequency | None = None
    duplicates: Duplicates | None = None
    lag_days: int | None = None

    def __post_init__(self) -> None:
        for field, annotation in get_type_hints(Hints).items():
            given, choices = getattr(self, field), get_args(next(iter(get_args(annotation)), None))
            if annotation == Sequence[str]:
                names = [given] if isinstance(given, str | int) else given or ()
                object.__setattr__(self, field, tuple(map(str, names)))
            elif choices and given not in (None, *choices):
                raise InputError(f"{field} takes one of {', '.join(choices)}; not {given}.")

    @property
    def average(self) -> str:
        """How a month's deals become one price."""
        return "mean" if self.duplicates == "mean" else "median"


class QuestionError(InputError):
    """A file with more than one reading. Each of `answers` holds the fields of `Hints` that settle it."""

    def __init__(self, message: str, answers: Sequence[dict[str, Any]]) -> None:
        super().__init__(message)
        self.answers = answers[:_MAX_ANSWERS]

    def commands(self, start: list[str], hints: Hints) -> list[str]:
        """For each answer, `start` with its options and those already given."""
        # `backtest` and its like set the kind themselves, and have no option for it.
        fixed = {"kind": None} if hints.kind == "price" and not start else {}
        answers = [answer for answer in self.answers if not (fixed and "kind" in answer)]
        return [" ".join(map(_quoted, [*start, *_options(asdict(hints) | fixed | each)])) for each in answers]


def _options(fields: dict[str, Any]) -> Iterator[str]:
    for field, given in fields.items():
        for value in given if isinstance(given, tuple | list) else [given]:
            if value is not None and value is not False:
                yield from [f"--{field.replace('_', '-')}", *([] if value is True else [str(value)])]


def _quoted(argument: str) -> str:
    """shlex would also quote every Chinese word."""
    return argument if re.fullmatch(r"[\w./:-]+", argument) else shlex.quote(argument)
