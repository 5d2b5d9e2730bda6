"""Smoothing, cross-conformal p-values, and a significance for each label."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from parasure.common.errors import ParameterError
from parasure.conformal.predictors import Calibration, CrossCalibration, prediction_sets
from parasure.conformal.significance import (
    by_label,
    format_significance,
    parse_significance,
    rows_advised,
)
from parasure.text.traits import draws

LABELS = ("precise", "relevant", "contradiction")


def test_a_smoothed_p_value_counts_a_share_of_the_ties_and_of_the_row_itself():
    calibration = Calibration((np.array([1.0, 2, 2, 3]),))
    p_values = calibration.p_values(np.array([[2.0], [2.0], [9.0]]), np.array([0.5, 1, 0.25]))
    assert p_values[:, 0].tolist() == [(1 + 0.5 * 3) / 5, 4 / 5, 0.25 / 5]


@given(st.lists(st.integers(0, 4), min_size=2, max_size=20), st.sampled_from([0.03, 0.1, 0.5]))
def test_smoothing_makes_the_error_exact_despite_ties(values, significance):
    scores, grid = np.array(values, dtype=float), (np.arange(1000) + 0.5) / 1000
    p_values = [
        Calibration((np.sort(np.delete(scores, row)),)).p_values(np.full((1000, 1), score), grid)
        for row, score in enumerate(scores)
    ]
    assert np.mean(np.array(p_values) <= significance) == pytest.approx(significance, abs=1e-3)


def test_a_pairs_draw_is_uniform_and_follows_from_its_text_alone():
    pairs = [(f"Bus {n} is late.", "It rains.") for n in range(2000)]
    assert stats.kstest(draws(pairs), "uniform").pvalue > 0.01
    assert draws([("It  rains.", "Bus 7 is late. ")])[0] == draws(pairs)[7]


def test_a_cross_conformal_p_value_is_the_mean_over_the_folds():
    scores = [np.array([[1.0, 9], [3, 9], [9, 2]]), np.array([[5.0, 9], [9, 1], [9, 4], [9, 6]])]
    truth, new = [np.array([0, 0, 1]), np.array([0, 1, 1, 1])], np.array([[[2.0, 5], [6, 3]]])
    plain, mondrian = (
        CrossCalibration.fit(scores, truth, predictor).p_values(new)[0]
        for predictor in ("cross", "mondrian_cross")
    )
    assert plain == pytest.approx([(3 / 4 + 2 / 5) / 2, (1 / 4 + 4 / 5) / 2])
    assert mondrian == pytest.approx([(2 / 3 + 1 / 2) / 2, (1 / 2 + 3 / 4) / 2])


def test_a_mean_equal_to_the_significance_is_left_out():
    folds = CrossCalibration((Calibration((np.arange(9.0),)),) * 3)
    assert not prediction_sets(folds.p_values(np.full((1, 3, 1), 99.0)), 0.1).any()


def test_each_label_keeps_its_own_significance():
    generator = np.random.default_rng(0)
    truth = generator.choice(3, 60_000, p=[0.7, 0.2, 0.1])
    scores = generator.normal(size=(60_000, 3)) - np.eye(3)[truth] * [2, 1, 0.5]
    p_values = Calibration.fit(scores[:30_000], truth[:30_000], "mondrian").p_values(scores)
    sets = prediction_sets(p_values, by_label({"default": 0.2, "contradiction": 0.02}, LABELS))
    errors = [1 - sets[30_000:][truth[30_000:] == n, n].mean() for n in range(3)]
    assert errors == pytest.approx([0.2, 0.2, 0.02], abs=0.015)


@pytest.mark.parametrize(
    ("text", "levels"),
    [
        ("0.05", [0.05, 0.05, 0.05]),
        ("Contradiction=0.02", [0.1, 0.1, 0.02]),
        ("contradiction = 0.02, 0.2, precise=.3", [0.3, 0.2, 0.02]),
    ],
)
def test_a_significance_is_read_as_typed(text, levels):
    parsed = parse_significance(text)
    assert by_label(parsed, LABELS).tolist() == levels
    assert by_label(parse_significance(format_significance(parsed)), LABELS).tolist() == levels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,05", "Give a number such as 0.1"),
        ("5%", "Give a number such as 0.1"),
        ("precise=0.1,precise=0.2", "Give a number such as 0.1"),
        ("exact=0.1", "'exact', which is no label"),
        ("precise=5", "between 0 and 1"),
    ],
)
def test_a_wrong_significance_is_refused(text, message):
    with pytest.raises(ParameterError, match=message):
        by_label(parse_significance(text), LABELS)


@pytest.mark.parametrize("significance", [0.01, 0.05, 0.1, 0.2])
def test_with_the_advised_rows_the_error_is_seldom_half_as_high_again(significance):
    rows = rows_advised(significance)
    rank = int(significance * (rows + 1))
    assert stats.beta(rank, rows + 1 - rank).sf(1.5 * significance) < 0.07
