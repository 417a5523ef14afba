import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from models.methods.grey import markov
from models.methods.grey.checks import markov_test
from tests.models.grey_series import SHANGHAI

FORUM = np.array([1, 2, 1, 1, 3, 4, 4, 1, 2, 4, 1, 4, 3, 4, 4, 4, 3, 1, 3, 2, 3, 3, 3, 4, 2, 2, 3]) - 1


def test_counts_and_markov_test_of_cross_validated_question_36099():
    counts = np.array([[1, 2, 2, 1], [1, 1, 2, 1], [1, 1, 2, 3], [2, 1, 2, 3]])
    assert_array_equal(markov.transition_counts(FORUM[None], 4)[0], counts)
    assert_allclose(markov.transition_matrix(FORUM[None], 4)[0], counts / [[6], [5], [7], [8]])
    test = markov_test(FORUM, 4, seed=0)
    assert_allclose([test.statistic, test.freedom, test.p_chi_square], [2.399713, 9, 0.98346], atol=1e-5)
    assert test.p_shuffled > 0.9


def test_shuffling_finds_persistence_and_seldom_invents_it():
    assert markov_test(np.repeat([0, 1, 2, 0, 1], 6), 3, seed=0).p_shuffled < 0.01
    independent = np.random.default_rng(0).integers(5, size=(100, 60))
    assert np.mean([markov_test(states, 5, seed=0).p_shuffled < 0.05 for states in independent]) <= 0.08


def test_sparse_states_give_a_result_or_too_little_data():
    states = np.array(["abc".index(letter) for letter in "accbcccbccbcccc"])
    assert 0 < markov_test(states, 3, seed=0).p_shuffled <= 1
    assert markov_test(np.zeros(12, dtype=int), 3, seed=0) is None


def test_a_state_that_was_never_left_leads_where_the_others_did():
    matrix = markov.transition_matrix(np.array([[0, 1, 0, 1, 2]]), 4)[0]
    assert_allclose(matrix.sum(axis=1), 1)
    assert_allclose(matrix[2:], [[0.25, 0.5, 0.25, 0]] * 2)


def test_bands_are_closed_on_the_right():
    states = markov.classify(np.array([[-5, 0, 1, 1.01, 2, 9]]), np.array([[0.0, 1, 2, 3]]))
    assert states.tolist() == [[0, 0, 0, 1, 1, 2]]


@pytest.mark.parametrize(("count", "cuts"), [(2, [0]), (4, [-0.5, 0, 0.5]), (5, [-1, -0.5, 0.5, 1])])
def test_cutting_by_mean_and_deviation(count, cuts):
    errors = np.array([[-1.0, 3, 3, 3, 3, 3, 3, 3, 7]])  # mean 3, deviation 2
    assert_allclose(markov.deviation_edges(errors, count)[0], [-1, *(3 + 2 * np.array(cuts)), 7])


def test_autocorrelation_weights():
    weights = markov.autocorrelation_weights(np.array([SHANGHAI, np.ones(8)]), 5)
    assert_allclose(weights, [[0.2622, 0.0544, 0.3098, 0.2814, 0.0922], [0.2] * 5], atol=1e-4)


def test_each_predicted_state_feeds_the_next():
    cycle = np.array([[0.5, 1.5, 2.5] * 3])
    chain = markov.run_chain(cycle, np.array([[0.0, 1, 2, 3]]), np.ones((1, 2)), horizon=5)
    assert chain.expected_errors.tolist() == [[0.5, 1.5, 2.5, 0.5, 1.5]]
