"""Which of a panel's series belong to the nation, the tiers and the user's own groups."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

from ingest.errors import InputError
from ingest.regions.names import Region, find_region, with_cities
from models.groups.group import Group
from models.panel import Floats, Panel

# A group's members by region name, each with its weight.
Members = Mapping[str, float]

TIERS = (1, 2, 3)
# One series alone is no average. A user's own group may be as small as they like.
FEWEST_MEMBERS = 2


def groups_of(panel: Panel, own_groups: Mapping[str, Members]) -> Iterator[Group]:
    """Every group in every market in which the panel has members of it."""
    cities = sorted(set(panel.city.tolist()))
    built_in = {"all": cities}
    built_in |= {f"tier{tier}": [city for city in cities if panel.tiers.get(city) == tier] for tier in TIERS}
    own = {name: _regions(panel, members) for name, members in own_groups.items()}
    for market in sorted(set(panel.market.tolist())):
        rows = _rows_by_region(panel, market)
        for name, its_cities in built_in.items():
            weights = _weights(len(panel), rows, [((city, ""), 1) for city in its_cities])
            if np.count_nonzero(weights) >= FEWEST_MEMBERS:
                yield Group(name, market, weights / weights.sum())
        for name, regions in own.items():
            if (weights := _weights(len(panel), rows, regions)).any():
                yield Group(name, market, weights / sum(own_groups[name].values()))


def unknown_members(own_groups: Mapping[str, Members], regions: set[Region]) -> Iterator[str]:
    """A line for each member that names none of the regions, or several."""
    known = with_cities(regions)
    for name, members in own_groups.items():
        for member in members:
            try:
                find_region(member, known)
            except InputError as error:
                yield f"Group {name}: {error}"


def check_members(own_groups: Mapping[str, Members], panels: Sequence[Panel]) -> None:
    """Refuse groups that come straight from a caller, unless all their members are in these panels."""
    for members in own_groups.values():
        if not members or not all(0 < weight < np.inf for weight in members.values()):
            raise InputError("A group needs at least one region, each with a weight above zero.")
    for problem in unknown_members(own_groups, set().union(*map(_regions_in, panels))):
        raise InputError(problem)


def _regions_in(panel: Panel) -> set[Region]:
    return set(zip(panel.city.tolist(), panel.district.tolist(), strict=True))


def _regions(panel: Panel, members: Members) -> list[tuple[Region, float]]:
    known, found = with_cities(_regions_in(panel)), []
    for member, weight in members.items():
        with suppress(InputError):  # It may be another source's; the group's `weight_share` shows its lack.
            found.append((find_region(member, known), weight))
    return found


def _rows_by_region(panel: Panel, market: str) -> dict[Region, list[int]]:
    """A city with no series of its own is stood in for by its districts."""
    own, districts = {}, defaultdict(list)
    for row in np.flatnonzero(panel.market == market).tolist():
        city, district = str(panel.city[row]), str(panel.district[row])
        own[city, district] = [row]
        districts[city, ""].append(row)
    return districts | own


def _weights(series: int, rows: Mapping[Region, list[int]], members: list[tuple[Region, float]]) -> Floats:
    weights = np.zeros(series)
    for region, weight in members:
        if region in rows:
            weights[rows[region]] += weight / len(rows[region])
    return weights
