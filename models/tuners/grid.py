"""Grid search: the finest even grid that a swarm's evaluations would pay for."""

import numpy as np

from models.tuners.search import Search


def grid_search(search: Search) -> None:
    free = search.high > search.low
    budget = search.population * (search.rounds + 1)
    steps = max(int(budget ** (1 / max(free.sum(), 1)) + 1e-9), 2)
    axes = map(np.linspace, search.low, search.high, np.where(free, steps, 1))
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(free))
    points = search.random.permutation(points)  # so that the early rounds sample the whole box
    for start in range(0, len(points), search.population):
        _, losses = search.evaluate(points[start : start + search.population])
        search.record(losses)
        if search.finished:
            return
