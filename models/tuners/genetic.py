"""A real-coded genetic algorithm: tournaments, blend crossover, mutation and survival of the fittest."""

import numpy as np

from models.tuners.arena import Arena, ranked

BLEND = 0.5  # how far beyond its parents a child may lie, as a share of their distance
MUTATION_RATE = 0.2
MUTATION_SIZE = 0.1  # of the box's side, in the first round


def genetic_algorithm(arena: Arena) -> None:
    members, losses = ranked(*arena.scatter())
    size = arena.population
    for spent in arena.progress():
        # Members are ranked, so the lower number wins a tournament.
        mothers, fathers = arena.random.integers(size, size=(2, 2, size)).min(axis=0)
        share = arena.random.uniform(-BLEND, 1 + BLEND, arena.shape)
        mutated = arena.random.random(arena.shape) < MUTATION_RATE
        spread = MUTATION_SIZE * (1 - spent) * (arena.high - arena.low)
        mutation = mutated * spread * arena.random.standard_normal(arena.shape)
        children, scores = arena.visit(
            share * members[:, mothers] + (1 - share) * members[:, fathers] + mutation
        )
        members, losses = ranked(np.hstack([members, children]), np.hstack([losses, scores]))
        members, losses = members[:, :size], losses[:, :size]
