"""What is known, at an origin, about how wrong a forecast may be."""

from dataclasses import dataclass

from models.panel import Floats, Ints, Names
from models.preprocessing.cleaning import Cleaned


@dataclass(frozen=True)
class TrackRecord:
    """One model on the series begun by an origin, as far as it was known then. NaN where it was not."""

    city: Names
    tier: Ints
    history: Cleaned
    months_per_step: int
    # Log changes, series by horizon.
    forecast: Floats
    # Out of sample: past origin by series by horizon. `ages` are the months since those origins.
    errors: Floats
    ages: Ints
