"""Whale optimisation (Mirjalili and Lewis 2016)."""

import numpy as np

from models.tuners.arena import Arena


def whale_optimisation(arena: Arena) -> None:
    whales, _ = arena.scatter()
    for spent in arena.progress():
        reach, weight, turn, choice = arena.random.random((4, arena.population, 1))
        step, turn = 2 * (1 - spent) * (2 * reach - 1), 2 * turn - 1
        strangers = whales[:, arena.random.integers(arena.population, size=arena.population)]
        prey = np.where(np.abs(step) < 1, arena.leader, strangers)
        encircling = prey - step * np.abs(2 * weight * prey - whales)
        spiral = arena.leader + np.abs(arena.leader - whales) * np.exp(turn) * np.cos(2 * np.pi * turn)
        whales, _ = arena.visit(np.where(choice < 0.5, encircling, spiral))
