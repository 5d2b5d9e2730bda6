"""Calibrating and ranking beside crepes and MAPIE, on the same random probabilities."""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any, Self

import numpy as np
from crepes import ConformalClassifier
from mapie.classification import SplitConformalClassifier
from sklearn.base import BaseEstimator, ClassifierMixin

from parasure.conformal.measures import Floats, Integers
from parasure.conformal.predictors import AnyPredictor, Calibration, prediction_sets

LABELS, SIGNIFICANCE, ROUNDS = 5, 0.1, 3


class Given(ClassifierMixin, BaseEstimator):
    """MAPIE needs a model. This one's input is its probabilities."""

    classes_, n_features_in_ = np.arange(LABELS), LABELS

    def fit(self, *_: Any) -> Self:
        return self

    def predict_proba(self, shares: Floats) -> Floats:
        return shares

    def predict(self, shares: Floats) -> Any:
        return shares.argmax(axis=1)


def ours(predictor: AnyPredictor, known: Floats, truth: Integers, new: Floats) -> Floats:
    return Calibration.fit(1 - known, truth, predictor).p_values(1 - new)


def crepes(predictor: AnyPredictor, known: Floats, truth: Integers, new: Floats) -> Any:
    own = 1 - known[np.arange(len(truth)), truth]
    if predictor == "inductive":
        return ConformalClassifier().fit(own).predict_p(1 - new, smoothing=False)
    each = (ConformalClassifier().fit(own[truth == label]) for label in range(LABELS))
    return np.hstack([c.predict_p(1 - new[:, [n]], smoothing=False) for n, c in enumerate(each)])


def mapie(known: Floats, truth: Integers, new: Floats) -> Any:
    """It gives the sets at one significance, and no p-values."""
    predictor = SplitConformalClassifier(Given(), 1 - SIGNIFICANCE).conformalize(known, truth)
    return predictor.predict_set(new)[1][:, :, 0]


def timed(run: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    found = run()
    return time.perf_counter() - began, found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calibration", type=int, default=100_000)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--peer-rows", type=int, default=50_000)
    arguments, random = parser.parse_args(), np.random.default_rng(0)
    known, new = (
        random.dirichlet([0.3] * LABELS, rows) for rows in (arguments.calibration, arguments.rows)
    )
    truth = random.multinomial(1, known).argmax(axis=1)
    few = known, truth, new[: arguments.peer_rows]
    for predictor in ("inductive", "mondrian"):
        tracemalloc.start()
        seconds, _ = timed(partial(ours, predictor, known, truth, new))
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{predictor}, {len(new):,} rows: {seconds:.2f} s, peak {peak:.0f} MB")
        runs = {"Parasure": partial(ours, predictor), "crepes": partial(crepes, predictor)}
        runs |= {"MAPIE": mapie} if predictor == "inductive" else {}
        rounds = [{n: timed(partial(run, *few)) for n, run in runs.items()} for _ in range(ROUNDS)]
        p_values = rounds[0]["Parasure"][1]
        for name, (_, found) in rounds[0].items():
            expected = prediction_sets(p_values, SIGNIFICANCE) if name == "MAPIE" else p_values
            print(
                f"  {name}, {len(found):,} rows: {median(r[name][0] for r in rounds):.3f} s, "
                f"{median(r[name][0] / r['Parasure'][0] for r in rounds):.1f} times our time, "
                f"{np.isclose(found, expected, rtol=0, atol=1e-12).mean():.3%} the same"
            )


if __name__ == "__main__":
    main()
