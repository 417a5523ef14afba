"""What a user can say about a file. Each field is the command-line option of the same name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from ingest.errors import InputError

Kind = Literal["price", "search", "indicator"]
DateOrder = Literal["dmy", "mdy", "ymd"]
Decimal = Literal["point", "comma"]
Measure = Literal["price", "mom", "yoy", "mom-pct", "yoy-pct"]
Frequency = Literal["daily", "weekly", "monthly", "quarterly", "survey", "changes"]
Duplicates = Literal["first", "last", "mean"]

DEFAULT_LAG_DAYS = {"price": 15, "search": 1, "indicator": 25}

_CHOICES = {
    "kind": Kind,
    "measure": Measure,
    "date_order": DateOrder,
    "decimal": Decimal,
    "frequency": Frequency,
    "duplicates": Duplicates,
}


@dataclass(frozen=True)
class Hints:
    """A column is named by its header, or by its number from 1. A lone name may stand for a list of one."""

    kind: Kind | None = None
    # The publisher under which the figures are stored.
    source: str | None = None
    # The columns of prices. The other columns of figures are then signals.
    price: Sequence[str] = ()
    search: Sequence[str] = ()
    indicator: Sequence[str] = ()
    # The column of dates, and that of places.
    date: str | None = None
    region: str | None = None
    # Each row is one deal or listing, and a month's price is their median.
    deals: bool = False
    # The city of a file that names none, or that names only its districts.
    city: str | None = None
    # "new" or "resale", for a file that does not say.
    market: str | None = None
    sheet: str | None = None
    # The only columns to read; in a file with months across, the rows with these labels.
    column: Sequence[str] = ()
    # The name of a file's only signal.
    name: str | None = None
    # The unit of the file's prices, such as 万元/㎡, USD or index.
    unit: str | None = None
    # What the values are: levels, an index with last month or a year ago = 100, or changes in percent.
    measure: Measure | None = None
    # The order of 01/02/2024, and the decimal mark of 1.234, where the file does not show them.
    date_order: DateOrder | None = None
    decimal: Decimal | None = None
    frequency: Frequency | None = None
    # Which value counts where a file gives a series several for one date.
    duplicates: Duplicates | None = None
    # Days from the end of a month to the publication of its figure.
    lag_days: int | None = None

    def __post_init__(self) -> None:
        for field in ("price", "search", "indicator", "column"):
            names = getattr(self, field) or ()
            object.__setattr__(self, field, (names,) if isinstance(names, str) else tuple(map(str, names)))
        for field, choices in _CHOICES.items():
            if (given := getattr(self, field)) not in (None, *get_args(choices)):
                raise InputError(f"{field} takes one of {', '.join(get_args(choices))}; not {given}.")
