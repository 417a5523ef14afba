"""Whale optimisation (Mirjalili and Lewis 2016)."""

import numpy as np

from models.tuners.search import Search


def whale_optimisation(search: Search) -> None:
    whales, _ = search.first_population()
    for spent in search.progress():
        reach, weight, turn, choice = search.random.random((4, search.population, 1))
        step, turn = 2 * (1 - spent) * (2 * reach - 1), 2 * turn - 1
        strangers = whales[:, search.random.integers(search.population, size=search.population)]
        prey = np.where(np.abs(step) < 1, search.leader, strangers)
        encircling = prey - step * np.abs(2 * weight * prey - whales)
        spiral = search.leader + np.abs(search.leader - whales) * np.exp(turn) * np.cos(2 * np.pi * turn)
        whales, losses = search.evaluate(np.where(choice < 0.5, encircling, spiral))
        search.record(losses)
