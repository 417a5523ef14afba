"""Particle swarm, with an inertia that falls as the rounds pass (Shi and Eberhart 1998)."""

import numpy as np

from models.tuners.search import Search, keep_better

FIRST_INERTIA, LAST_INERTIA = 0.9, 0.4
ATTRACTION = 1.5
TOP_SPEED = 0.2  # of the box's side, in one round


def particle_swarm(search: Search) -> None:
    positions, _ = own_best = search.first_population()
    speeds = np.zeros_like(positions)
    limit = TOP_SPEED * (search.high - search.low)
    for spent in search.progress():
        inertia = FIRST_INERTIA + (LAST_INERTIA - FIRST_INERTIA) * spent
        own, social = ATTRACTION * search.random.random((2, *search.shape))
        acceleration = own * (own_best[0] - positions) + social * (search.leader - positions)
        speeds = (inertia * speeds + acceleration).clip(-limit, limit)
        positions, losses = search.evaluate(positions + speeds)
        own_best = keep_better(own_best, (positions, losses))
        search.record(losses)
