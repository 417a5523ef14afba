"""Says in a few lines what was understood of a file, however large it is."""

import pandas as pd

from ingest.batch import Batch
from ingest.files.parsing.cells import some

_MAX_NOTES = 12
_MEASURES = {"mom": "last month = 100", "yoy": "a year ago = 100"}


def summarise(batches: list[Batch], notes: list[str]) -> list[str]:
    lines = []
    if frames := [batch.prices for batch in batches if len(batch.prices)]:
        prices = pd.concat(frames)
        units = prices.groupby(["measure", "unit"], sort=False).size().index
        named = some(_MEASURES.get(measure) or unit or "not stated (--unit)" for measure, unit in units)
        lines += _describe(prices, ["city", "district", "market"], "price", f"; unit: {named}")
    if frames := [batch.signals for batch in batches if len(batch.signals)]:
        for kind, signals in pd.concat(frames).groupby("kind"):
            lines += _describe(signals, ["region", "name"], str(kind), "")
    if (sources := {batch.source for batch in batches}) != {"file"}:
        lines.append(f"Source: {some(sorted(sources))}.")
    notes = list(dict.fromkeys(notes))
    more = [f"... and {len(notes) - _MAX_NOTES:,} more notes."] if len(notes) > _MAX_NOTES else []
    return [*lines, *notes[:_MAX_NOTES], *more]


def _describe(figures: pd.DataFrame, key: list[str], kind: str, unit: str) -> list[str]:
    series = figures.groupby(key, sort=False).size().index
    months = sorted(figures["month"].unique())
    return [
        f"{len(series):,} {kind} series, {len(figures):,} values, {months[0]} to {months[-1]}{unit}.",
        f"Series: {some(' '.join(filter(None, name)) for name in series)}.",
    ]
