"""Calibration on rows whose label is known only roughly, as one of several allowed labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from parasure.conformal.measures import Floats, Integers
from parasure.conformal.predictors import Calibration

# What users are told wherever such sets are shown.
GROUP_CAVEAT = (
    "The error rate is for three coarse answers (paraphrase, contradiction, no paraphrase), and "
    "only on text like the calibration pairs. It doesn't cover precise against imprecise."
)


@dataclass(frozen=True)
class GroupCalibration:
    """Mondrian calibration by groups of rows, such as those that people called paraphrases.

    A row's score is that of its best allowed label. A label's p-value is its largest among the
    groups that allow it.

    If a new row is exchangeable with the calibration rows of its group, then with probability at
    least `1 - e` one of its allowed labels has a p-value above `e`. Nothing is promised about which
    of those labels that is.
    """

    groups: tuple[Calibration, ...]
    labels: NDArray[np.bool_]  # groups by labels: whether any row of the group allows the label

    @classmethod
    def fit(cls, scores: Floats, allowed: NDArray[np.bool_], groups: Integers) -> Self:
        """Calibrate on `scores` and `allowed`, both rows by labels, and each row's group."""
        best = np.where(allowed, scores, np.inf).min(axis=1)
        members = [groups == group for group in np.unique(groups)]
        return cls(
            tuple(Calibration((np.sort(best[rows]),) * scores.shape[1]) for rows in members),
            np.array([allowed[rows].any(axis=0) for rows in members]),
        )

    def p_values(self, scores: Floats, draws: Floats | None = None) -> Floats:
        """Return a p-value for each of these scores. A label that no group allows gets 1."""
        return self._largest([group.p_values(scores, draws) for group in self.groups])

    def lowest_p_values(self) -> Floats:
        """Return the lowest p-value that each label can get without smoothing."""
        return self._largest([group.lowest_p_values() for group in self.groups])

    def _largest(self, by_group: list[Floats]) -> Floats:
        masked = [p * labels for p, labels in zip(by_group, self.labels, strict=True)]
        return np.where(self.labels.any(axis=0), np.max(masked, axis=0), 1.0)
