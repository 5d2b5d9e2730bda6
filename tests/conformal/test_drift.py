from collections import Counter

import numpy as np
import pytest

from parasure.conformal.drift import Rows, find_drift

OWN_MIX = [0.6, 0.3, 0.1]


def drawn(generator, rows, mix, sharpness=3.0, longer=0.0):
    """The first trait differs between the classes, as the overlap of words does."""
    truth = generator.choice(3, rows, p=mix)
    logits = generator.normal(size=(rows, 3)) + sharpness * np.eye(3)[truth]
    traits = generator.normal(size=(rows, 2)) + np.outer(truth, [1, 0]) + np.array([0, longer])
    return Rows(logits, traits), truth


def findings(mix, trials=40, **changes):
    generator = np.random.default_rng(0)
    return [
        find_drift(*drawn(generator, 800, OWN_MIX), drawn(generator, 500, mix, **changes)[0])
        for _ in range(trials)
    ]


def test_rows_drawn_alike_seldom_raise_an_alarm():
    assert Counter(drift.finding for drift in findings(OWN_MIX, 100))["none"] >= 95


@pytest.mark.parametrize("mix", [[0.2, 0.7, 0.1], [0.1, 0.1, 0.8], [1, 0, 0]])
def test_another_class_mix_is_told_apart_from_other_text_and_estimated(mix):
    results = [drift.mix for drift in findings(mix) if drift.finding == "class_mix"]
    assert len(results) >= 38
    assert np.mean(results, axis=0) == pytest.approx(mix, abs=0.03)


@pytest.mark.parametrize("mix", [OWN_MIX, [0.1, 0.1, 0.8]])
@pytest.mark.parametrize(("changes", "feature"), [({"longer": 1}, 1), ({"sharpness": 1}, None)])
def test_other_text_is_found_under_any_mix_and_what_differs_is_named(mix, changes, feature):
    results = findings(mix, 10, **changes)
    assert {(drift.finding, drift.feature) for drift in results} == {("text", feature)}


def test_too_few_rows_are_not_called_free_of_drift():
    generator = np.random.default_rng(0)
    many, few = drawn(generator, 500, OWN_MIX), drawn(generator, 29, OWN_MIX)
    assert find_drift(*many, few[0]).finding == find_drift(*few, many[0]).finding == "untested"


def test_a_class_without_calibration_rows_is_drift_when_it_appears():
    generator = np.random.default_rng(0)
    calibration, new = drawn(generator, 500, [0.5, 0.5, 0]), drawn(generator, 500, OWN_MIX[::-1])
    assert find_drift(*calibration, new[0]).finding == "text"


def test_a_class_of_one_calibration_row_explains_no_other_text():
    generator = np.random.default_rng(0)
    for _ in range(10):
        old, truth = drawn(generator, 500, [0.5, 0.5, 0])
        new, truth[0] = drawn(generator, 500, [0.5, 0.5, 0], longer=1)[0], 2
        assert find_drift(old, truth, new).finding == "text"
