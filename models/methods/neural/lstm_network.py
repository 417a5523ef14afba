"""One LSTM layer and a linear output, trained by full-batch Adam. Importing this starts JAX.

JAX compiles once for each shape, so samples are padded to a fixed count and units to a power of two.
"""

import os
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from models.panel import Floats

# Read when JAX first computes. On arrays this small, more threads only cost time.
os.environ.setdefault("PJRT_NPROC", "1")

Weights = dict[str, Any]

NARROWEST = 16
LANES = 32  # a multiple of this many samples fills the vector registers
ADAM = optax.scale_by_adam()


def first_weights(units: int, seed: int) -> Weights:
    """The padding units are all zero. They get no gradient, so they stay silent."""
    width = max(NARROWEST, 1 << (units - 1).bit_length())
    used = np.arange(width) < units
    gates = np.tile(used, 4)[:, None]
    # Two biases for each gate, as in PyTorch: Adam then moves their sum twice as fast.
    biases = np.stack([gates, gates])
    masks = {"input": gates, "recurrent": gates & used, "bias": biases, "output": used, "offset": used[:1]}
    random = np.random.default_rng(seed)
    return {
        name: (mask * random.uniform(-1, 1, mask.shape) / np.sqrt(units)).astype(np.float32)
        for name, mask in masks.items()
    }


def _gate(value: jax.Array) -> jax.Array:
    """The logistic function, by way of tanh, which is the cheaper of the two on a CPU."""
    return 0.5 + 0.5 * jnp.tanh(0.5 * value)


@partial(jax.jit, static_argnames="activation")
def predict(weights: Weights, windows: jax.Array, activation: str) -> jax.Array:
    """The value that follows each of the windows [step, sample]."""
    squash = jax.nn.relu if activation == "relu" else jnp.tanh
    bias = weights["bias"].sum(axis=0)

    def step(state: tuple[jax.Array, jax.Array], value: jax.Array) -> tuple[Any, None]:
        hidden, cell = state
        gates = weights["recurrent"] @ hidden + weights["input"] * value + bias
        admit, keep, candidate, reveal = jnp.split(gates, 4)
        cell = _gate(keep) * cell + _gate(admit) * squash(candidate)
        return (_gate(reveal) * squash(cell), cell), None

    rest = jnp.zeros((len(weights["output"]), windows.shape[1]), jnp.float32)
    (hidden, _), _ = jax.lax.scan(step, (rest, rest), windows)
    return jnp.asarray(weights["output"] @ hidden + weights["offset"])


def train(
    weights: Weights, samples: Floats, held_out: int, epochs: int, rate: float, activation: str, capacity: int
) -> tuple[Weights, Floats]:
    """Train on all but the last `held_out` of the samples [window and then target, sample].

    Returns the weights, and the mean squared error on the held-out samples after each epoch.
    """
    count, capacity = samples.shape[1], capacity + -capacity % LANES
    padded = np.zeros((len(samples), capacity), np.float32)
    padded[:, :count] = samples
    shares = np.zeros((2, capacity), np.float32)
    shares[0, : count - held_out] = 1 / (count - held_out)
    shares[1, count - held_out : count] = 1 / max(held_out, 1)
    record = np.zeros(1024 * (epochs // 1024 + 1), np.float32)
    weights, record = _train(weights, padded, shares, record, epochs, np.float32(rate), activation)
    return weights, np.asarray(record, dtype=np.float64)[1 : epochs + 1]


@partial(jax.jit, static_argnames="activation")
def _train(
    weights: Weights,
    samples: jax.Array,
    shares: jax.Array,
    record: jax.Array,
    epochs: int,
    rate: float,
    activation: str,
) -> Any:
    def errors(weights: Weights) -> tuple[jax.Array, jax.Array]:
        trained, held_out = shares @ (predict(weights, samples[:-1], activation) - samples[-1]) ** 2
        return trained, held_out

    def epoch(done: jax.Array, state: Any) -> Any:
        weights, moments, record = state
        gradients, held_out = jax.grad(errors, has_aux=True)(weights)
        steps, moments = ADAM.update(gradients, moments)
        # The last pass only measures.
        pace = jnp.where(done < epochs, rate, 0)
        return jax.tree.map(lambda w, s: w - pace * s, weights, steps), moments, record.at[done].set(held_out)

    weights, _, record = jax.lax.fori_loop(0, epochs + 1, epoch, (weights, ADAM.init(weights), record))
    return weights, record
