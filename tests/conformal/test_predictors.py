import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from crepes import ConformalClassifier
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from parasure.common.errors import ParameterError
from parasure.conformal.measures import MEASURES, softmax_scores
from parasure.conformal.predictors import (
    Calibration,
    forced_predictions,
    prediction_sets,
)
from parasure.conformal.significance import rows_needed

seeds = st.integers(0, 2**32 - 1)


def labelled_logits(seed, rows, classes):
    """Rounded and with repeated rows, so that scores tie."""
    generator = np.random.default_rng(seed)
    truth = np.concatenate([np.arange(classes), generator.integers(classes, size=rows - classes)])
    logits = (generator.normal(size=(rows, classes)) + 1.5 * np.eye(classes)[truth]).round(2)
    logits[-5:] = logits[:5]
    return logits, truth


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("predictor", ["inductive", "mondrian"])
@pytest.mark.parametrize("classes", [2, 5])
def test_p_values_equal_those_of_crepes(classes, predictor, measure):
    logits, truth = labelled_logits(0, 300, classes)
    scores = MEASURES[measure](logits)
    of_truth, new = scores[np.arange(200), truth[:200]], scores[200:]
    if predictor == "inductive":
        expected = ConformalClassifier().fit(of_truth).predict_p(new, smoothing=False)
    else:
        peer = ConformalClassifier().fit(of_truth, bins=truth[:200])
        by_label = [
            peer.predict_p(new, bins=np.full(100, label), smoothing=False)[:, label]
            for label in range(classes)
        ]
        expected = np.stack(by_label, axis=1)
    ours = Calibration.fit(scores[:200], truth[:200], predictor).p_values(new)
    np.testing.assert_allclose(ours, expected, rtol=1e-12)


@given(seeds, st.integers(12, 60), st.integers(2, 5), st.sampled_from(list(MEASURES)))
def test_errors_never_exceed_the_significance_over_every_choice_of_test_row(
    seed, rows, classes, measure
):
    """Exchangeability makes each row equally likely to be the new one, so this holds exactly."""
    logits, truth = labelled_logits(seed, rows, classes)
    scores = MEASURES[measure](logits)
    cases = {"inductive": [truth >= 0], "mondrian": [truth == label for label in range(classes)]}
    for predictor, populations in cases.items():
        of_truth = np.empty(rows)
        for row in range(rows):
            others = np.arange(rows) != row
            calibration = Calibration.fit(scores[others], truth[others], predictor)
            of_truth[row] = calibration.p_values(scores[[row]])[0, truth[row]]
        for significance in (0.05, 0.1, 0.25, 0.5):
            for members in populations:
                assert np.mean(~prediction_sets(of_truth[members], significance)) <= significance


@pytest.mark.parametrize("significance", ["0.01", "0.05", "0.1", "0.2", "0.3", "0.35"])
def test_the_cut_is_the_exact_order_statistic(significance):
    for rows in range(5, 201):
        calibration = Calibration((np.arange(rows, dtype=float),))
        candidates = np.arange(rows + 1, dtype=float)[:, None]
        kept = prediction_sets(calibration.p_values(candidates), float(significance))
        assert kept.sum() == rows + 1 - int(Fraction(significance) * (rows + 1))


def test_a_p_value_equal_to_the_significance_is_left_out():
    p_values = Calibration((np.arange(19.0),)).p_values(np.array([[17.0], [18.0], [19.0]]))[:, 0]
    assert p_values.tolist() == [0.15, 0.1, 0.05]
    assert prediction_sets(p_values, 0.1).tolist() == [True, False, False]
    assert prediction_sets(p_values, 0.05).tolist() == [True, True, False]


def test_a_class_absent_from_calibration_has_a_p_value_of_one():
    calibration = Calibration.fit(np.zeros((30, 2)), np.zeros(30, dtype=int), "mondrian")
    assert calibration.p_values(np.array([[9.0, 9.0]])).tolist() == [[1 / 31, 1.0]]


@pytest.mark.parametrize(("significance", "rows"), [(0.1, 9), (0.05, 19), (0.03, 33), (0.6, 1)])
def test_rows_needed_is_where_a_label_can_first_be_left_out(significance, rows):
    def kept(count):
        p_values = Calibration((np.zeros(count),)).p_values(np.array([[1.0]]))
        return prediction_sets(p_values, significance).item()

    assert rows_needed(significance) == rows
    assert kept(rows - 1)
    assert not kept(rows)


def test_the_softmax_measure_is_the_log_odds_of_one_minus_softmax():
    logits = np.random.default_rng(0).normal(size=(50, 5))
    share = softmax(logits, axis=1)
    np.testing.assert_allclose(softmax_scores(logits), np.log((1 - share) / share))


def test_confident_rows_do_not_tie():
    logits = np.array([[margin, 0] for margin in (50, 60, 900, 1000)], dtype=np.float32)
    assert (np.diff(softmax_scores(logits)[:, 0]) < 0).all()


def test_memory_does_not_grow_as_calibration_rows_times_scored_rows():
    logits, truth = labelled_logits(0, 100_000, 2)
    calibration = Calibration.fit(-logits, truth, "mondrian")
    tracemalloc.start()
    calibration.p_values(-logits[:10_000])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10 * logits[:10_000].nbytes


def test_equal_p_values_are_settled_by_the_tie_breaker():
    p_values = np.array([[0.5, 0.5, 0.1], [0.2, 0.1, 0.1]])
    assert forced_predictions(p_values, np.array([[1, 2, 9], [0, 5, 5]])).tolist() == [1, 0]


@pytest.mark.parametrize("significance", [0, 1, -0.1, 10, float("nan")])
def test_a_significance_outside_zero_to_one_is_refused(significance):
    with pytest.raises(ParameterError, match="between 0 and 1"):
        prediction_sets(np.ones((1, 2)), significance)
