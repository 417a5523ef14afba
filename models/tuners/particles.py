"""Particle swarm, with an inertia that falls as the rounds pass (Shi and Eberhart 1998)."""

import numpy as np

from models.tuners.arena import Arena, keep_better

FIRST_INERTIA, LAST_INERTIA = 0.9, 0.4
ATTRACTION = 1.5
TOP_SPEED = 0.2  # of the box's side, in one round


def particle_swarm(arena: Arena) -> None:
    positions, _ = own_best = arena.scatter()
    speeds = np.zeros_like(positions)
    limit = TOP_SPEED * (arena.high - arena.low)
    for spent in arena.progress():
        inertia = FIRST_INERTIA + (LAST_INERTIA - FIRST_INERTIA) * spent
        own, social = ATTRACTION * arena.random.random((2, *arena.shape))
        pull = own * (own_best[0] - positions) + social * (arena.leader - positions)
        speeds = (inertia * speeds + pull).clip(-limit, limit)
        positions, losses = arena.visit(positions + speeds)
        own_best = keep_better(own_best, (positions, losses))
