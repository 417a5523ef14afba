"""A stress path: every series of a market, given how much a group changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from flows.steps.assembly import Assembly
from flows.steps.outlook.membership import Members, groups_of
from ingest.errors import InputError
from models import LONGEST_HORIZON
from models.engine.backend import Backend
from models.engine.result import Result
from models.engine.rolling import Engine
from models.groups.group import Group, group_history
from models.groups.scenario import Conditional, condition, extreme_span
from models.model import Model, ModelError
from models.panel import month_name, month_names
from models.preprocessing.cleaning import clean
from models.uncertainty.distribution import QUANTILES

# In percent. Nothing that the model has learnt bears on changes beyond these.
SMALLEST_CHANGE, LARGEST_CHANGE = -90, 300


@dataclass(frozen=True)
class Request:
    change_pct: float
    months: int
    group: str = "all"
    # None takes resale and the official index where there is a choice.
    market: str | None = None
    source: str | None = None

    def __post_init__(self) -> None:
        if not SMALLEST_CHANGE <= self.change_pct <= LARGEST_CHANGE:
            raise InputError(f"The change must be from {SMALLEST_CHANGE} to {LARGEST_CHANGE}, in percent.")
        if not 1 <= self.months <= LONGEST_HORIZON:
            raise InputError(f"A scenario runs for 1 to {LONGEST_HORIZON} months, not {self.months}.")

    def source_among(self, sources: Sequence[str]) -> str:
        return _choose("source", self.source, "nbs", sources)


def run_scenario(
    request: Request,
    source: str,
    panels: Sequence[Assembly],
    own_groups: Mapping[str, Members],
    model: Model,
    backend: Backend,
) -> pd.DataFrame:
    """A row for each series and month. `attrs` holds the facts about the group's change, and a `summary`."""
    assembly, group = _choose_group(request, panels, own_groups)
    panel = assembly.panel
    origin, wanted = group.origin(panel), panel.market == group.market
    (result,) = Engine(panel, {origin: wanted}, request.months, backend).results({"recommended": model})
    if not group.members[result.rows].any():
        raise ModelError(f"Group {group.name} has no forecast to start from: {result.outcomes[0][2]}.")
    conditional = condition(result, group, float(np.log1p(request.change_pct / 100)))
    table = _table(assembly, conditional, result).assign(source=source)
    facts = _facts(request, assembly, group, conditional, result)
    left_out = int(wanted.sum()) - len(result.rows)
    table = table[["source", *table.columns[:-1]]]
    table.attrs.update(facts, summary=_summary(request, f"{source} {group.market}".strip(), facts, left_out))
    return table


def _choose(what: str, asked: str | None, usual: str, choices: Sequence[str]) -> str:
    choices = sorted(set(choices))
    if asked is None and (usual in choices or len(choices) == 1):
        return usual if usual in choices else choices[0]
    if asked not in choices:
        wrong = f"Name a {what}" if asked is None else f"There is no {what} {asked!r} to stress"
        raise InputError(f"{wrong}. The choices are: {', '.join(choices) or 'none'}.")
    return str(asked)


def _choose_group(
    request: Request, panels: Sequence[Assembly], own_groups: Mapping[str, Members]
) -> tuple[Assembly, Group]:
    groups = [(each, group) for each in panels for group in groups_of(each.panel, own_groups)]
    if not groups:
        raise InputError("A scenario needs a group of at least two series in one market.")
    name = _choose("group", request.group, "all", [group.name for _, group in groups])
    groups = [pair for pair in groups if pair[1].name == name]
    market = _choose("market", request.market, "resale", [group.market for _, group in groups])
    return max((pair for pair in groups if pair[1].market == market), key=lambda pair: pair[1].members.sum())


def _table(assembly: Assembly, conditional: Conditional, result: Result) -> pd.DataFrame:
    panel, origin, months = assembly.panel, result.origin, result.changes.shape[1]
    rows, horizons = result.rows.repeat(months), np.tile(np.arange(1, months + 1), len(result.rows))
    start = result.start.repeat(months) * assembly.scales[rows]
    changes = {name: change.ravel() for name, change in conditional.changes.items()}
    return pd.DataFrame(
        {
            **{name: getattr(panel, name)[rows] for name in ("city", "district", "market")},
            "origin": month_name(origin),
            "origin_value": start,
            "month": month_names(origin + horizons),
            "horizon": horizons,
            "change_pct": 100 * np.expm1(changes["forecast"]),
            **{f"change_{name}": 100 * np.expm1(changes[name]) for name in QUANTILES},
            **{name: start * np.exp(change) for name, change in changes.items()},
        }
    )


def _facts(
    request: Request, assembly: Assembly, group: Group, conditional: Conditional, result: Result
) -> dict[str, object]:
    panel, origin = assembly.panel, result.origin
    levels = group_history(group, clean(panel.prices).unspiked[:, : origin + 1 - panel.first_month]).levels
    facts: dict[str, object] = {
        "origin": month_name(origin),
        "series": int(group.members[result.rows].sum()),
        "weight_share": float(group.weights[result.rows].sum()),
        "forecast_change_pct": float(100 * np.expm1(conditional.expected)),
        "probability": conditional.probability,
    }
    if record := extreme_span(levels, request.months, falling=request.change_pct <= 0):
        start, change = record
        facts["record_change_pct"] = float(100 * np.expm1(change))
        facts["record_from"] = month_name(panel.first_month + start)
        facts["record_to"] = month_name(panel.first_month + start + request.months)
    return facts


def _summary(request: Request, where: str, facts: Mapping[str, Any], left_out: int) -> list[str]:
    side = "lower" if request.change_pct <= facts["forecast_change_pct"] else "higher"
    chance = f"{facts['probability']:.1%}" if facts["probability"] >= 0.001 else "under 0.1%"
    lines = [
        f"Given that group {request.group} ({where}, {facts['series']:,} series) changes by "
        f"{request.change_pct:+z.1f}% in the {request.months} months from {facts['origin']}.",
        f"Its forecast is {facts['forecast_change_pct']:+z.1f}%. The model's chance of "
        f"{request.change_pct:+z.1f}% or {side} is {chance}.",
    ]
    if "record_change_pct" in facts:
        lines.append(
            f"Its {'worst' if request.change_pct <= 0 else 'best'} {request.months} months on record: "
            f"{facts['record_change_pct']:+z.1f}%, from {facts['record_from']} to {facts['record_to']}."
        )
    else:
        lines.append(f"Its record is shorter than {request.months} months.")
    if left_out:
        lines.append(f"{left_out:,} series have no forecast from {facts['origin']}, and are left out.")
    if round(facts["weight_share"], 2) < 1:
        lines.append(
            f"The members that have a forecast hold {facts['weight_share']:.0%} of the group's weight."
        )
    return lines
