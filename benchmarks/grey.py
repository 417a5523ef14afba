"""`mkfgm` with its order search, against the same swarm looped over series and particles."""

from time import process_time

import numpy as np

from benchmarks.windows import real_windows
from models.methods.grey.models import HIGHEST_ORDER, LOWEST_ORDER, Mkfgm
from models.panel import Floats
from models.tuners.registry import minimise

SERIES, TARGET = 1000, 50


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


def plain_order(prices: Floats, model: Mkfgm) -> float:
    best = minimise(
        lambda particles: np.array([[plain_error(prices, order) for (order,) in particles[0]]]),
        np.array([LOWEST_ORDER]),
        np.array([HIGHEST_ORDER]),
        tuner="pso",
        population=model.population,
        rounds=model.rounds,
        seed=model.seed,
    )
    return float(best.position[0, 0])


def main() -> None:
    model = Mkfgm()
    panel = real_windows(SERIES, model.window)
    started = process_time()
    found = model.search(panel)
    model.forecast(panel, found, 12)
    ours = process_time() - started
    looped = [plain_order(prices, model) for prices in panel.prices]
    plain = process_time() - started - ours
    print(f"{SERIES} series, {model.population} particles, {model.rounds} rounds; CPU time")
    for name, seconds, orders in [
        ("mkfgm, search and forecast", ours, found[:, 0]),
        ("loop, search alone", plain, looped),
    ]:
        error = np.mean(list(map(plain_error, panel.prices, orders)))
        print(f"{name:28}{seconds:8.3f} s   mean fit MAPE {error:.6f}%")
    print(f"ratio {plain / ours:.0f}x (target {TARGET}x)")


if __name__ == "__main__":
    main()
