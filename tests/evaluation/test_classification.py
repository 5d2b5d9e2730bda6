import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score

from parasure.evaluation.classification import classification_report, macro_f1

LABELS = ("a", "b", "c", "d")
GENERATOR = np.random.default_rng(0)
TRUTH = GENERATOR.choice(3, 1000, p=[0.6, 0.3, 0.1])
PREDICTED = np.where(GENERATOR.random(1000) < 0.7, TRUTH, GENERATOR.integers(4, size=1000))


def report(truth=TRUTH, predicted=PREDICTED, groups=None, **options):
    groups = np.arange(len(truth)) if groups is None else groups
    return classification_report(
        truth, predicted, groups, LABELS, bootstraps=2000, seed=0, **options
    )


def width(result):
    return result["intervals"]["accuracy"]["high"] - result["intervals"]["accuracy"]["low"]


def test_figures_equal_those_of_scikit_learn():
    result, by_label = report(), f1_score(TRUTH, PREDICTED, labels=[0, 1, 2], average=None)
    assert result["accuracy"] == pytest.approx(accuracy_score(TRUTH, PREDICTED))
    assert result["f1"] == pytest.approx(dict(zip("abc", by_label, strict=True)))
    assert result["macro_f1"] == pytest.approx(by_label.mean())
    assert macro_f1(TRUTH, PREDICTED, 4) == pytest.approx(by_label.mean())
    assert report(left_out="c")["macro_f1"] == pytest.approx(by_label[:2].mean())
    for label, interval in result["intervals"]["f1"].items():
        assert interval["low"] < result["f1"][label] < interval["high"]


def test_the_interval_has_the_binomial_width_and_copies_in_a_group_do_not_narrow_it():
    result = report()
    expected = 2 * 1.96 * np.sqrt(result["accuracy"] * (1 - result["accuracy"]) / 1000)
    assert width(result) == pytest.approx(expected, rel=0.1)
    copies = report(*(np.repeat(column, 4) for column in (TRUTH, PREDICTED, np.arange(1000))))
    assert width(copies) == pytest.approx(expected, rel=0.1)


def test_a_model_with_one_answer_is_flagged_beside_the_majority_baseline():
    result = report(predicted=np.zeros_like(TRUTH))
    assert result["predicts_one_label"]
    assert result["majority_baseline"] == {key: result[key] for key in ("accuracy", "macro_f1")}
    assert not report()["predicts_one_label"]
