"""What every tuner works in: the box, the budget, the random numbers and the best positions so far.

Positions are [problems, candidates, dims]. Random numbers are drawn for the candidates and shared by all
problems, which is why a problem's result does not depend on the others.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from models.arrays import mean
from models.panel import Floats, Ints

# From positions, and the loss that each has to beat. One that cannot beat it may be given any higher loss.
Loss = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class Best:
    """Each problem's best position [problems, dims], and its loss: infinite if none was finite."""

    position: Floats
    loss: Floats


@dataclass(frozen=True)
class Convergence:
    """The best loss so far and the population's mean, [round, problem]. Round 0 is the first population."""

    best: Floats
    mean: Floats


@dataclass
class Search:
    loss: Loss
    low: Floats
    high: Floats
    population: int
    rounds: int
    goal: float
    random: np.random.Generator
    best: Best
    # For the first population and after each round: the best loss so far, and the population's losses.
    history: list[tuple[Floats, Floats]] = field(default_factory=list)

    @property
    def shape(self) -> tuple[int, int]:
        return self.population, len(self.low)

    @property
    def leader(self) -> Floats:
        """The best positions, shaped to combine with a population."""
        return self.best.position[:, None]

    @property
    def finished(self) -> bool:
        return bool((self.best.loss <= self.goal).all())

    @property
    def convergence(self) -> Convergence:
        best, populations = zip(*self.history, strict=True)
        return Convergence(np.array(best), np.array([mean(losses) for losses in populations]))

    def record(self, losses: Floats) -> None:
        self.history.append((self.best.loss, losses.copy()))

    def progress(self) -> Iterator[float]:
        """The share of the rounds that is spent, before each round."""
        for spent in range(self.rounds):
            if self.finished:
                return
            yield spent / self.rounds

    def first_population(self) -> tuple[Floats, Floats]:
        """A first population, as a Latin hypercube so that no stretch of an axis goes unvisited."""
        cells = self.random.random(self.shape).argsort(axis=0)
        shares = (cells + self.random.random(self.shape)) / self.population
        positions, losses = self.evaluate(self.low + shares * (self.high - self.low))
        self.record(losses)
        return positions, losses

    def evaluate(self, positions: Floats, to_beat: Floats | float = np.inf) -> tuple[Floats, Floats]:
        """Clip positions to the box and return them with their losses."""
        positions = np.broadcast_to(positions, (len(self.best.loss), *positions.shape[-2:]))
        positions = positions.clip(self.low, self.high)
        losses = np.asarray(self.loss(positions, np.broadcast_to(to_beat, positions.shape[:2])), np.float64)
        losses = np.where(np.isnan(losses), np.inf, losses)
        problems, winners = np.arange(len(losses)), losses.argmin(axis=1)
        lowest = losses[problems, winners]
        improved = (lowest < self.best.loss) & (self.best.loss > self.goal)
        self.best = Best(
            np.where(improved[:, None], positions[problems, winners], self.best.position),
            np.where(improved, lowest, self.best.loss),
        )
        return positions, losses


def pick(positions: Floats, members: Ints) -> Floats:
    """The given candidates [problems, n] of each problem."""
    return np.take_along_axis(positions, members[..., None], axis=1)


def ranked(positions: Floats, losses: Floats) -> tuple[Floats, Floats]:
    order = losses.argsort(axis=1, kind="stable")
    return pick(positions, order), np.take_along_axis(losses, order, axis=1)


def keep_better(old: tuple[Floats, Floats], new: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    """Of each candidate's two positions and losses, the better."""
    improved = new[1] < old[1]
    return np.where(improved[..., None], new[0], old[0]), np.where(improved, new[1], old[1])
