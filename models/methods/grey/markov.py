"""A Markov chain on a fit's errors. Series are the first axis, and states count from 0."""

from dataclasses import dataclass

import numpy as np

from models.panel import Floats, Ints


@dataclass(frozen=True)
class Chain:
    edges: Floats  # [series, state + 1]
    states: Ints  # [series, month]
    powers: Floats  # [series, lag, from, to]
    weights: Floats  # [series, lag]
    scores: Floats  # [series, horizon, state]
    predicted: Ints  # [series, horizon]

    @property
    def midpoints(self) -> Floats:
        return (self.edges[:, :-1] + self.edges[:, 1:]) / 2

    @property
    def expected_errors(self) -> Floats:
        return np.take_along_axis(self.midpoints, self.predicted, axis=1)


def equal_edges(errors: Floats, count: int) -> Floats:
    low, high = errors.min(axis=1, keepdims=True), errors.max(axis=1, keepdims=True)
    edges: Floats = low + (high - low) * np.linspace(0, 1, count + 1)
    return edges


def rounded_edges(errors: Floats, count: int) -> Floats:
    """Equal bands between the extremes rounded outwards, as Yang, Yu and Li draw them."""
    ends = np.column_stack([-_rounded_up(-errors.min(axis=1)), _rounded_up(errors.max(axis=1))])
    return equal_edges(ends, count)


def fixed_width_edges(sizes: Floats, count: int) -> Floats:
    """Bands of a round width from zero, as Zheng and Zheng draw them."""
    return np.outer(_rounded_up(sizes.max(axis=1) / count), np.arange(count + 1))


def _rounded_up(values: Floats) -> Floats:
    """To two significant digits."""
    unit = 10 ** (np.floor(np.log10(np.abs(values) + 1e-12)) - 1)
    rounded: Floats = np.ceil(values / unit) * unit
    return rounded


def deviation_edges(errors: Floats, count: int) -> Floats:
    """Cuts every half standard deviation from the mean: for five states at -1, -0.5, 0.5 and 1."""
    above = np.arange(1, (count - 1) // 2 + 1) / 2
    cuts = np.concatenate([-above[::-1], [] if count % 2 else [0], above])
    low, high = errors.min(axis=1, keepdims=True), errors.max(axis=1, keepdims=True)
    inner = errors.mean(axis=1, keepdims=True) + errors.std(axis=1, ddof=1, keepdims=True) * cuts
    return np.hstack([low, inner.clip(low, high), high])


def classify(errors: Floats, edges: Floats) -> Ints:
    """Bands are closed on the right, and the outer ones take whatever lies beyond them."""
    states = np.zeros(errors.shape, dtype=np.int64)
    for edge in edges.T[1:-1]:
        states += errors > edge[:, None]
    return states


def transition_counts(states: Ints, count: int) -> Ints:
    cells = (np.arange(len(states))[:, None] * count + states[:, :-1]) * count + states[:, 1:]
    return np.bincount(cells.ravel(), minlength=len(states) * count**2).reshape(-1, count, count)


def transition_matrix(states: Ints, count: int) -> Floats:
    """A state that was never left leads to each state as often as any state did."""
    counts = transition_counts(states, count)
    counts = np.where(counts.any(axis=2, keepdims=True), counts, counts.sum(axis=1, keepdims=True))
    matrix: Floats = counts / counts.sum(axis=2, keepdims=True)
    return matrix


def autocorrelations(values: Floats, lags: int) -> Floats:
    centred = values - values.mean(axis=1, keepdims=True)
    products = [(centred[:, lag:] * centred[:, :-lag]).sum(axis=1) for lag in range(1, lags + 1)]
    spread = (centred**2).sum(axis=1, keepdims=True)
    result: Floats = np.stack(products, axis=1) / np.where(spread > 0, spread, np.inf)
    return result


def autocorrelation_weights(values: Floats, lags: int) -> Floats:
    """Each lag's share of the absolute autocorrelation: equal shares where there is none."""
    sizes = np.abs(autocorrelations(values, lags)) + np.finfo(float).tiny
    shares: Floats = sizes / sizes.sum(axis=1, keepdims=True)
    return shares


def run_chain(errors: Floats, edges: Floats, weights: Floats, horizon: int) -> Chain:
    """Predict states in turn. The state k months back scores each state by its weighted row of P^k."""
    (series, lags), count = weights.shape, edges.shape[1] - 1
    states = classify(errors, edges)
    matrices = [transition_matrix(states, count)]
    while len(matrices) < lags:
        matrices.append(matrices[-1] @ matrices[0])
    powers = np.stack(matrices, axis=1)
    rows = (powers * weights[..., None, None]).reshape(-1, count)
    first_row = np.arange(series * lags).reshape(series, lags).T * count
    # Far below any real difference in score, so that a tie goes to the state nearest the latest.
    tie_break = 1e-9 * np.abs(np.arange(count) - np.arange(count)[:, None] + 0.25)
    path, scores = list(states.T[-lags:]), []
    for _ in range(horizon):
        scores.append(rows.take(first_row + np.stack(path[: -lags - 1 : -1]), axis=0).sum(axis=0))
        path.append((scores[-1] - tie_break.take(path[-1], axis=0)).argmax(axis=1))
    return Chain(edges, states, powers, weights, np.stack(scores, axis=1), np.stack(path[lags:], axis=1))
