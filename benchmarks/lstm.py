"""The search of `pso-lstm` on ten real series, against training each particle in turn with PyTorch.

Both get one thread, the same samples, starting weights, swarm, bounds and budget. Ours pays for
compiling. Needs `torch`.
"""

from time import process_time

import numpy as np
import torch

from benchmarks.windows import real_windows
from models.methods.neural.lstm import (
    FEWEST_EPOCHS,
    Hyperparameters,
    PsoLstm,
    hyperparameters_at,
    validation_size,
)
from models.methods.neural.lstm_network import first_weights
from models.panel import Floats
from models.tuners.registry import minimise

SERIES, TARGET = 10, 3
# A particle counts as its best epoch on both sides. A plain loop would validate once, so that is not timed.
UNCHARGED: list[float] = []


def torch_network(units: int) -> tuple[torch.nn.LSTM, torch.nn.Linear]:
    """Started from our weights, since the luck of the draw moves the loss by several percent."""
    ours = {name: torch.from_numpy(values) for name, values in first_weights(units, 0).items()}
    gates = torch.arange(len(ours["input"])).reshape(4, -1)[:, :units].flatten()
    layer, output = torch.nn.LSTM(1, units), torch.nn.Linear(units, 1)
    layer.load_state_dict(
        {
            "weight_ih_l0": ours["input"][gates],
            "weight_hh_l0": ours["recurrent"][gates, :units],
            "bias_ih_l0": ours["bias"][0, gates, 0],
            "bias_hh_l0": ours["bias"][1, gates, 0],
        }
    )
    output.load_state_dict({"weight": ours["output"][None, :units], "bias": ours["offset"]})
    return layer, output


def torch_error(samples: Floats, recipe: Hyperparameters) -> float:
    layer, output = torch_network(recipe.units)
    adam = torch.optim.Adam([*layer.parameters(), *output.parameters()], lr=recipe.rate)
    data, held_out = torch.tensor(samples, dtype=torch.float32)[..., None], validation_size(samples)
    training, validation = data[:, :-held_out].contiguous(), data[:, -held_out:].contiguous()

    def error(part: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.mse_loss(output(layer(part[:-1])[0][-1]), part[-1])

    errors = []
    for _ in range(recipe.epochs):
        adam.zero_grad()
        error(training).backward()
        adam.step()
        started = process_time()
        with torch.no_grad():
            errors.append(error(validation).item())
        UNCHARGED.append(process_time() - started)
    return min(errors[FEWEST_EPOCHS - 1 :])


def torch_search(samples: Floats, model: PsoLstm) -> float:
    search = minimise(
        lambda particles, _: np.array(
            [[torch_error(samples, hyperparameters_at(one)) for one in particles[0]]]
        ),
        *model.box(),
        tuner="pso",
        population=model.population,
        rounds=model.rounds,
        seed=model.seed,
    )
    return float(search.best.loss[0])


def main() -> None:
    torch.set_num_threads(1)
    model = PsoLstm()
    series = [model.samples(np.log(prices)) for prices in real_windows(SERIES, model.window).prices]
    torch_error(series[0], Hyperparameters(FEWEST_EPOCHS, 4, 0.01))  # PyTorch imports more on first use
    started = process_time()
    our_errors = np.array([model.tune(samples)[1].best.loss[0] for samples in series])
    ours = process_time() - started
    their_errors = np.array([torch_search(samples, model) for samples in series])
    theirs = process_time() - started - ours - sum(UNCHARGED)
    print(f"{SERIES} series, {model.population} particles, {model.rounds} rounds; CPU time")
    for name, seconds, errors in [("pso-lstm", ours, our_errors), ("torch.nn.LSTM", theirs, their_errors)]:
        print(f"{name:16}{seconds:7.1f} s   mean validation MSE {errors.mean():.4f}")
    print("our loss over theirs, by series:", (our_errors / their_errors).round(4))
    print(f"ratio {theirs / ours:.1f}x (target {TARGET}x)")


if __name__ == "__main__":
    main()
