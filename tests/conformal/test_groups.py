import numpy as np
import pytest

from parasure.conformal.groups import GroupCalibration
from parasure.conformal.measures import softmax_scores

ALLOWED = np.array([[1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 1, 1]], dtype=bool)


def test_a_label_takes_its_largest_p_value_among_the_groups_that_allow_it():
    scores = np.array([[1.0, 5, 9, 9], [7, 2, 0, 0], [0, 0, 3, 0], [0, 0, 8, 6], [0, 0, 7, 9]])
    groups = np.array([0, 0, 1, 2, 2])
    calibration = GroupCalibration.fit(scores, ALLOWED[groups], groups)
    # The groups' scores are (1, 2), (3) and (6, 7).
    p_values = calibration.p_values(np.array([[1.5, 3, 6.5, 8]]))
    assert p_values.tolist() == [[2 / 3, 1 / 3, 2 / 3, 1 / 3]]
    assert calibration.lowest_p_values().tolist() == [1 / 3, 1 / 3, 1 / 2, 1 / 3]


def test_a_label_that_no_row_allows_is_never_left_out():
    calibration = GroupCalibration.fit(np.zeros((30, 4)), ALLOWED[[0] * 30], np.zeros(30, int))
    assert calibration.p_values(np.full((1, 4), 9.0)).tolist() == [[1 / 31, 1 / 31, 1, 1]]


def test_each_group_misses_all_its_labels_no_more_often_than_the_significance():
    generator = np.random.default_rng(0)

    def drawn(shares):
        groups = generator.choice(3, 20_000, p=shares)
        strength = np.array([3.0, 0.5, 1.5])[groups, None]
        logits = generator.normal(size=(len(groups), 4)) + strength * ALLOWED[groups]
        return softmax_scores(logits), ALLOWED[groups], groups

    calibration = GroupCalibration.fit(*drawn([0.5, 0.25, 0.25]))
    scores, allowed, groups = drawn([0.2, 0.5, 0.3])  # the mix of groups may change
    missed = ~((calibration.p_values(scores) > 0.1) & allowed).any(axis=1)
    assert missed[groups == 0].mean() == pytest.approx(0.1, abs=0.015)
    assert max(missed[groups == group].mean() for group in (1, 2)) <= 0.115
