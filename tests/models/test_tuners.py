import numpy as np
import pytest
from numpy import array
from numpy.testing import assert_allclose, assert_array_equal

from models.tuners import sparrows
from models.tuners.registry import TUNERS, minimise

SWARMS = [name for name in TUNERS if name != "grid"]
BIRD, BEST, WORST = array([2.0, 4.0]), array([1.0, 1.0]), array([5.0, -3.0])
LOW, HIGH = np.full(2, -10.0), np.full(2, 10.0)


def bowls(optima):
    return lambda positions, _=None: ((positions - array(optima)[:, None]) ** 2).sum(axis=-1)


def sphere(offsets):
    return (offsets**2).sum(axis=-1)


def ripples(offsets):
    return (offsets**2 / 20 + 10 * (1 - np.cos(offsets / 2))).sum(axis=-1)


@pytest.mark.parametrize(
    ("moved", "expected"),
    [
        (sparrows.forage(BIRD, rank=1, alpha=0.5, rounds=100), (1.960397, 3.920795)),
        (sparrows.follow_from_afar(BIRD, WORST, rank=8, q=0.5), (0.5240, 0.4482)),
        (sparrows.follow_closely(BIRD, BEST, signs=array([1, -1])), (0, 0)),
        (sparrows.flee_to_best(BIRD, BEST, beta=array([0.5, -1])), (1.5, -2)),
        (sparrows.flee_from_worst(BEST, WORST, k=0.5, lead=2 - 34), (0.9375, 0.9375)),
    ],
)
def test_single_sparrow_steps(moved, expected):
    assert_allclose(moved, expected, atol=5e-5)


@pytest.mark.parametrize("tuner", SWARMS)
@pytest.mark.parametrize("surface", [sphere, ripples])
@pytest.mark.parametrize("optimum", [(30, -65), (30, -40, 55, -20, 10, -65, 45, -5, 70, -35)])
def test_swarms_beat_random_search_away_from_the_origin(tuner, surface, optimum):
    edge = np.full(len(optimum), 100.0)
    swarm, blind, spent = [], [], []

    def loss(positions, _):
        spent.append(positions.shape[1])
        return surface(positions - optimum)

    for seed in range(7):
        spent.clear()
        swarm.append(
            minimise(loss, -edge, edge, tuner=tuner, population=30, rounds=100, seed=seed).best.loss[0]
        )
        guesses = np.random.default_rng(seed).uniform(-edge, edge, (sum(spent), len(edge)))
        blind.append(surface(guesses - optimum).min())
    assert np.median(swarm) < np.median(blind)


@pytest.mark.parametrize("tuner", TUNERS)
@pytest.mark.parametrize("goal", [None, 0.5])
def test_a_problem_gets_the_same_result_alone_and_in_a_batch(tuner, goal):
    optima = [(3, -7), (-5, 2), (8, 8)]
    budget = {"tuner": tuner, "population": 12, "rounds": 30, "seed": 1, "goal": goal}
    together = minimise(bowls(optima), LOW, HIGH, problems=3, **budget).best
    alone = [minimise(bowls([optimum]), LOW, HIGH, **budget).best.position[0] for optimum in optima]
    assert_array_equal(together.position, alone)
    assert_allclose(together.position, optima, atol=1)
    assert_array_equal(together.loss, bowls(optima)(together.position[:, None])[:, 0])


@pytest.mark.parametrize("tuner", TUNERS)
def test_searches_stay_in_the_box_and_pass_over_missing_losses(tuner):
    def loss(positions, _):
        assert ((positions >= LOW) & (positions <= HIGH)).all()
        losses = np.where(positions[..., 0] < 0, np.nan, bowls([(30, 30)] * 2)(positions))
        losses[1] = np.nan
        return losses

    best = minimise(loss, LOW, HIGH, tuner=tuner, problems=2, population=10, rounds=40, seed=0).best
    assert_allclose(best.position[0], HIGH, atol=0.5)
    assert best.loss[1] == np.inf


@pytest.mark.parametrize("tuner", TUNERS)
def test_reaching_the_goal_ends_the_search(tuner):
    calls = []

    def loss(positions, _):
        calls.append(positions)
        return np.zeros(positions.shape[:2])

    minimise(loss, LOW, HIGH, tuner=tuner, population=10, rounds=40, seed=0, goal=0.1)
    assert len(calls) == 1


def test_a_box_turned_inside_out_is_refused():
    with pytest.raises(ValueError, match="lower bound"):
        minimise(sphere, HIGH, LOW, tuner="pso", population=5, rounds=1, seed=0)


@pytest.mark.parametrize("tuner", TUNERS)
def test_each_round_records_the_best_and_the_mean_loss(tuner):
    seen = []

    def loss(positions, _):
        seen.append(bowls([(3, -7)])(positions))
        return seen[-1]

    search = minimise(loss, LOW, HIGH, tuner=tuner, population=10, rounds=9, seed=0)
    best, mean = search.convergence.best[:, 0], search.convergence.mean[:, 0]
    assert len(best) == len(mean) == 10
    assert (best[0], mean[0]) == pytest.approx((seen[0].min(), seen[0].mean()))
    assert best[-1] == np.hstack(seen).min()
    assert (np.diff(best) <= 0).all()
    assert (mean >= best).all()


@pytest.mark.parametrize("tuner", TUNERS)
def test_a_loss_that_cannot_win_need_not_be_exact(tuner):
    exact = bowls([(3, -7)])

    def lazy(positions, to_beat):
        return np.minimum(exact(positions), 1.001 * to_beat)

    budget = {"tuner": tuner, "population": 10, "rounds": 20, "seed": 0}
    assert_array_equal(*(minimise(loss, LOW, HIGH, **budget).convergence.mean for loss in (exact, lazy)))
