"""Sparrow search (Xue and Shen 2020), by the rules of the authors' widely used MATLAB version."""

import numpy as np

from models.panel import Floats
from models.tuners.search import Search, keep_better, pick, ranked

PRODUCERS, SCOUTS = 0.2, 0.1  # shares of the flock
SAFETY = 0.8
LARGEST_EXPONENT = 50.0  # far outside any box, and short of overflow


def forage(birds: Floats, rank: Floats, alpha: Floats, rounds: int) -> Floats:
    return birds * np.exp(-rank / (alpha * rounds))


def follow_from_afar(birds: Floats, worst: Floats, rank: Floats, q: Floats) -> Floats:
    return q * np.exp(np.minimum((worst - birds) / rank**2, LARGEST_EXPONENT))


def follow_closely(birds: Floats, producer: Floats, signs: Floats) -> Floats:
    step: Floats = (np.abs(birds - producer) * signs).mean(axis=-1, keepdims=True)
    return producer + step


def flee_to_best(birds: Floats, best: Floats, beta: Floats) -> Floats:
    return best + beta * np.abs(birds - best)


def flee_from_worst(birds: Floats, worst: Floats, k: Floats, lead: Floats) -> Floats:
    """The best bird's move. `lead` is its loss less the worst bird's."""
    return birds + k * np.abs(birds - worst) / (lead + 1e-50)


def sparrow_search(search: Search) -> None:
    birds, losses = search.first_population()
    producers = max(round(PRODUCERS * search.population), 1)
    for _ in search.progress():
        birds, losses = ranked(birds, losses)
        _move(search, birds[:, :producers], losses[:, :producers], _produce(search, birds[:, :producers]))
        following = _follow(search, birds, producers)
        _move(search, birds[:, producers:], losses[:, producers:], following)
        _scout(search, birds, losses)
        search.record(losses)


def _move(search: Search, birds: Floats, losses: Floats, moves: Floats) -> None:
    """In place. A bird keeps a move only if it beats that bird's own best."""
    birds[:], losses[:] = keep_better((birds, losses), search.evaluate(moves, losses))


def _produce(search: Search, producers: Floats) -> Floats:
    count = producers.shape[1]
    if search.random.random() >= SAFETY:
        return producers + search.random.standard_normal((count, 1))
    rank = np.arange(1.0, count + 1)[:, None]
    return forage(producers, rank, 1 - search.random.random((count, 1)), search.rounds)


def _follow(search: Search, birds: Floats, producers: int) -> Floats:
    rank = np.arange(1.0, search.population + 1)[:, None]
    far = follow_from_afar(birds, birds[:, -1:], rank, search.random.standard_normal(rank.shape))
    near = follow_closely(birds, search.leader, search.random.choice([-1.0, 1.0], search.shape))
    return np.where(rank > search.population / 2, far, near)[:, producers:]


def _scout(search: Search, birds: Floats, losses: Floats) -> None:
    count = max(round(SCOUTS * search.population), 1)
    scouts = search.random.choice(search.population, count, replace=False)
    at, loss = birds[:, scouts], losses[:, scouts]
    worst = pick(birds, losses.argmax(axis=1)[:, None])
    lead = np.nan_to_num(loss) - np.nan_to_num(losses.max(axis=1, keepdims=True))
    moves = np.where(
        (loss > losses.min(axis=1, keepdims=True))[..., None],
        flee_to_best(at, search.leader, search.random.standard_normal(at.shape[1:])),
        flee_from_worst(at, worst, search.random.uniform(-1, 1, (count, 1)), lead[..., None]),
    )
    birds[:, scouts], losses[:, scouts] = keep_better((at, loss), search.evaluate(moves, loss))
