"""A real-coded genetic algorithm: tournaments, blend crossover, mutation and survival of the fittest."""

import numpy as np

from models.tuners.search import Search, ranked

BLEND = 0.5  # how far beyond its parents a child may lie, as a share of their distance
MUTATION_RATE = 0.2
MUTATION_SIZE = 0.1  # of the box's side, in the first round


def genetic_algorithm(search: Search) -> None:
    members, losses = ranked(*search.first_population())
    size = search.population
    for spent in search.progress():
        # Members are ranked, so the lower number wins a tournament.
        mothers, fathers = search.random.integers(size, size=(2, 2, size)).min(axis=0)
        share = search.random.uniform(-BLEND, 1 + BLEND, search.shape)
        mutated = search.random.random(search.shape) < MUTATION_RATE
        spread = MUTATION_SIZE * (1 - spent) * (search.high - search.low)
        mutation = mutated * spread * search.random.standard_normal(search.shape)
        children, scores = search.evaluate(
            share * members[:, mothers] + (1 - share) * members[:, fathers] + mutation
        )
        members, losses = ranked(np.hstack([members, children]), np.hstack([losses, scores]))
        members, losses = members[:, :size], losses[:, :size]
        search.record(losses)
