"""From the models' logits to p-values of the test rows, and from those to the paper's tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self, get_args

import numpy as np
import polars as pl

from parasure.conformal import criteria
from parasure.conformal.measures import MEASURES, Floats, Integers, Measure
from parasure.conformal.predictors import (
    AnyPredictor,
    CrossCalibration,
    forced_predictions,
    is_cross,
)
from parasure.evaluation.classification import macro_f1
from study.runs import LABELS

SIGNIFICANCES = [percent / 100 for percent in range(1, 100)]
KEYS = ("predictor", "measure")


@dataclass(frozen=True)
class Run:
    calibration: Floats
    truth: Integers  # of the calibration rows
    test: Floats

    @classmethod
    def of(cls, table: pl.DataFrame) -> Self:
        own, test = table.filter(role="calibration"), table.filter(role="test")
        return cls(own[LABELS].to_numpy(), own["truth"].to_numpy(), test[LABELS].to_numpy())


@dataclass(frozen=True)
class Trial:
    """One predictor with one measure on the test rows. An inductive one has a trial a seed."""

    predictor: AnyPredictor
    measure: Measure
    p_values: Floats
    logits: Floats

    @property
    def forced(self) -> Integers:
        return forced_predictions(self.p_values, self.logits)


def trials(seeds: Sequence[Run], folds: Sequence[Run], draws: Floats | None) -> Iterator[Trial]:
    for predictor, measure in product(get_args(AnyPredictor), get_args(Measure)):
        scores = MEASURES[measure]
        # An inductive predictor is a cross-conformal one with a single model.
        for runs in filter(None, [folds] if is_cross(predictor) else [[run] for run in seeds]):
            own, truth = [scores(run.calibration) for run in runs], [run.truth for run in runs]
            test = np.stack([run.test for run in runs], axis=1)
            p_values = CrossCalibration.fit(own, truth, predictor).p_values(scores(test), draws)
            yield Trial(predictor, measure, p_values, test.mean(axis=1))


def efficiency(found: Sequence[Trial], truth: Integers) -> pl.DataFrame:
    """The paper's Table 1: means over the seeds, and their standard deviations."""
    each = pl.DataFrame(
        {
            "predictor": trial.predictor,
            "measure": trial.measure,
            "plain_macro_f1": macro_f1(truth, trial.logits.argmax(axis=1), len(LABELS)),
            "macro_f1": macro_f1(truth, trial.forced, len(LABELS)),
            "S": criteria.mean_p_value(trial.p_values),
            "OF": criteria.observed_fuzziness(trial.p_values, truth),
        }
        for trial in found
    )
    by_row = each.group_by(KEYS, maintain_order=True)
    return by_row.agg(pl.all().mean(), pl.all().std().name.suffix("_sd"), trials=pl.len())


def curves(found: Sequence[Trial], truth: Integers) -> pl.DataFrame:
    """Errors and set size at each significance, as means over the seeds."""
    parts = []
    for trial in found:
        own = criteria.validity(trial.p_values, truth, SIGNIFICANCES)
        columns = {"significance": SIGNIFICANCES, "error": own.error, "set_size": own.set_size}
        by_class = dict(zip(LABELS, own.class_errors, strict=True))
        names = {key: getattr(trial, key) for key in KEYS}
        parts.append(pl.DataFrame({**names, **columns, **by_class}))
    return pl.concat(parts).group_by(*KEYS, "significance", maintain_order=True).mean()


def credibility(found: Sequence[Trial], test: pl.DataFrame) -> pl.DataFrame:
    """Each row of `test` under standard and under Mondrian calibration, with the softmax measure.

    Of the cross-conformal predictors if there are folds, and otherwise of the first seed.
    """
    softmax = [trial for trial in found if trial.measure == "softmax"]
    chosen = [trial for trial in softmax if is_cross(trial.predictor)] or softmax
    firsts = {trial.predictor: trial for trial in reversed(chosen)}
    return pl.concat(
        test.with_columns(
            predictor=pl.lit(trial.predictor),
            forced_prediction=pl.Series(LABELS).gather(trial.forced),
            credibility=trial.p_values.max(axis=1),
        )
        for _, trial in sorted(firsts.items())
    )
