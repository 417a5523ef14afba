"""The search of `pso-lstm` on ten real series, against training each particle in turn with PyTorch.

Both get one thread, the same samples, swarm, bounds and budget. Ours pays for compiling. Needs `torch`.
"""

from time import process_time

import numpy as np
import torch

import models.lstm_network  # noqa: F401  (neither side is timed on its imports)
from benchmarks.windows import real_windows
from models.lstm import PsoLstm, Recipe, recipe_at, validation_size
from models.panel import Floats
from models.tuners.registry import minimise

SERIES, TARGET = 10, 3


def torch_error(samples: Floats, recipe: Recipe) -> float:
    torch.manual_seed(0)
    layer, output = torch.nn.LSTM(1, recipe.units), torch.nn.Linear(recipe.units, 1)
    adam = torch.optim.Adam([*layer.parameters(), *output.parameters()], lr=recipe.rate)
    data, held_out = torch.tensor(samples, dtype=torch.float32)[..., None], validation_size(samples)
    training, validation = data[:, :-held_out].contiguous(), data[:, -held_out:].contiguous()

    def error(part: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.mse_loss(output(layer(part[:-1])[0][-1]), part[-1])

    for _ in range(recipe.epochs):
        adam.zero_grad()
        error(training).backward()
        adam.step()
    with torch.no_grad():
        return error(validation).item()


def torch_search(samples: Floats, model: PsoLstm) -> float:
    best = minimise(
        lambda particles: np.array([[torch_error(samples, recipe_at(one)) for one in particles[0]]]),
        *model.box(),
        tuner="pso",
        population=model.population,
        rounds=model.rounds,
        seed=model.seed,
    )
    return float(best.loss[0])


def main() -> None:
    torch.set_num_threads(1)
    model = PsoLstm()
    series = [model.samples(np.log(prices)) for prices in real_windows(SERIES, model.window).prices]
    torch_error(series[0], Recipe(1, 4, 0.01))  # PyTorch imports its optimisers' machinery on first use
    started = process_time()
    our_errors = np.array([model.tune(samples)[1] for samples in series])
    ours = process_time() - started
    their_errors = np.array([torch_search(samples, model) for samples in series])
    theirs = process_time() - started - ours
    print(f"{SERIES} series, {model.population} particles, {model.rounds} rounds; CPU time")
    for name, seconds, errors in [("pso-lstm", ours, our_errors), ("torch.nn.LSTM", theirs, their_errors)]:
        print(f"{name:16}{seconds:7.1f} s   mean validation MSE {errors.mean():.4f}")
    print(f"ours is lower on {(our_errors < their_errors).sum()} of {SERIES} series")
    print(f"ratio {theirs / ours:.1f}x (target {TARGET}x)")


if __name__ == "__main__":
    main()
