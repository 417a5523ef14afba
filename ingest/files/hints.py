"""What a user can say about a file. Each field is the command-line option of the same name."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["price", "search", "indicator"]
DateOrder = Literal["dmy", "mdy", "ymd"]
Decimal = Literal["point", "comma"]
Measure = Literal["price", "mom", "yoy", "mom-pct", "yoy-pct"]
Frequency = Literal["daily", "weekly", "monthly", "quarterly", "survey", "changes"]
Duplicates = Literal["first", "last", "mean"]

DEFAULT_LAG_DAYS = {"price": 15, "search": 1, "indicator": 25}


@dataclass(frozen=True)
class Hints:
    kind: Kind | None = None
    # The publisher under which the figures are stored.
    source: str | None = None
    # The city of a file that names none, or that names only its districts.
    city: str | None = None
    # "new" or "resale", for a file that does not say.
    market: str | None = None
    sheet: str | None = None
    # The value column to read; in a file with months across, the rows with this label.
    column: str | None = None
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
