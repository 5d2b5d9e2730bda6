"""How valid and how efficient a conformal predictor is on labelled rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from parasure.conformal.measures import Floats, Integers
from parasure.conformal.predictors import AnyPredictor, Calibration


@dataclass(frozen=True)
class Validity:
    """Error rates and mean set sizes, with one value for each significance.

    A class without rows has an error of NaN.
    """

    error: Floats
    class_errors: Floats  # labels by significances
    set_size: Floats  # the criterion N


def mean_p_value(p_values: Floats) -> float:
    """Return the mean of all p-values, which is the efficiency criterion S. Smaller is better."""
    return float(p_values.mean())


def observed_fuzziness(p_values: Floats, truth: Integers) -> float:
    """Return the mean sum of the false labels' p-values, the criterion OF. Smaller is better."""
    return float((p_values.sum(axis=1) - p_values[np.arange(len(truth)), truth]).mean())


def validity(p_values: Floats, truth: Integers, significances: Sequence[float]) -> Validity:
    """Measure the share of sets that miss the true label, and the mean set size.

    These are observations on the given rows, so an error can exceed its significance by chance.
    """
    kept = p_values[:, :, None] > np.asarray(significances)
    missed = ~kept[np.arange(len(truth)), truth]
    class_errors = np.full(kept.shape[1:], np.nan)
    for label in np.unique(truth):
        class_errors[label] = missed[truth == label].mean(axis=0)
    return Validity(missed.mean(axis=0), class_errors, kept.sum(axis=1).mean(axis=0))


def redrawn_validity(
    scores: Floats,
    truth: Integers,
    groups: Integers,
    *,
    calibration_groups: int,
    predictor: AnyPredictor,
    significances: Sequence[float],
    redraws: int,
    seed: int,
    smoothing: Floats | None = None,
) -> Validity:
    """Average the validity over random divisions of held-out groups into calibration and test.

    The guarantee, which assumes exchangeable rows, is about this average. On one test split, the
    error of a small class swings by several points around it. `groups` numbers each row's group
    from 0, without gaps. `smoothing` has each row's draw for smoothed p-values.
    """
    generator = np.random.default_rng(seed)
    trials = []
    for _ in range(redraws):
        calibrates = (generator.permutation(groups.max() + 1) < calibration_groups)[groups]
        calibration = Calibration.fit(scores[calibrates], truth[calibrates], predictor)
        test_draws = None if smoothing is None else smoothing[~calibrates]
        p_values = calibration.p_values(scores[~calibrates], test_draws)
        trials.append(validity(p_values, truth[~calibrates], significances))
    class_errors = np.ma.masked_invalid([trial.class_errors for trial in trials])
    return Validity(
        error=np.mean([trial.error for trial in trials], axis=0),
        class_errors=class_errors.mean(axis=0).filled(np.nan),
        set_size=np.mean([trial.set_size for trial in trials], axis=0),
    )
