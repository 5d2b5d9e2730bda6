import numpy as np
import pytest
from scipy.special import softmax

from parasure.conformal import criteria
from parasure.conformal.measures import fit_temperature, probabilities

P_VALUES = np.array([[0.8, 0.05, 0.2], [0.1, 0.3, 0.02], [0.04, 0.06, 0.08]])
TRUTH = np.array([0, 0, 1])


def test_s_and_of_on_a_worked_example():
    assert criteria.mean_p_value(P_VALUES) == pytest.approx(1.65 / 9)
    assert criteria.observed_fuzziness(P_VALUES, TRUTH) == pytest.approx((0.25 + 0.32 + 0.12) / 3)


def test_error_and_set_size_on_a_worked_example():
    result = criteria.validity(P_VALUES, TRUTH, [0.05, 0.1])
    np.testing.assert_allclose(result.error, [0, 2 / 3])
    np.testing.assert_allclose(result.class_errors, [[0, 0.5], [0, 1], [np.nan, np.nan]])
    np.testing.assert_allclose(result.set_size, [2, 1])


def test_over_redraws_only_mondrian_calibration_protects_a_rare_hard_class():
    generator = np.random.default_rng(0)
    truth = (generator.random(2000) < 0.1).astype(int)
    scores = generator.normal(size=(2000, 2)) + np.array([0, 2])
    groups = np.arange(2000) // 2

    def redrawn(predictor):
        return criteria.redrawn_validity(
            scores,
            truth,
            groups,
            calibration_groups=450,
            predictor=predictor,
            significances=[0.1],
            redraws=500,
            seed=0,
        )

    np.testing.assert_allclose(redrawn("mondrian").class_errors, 0.097, atol=0.008)
    assert redrawn("inductive").error[0] == pytest.approx(0.1, abs=0.003)
    assert redrawn("inductive").class_errors[1, 0] > 0.4


def test_a_redraw_keeps_each_group_whole():
    """Each class is one group, so a tested class never has calibration rows and is never missed."""
    truth = np.arange(300) // 100
    scores = np.random.default_rng(0).normal(size=(300, 3))
    options = {"predictor": "mondrian", "significances": [0.5], "redraws": 20, "seed": 0}
    result = criteria.redrawn_validity(scores, truth, truth, calibration_groups=1, **options)
    assert result.class_errors.tolist() == [[0], [0], [0]]


def test_the_temperature_undoes_overconfidence():
    generator = np.random.default_rng(0)
    logits = 2 * generator.normal(size=(5000, 3))
    truth = (logits + generator.gumbel(size=logits.shape)).argmax(axis=1)
    assert fit_temperature(3 * logits, truth) == pytest.approx(3, rel=0.05)
    np.testing.assert_allclose(probabilities(3 * logits, 3), softmax(logits, axis=1))
