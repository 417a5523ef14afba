"""The one interface to every tuner."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from models.panel import Floats
from models.tuners.genetic import genetic_algorithm
from models.tuners.grid import grid_search
from models.tuners.particles import particle_swarm
from models.tuners.search import Best, Loss, Search
from models.tuners.sparrows import sparrow_search
from models.tuners.whales import whale_optimisation

TunerName = Literal["ssa", "pso", "ga", "woa", "grid"]

TUNERS: dict[TunerName, Callable[[Search], None]] = {
    "ssa": sparrow_search,
    "pso": particle_swarm,
    "ga": genetic_algorithm,
    "woa": whale_optimisation,
    "grid": grid_search,
}


def minimise(
    loss: Loss,
    low: Floats,
    high: Floats,
    *,
    tuner: TunerName,
    problems: int = 1,
    population: int,
    rounds: int,
    seed: int,
    goal: float | None = None,
) -> Search:
    """Search the box from `low` to `high` for each problem's lowest loss, and return the finished search.

    `loss` takes positions [problems, candidates, dims] and gives losses [problems, candidates], for at most
    `population` candidates a call. NaN counts as infinite. A problem keeps the first position that reaches
    `goal`, and the search ends when all have one.
    """
    low, high = np.asarray(low, dtype=np.float64), np.asarray(high, dtype=np.float64)
    if population < 2 or (low > high).any():
        raise ValueError("A search needs at least 2 candidates, and no lower bound above its upper bound.")
    centre = Best(np.tile((low + high) / 2, (problems, 1)), np.full(problems, np.inf))
    enough = -np.inf if goal is None else goal
    search = Search(loss, low, high, population, rounds, enough, np.random.default_rng(seed), centre)
    TUNERS[tuner](search)
    return search
