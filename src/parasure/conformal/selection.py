"""Selecting rows with a bounded false discovery rate (Jin and Candès, 2023).

If the labelled rows and the candidates are exchangeable, class mix included, then on average at
most a share `fdr` of the selected rows is unwanted. One selection can have more, and an empty one
counts as having none.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from parasure.common.errors import ParameterError
from parasure.conformal.measures import Floats, Integers


@dataclass(frozen=True)
class Selector:
    """Conformal selection of the wanted rows among candidates, calibrated on labelled rows."""

    unwanted: Floats  # the sorted scores of the unwanted labelled rows
    labelled: int  # the number of labelled rows, wanted or not

    @classmethod
    def fit(cls, scores: Floats, wanted: NDArray[np.bool_]) -> Self:
        """Calibrate on labelled rows, where a higher score means more likely to be wanted."""
        return cls(np.sort(scores[~wanted]), len(scores))

    def ranks(self, scores: Floats) -> Integers:
        """Count, for each score, the unwanted labelled rows that score at least as high.

        Its p-value is `(rank + 1) / (labelled + 1)`.
        """
        return len(self.unwanted) - np.searchsorted(self.unwanted, scores, side="left")

    def worst_rank(self, candidates: Iterable[Floats], fdr: float) -> int:
        """Return the highest rank that Benjamini and Hochberg's rule selects, or -1 for none.

        `candidates` yields the scores in chunks. There are few distinct p-values, so counting them
        takes the place of sorting the rows. The guarantee is that of `select`.
        """
        check_fdr(fdr)
        counts = np.zeros(len(self.unwanted) + 1, dtype=np.int64)
        for scores in candidates:
            counts += np.bincount(self.ranks(scores), minlength=len(counts))
        up_to = counts.cumsum()
        needed = np.arange(1, len(counts) + 1) * float(up_to[-1])
        passes = (counts > 0) & (needed <= fdr * up_to * (self.labelled + 1) * (1 + 1e-12))
        return int(np.flatnonzero(passes)[-1]) if passes.any() else -1

    def select(self, scores: Floats, fdr: float) -> NDArray[np.bool_]:
        """Return which candidates are selected at the false discovery rate `fdr`.

        If the labelled rows and the candidates are exchangeable, class mix included, then on
        average at most a share `fdr` of the selected rows is unwanted.
        """
        return self.ranks(scores) <= self.worst_rank([scores], fdr)


def labelled_rows_needed(fdr: float, share: float) -> int:
    """Return the fewest labelled rows with which that share of the candidates can be selected."""
    return max(1, math.ceil(round(1 / (fdr * share), 9)) - 1)


def check_fdr(fdr: float) -> None:
    """Raise `ParameterError` unless the false discovery rate is between 0 and 1."""
    if not 1e-12 < fdr < 1:
        raise ParameterError(
            f"The false discovery rate is {fdr}, but it must be between 0 and 1. For 5%, give 0.05."
        )
