"""Brings prices to one unit, and changes to an index on which 100 is no change."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ingest.batch import INDEX, YUAN_PER_M2
from ingest.errors import InputError
from ingest.files.hints import Hints
from ingest.files.layout.figures import Figures
from ingest.files.parsing.cells import first, some
from ingest.files.parsing.numbers import Unit, unit_in
from ingest.regions.names import is_chinese

# Averages of Chinese cities and districts lie well inside this range.
_YUAN_PER_M2_RANGE = (300, 300_000)
# No price moves by this factor. A slip between yuan and 千元 or 万元 does.
_LEAST_SLIP = 500


def convert(figures: Figures, hints: Hints) -> None:
    """Convert the figures in place, and give each series its `unit`."""
    rows, series = figures.rows, figures.series
    told = (unit_in(hints.unit) or Unit(hints.unit)) if hints.unit else None
    general = first(unit_in, [] if hints.deals else figures.context) or Unit("")
    in_cells = rows[rows["cell_unit"] != ""]
    cell_units = {number: _cell_unit(its.unique()) for number, its in in_cells.groupby("label")["cell_unit"]}
    stated = [told or cell_units.get(n) or label.unit or general for n, label in enumerate(figures.labels)]
    is_level = (series["measure"] == "price").to_numpy()
    numbers = rows["label"].to_numpy()
    scales = pd.Series(np.where(is_level, [unit.scale for unit in stated], 1)[numbers], index=rows.index)
    # A cell that carries its own unit is already scaled.
    scales[in_cells.index] = 1
    values = rows["value"] if (scales == 1).all() else (rows["value"] * scales).round(6)
    for measure in ("mom", "yoy"):
        its = (series["measure"] == measure).to_numpy()[numbers]
        if its.any():
            marked = bool(hints.measure or in_cells["cell_unit"].eq("%").any())
            values = values.mask(its, _as_index(values[its], measure, hints, marked))
    figures.rows = rows.assign(value=values)

    names = pd.Series([unit.name for unit in stated]).where(is_level)
    typical = values.groupby(pd.CategoricalIndex(names).take(numbers)).median()
    chinese = any(map(is_chinese, set(series["city"])))
    settled = {} if told else {n: _settle_unit(str(n), size, chinese, figures) for n, size in typical.items()}
    series["unit"] = [INDEX if pd.isna(name) else settled.get(name, name) for name in names]


def _cell_unit(written: Iterable[str]) -> Unit | None:
    units = {unit.name for each in written if (unit := unit_in(each))}
    if len({name.partition("/")[0] for name in units}) > 1:
        raise InputError(f"One of its series mixes units: {some(sorted(units))}.")
    return Unit(max(units)) if units else None


def _settle_unit(name: str, typical: float, chinese: bool, figures: Figures) -> str:
    low, high = _YUAN_PER_M2_RANGE
    if (name == YUAN_PER_M2 and not low <= typical < 10 * high) or (name == "yuan" and typical > 100 * high):
        raise InputError(
            f"Its prices, about {typical:g}, cannot be in {name}. "
            "Give the true unit with --unit, or add --decimal comma if 12.345 means 12345."
        )
    # Several "price indices" are average prices.
    if chinese and {"": low, "yuan": low, INDEX: 10 * low}.get(name, np.inf) <= typical <= high:
        return YUAN_PER_M2
    if name == INDEX and typical > 10 * low:
        return ""
    if name in ("", INDEX) and 90 < typical < 110:
        figures.notes.append("The values are taken as levels. If last month = 100, add --measure mom.")
    return name


def check_unit_slips(figures: Figures) -> None:
    """Refuse a price such as 1.36 among others near 13,600, in its own series or those of the same unit."""
    rows, units = figures.rows, figures.series["unit"].to_numpy()
    extremes = rows.groupby("label")["value"].agg(["min", "max"])
    too_low = (units[extremes.index] == YUAN_PER_M2) & (extremes["max"] < _YUAN_PER_M2_RANGE[0] / 10)
    for number in extremes.index[too_low | (extremes["max"] > _LEAST_SLIP * extremes["min"])]:
        its = rows[rows["label"] == number]
        low, high = its.loc[its["value"].idxmin()], its["value"].max()
        if high < _LEAST_SLIP * low["value"]:
            high = extremes["max"].median()
        likely = "万元" if high > 3000 * low["value"] else "千元"
        raise InputError(
            f"{figures.labels[number]} is {low['value']:g} in row {low['line']}, beside prices of up to "
            f"{high:,.0f}. The smaller is likely in {likely}, or no price. Write all of them in one unit."
        )


def _as_index(changes: pd.Series, measure: str, hints: Hints, marked: bool) -> pd.Series:
    if hints.measure in ("mom", "yoy") or (not hints.measure and changes.median() > 50):
        return changes
    like_fractions = changes.abs().max() < (0.1 if measure == "mom" else 1) or changes.between(0.9, 1.1).all()
    if like_fractions and not marked:
        raise InputError(
            f"Its changes, such as {changes.iloc[0]:g}, could be percentages or fractions. "
            f"Add --measure {measure}-pct if they are percentages; if not, write them as such."
        )
    return (changes + 100).round(10)
