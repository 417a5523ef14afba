"""Grid search: the finest even grid that a swarm's evaluations would pay for."""

import numpy as np

from models.tuners.arena import Arena


def grid_search(arena: Arena) -> None:
    free = arena.high > arena.low
    budget = arena.population * (arena.rounds + 1)
    steps = max(int(budget ** (1 / max(free.sum(), 1)) + 1e-9), 2)
    axes = map(np.linspace, arena.low, arena.high, np.where(free, steps, 1))
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(free))
    for start in range(0, len(points), arena.population):
        arena.visit(points[start : start + arena.population])
        if arena.finished:
            return
