"""What vectorising the order search gains. Both sides are this project's code, so this is no peer.

One side is `fgm`'s search on all series at once. The other is the same swarm in a plain Python loop over
series and particles, with the textbook's steps.
"""

from time import process_time

import numpy as np

from benchmarks.windows import real_windows
from models.methods.grey.models import LOWEST_ORDER, Fgm
from models.panel import Floats
from models.tuners.registry import minimise

SERIES = 1000


def plain_accumulate(values: Floats, order: float) -> Floats:
    lags = np.arange(1, len(values))
    weights = np.concatenate([[1], np.cumprod((lags - 1 + order) / lags)])
    return np.convolve(values, weights)[: len(values)]


def plain_error(prices: Floats, order: float) -> float:
    """The fit's MAPE by the textbook's steps."""
    y = plain_accumulate(prices, order)
    design = np.column_stack([-(y[1:] + y[:-1]) / 2, np.ones(len(y) - 1)])
    a, b = np.linalg.lstsq(design, np.diff(y))[0]
    t = np.arange(len(y))
    response = prices[0] * np.exp(-a * t) + b * (-np.expm1(-a * t) / a if a else t)
    return float(100 * np.abs(plain_accumulate(response, -order) / prices - 1).mean())


def plain_order(prices: Floats, model: Fgm) -> float:
    search = minimise(
        lambda particles, _: np.array(
            [[plain_error(prices, order) for order in model.order_at(particles[0])]]
        ),
        np.array([LOWEST_ORDER]),
        np.array([model.order_max]),
        tuner="pso",
        population=model.population,
        rounds=model.rounds,
        seed=model.seed,
    )
    return float(model.order_at(search.best.position)[0])


def main() -> None:
    model = Fgm()
    panel = real_windows(SERIES, model.window)
    started = process_time()
    found = model.parameters(panel, model.search(panel))
    ours = process_time() - started
    looped = [plain_order(prices, model) for prices in panel.prices]
    plain = process_time() - started - ours
    print(f"{SERIES} series, {model.population} particles, {model.rounds} rounds; CPU time")
    for name, seconds, orders in [
        ("all series at once", ours, found[:, 0]),
        ("our own plain loop", plain, looped),
    ]:
        error = np.mean(list(map(plain_error, panel.prices, orders)))
        print(f"{name:28}{seconds:8.3f} s   mean fit MAPE {error:.6f}%")
    print(f"vectorised, the search is {plain / ours:.0f}x as fast as our own loop")


if __name__ == "__main__":
    main()
